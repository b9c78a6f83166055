"""The legal calls: `grad_out` is `self` with axis `dim` halved."""

import math

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused, normalize_axes
from optiling.sampling import Example, Sampler

DTYPES = ("float16", "bfloat16", "float32")


def infer_shapes(call: Call) -> list[Shape]:
    shape, given = call.input("self").shape, call.input("grad_out").shape
    (axis,) = normalize_axes([call.attrs["dim"]], len(shape), "attribute dim")
    if shape[axis] % 2:
        raise TilingRefused(
            f"input self has shape {list(shape)}; accepted: an even length on axis {axis} (dim)"
        )
    halved = list(shape)
    halved[axis] //= 2
    if list(given) != halved:
        raise TilingRefused(
            f"input grad_out has shape {list(given)};"
            f" accepted: {halved}, that of self with axis {axis} halved"
        )
    return [shape]


PROTOTYPE = Prototype(
    "GLUGrad",
    inputs=["grad_out", "self"],
    outputs=["out"],
    attrs=[Attr("dim", int, -1)],
    dtypes=DTYPES,
    infer_shapes=infer_shapes,
)


def grid(call: Call) -> tuple[int, int]:
    """`grad_out` as rows and columns. A row of `self` is those columns of a, then those of b."""
    shape, dim = call.input("grad_out").shape, call.attrs["dim"]
    return math.prod(shape[:dim]), math.prod(shape[dim:])


def generate(sampler: Sampler) -> Example:
    dtype, halved = sampler.dtypes()[0], sampler.shape(min_rank=1)
    dim = -sampler.integer(1, len(halved))
    whole = list(halved)
    whole[dim] *= 2
    return Example([Tensor(halved, dtype), Tensor(whole, dtype)], {"dim": dim})
