"""Runs and grades trials, and pays for each call once."""
