"""Helps people write and grow a suite."""
