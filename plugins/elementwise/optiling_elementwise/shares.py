"""IsFinite and IsInf on Ascend910B and Ascend310P: shares in units of 32 elements, in tiles."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from optiling import (
    BLOCK_BYTES,
    Prototype,
    Tensor,
    Tiler,
    Tiling,
    TilingContext,
    TilingRefused,
    align_down,
    ceil_div,
    impl_op_optiling,
    tiling_data,
    uint32,
    uint64,
)
from optiling.kernel import Index, Launch, cut
from optiling.sampling import Example, Sampler

ASCEND910B, ASCEND310P = 2201, 2002
UNIT = 32  # elements, which fill a block of y
UB_PARTS = 10
WORKSPACES = (32 * 2**20,)

IS_FINITE_KEYS = {"float16": 2580, "float32": 2590, "bfloat16": 2600}
IS_FINITE_RESERVED_BYTES = 1064
IS_FINITE_MULTIPLE = 32 * 248  # CANN takes the size of its shape object for that of an element
IS_INF_KEYS = {"float16": 1, "float32": 2, "bfloat16": 3}
IS_INF_RESERVED_BYTES = 1048
IS_INF_MAX_ELEMENTS = 2**32 - UNIT


@tiling_data
class IsFiniteTilingData:
    usable_ub_size: uint32
    need_core_num: uint32
    total_data_count: uint64
    per_core_data_count: uint64
    tail_data_core_num: uint64
    last_core_data_count: uint64


@tiling_data(macro=True)
class IsInfTilingData:
    total_data_count: uint32
    usable_ub_size: uint32
    need_core_num: uint32
    per_core_data_count: uint32
    tail_data_core_num: uint32
    last_core_data_count: uint32


Record = IsFiniteTilingData | IsInfTilingData


def _split(
    context: TilingContext[None], record: type[Record], key: int, reserved: int, multiple: int
) -> Tiling:
    x, platform = context.input("x"), context.platform
    if not x.elements:
        raise TilingRefused(f"input x is {x}, which is empty; accepted: one element or more")
    buffer_bytes = align_down((platform.ub_bytes - reserved) // UB_PARTS, multiple)
    if buffer_bytes <= 0:
        raise TilingRefused(f"a UB of {platform.ub_bytes} bytes holds no tile of {x.dtype}")
    cores = min(platform.require_vector_cores(), ceil_div(x.elements, UNIT))
    share = align_down(x.elements // cores, UNIT)
    longer_shares, ragged = divmod(x.elements - share * cores, UNIT)
    data = record(
        usable_ub_size=buffer_bytes,
        need_core_num=cores,
        total_data_count=x.elements,
        per_core_data_count=share,
        tail_data_core_num=longer_shares,
        last_core_data_count=share + ragged,
    )
    return Tiling(data, key, cores, WORKSPACES)


def _tile_is_finite(context: TilingContext[None]) -> Tiling:
    x = context.input("x")
    units = ceil_div(x.elements, UNIT)
    if units >= 2**32 and 0 < units % 2**32 < context.platform.vector_cores:
        raise TilingRefused(f"input x has {units} blocks, at which CANN's 32-bit count wraps")
    key = IS_FINITE_KEYS[x.dtype]
    return _split(context, IsFiniteTilingData, key, IS_FINITE_RESERVED_BYTES, IS_FINITE_MULTIPLE)


def _tile_is_inf(context: TilingContext[None]) -> Tiling:
    x = context.input("x")
    if x.elements > IS_INF_MAX_ELEMENTS:
        raise TilingRefused(
            f"input x has {x.elements} elements; accepted: {IS_INF_MAX_ELEMENTS} at most"
        )
    key = IS_INF_KEYS[x.dtype]
    return _split(context, IsInfTilingData, key, IS_INF_RESERVED_BYTES, UNIT * x.dtype.bytes)


def _shares(launch: Launch[Record], cores: int) -> Iterator[tuple[Index, int]]:
    """On each of so many cores, the start and the length of its share."""
    data = launch.data
    share, longer, last = data.per_core_data_count, data.tail_data_core_num, data.need_core_num - 1
    for first, stop in itertools.pairwise(sorted({0, longer, max(last, 0), last + 1, cores})):
        length = share + UNIT if first < longer else share
        for core in launch.cores(first, min(stop, cores)):
            start = core * share + UNIT * (core if first < longer else longer)
            yield start, data.last_core_data_count if first == last else length


def _tile_mover(
    launch: Launch[Record], compute: Callable[[Any], Any], how: Literal["exact", "padded"]
) -> tuple[int, Callable[[Index, int], None]]:
    """Allocates the buffers. Gives the elements of a whole tile, and what a tile does."""
    nbytes = 2 * align_down(launch.data.usable_ub_size // 2, BLOCK_BYTES)
    elements = nbytes // launch.dtype("x").bytes
    inputs = launch.buffer("in", nbytes, 2, position="VECIN")
    outputs = launch.buffer("out", elements, 2, position="VECOUT")
    launch.buffer("mask", nbytes)

    def move(start: Index, length: int) -> None:
        x = launch.read("x", start, length, inputs, how=how)
        launch.write("y", start, length, outputs, launch.compute(compute, x), how=how)

    return elements, move


def _describe_is_finite(launch: Launch[IsFiniteTilingData]) -> None:
    dtype, exact = launch.dtype("x"), launch.arch != ASCEND310P
    launch.expect("the tiling key", launch.key, IS_FINITE_KEYS[dtype])
    elements, move = _tile_mover(launch, _is_finite, "exact" if exact else "padded")
    for start, length in _shares(launch, launch.block_dim):
        launch.held("the number of whole tiles", length // elements, "uint32")
        for tile in launch.loop(cut(length, elements)):
            if exact:
                launch.held("the size of a copy", tile.length * dtype.bytes, "uint16")
            move(start + tile.start, tile.length)


def _describe_is_inf(launch: Launch[IsInfTilingData]) -> None:
    dtype = launch.dtype("x")
    launch.expect("the tiling key", launch.key, IS_INF_KEYS[dtype])
    elements, move = _tile_mover(launch, _is_inf_by_halves, "padded")
    for start, length in _shares(launch, launch.data.need_core_num):
        launch.held("a share, in halves,", length * dtype.bytes // 2, "uint32")
        for tile in launch.loop(cut(length, elements)):
            # The start in x is a uint32 count of 16-bit halves, which wraps no earlier.
            move(launch.held("the start in y", start + tile.start, "int32"), tile.length)


def _is_finite(x: Any) -> Any:
    import numpy as np

    return np.isfinite(x)


def _is_inf(x: Any) -> Any:
    import numpy as np

    return np.isinf(x)


def _is_inf_by_halves(x: Any) -> Any:
    """The kernel clears the top bit of both halves of a float32, and so takes two NaNs for inf."""
    return _is_inf((x.view("uint32") & 0x7FFF7FFF).view("float32") if x.itemsize == 4 else x)


def _generate(sampler: Sampler, max_elements: int) -> Example:
    dtype = sampler.dtypes()[0]
    return Example([Tensor([sampler.extent(1, max_elements)], dtype)])


class _Operator(NamedTuple):
    record: type[Record]
    keys: dict[str, int]
    tile: Callable[[TilingContext[None]], Tiling]
    describe: Callable[[Launch[Any]], None]
    meaning: Callable[[Any], Any]
    most_swept: int  # elements


_OPERATORS = {
    "IsFinite": _Operator(
        IsFiniteTilingData, IS_FINITE_KEYS, _tile_is_finite, _describe_is_finite, _is_finite, 2**36
    ),
    "IsInf": _Operator(
        IsInfTilingData, IS_INF_KEYS, _tile_is_inf, _describe_is_inf, _is_inf, IS_INF_MAX_ELEMENTS
    ),
}


@functools.cache
def tilers(op: str, source: str) -> list[Tiler]:
    record, keys, tile, describe, meaning, most = _OPERATORS[op]
    return [
        impl_op_optiling(
            Prototype(op, inputs=["x"], outputs=["y"], dtypes=[(x, "bool") for x in dtypes]),
            name,
            archs=[arch],
            source=source,
        )
        .tiling(tile)
        .layout(record, [keys[dtype] for dtype in dtypes])
        .kernel(describe)
        .cases(lambda sampler: _generate(sampler, most))
        .definition(lambda call, x: [meaning(x)])
        for name, arch, dtypes in (
            ("shares", ASCEND910B, ["float16", "float32", "bfloat16"]),
            ("shares_310p", ASCEND310P, ["float16", "float32"]),
        )
    ]
