"""A case to an output."""
