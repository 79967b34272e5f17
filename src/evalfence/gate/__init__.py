"""Baseline, candidate and policy to a verdict, or to the re-runs it wants first. Pure: no I/O, no clock."""
