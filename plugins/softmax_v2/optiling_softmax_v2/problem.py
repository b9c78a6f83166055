"""What the five tilers share: the legal calls, and the tensor as three axes."""

import math
from typing import NamedTuple

import attrs

from optiling import (
    Attr,
    Call,
    DType,
    Prototype,
    Shape,
    Tensor,
    TilingParseContext,
    TilingRefused,
    normalize_axes,
)
from optiling.sampling import Example, Sampler

MAX_RANK = 8
WORKSPACES = (16 * 2**20,)


def _axis(call: Call) -> int:
    axes = call.attrs["axes"] or (-1,)
    if len(axes) > 1:
        raise TilingRefused(f"attribute axes is {list(axes)}; accepted: one axis at most")
    return normalize_axes(axes, call.input("x").rank or 1, "attribute axes")[0]


def _infer_shapes(call: Call) -> list[Shape]:
    x = call.input("x")
    if x.rank > MAX_RANK:
        raise TilingRefused(f"input x has rank {x.rank}; accepted: {MAX_RANK} at most")
    _axis(call)
    return [x.shape]


def _infer_dtypes(call: Call) -> list[DType]:
    dtype = call.input("x").dtype
    if call.attrs["half_to_float"] and dtype != "float16":
        raise TilingRefused(f"input x has dtype {dtype}; accepted with half_to_float: float16")
    return [DType.FLOAT32 if call.attrs["half_to_float"] else dtype]


PROTOTYPE = Prototype(
    "SoftmaxV2",
    inputs=["x"],
    outputs=["y"],
    attrs=[Attr("axes", list[int], [-1]), Attr("half_to_float", bool, False)],
    dtypes=["float32", "float16", "bfloat16", ("float16", "float32")],
    infer_shapes=_infer_shapes,
    infer_dtypes=_infer_dtypes,
)


class Problem(NamedTuple):
    """`outer` slabs of `length` by `inner` elements, with softmax along `length`."""

    outer: int
    length: int
    inner: int
    x_bytes: int
    y_bytes: int
    along_last_axis: bool


def problem_of(call: Call) -> Problem:
    x, axis = call.input("x"), _axis(call)
    if x.elements == 0:
        raise TilingRefused(f"input x is {x}, which is empty; accepted: one element or more")
    shape = x.shape or (1,)
    length = shape[axis]
    outer = math.prod(shape[:axis]) if length > 1 else 1
    sizes = x.dtype.bytes, call.signature[1].bytes
    return Problem(outer, length, x.elements // (outer * length), *sizes, axis == len(shape) - 1)


def generate(sampler: Sampler) -> Example:
    (x_dtype, y_dtype), shape = sampler.dtypes(), sampler.shape(min_rank=1, max_rank=3)
    axis = -sampler.integer(1, len(shape))
    return Example([Tensor(shape, x_dtype)], {"axes": [axis], "half_to_float": x_dtype != y_dtype})


@attrs.frozen
class CompileInfo:
    cores: int
    ub_bytes: int


def prepare(context: TilingParseContext) -> CompileInfo:
    return CompileInfo(context.platform.require_vector_cores(), context.platform.ub_bytes)
