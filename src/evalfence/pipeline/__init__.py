"""The use cases, written once for the CLI, the Action and the library."""
