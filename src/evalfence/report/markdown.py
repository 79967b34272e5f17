"""Forwards to where these names now live."""

from evalfence.report.formats.markdown import restated
from evalfence.report.render import markdown

__all__ = ["markdown", "restated"]
