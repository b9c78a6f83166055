"""The two tilers for a softmax down columns. A tile is some columns of one slab."""

from typing import NamedTuple

from optiling import BLOCK_BYTES, REGISTER_BYTES, Declined, Tiling, TilingContext, ceil_div
from optiling.strategies import former_tail, power_below, tiles_of

from . import records
from .problem import WORKSPACES, CompileInfo, Problem, problem_of

GROUP = 8  # rows that are summed at once
SLICE_ROWS = 128


class _Tiles(NamedTuple):
    width: int
    last_width: int
    in_a_slab: int
    total: int
    cores: int
    each: int


def _tiles(problem: Problem, granule: int, column_bytes: int, info: CompileInfo) -> _Tiles:
    """Tiles as wide as fit, but narrow enough to give every core one."""
    fitting = info.ub_bytes // (granule * column_bytes)
    if fitting < 1:
        raise Declined(f"{granule} columns of {problem.length} do not fit the UB")
    granules = ceil_div(problem.inner, granule)
    width = granule * min(fitting, granules, ceil_div(problem.outer * granules, info.cores))
    in_a_slab, last_width = tiles_of(problem.inner, width)
    total = problem.outer * in_a_slab
    cores, each, _ = former_tail(total, info.cores)
    return _Tiles(width, last_width, in_a_slab, total, cores, each)


def whole(context: TilingContext[CompileInfo]) -> Tiling:
    outer, length, inner, x_bytes, _, _ = problem = problem_of(context)
    column_bytes = length * (2 * x_bytes + 12) + 8
    tiles = _tiles(problem, REGISTER_BYTES // x_bytes, column_bytes, context.compile_info)
    data = records.WholeColumns(
        *(outer, length, inner, tiles.total, tiles.each, tiles.cores),
        *(outer, 1, outer),  # the last is no tail, as a tile is one slab deep, but CANN stores it
        *(tiles.in_a_slab, tiles.width, tiles.last_width),
        *(_pairwise_sum(length, tiles.width) if length > GROUP else ()),
    )
    return Tiling(data, records.WHOLE_COLUMNS, tiles.cores, WORKSPACES)


def _pairwise_sum(length: int, width: int) -> tuple[int, ...]:
    """The rows past a power of two are folded onto the first ones, in groups; then it halves."""
    quotient = power_below(length)
    groups = quotient // GROUP
    folded_groups, last_rows = tiles_of(length - quotient, GROUP)
    last_group = GROUP * (folded_groups - 1)
    rows = (
        *(quotient, GROUP, length, last_group, quotient + last_group),
        *(min(length, quotient + last_group + row) for row in range(GROUP)),
    )
    return (
        *divmod(groups.bit_length() - 1, 2),
        *(groups, folded_groups, groups - folded_groups, last_rows),
        *(row * width for row in rows),
    )


def sliced(context: TilingContext[CompileInfo]) -> Tiling:
    _, length, inner, x_bytes, _, _ = problem = problem_of(context)
    slices, last_rows = tiles_of(length, SLICE_ROWS)
    folded, full_slices = power_below(slices), length // SLICE_ROWS
    caches = max(folded.bit_length(), 1)
    column_bytes = 2 * SLICE_ROWS * (x_bytes + 4) + 4 * (11 + caches)
    tiles = _tiles(problem, BLOCK_BYTES // x_bytes, column_bytes, context.compile_info)
    data = records.SlicedColumns(
        *(length, inner, tiles.total, tiles.each, tiles.cores),
        *(tiles.in_a_slab, tiles.width, tiles.last_width),
        *(SLICE_ROWS, full_slices, slices, last_rows),
        *(folded, full_slices - folded, caches, caches - 1),
    )
    return Tiling(data, records.SLICED_COLUMNS, tiles.cores, WORKSPACES)
