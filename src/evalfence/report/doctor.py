"""Forwards to where these names now live."""

from evalfence.report.render import doctor_terminal
from evalfence.report.views.doctor import Finding, Sections, count_of

__all__ = ["Finding", "Sections", "count_of", "doctor_terminal"]
