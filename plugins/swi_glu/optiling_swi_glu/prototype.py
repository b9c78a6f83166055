"""The legal calls: `y` is `x` with axis `dim` halved. As in CANN, the origin shape counts."""

import math

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused, normalize_axes
from optiling.sampling import Example, Sampler

ARCH_310P = 2002


def infer_shapes(call: Call) -> list[Shape]:
    x = call.input("x")
    shape = x.ori_shape
    (axis,) = normalize_axes([call.attrs["dim"]], len(shape), "attribute dim")
    if x.elements == 0:
        raise TilingRefused(f"input x is {x}, which is empty; accepted: one element or more")
    if math.prod(shape) != x.elements:
        raise TilingRefused(f"input x is {x}; accepted: an ori_shape of {x.elements} elements")
    if shape[axis] % 2:
        raise TilingRefused(
            f"input x has length {shape[axis]} on axis {axis} (dim); accepted: an even length"
        )
    halved = list(shape)
    halved[axis] //= 2
    return [tuple(halved)]


def _prototype(dtypes: list[str]) -> Prototype:
    return Prototype(
        "SwiGlu",
        inputs=["x"],
        outputs=["y"],
        attrs=[Attr("dim", int, -1)],
        dtypes=dtypes,
        infer_shapes=infer_shapes,
    )


ON_910B = _prototype(["float16", "float32", "bfloat16"])
ON_310P = _prototype(["float16", "float32"])


def grid(call: Call) -> tuple[int, int]:
    """`y` as rows and columns. A row of `x` is those columns of a, and then those of b."""
    x = call.input("x")
    rows = math.prod(x.ori_shape[: call.attrs["dim"]])
    return rows, x.elements // rows // 2


def generate(sampler: Sampler) -> Example:
    dtype, shape = sampler.dtypes()[0], list(sampler.shape(1, 3, 2**36))
    dim = -sampler.integer(1, len(shape))
    # Ascend310P takes only rows of whole pairs of blocks.
    multiple = 32 if sampler.platform.npu_arch == ARCH_310P else sampler.choice((1, 16))
    shape[dim] *= 2 * multiple
    return Example([Tensor(shape, dtype)], {"dim": dim})
