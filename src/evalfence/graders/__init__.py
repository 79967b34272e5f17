"""An output to a grade."""
