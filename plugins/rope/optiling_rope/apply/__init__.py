"""ApplyRotaryPosEmb: rotates the heads of the queries and the keys, in place."""

from optiling import impl_op_optiling

from .kernel import define, describe
from .prototype import generate, prototype
from .tiling import KEYS, ApplyRotaryPosEmbTilingData, prepare, tile

SOURCE = "ops-transformer/posembedding/apply_rotary_pos_emb"

tilers = [
    impl_op_optiling(prototype(dtypes), name, archs=[arch], source=SOURCE)
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(ApplyRotaryPosEmbTilingData, KEYS)
    .kernel(describe)
    .cases(generate)
    .definition(define)
    for name, arch, dtypes in (
        ("tokens", 2201, ["float16", "float32", "bfloat16"]),
        ("tokens_310p", 2002, ["float16", "float32"]),
    )
]
