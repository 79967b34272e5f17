"""Forwards to where these names now live."""

from evalfence.report.data.summary import bill_summary, summary

__all__ = ["bill_summary", "summary"]
