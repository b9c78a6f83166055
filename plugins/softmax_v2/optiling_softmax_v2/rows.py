"""The three tilers for a softmax along rows: nothing but ones after its axis."""

from optiling import BLOCK_BYTES, Declined, Tiling, TilingContext, align_down, align_up, ceil_div
from optiling.strategies import former_tail, power_below, tiles_of

from . import records
from .problem import WORKSPACES, CompileInfo, Problem, problem_of

BATCH_INVARIANT = 3  # a deterministic level
LANES = 64  # float32 elements in a register
MAX_SHORT_LENGTH, MAX_WHOLE_LENGTH = 16, 16384
ROWS_A_CORE_FOR_WHOLE = 5, 160  # in this range whole rows are faster, even for short ones
WHOLE_RESERVED_BYTES, SLICED_RESERVED_BYTES = 1024, 2112


def _rows_problem(context: TilingContext[CompileInfo], max_length: int | None = None) -> Problem:
    problem = problem_of(context)
    if problem.inner > 1:
        raise Declined(f"the axes after the softmax's hold {problem.inner} elements, not 1")
    if context.deterministic_level == BATCH_INVARIANT and not problem.along_last_axis:
        raise Declined("at deterministic level 3 it takes only the last axis")
    if max_length and problem.length > max_length:
        raise Declined(f"rows of {problem.length} are longer than {max_length}")
    return problem


def short(context: TilingContext[CompileInfo]) -> Tiling:
    rows, length, _, x_bytes, y_bytes, _ = _rows_problem(context, MAX_SHORT_LENGTH)
    info, (fewest, most) = context.compile_info, ROWS_A_CORE_FOR_WHOLE
    if context.deterministic_level == BATCH_INVARIANT:
        raise Declined("it is off at deterministic level 3")
    if fewest * info.cores <= rows <= most * info.cores:
        raise Declined(f"{rows} rows make {fewest} to {most} for each core")
    block = BLOCK_BYTES // y_bytes
    padded = align_up(length, block)
    fitting = info.ub_bytes // (padded * (2 * x_bytes + 2 * y_bytes + 8) + 4)
    tile_rows = min(align_up(rows, LANES), align_down(fitting, LANES))
    if tile_rows == 0:
        raise Declined(f"{LANES} rows do not fit the UB")
    tiles, last_rows = tiles_of(rows, tile_rows)
    cores, each, _ = former_tail(tiles, info.cores)
    data = records.ShortRows(rows, length, tiles, each, tile_rows, last_rows, block, padded)
    return Tiling(data, records.SHORT_ROWS, cores, WORKSPACES)


def whole(context: TilingContext[CompileInfo]) -> Tiling:
    rows, length, _, x_bytes, y_bytes, _ = _rows_problem(context, MAX_WHOLE_LENGTH)
    info, padded = context.compile_info, align_up(length, BLOCK_BYTES // x_bytes)
    # The partial sums of a row of more than two registers, in float32.
    scratch = 4 * align_up(power_below(ceil_div(length, LANES)), 8) if length > 2 * LANES else 0
    row_bytes = padded * (2 * x_bytes + 2 * y_bytes + 4) + scratch
    fitting = (info.ub_bytes - WHOLE_RESERVED_BYTES) // row_bytes
    if fitting < 1:
        raise Declined(f"a row of {length} does not fit the UB")
    cores, core_rows, _ = former_tail(rows, info.cores)
    tile_rows = min(fitting, core_rows)
    data = records.WholeRows(
        rows, length, padded, tile_rows, core_rows, ceil_div(padded, LANES), tile_rows * scratch
    )
    return Tiling(data, records.WHOLE_ROWS, cores, WORKSPACES)


def sliced(context: TilingContext[CompileInfo]) -> Tiling:
    rows, length, _, x_bytes, y_bytes, _ = _rows_problem(context)
    info = context.compile_info
    fitting = (info.ub_bytes - SLICED_RESERVED_BYTES) // (3 * x_bytes + 2 * y_bytes + 4)
    piece = min(length, align_down(fitting, 32))
    if piece <= 0:
        raise Declined("no slice of a row fits the UB")
    cores, core_rows, _ = former_tail(rows, info.cores)
    pieces = ceil_div(length, piece)
    folded = power_below(pieces)
    data = records.SlicedRows(
        rows, length, piece, length % piece, core_rows, pieces, folded, length // piece - folded
    )
    return Tiling(data, records.SLICED_ROWS, cores, WORKSPACES)
