"""Sigmoid: y = 1 / (1 + exp(-x))."""

from optiling import impl_op_optiling
from optiling.strategies.elementwise import Elementwise, Variant

from .kernel import define, describe, sigmoid
from .tiling import KEY, PROTOTYPE, SigmoidTilingData, prepare, tile

former_tail = (
    impl_op_optiling(PROTOTYPE, "former_tail", source="ops-nn/experimental/activation/sigmoid_v2")
    .tiling_parse(prepare)
    .tiling(tile)
    .layout(SigmoidTilingData, keys=KEY)
    .kernel(describe, archs=[2201])
    .definition(define, exact=False)
)

elementwise = Elementwise(
    "Sigmoid",
    layout="flat",
    workspace=32,
    variants=[
        Variant(["float16"], key=100000000000100, min_bits=16, buffers=4, buffer_bits=16),
        Variant(["bfloat16"], key=200000000000100, min_bits=16, buffers=4, buffer_bits=16),
        Variant(["float32"], key=300000000000100, min_bits=32, buffers=4, buffer_bits=32),
    ],
    compute=[sigmoid],
).tiler(archs=[3510], source="ops-nn/activation/sigmoid")

tilers = [former_tail, elementwise.definition(define, exact=False)]
