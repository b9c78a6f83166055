"""InplaceScatterAdd: var[indices[j]] += updates[j], in place and by atomic adds."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import PROTOTYPE, generate
from .tiling import KEYS, InplaceScatterAddTilingData, tile

tiler = (
    impl_op_optiling(PROTOTYPE, "indices", archs=[2201], source="ops-nn/index/inplace_scatter_add")
    .tiling(tile)
    .layout(InplaceScatterAddTilingData, KEYS)
    .kernel(describe)
    .cases(generate)
    .definition(define, exact=False)
)
