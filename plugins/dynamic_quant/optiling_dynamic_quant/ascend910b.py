"""The tiler of Ascend910B and Ascend910_93: the first of three plans that applies."""

from optiling import DType, Tiling, TilingContext, TilingRefused, align_down, align_up, ceil_div
from optiling.strategies import big_small, former_tail

from .rows import (
    UINT32,
    CompileInfo,
    DynamicQuantTilingData,
    group_count,
    prototype,
    rows_and_length,
    wraps,
)

PROTOTYPE = prototype(["float16", "bfloat16"], [DType.INT8, DType.INT4])
# The keys. For the first two, float16 adds one.
SINGLE, DOUBLE_BUFFERED, SLICED, GROUPED, SLICED_GROUPED, MULTI_ROW, FIXED = 0, 2, 6, 7, 8, 10, 100
KEYS = (0, 1, 2, 3, SLICED, GROUPED, SLICED_GROUPED, MULTI_ROW, FIXED)

WORKSPACE_BYTES = 16 * 2**20
RESERVED_UB_BYTES = 1024
MAX_GROUPS = 1024
MAX_TILE_ROWS = 255
FIXED_LENGTHS, FIXED_ROWS, FIXED_TILE_ELEMENTS = (4096, 5120, 10240), range(4, 385), 16384
MULTI_ROW_RESERVED_BYTES, MULTI_ROW_MIN_LENGTH, MULTI_ROW_MAX_ELEMENTS = 4416, 128, 16320
# The UB bytes for each element of a row, without and with smoothing.
MULTI_ROW_COST, SINGLE_COST, DOUBLE_COST = (11, 15), (11, 17), (13, 19)
SLICE_COST = 19

_Context = TilingContext[CompileInfo]
_Plan = tuple[int, DynamicQuantTilingData]


def tile(context: _Context) -> Tiling:
    (rows, length), groups = rows_and_length(context), group_count(context)
    smooth = context.optional_input("smooth_scales") is not None
    if groups > MAX_GROUPS:
        raise TilingRefused(
            f"input group_index has {groups} groups; accepted: {MAX_GROUPS} at most"
        )
    if max(rows, length) >= UINT32:
        raise wraps(context)
    plan = None
    if not groups:
        plan = _fixed(context, rows, length, smooth) or _multi_row(context, rows, length, smooth)
    key, data = plan or _general(context, rows, length, smooth, groups)
    return Tiling(data, key, data.core_num, [WORKSPACE_BYTES])


def _fixed(context: _Context, rows: int, length: int, smooth: bool) -> _Plan | None:
    """A few rows of the lengths that common models have."""
    if context.attrs["dst_type"] != "int8" or length not in FIXED_LENGTHS or rows not in FIXED_ROWS:
        return None
    tile_rows = FIXED_TILE_ELEMENTS // length
    cores, core_rows, last_rows = former_tail(rows, context.compile_info.cores, tile_rows)
    return FIXED, DynamicQuantTilingData(
        core_num=cores,
        row_len=length,
        head_core_num=cores - 1,
        row_per_head_core=core_rows,
        row_per_tail_core=last_rows,
        multi_row_num_head_core=tile_rows,
        multi_row_num_tail_core=tile_rows,
        has_smooth=smooth,
    )


def _multi_row(context: _Context, rows: int, length: int, smooth: bool) -> _Plan | None:
    """Aligned rows, several of which make a tile."""
    info = context.compile_info
    fitting = align_down((info.ub_bytes - MULTI_ROW_RESERVED_BYTES) // MULTI_ROW_COST[smooth], 64)
    capacity = min(fitting, MULTI_ROW_MAX_ELEMENTS)
    if length % 8 or not MULTI_ROW_MIN_LENGTH <= length <= capacity:
        return None
    tile_rows = min(capacity // length, rows)
    cores = min(rows // tile_rows, info.cores) if rows else 1
    return MULTI_ROW, DynamicQuantTilingData(
        core_num=cores,
        row_len=length,
        head_core_num=rows % cores,
        row_per_head_core=rows // cores + 1,
        multi_row_num_head_core=tile_rows,
        multi_row_num_tail_core=tile_rows,
        has_smooth=smooth,
        ub_size=info.ub_bytes,
    )


def _general(context: _Context, rows: int, length: int, smooth: bool, groups: int) -> _Plan:
    info, usable = context.compile_info, context.compile_info.ub_bytes - RESERVED_UB_BYTES
    is_half, padded = context.signature[0] == "float16", align_up(length, 16)

    def choose(row_bytes: int, double_bytes: int) -> tuple[int, int]:
        """The key, and the most rows in a tile."""
        if not 0 < row_bytes <= usable:
            return SLICED_GROUPED if groups else SLICED, 1
        if groups or double_bytes < usable:
            return GROUPED if groups else DOUBLE_BUFFERED + is_half, usable // row_bytes
        return SINGLE + is_half, 1

    row_bytes = SINGLE_COST[smooth] * padded + 4 * align_up(groups, 8)
    double_bytes = DOUBLE_COST[smooth] * padded
    key, most_rows = choose(row_bytes, double_bytes)
    cores, tail_rows, head_cores = big_small(rows, info.cores)
    as_cann = row_bytes % UINT32 and choose(row_bytes % UINT32, double_bytes % UINT32)
    if as_cann != (key, most_rows) or rows + cores > UINT32:
        raise wraps(context)
    head_rows = ceil_div(rows, cores)
    slice_length = slices = rest = 0
    if key in (SLICED, SLICED_GROUPED):
        slice_length = align_down(usable // SLICE_COST, 128)
        if slice_length <= 0:
            raise TilingRefused(f"a UB of {info.ub_bytes} bytes holds no slice of a row")
        slices, rest = divmod(length, slice_length)
    return key, DynamicQuantTilingData(
        core_num=cores,
        row_len=length,
        head_core_num=head_cores,
        row_per_head_core=head_rows,
        row_per_tail_core=tail_rows,
        multi_row_num_head_core=min(MAX_TILE_ROWS, most_rows, head_rows),
        multi_row_num_tail_core=min(MAX_TILE_ROWS, most_rows, tail_rows),
        inner_loop_ele=slice_length,
        inner_loop_times=slices,
        inner_loop_tail=rest,
        group_num=groups,
        align_group_num=align_up(groups, 8),
        has_smooth=smooth,
        ub_size=info.ub_bytes,
    )
