"""Plots of a discovery and a law. Each draws on the `axes` given, and returns their figure.

Without `axes` the figure is new and unknown to pyplot, so no display is needed: save it with
`figure.savefig("collapse.pdf")`, or leave it as the last line of a notebook's cell.
"""

from physfeat.report.collapse import collapse, plane, residuals
from physfeat.report.diagnostics import exponents, front, history

__all__ = ["collapse", "exponents", "front", "history", "plane", "residuals"]
