"""Tells a real drop in scores from flakiness and churn. docs/statistics.md states the method."""
