"""Tells a real drop in scores from flakiness and churn. docs/verdict.md explains the rules."""
