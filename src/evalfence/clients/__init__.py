"""Clients for models and for the user's processes, with the budget and the secrets that they share."""
