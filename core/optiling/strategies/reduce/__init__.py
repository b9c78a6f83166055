"""CANN's reduce rule: merge the axes into kept and reduced runs, and cut one of each."""

from optiling.strategies.reduce._operator import Reduce
from optiling.strategies.reduce._terms import Variant

__all__ = ["Reduce", "Variant"]
