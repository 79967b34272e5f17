"""Long-lived processes that run the user's Python functions."""
