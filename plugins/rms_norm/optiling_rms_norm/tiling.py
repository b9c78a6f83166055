"""Cores take runs of rows. A row's length decides whether rows are merged, whole or sliced."""

import attrs

from optiling import (
    BLOCK_BYTES,
    Tensor,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    align_down,
    align_up,
    ceil_div,
    float32,
    tiling_data,
    to_float32,
    uint8,
    uint32,
    uint64,
)
from optiling.strategies import former_tail, tiles_of

# The keys.
ROW_BY_ROW = 0
SLICED = 1
MERGED = 2
FEW_BUFFERS = 3  # row by row, for a float32 gamma beside a 16-bit x

ARCH_310P = 2002
WORKSPACES = (16 * 2**20 + 256,)
RESERVED_UB_BYTES = 1024
GROUP_ROWS = 64  # the rows whose rstd is written together, unless rows are merged
LANES = 64  # float32 elements in a register
FLOATS_IN_BLOCK = 8
SLICE_MULTIPLE = 16

# The longest row that is not sliced.
WIDEST_HALF_ROW = 12288
WIDEST_FLOAT_ROW = 10240
GEMMA_WIDEST_HALF_ROW = 10240
GEMMA_WIDEST_FLOAT_ROW = 8192
WIDEST_MERGED_ROW = 2000
MERGED_ROW_310P = 128  # the only length that Ascend310P merges

# Bytes of UB: for each element of a tile, for each merged row, and for the whole kernel.
ELEMENT_BYTES = 16
FEW_BUFFERS_ELEMENT_BYTES = 14
MERGED_ROW_BYTES = 260
MIXED_MERGED_ROW_BYTES = 288
WHOLE_FIXED_BYTES = 512
SLICED_FIXED_BYTES = 2560
MERGED_FIXED_BYTES_310P = 8192

# The shapes for which the kernel multiplies by strides.
MAX_FAST_LENGTH = 5120
MAX_FAST_BATCH = 512
MAX_FAST_SEQUENCE = 8


@tiling_data(macro=True, camel_case=False)
class RMSNormTilingData:
    num_row: uint64
    num_col: uint64
    num_col_align: uint64
    block_factor: uint64
    row_factor: uint32
    ub_factor: uint32
    # The fields up to is_nddma are for other chips.
    reduce_mask: uint32 = 0
    left_num: uint32 = 0
    last_reduce_mask: uint32 = 0
    last_left_num: uint32 = 0
    rstd_size: uint32 = 0
    ub_loop: uint32 = 0
    col_buffer_length: uint32 = 0
    multi_n_num: uint32 = 0
    is_nddma: uint32 = 0
    epsilon: float32 = 0.0
    avg_factor: float32 = 0.0
    is_gemma: uint8 = 0
    # Only the kernel of merged rows reads the rest.
    last_block_factor: uint64 = 0
    row_loop: uint64 = 0
    last_block_row_loop: uint64 = 0
    row_tail: uint64 = 0
    last_block_row_tail: uint64 = 0
    mul_loop: uint32 = 0
    mul_tail: uint32 = 0
    dst_rep_stride: uint8 = 0
    is_performance: uint8 = 0
    normal_flag: uint8 = 0


@attrs.frozen
class RmsNormCompileInfo:
    cores: int
    usable_bytes: int
    is_310p: bool


def prepare(context: TilingParseContext) -> RmsNormCompileInfo:
    platform = context.platform
    return RmsNormCompileInfo(
        cores=platform.require_vector_cores(),
        usable_bytes=platform.ub_bytes - RESERVED_UB_BYTES,
        is_310p=platform.npu_arch == ARCH_310P,
    )


def tile(context: TilingContext[RmsNormCompileInfo]) -> Tiling:
    x, gamma, info = context.input("x"), context.input("gamma"), context.compile_info
    length, size = gamma.elements, x.dtype.bytes
    rows, padded = x.elements // length, align_up(length, BLOCK_BYTES // size)
    if info.is_310p:
        key, group_rows, tile_length = _plan_310p(rows, length, padded, size, info.usable_bytes)
        is_fast = key == MERGED
    elif gamma.dtype.bytes == size:
        key, group_rows, tile_length = _plan(length, padded, size, info.usable_bytes)
        is_fast = _has_fast_shape(x, gamma)
    else:
        key, group_rows, tile_length = _plan_mixed(padded, info.usable_bytes)
        is_fast = False
    if tile_length <= 0:
        raise TilingRefused(f"a UB of {context.platform.ub_bytes} bytes holds no tile of {x}")

    # Ascend310P writes whole blocks, so there each core's part of rstd must fill them.
    row_multiple = FLOATS_IN_BLOCK if info.is_310p and key == MERGED else 1
    cores, core_rows, last_core_rows = former_tail(rows, info.cores, row_multiple)
    groups, last_group_rows = tiles_of(core_rows, group_rows)
    last_core_groups, last_core_last_group_rows = tiles_of(last_core_rows, group_rows)
    data = RMSNormTilingData(
        num_row=rows,
        num_col=length,
        num_col_align=padded,
        block_factor=core_rows,
        row_factor=group_rows,
        ub_factor=tile_length,
        is_nddma=1,
        epsilon=context.attrs["epsilon"],
        avg_factor=average_factor(length),
        last_block_factor=last_core_rows,
        row_loop=groups,
        last_block_row_loop=last_core_groups,
        row_tail=last_group_rows,
        last_block_row_tail=last_core_last_group_rows,
        # Two of these wrap, but only for rows that are too long to be merged.
        mul_loop=padded // LANES % 2**32,
        mul_tail=padded % LANES,
        dst_rep_stride=padded // FLOATS_IN_BLOCK % 2**8,
        is_performance=1 if is_fast else 0,
    )
    return Tiling(data, key, cores, WORKSPACES)


def tile_gemma(context: TilingContext[RmsNormCompileInfo]) -> Tiling:
    x, length = context.input("x"), context.input("gamma").elements
    rows, padded = x.elements // length, align_up(length, BLOCK_BYTES // x.dtype.bytes)
    widest = GEMMA_WIDEST_HALF_ROW if x.dtype.bytes == 2 else GEMMA_WIDEST_FLOAT_ROW
    key, group_rows, tile_length = _plan_unmerged(length, widest)
    cores, core_rows, _ = former_tail(rows, context.compile_info.cores)
    data = RMSNormTilingData(
        num_row=rows,
        num_col=length,
        num_col_align=padded,
        block_factor=core_rows,
        row_factor=group_rows,
        ub_factor=tile_length,
        epsilon=context.attrs["epsilon"],
        avg_factor=average_factor(length),
        is_gemma=1,
    )
    return Tiling(data, key, cores, WORKSPACES)


def average_factor(length: int) -> float:
    return 1 / to_float32(length)


# Each plan is the key, the rows in a group, and the elements in a buffer.


def _plan(length: int, padded: int, size: int, usable_bytes: int) -> tuple[int, int, int]:
    if padded <= WIDEST_MERGED_ROW:
        group_rows = usable_bytes // (ELEMENT_BYTES * padded + MERGED_ROW_BYTES)
        return MERGED, group_rows, group_rows * padded
    return _plan_unmerged(length, WIDEST_HALF_ROW if size == 2 else WIDEST_FLOAT_ROW)


def _plan_310p(
    rows: int, length: int, padded: int, size: int, usable_bytes: int
) -> tuple[int, int, int]:
    if length * size < BLOCK_BYTES:
        raise TilingRefused(
            f"a row of x has {length * size} bytes; accepted on Ascend310P: {BLOCK_BYTES} or more"
        )
    if size == 2 and length == MERGED_ROW_310P and rows % 16 == 0:
        room = usable_bytes - MERGED_FIXED_BYTES_310P
        fitting = room // (ELEMENT_BYTES * padded + MERGED_ROW_BYTES)
        group_rows = align_down(fitting, FLOATS_IN_BLOCK)
        return MERGED, group_rows, group_rows * padded
    return _plan_unmerged(length, WIDEST_HALF_ROW if size == 2 else WIDEST_FLOAT_ROW)


def _plan_mixed(padded: int, usable_bytes: int) -> tuple[int, int, int]:
    if padded <= WIDEST_MERGED_ROW:
        group_rows = usable_bytes // (ELEMENT_BYTES * padded + MIXED_MERGED_ROW_BYTES)
        return MERGED, group_rows, group_rows * padded
    if ELEMENT_BYTES * padded + WHOLE_FIXED_BYTES < usable_bytes:
        return ROW_BY_ROW, GROUP_ROWS, padded
    if FEW_BUFFERS_ELEMENT_BYTES * padded + WHOLE_FIXED_BYTES < usable_bytes:
        return FEW_BUFFERS, GROUP_ROWS, padded
    fitting = (usable_bytes - SLICED_FIXED_BYTES) // ELEMENT_BYTES
    return SLICED, GROUP_ROWS, align_down(fitting, SLICE_MULTIPLE)


def _plan_unmerged(length: int, widest: int) -> tuple[int, int, int]:
    if length <= widest:
        return ROW_BY_ROW, GROUP_ROWS, widest
    slice_length = align_up(ceil_div(length, ceil_div(length, widest)), SLICE_MULTIPLE)
    # The last slice must fill a block. No 64-bit length brings this down to 0.
    while 0 < length % slice_length < SLICE_MULTIPLE:
        slice_length -= SLICE_MULTIPLE
    return SLICED, GROUP_ROWS, slice_length


def _has_fast_shape(x: Tensor, gamma: Tensor) -> bool:
    if x.dtype.bytes != 2 or gamma.rank != 1 or gamma.elements > MAX_FAST_LENGTH:
        return False
    is_short = x.rank == 2 or (x.rank == 3 and x.shape[1] <= MAX_FAST_SEQUENCE)
    return is_short and x.shape[0] <= MAX_FAST_BATCH
