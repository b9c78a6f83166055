"""GeluMul: GELU(a) * b, where a and b are the halves of the last axis."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .tiling import KEYS, PROTOTYPE, GeluMulTilingData, generate, tile

tiler = (
    impl_op_optiling(PROTOTYPE, "rows", archs=[2201], source="ops-nn/activation/gelu_mul")
    .tiling(tile)
    .layout(GeluMulTilingData, KEYS.values())
    .kernel(describe)
    .cases(generate)
    .definition(define, exact=False)
)
