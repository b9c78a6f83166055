"""The tiler of Ascend950: groups of whole rows where one fits, and otherwise slices."""

import math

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
    uint64,
)
from optiling.strategies import former_tail, power_below

from .variants import WORKSPACES, CompileInfo, average_factor

WHOLE_ROWS, SLICED_ROWS = 1000, 2000
LANES = 64  # float32 elements in a register
LINE_BYTES = 512
MAX_WHOLE_LENGTH = 16384
WHOLE_RESERVED_BYTES, SLICED_RESERVED_BYTES = 1024, 5632
SLICED_BYTES = {2: 28, 4: 40}  # of UB for each element, by its size
SLICED_TILE_ROWS = 64
NDDMA_BELOW = 512


@tiling_data(macro=True, name="AddRMSNormRegbaseRFullLoadTilingData")
class WholeRows:
    num_row: uint64
    num_col: uint64
    num_col_align: uint64
    block_factor: uint64
    row_factor: uint64
    bin_add_quotient: uint64
    epsilon: float32
    avg_factor: float32


@tiling_data(macro=True, name="AddRMSNormRegbaseTilingData")
class SlicedRows:
    num_row: uint32
    num_col: uint32
    num_col_align: uint32
    block_factor: uint32
    row_factor: uint32
    ub_factor: uint32
    epsilon: float32
    avg_factor: float32
    ub_loop: uint32
    col_bufer_length: uint32
    multi_n_num: uint32
    is_nddma: uint32


def row_bytes(padded: int, size: int, quotient: int) -> int:
    """The UB for one whole row: four double-buffered queues, a float32 copy and partial sums."""
    return padded * (8 * size + 4) + 4 * align_up(ceil_div(quotient, LANES), 8)


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    x, gamma, info = context.input("x1"), context.input("gamma"), context.compile_info
    if gamma.rank > x.rank:
        raise TilingRefused(f"input x1 is {x}; accepted where rstd is dropped: rank 2 or more")
    # Where rstd is dropped, CANN counts gamma's leading 1 as an axis of x1, and so too few rows.
    # `check` reports that.
    rows, length, size = math.prod(x.shape[: -gamma.rank]), gamma.elements, x.dtype.bytes
    cores, core_rows, _ = former_tail(rows, info.cores)
    constants = context.attrs["epsilon"], average_factor(length)
    padded = align_up(length, BLOCK_BYTES // size)
    quotient = power_below(padded)
    room = info.usable_bytes - WHOLE_RESERVED_BYTES - padded * size  # gamma stays in the UB
    fitting = room // (row_bytes(padded, size, quotient) + 12)  # and three sums for each row
    if padded <= MAX_WHOLE_LENGTH and fitting >= 1:
        whole = WholeRows(
            rows, length, padded, core_rows, min(fitting, core_rows), quotient, *constants
        )
        return Tiling(whole, WHOLE_ROWS, cores, WORKSPACES)
    piece = power_below(ceil_div(info.usable_bytes - SLICED_RESERVED_BYTES, SLICED_BYTES[size]))
    if piece == 0:
        raise TilingRefused(f"a UB of {context.platform.ub_bytes} bytes holds no slice of a row")
    sliced = SlicedRows(
        *(rows, length, align_up(length, LINE_BYTES // size), core_rows, SLICED_TILE_ROWS, piece),
        *constants,
        *(power_below(length // piece + 1) or 1, piece, 0, length < NDDMA_BELOW),
    )
    return Tiling(sliced, SLICED_ROWS, cores, WORKSPACES)
