"""The user's files to a validated suite."""
