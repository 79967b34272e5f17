"""Forwards to where these names now live."""

from evalfence.report.data.summary import replay_summary
from evalfence.report.render import replay_terminal
from evalfence.report.views.replay import Replay

__all__ = ["Replay", "replay_summary", "replay_terminal"]
