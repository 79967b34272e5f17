"""A Python worker. It runs in the user's interpreter, so it needs only the standard library of Python 3.9."""
