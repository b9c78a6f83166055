"""GLUGrad: the gradient of a * sigmoid(b), where a and b are the halves of an axis."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import PROTOTYPE, generate
from .tiling import KEY, GluGradTilingData, prepare, tile

tiler = (
    impl_op_optiling(PROTOTYPE, "rows", source="ops-nn/activation/glu_grad")
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(GluGradTilingData, keys=KEY)
    .kernel(describe, archs=[3510])
    .cases(generate)
    .definition(define, exact=False)
)
