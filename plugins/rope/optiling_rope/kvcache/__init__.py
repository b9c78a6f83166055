"""RopeQuantKvcache: splits a QKV row, rotates Q and K, and writes K and V into int8 caches."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import PROTOTYPE, generate
from .tiling import KEY, RopeQuantKvcacheTilingData, tile

SOURCE = "ops-transformer/posembedding/rope_quant_kvcache"

tiler = (
    impl_op_optiling(PROTOTYPE, "batches", source=SOURCE)
    .tiling(tile)
    .layout(RopeQuantKvcacheTilingData, [KEY])
    .kernel(describe, archs=[2201])
    .cases(generate)
    .definition(define)
)
