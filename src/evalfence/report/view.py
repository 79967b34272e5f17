"""Forwards to where these names now live."""

from evalfence.report.views.spend import spend_text
from evalfence.report.views.verdict import Setting, View

__all__ = ["Setting", "View", "spend_text"]
