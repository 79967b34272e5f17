"""A merge gate for LLM features."""
