"""Reports. `views` word a result as a `document`, `formats` render it, and `render` puts the two together."""
