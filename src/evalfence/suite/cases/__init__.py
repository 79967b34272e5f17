"""The user's case files to a list of cases."""
