"""CANN's elementwise rule: a flat run of elements, one block for each core, in tiles."""

from optiling.strategies.elementwise._operator import Elementwise
from optiling.strategies.elementwise._terms import Extra, Variant

__all__ = ["Elementwise", "Extra", "Variant"]
