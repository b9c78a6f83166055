"""Ways to cut work that tilers share.

The splits are here. The modules `elementwise`, `broadcast`, `reduce` and `foreach` each hold a
whole rule.
"""

from optiling.strategies._splits import (
    aligned_count,
    big_small,
    elements_per_core,
    former_tail,
    power_below,
    tiles_of,
)
from optiling.strategies._tables import operators_from_table

__all__ = [
    "aligned_count",
    "big_small",
    "elements_per_core",
    "former_tail",
    "operators_from_table",
    "power_below",
    "tiles_of",
]
