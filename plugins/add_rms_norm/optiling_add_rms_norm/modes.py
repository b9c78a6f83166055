"""The tiler of Ascend910B, Ascend910_93 and Ascend310P: five modes, by the length of a row."""

from typing import NamedTuple

from optiling import (
    BLOCK_BYTES,
    Tiling,
    TilingContext,
    TilingRefused,
    align_up,
    ceil_div,
    float32,
    tiling_data,
    uint32,
)
from optiling.strategies import former_tail, tiles_of

from .variants import PLAIN, POST, PRE, WORKSPACES, CompileInfo, average_factor, variant_of

ONE_AT_A_TIME, SLICED, MERGED, ONE_ROW, SEVERAL_ROWS = range(5)
USUAL_TILE_ROWS = 64
MAX_MERGED_LENGTH = 2000
MERGED_ROW_BYTES = 260  # beside the row's elements
MAX_FAST_BATCH, MAX_FAST_SEQUENCE = 512, 8


class Figures(NamedTuple):
    key: int
    widest_row: int
    widest_slice: int
    merged_bytes: int  # of UB for each element, in the merged mode


FIGURES = {
    "float16": Figures(10, 12288, 12096, 18),
    "float32": Figures(20, 10240, 9696, 24),
    "bfloat16": Figures(30, 12288, 12096, 18),
}
KEYS = [
    variant + figures.key + mode
    for variant in (PLAIN, PRE, POST)
    for dtype, figures in FIGURES.items()
    for mode in range(SEVERAL_ROWS + (dtype == "float16"))
]


@tiling_data(macro=True, camel_case=False)
class AddRMSNormTilingData:
    num_row: uint32
    num_col: uint32
    block_factor: uint32
    row_factor: uint32
    ub_factor: uint32
    epsilon: float32
    avg_factor: float32
    num_col_align: uint32
    last_block_factor: uint32
    row_loop: uint32
    last_block_row_loop: uint32
    row_tail: uint32
    last_block_row_tail: uint32
    # Only for the merged mode.
    mul_loop_fp32: uint32 = 0
    mul_tail_fp32: uint32 = 0
    dst_rep_stride_fp32: uint32 = 0
    mul_loop_fp16: uint32 = 0
    mul_tail_fp16: uint32 = 0
    dst_rep_stride_fp16: uint32 = 0
    is_performance: uint32 = 0


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    x, length, info = context.input("x1"), context.input("gamma").elements, context.compile_info
    if info.is_310p and x.dtype == "bfloat16":
        raise TilingRefused("input x1 has dtype bfloat16; accepted on Ascend310P: float16, float32")
    rows, padded = x.elements // length, align_up(length, BLOCK_BYTES // x.dtype.bytes)
    cores, core_rows, last_core_rows = former_tail(rows, info.cores)
    mode, tile_rows, tile_length = _mode(context, length, padded, core_rows)
    if tile_rows <= 0:
        raise TilingRefused(f"a UB of {context.platform.ub_bytes} bytes holds no row of {length}")
    loops, tail = tiles_of(core_rows, tile_rows)
    last_loops, last_tail = tiles_of(last_core_rows, tile_rows)
    data = AddRMSNormTilingData(
        *(rows, length, core_rows, tile_rows, tile_length),
        *(context.attrs["epsilon"], average_factor(length), padded, last_core_rows),
        *(loops, last_loops, tail, last_tail),
        *(_merged_fields(context, padded) if mode == MERGED else ()),
    )
    return Tiling(data, variant_of(context) + FIGURES[x.dtype].key + mode, cores, WORKSPACES)


def _mode(
    context: TilingContext[CompileInfo], length: int, padded: int, core_rows: int
) -> tuple[int, int, int]:
    """The mode, the rows in a tile and the elements in a buffer."""
    dtype, info = context.signature[0], context.compile_info
    figures = FIGURES[dtype]
    if length > figures.widest_row:
        even_slice = ceil_div(length, ceil_div(length, figures.widest_slice))
        return SLICED, USUAL_TILE_ROWS, align_up(even_slice, BLOCK_BYTES // dtype.bytes)
    if core_rows == 1 and not info.is_310p:
        return ONE_ROW, USUAL_TILE_ROWS, figures.widest_row
    if padded <= MAX_MERGED_LENGTH and not info.is_310p:
        rows = info.usable_bytes // (figures.merged_bytes * padded + MERGED_ROW_BYTES)
        return MERGED, rows, rows * padded
    # Beside the rows lie gamma and a register of scratch; each row has two blocks of sums.
    rows = (info.usable_bytes - 256 - 2 * padded) // (16 * padded + 64)
    if dtype == "float16" and length == padded and rows >= 1:
        return SEVERAL_ROWS, rows, rows * padded
    return ONE_AT_A_TIME, USUAL_TILE_ROWS, figures.widest_row


def _merged_fields(context: TilingContext[CompileInfo], padded: int) -> tuple[int, ...]:
    """A row in registers and in blocks, for float32 and float16; then the fast path's flag."""
    x = context.input("x1")
    is_fast = (
        x.dtype.bytes == 2
        and context.input("gamma").rank == 1
        and (x.rank == 2 or (x.rank == 3 and x.shape[1] <= MAX_FAST_SEQUENCE))
        and x.shape[0] <= MAX_FAST_BATCH
    )
    return *divmod(padded, 64), padded // 8, *divmod(padded, 128), padded // 16, is_fast
