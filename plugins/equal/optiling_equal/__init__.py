"""Equal: y = (x1 == x2)."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .tiling import PROTOTYPE, EqualTilingData, tile

big_small = (
    impl_op_optiling(PROTOTYPE, "big_small", source="ops-math/experimental/math/equal")
    .tiling(tile)
    .layout(EqualTilingData, keys=[0, 1])
    .kernel(describe, archs=[2201])
    .definition(define)
)

tilers = [big_small]
