"""Equal: y = (x1 == x2)."""

import operator

from optiling import impl_op_optiling
from optiling.strategies.broadcast import Broadcast, Variant

from .kernel import define, describe
from .tiling import PROTOTYPE, EqualTilingData, tile

big_small = (
    impl_op_optiling(PROTOTYPE, "big_small", source="ops-math/experimental/math/equal")
    .tiling(tile)
    .layout(EqualTilingData, keys=[0, 1])
    .kernel(describe, archs=[2201])
    .definition(define)
)


def _variant(size: int, *dtypes: str) -> Variant:
    signatures = [(dtype, dtype, "bool") for dtype in dtypes]
    return Variant(signatures, widest_bytes=size, narrowest_bytes=1, buffers=9)


broadcast = Broadcast(
    "Equal",
    variants=[
        _variant(1, "int8", "uint8", "bool"),
        _variant(2, "float16", "bfloat16"),
        _variant(4, "float32", "int32"),
        _variant(8, "int64", "uint64", "float64"),
    ],
    compute=operator.eq,
).tiler(archs=[3510], source="ops-math/math/equal")

tilers = [big_small, broadcast.definition(define)]
