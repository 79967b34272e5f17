"""Forwards to where these names now live."""

from evalfence.report.render import experiment_terminal

__all__ = ["experiment_terminal"]
