"""A service's streamed reply to the answer that its user would read. Each format has a file."""
