"""Each format renders any document, and is the one place that escapes text for it."""
