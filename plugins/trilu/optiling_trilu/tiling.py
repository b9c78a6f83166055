"""Choosing a mode by the diagonal and the size of a matrix, and splitting the work for it."""

import attrs

from optiling import (
    BLOCK_BYTES,
    REGISTER_BYTES,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    align_down,
    align_up,
    ceil_div,
)
from optiling.strategies import big_small, tiles_of

from . import records
from .matrices import Matrices, matrices_in

RESERVED_UB_BYTES = 8192
WORKSPACES = (16 * 2**20,)  # the kernel does not use it
MIN_FLAT_SHARE_BYTES = 1024
MAX_UNCUT_ROWS = 128


@attrs.frozen
class TriluCompileInfo:
    cores: int
    usable_bytes: int
    # The size of a buffer, where the kernel has two, four or (nearly) eight of them.
    half: int
    quarter: int
    eighth: int


def prepare(context: TilingParseContext) -> TriluCompileInfo:
    usable = max(context.platform.ub_bytes - RESERVED_UB_BYTES, 0)
    buffers = (align_down(usable // count, BLOCK_BYTES) for count in (2, 4, 8))
    return TriluCompileInfo(context.platform.require_vector_cores(), usable, *buffers)


def tile(context: TilingContext[TriluCompileInfo]) -> Tiling:
    x, info = context.input("x"), context.compile_info
    matrices = matrices_in(context.prototype.op, x.ori_shape, context.attrs["diagonal"])
    _, batch, rows, columns, _ = matrices
    size, zeroed = x.dtype.bytes, matrices.all_zeroed
    flat = zeroed or matrices.all_kept
    # CANN divides by zero on these. Other empty tensors are tiny matrices to it, and pass.
    if batch == 0 or (flat and x.elements == 0):
        raise TilingRefused(f"input x is {x}, which is empty; accepted: one element or more")
    data: _Data
    if flat:
        mode, data = records.ZERO if zeroed else records.COPY, _flat(x.elements, size, info)
    elif rows * columns * size <= REGISTER_BYTES:
        mode, data = records.TINY, _tiny(matrices, info)
    elif 4 * rows * align_up(columns * size, REGISTER_BYTES) <= info.usable_bytes:
        mode, data = records.MEDIUM, _medium(matrices, size, info)
    else:
        mode, data = records.NORMAL, _normal(matrices, size, info)
    return Tiling(data, records.key_of(mode, size), data.used_core_num, WORKSPACES)


_Data = (
    records.TriluFlatTilingData
    | records.TriluTinyTilingData
    | records.TriluMediumTilingData
    | records.TriluNormalTilingData
)


def _no_room(info: TriluCompileInfo) -> TilingRefused:
    return TilingRefused(f"the {info.usable_bytes} usable bytes of UB hold no tile of input x")


def _flat(elements: int, size: int, info: TriluCompileInfo) -> records.TriluFlatTilingData:
    if info.half == 0:
        raise _no_room(info)
    share = min(elements, max(ceil_div(elements, info.cores), MIN_FLAT_SHARE_BYTES // size))
    cores, last_share = tiles_of(elements, share)
    return records.TriluFlatTilingData(info.half, cores, share, last_share)


def _batches(
    batch: int, fitting: int, info: TriluCompileInfo
) -> tuple[int, int, int, int, int, int]:
    """Units of whole matrices: how the cores share them, then their size, count and last size."""
    if fitting == 0:
        raise _no_room(info)
    inner = ceil_div(batch, max(info.cores, ceil_div(batch, fitting)))
    outer, tail = tiles_of(batch, inner)
    return (*big_small(outer, info.cores), inner, outer, tail)


def _tiny(matrices: Matrices, info: TriluCompileInfo) -> records.TriluTinyTilingData:
    return records.TriluTinyTilingData(
        info.quarter,
        matrices.rows * matrices.columns,
        *_batches(matrices.batch, info.quarter // REGISTER_BYTES, info),
        matrices.kept_words(records.MASK_WORDS),
    )


def _medium(matrices: Matrices, size: int, info: TriluCompileInfo) -> records.TriluMediumTilingData:
    _, batch, rows, columns, _ = matrices
    fitting = info.quarter // size // (rows * records.medium_pitch(columns, size))
    head, middle, tail, edge = matrices.bands()
    return records.TriluMediumTilingData(
        info.quarter, rows, columns, edge, *_batches(batch, fitting, info), head, middle, tail
    )


def _normal(matrices: Matrices, size: int, info: TriluCompileInfo) -> records.TriluNormalTilingData:
    _, batch, rows, columns, diagonal = matrices
    capacity, block, register = info.eighth // size, BLOCK_BYTES // size, REGISTER_BYTES // size
    if columns <= register:
        width = align_up(columns, block)
    elif rows <= MAX_UNCUT_ROWS:
        fitting = min(capacity // rows, columns)
        width = align_down(fitting, block if fitting < register else register)
    else:
        width = min(align_down(capacity, register), align_up(columns, register))
    if not 0 < width <= capacity:
        raise _no_room(info)
    height = min(capacity // width, rows)
    units = batch * ceil_div(rows, height) * ceil_div(columns, width)
    cores, each, longer = big_small(units, info.cores)
    return records.TriluNormalTilingData(
        info.eighth, rows, columns, diagonal, cores, each, longer, height, width
    )
