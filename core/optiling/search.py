"""Searching many cases: for failures, for differences between two sides, and along one extent."""

from optiling._drawing.plot import plot
from optiling._searching.commands.compare import compare
from optiling._searching.commands.comparison import Comparison, Difference
from optiling._searching.commands.coverage import Coverage, LineRange
from optiling._searching.commands.scan import Point, Scan, scan
from optiling._searching.commands.sweep import sweep
from optiling._searching.commands.sweep_report import Failure, SweepReport
from optiling._searching.sources.plan import Gap

__all__ = [
    "Comparison",
    "Coverage",
    "Difference",
    "Failure",
    "Gap",
    "LineRange",
    "Point",
    "Scan",
    "SweepReport",
    "compare",
    "plot",
    "scan",
    "sweep",
]
