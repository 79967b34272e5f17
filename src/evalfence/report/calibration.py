"""Forwards to where these names now live."""

from evalfence.report.render import (
    calibration_reports,
    calibration_terminal,
    recheck_markdown,
    recheck_reports,
    recheck_terminal,
)

__all__ = ["calibration_reports", "calibration_terminal", "recheck_markdown", "recheck_reports", "recheck_terminal"]
