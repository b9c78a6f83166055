"""AdjacentDifference: on the flattened tensor, y[i] = (x[i] != x[i - 1]), and y[0] = 0."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .tiling import KEY, PROTOTYPE, AdjacentDifferenceTilingData, prepare, tile

tiler = (
    impl_op_optiling(PROTOTYPE, "windows", source="ops-math/math/adjacent_difference")
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(AdjacentDifferenceTilingData, keys=[KEY])
    .kernel(describe, archs=[3510])
    .definition(define)
)
