"""Rows from JSONL, JSON, YAML, CSV, TSV and xlsx files, each with its line."""
