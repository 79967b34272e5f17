"""Converts a promptfoo config or test file to a suite."""
