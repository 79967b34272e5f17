"""Forwards to where these names now live."""

from evalfence.report.data.summary import as_json
from evalfence.report.render import Renderers, experiment_reports, verdict_reports, write_reports

__all__ = ["Renderers", "as_json", "experiment_reports", "verdict_reports", "write_reports"]
