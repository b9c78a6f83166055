"""Sigmoid: y = 1 / (1 + exp(-x))."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .tiling import KEY, PROTOTYPE, SigmoidTilingData, prepare, tile

former_tail = (
    impl_op_optiling(PROTOTYPE, "former_tail", source="ops-nn/experimental/activation/sigmoid_v2")
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(SigmoidTilingData, keys=KEY)
    .kernel(describe, archs=[2201])
    .definition(define, exact=False)
)

tilers = [former_tail]
