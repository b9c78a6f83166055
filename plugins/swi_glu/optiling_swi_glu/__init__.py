"""SwiGlu: a * sigmoid(a) * b, where a and b are the halves of an axis."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import ON_310P, ON_910B, generate
from .tiling import SwiGluTilingData, tile

tilers = [
    impl_op_optiling(prototype, name, archs=[arch], source="ops-nn/activation/swi_glu")
    .tiling(tile)
    .layout(SwiGluTilingData, [signature[0].code for signature in prototype.dtypes])
    .kernel(describe)
    .cases(generate)
    .definition(define, exact=False)
    for name, arch, prototype in (("grid", 2201, ON_910B), ("grid_310p", 2002, ON_310P))
]
