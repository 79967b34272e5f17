"""Long-lived processes that run the user's Python and Node functions. `worker` describes their protocol."""
