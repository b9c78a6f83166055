"""CANN's rule for elementwise operators on lists of tensors."""

from optiling.strategies.foreach._kernel import pieces
from optiling.strategies.foreach._operator import Foreach
from optiling.strategies.foreach._rule import ForeachCommonTilingData
from optiling.strategies.foreach._terms import Variant

__all__ = ["Foreach", "ForeachCommonTilingData", "Variant", "pieces"]
