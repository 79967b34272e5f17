"""A verdict to Markdown, terminal text, JSON, HTML and JUnit."""
