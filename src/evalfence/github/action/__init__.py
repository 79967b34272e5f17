"""The GitHub Action: an event to a use case, and its result to a comment, a status and artifacts."""
