"""Outputs that were produced elsewhere: a table of our own, promptfoo results or Inspect logs."""
