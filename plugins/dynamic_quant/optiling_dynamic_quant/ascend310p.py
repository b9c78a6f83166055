"""The tiler of Ascend310P: tiles of a multiple of eight rows, on all cores."""

from optiling import DType, Tiling, TilingContext, TilingRefused, align_down, align_up

from .rows import UINT32, CompileInfo, DynamicQuantTilingData, prototype, rows_and_length, wraps

PROTOTYPE = prototype(["float16"], [DType.INT8])
KEYS = WHOLE_TILES, RAGGED, SLICED = 10100, 11000, 11001
LENGTH_MULTIPLE = 32
ROW_MULTIPLE = 8  # their scales fill a block
SLICE_LENGTH = 4096
RESERVED_UB_BYTES = 10240


def _most_rows(length: int, ub_bytes: int) -> int:
    """The rows that a tile may have. CANN gives no reason for the figures of short rows."""
    if length == 32:
        return 192
    if length < 512:
        return align_down(213 - 2 * length // 7, ROW_MULTIPLE)
    if length <= SLICE_LENGTH:
        fitting = (ub_bytes - RESERVED_UB_BYTES - 2 * length) // (5 * length)
        return min(64, align_down(fitting, ROW_MULTIPLE))
    return ROW_MULTIPLE


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    (rows, length), (cores, ub_bytes) = (
        rows_and_length(context),
        (context.compile_info.cores, context.compile_info.ub_bytes),
    )
    if length % LENGTH_MULTIPLE:
        raise TilingRefused(
            f"input x has a last axis of {length}; accepted: a multiple of {LENGTH_MULTIPLE}"
        )
    most_rows = _most_rows(length, ub_bytes)
    if most_rows <= 0:
        raise TilingRefused(f"a UB of {ub_bytes} bytes holds no tile of rows of {length}")

    def rows_in_a_tile(rounded_rows: int) -> int:
        return min(most_rows, max(ROW_MULTIPLE, align_up(rounded_rows // cores, ROW_MULTIPLE)))

    tile_rows = rows_in_a_tile(rows + cores - 1)
    tiles, rest = divmod(rows, tile_rows)
    if max(tiles, length) >= UINT32 or rows_in_a_tile((rows + cores - 1) % UINT32) != tile_rows:
        raise wraps(context)
    key = SLICED if length > SLICE_LENGTH else RAGGED if rest else WHOLE_TILES
    slices, last_slice = divmod(length, SLICE_LENGTH) if key == SLICED else (0, 0)
    data = DynamicQuantTilingData(
        core_num=cores,
        inner_loop_ele=SLICE_LENGTH if key == SLICED else 0,
        inner_loop_times=slices,
        inner_loop_tail=last_slice,
        size_h=length,
        size_x=length,
        size_z_out=length,
        size_copy_row=tile_rows,
        num_copy_row=tile_rows,
        num_head_core=tiles % cores,
        # CANN subtracts from the rows where it means the cores. The kernel does not read this.
        num_tail_core=(tile_rows - tiles % cores) % UINT32,
        num_head_times=tiles // cores + 1,
        num_tail_times=tiles // cores,
        num_last_tail_row=rest,
        align_type=key != WHOLE_TILES,
    )
    return Tiling(data, key, cores, [0])
