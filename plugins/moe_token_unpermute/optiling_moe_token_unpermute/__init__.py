"""MoeTokenUnpermute: gathers each token's expert rows by index, and sums them with weights."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import generate, prototype
from .tiling import MoeTokenUnpermuteTilingData, keys_of, prepare, tile

SOURCE = "ops-transformer/moe/moe_token_unpermute"

tilers = [
    impl_op_optiling(prototype(dtypes), name, archs=[arch], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(MoeTokenUnpermuteTilingData, keys_of(dtypes))
    .kernel(describe)
    .cases(generate)
    .definition(define)
    for name, arch, dtypes in (
        ("tokens", 2201, ["float16", "float32", "bfloat16"]),
        ("tokens_310p", 2002, ["float16", "float32"]),
    )
]
