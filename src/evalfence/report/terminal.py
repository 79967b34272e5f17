"""Forwards to where these names now live."""

from evalfence.report.formats.terminal import aligned
from evalfence.report.render import recorded, terminal

__all__ = ["aligned", "recorded", "terminal"]
