"""The arithmetic of the broadcast rule. A tile length or capacity of 0 means that nothing fits."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from optiling._model.dtypes import DType
from optiling._model.integers import BLOCK_BYTES, REGISTER_BYTES, align_down, align_up, ceil_div
from optiling.strategies.broadcast._geometry import Geometry
from optiling.strategies.broadcast._terms import Variant

LINE_BYTES = 512
ALIGN_BYTES = 128
MIN_SHRUNK_TILE_BYTES = 8192  # in all buffers together
LONG_ROW_BYTES = 4096
SPREAD_STEP, SPREAD_FLOOR = 128, 512  # elements
_NARROW = {DType.INT8, DType.UINT8, DType.INT16, DType.UINT16, DType.FLOAT16, DType.BFLOAT16}


def short_flat_tile(elements: int, cores: int, usable: int, variant: Variant) -> int:
    """The tile of the 16-byte flat mode: an even share, between a line and what fits."""
    buffer = align_down(usable // variant.budgeted_buffers, LINE_BYTES)
    largest, smallest = buffer // variant.widest_bytes, LINE_BYTES // variant.narrowest_bytes
    if elements < cores * smallest:
        return smallest
    if elements < cores * largest:
        return align_down(elements // cores, LINE_BYTES // variant.widest_bytes)
    return largest


def full_flat_tile(elements: int, cores: int, usable: int, variant: Variant) -> int:
    """The tile of the 56-byte flat mode: what fits, shrunk until half of the cores have work."""
    buffers, widest = variant.budgeted_buffers, variant.widest_bytes
    largest = align_down(usable // buffers, ALIGN_BYTES) // widest
    if largest * widest * buffers <= MIN_SHRUNK_TILE_BYTES:
        return largest
    if cores_used(ceil_div(elements, largest), cores) >= cores // 2:
        return largest
    for_half = align_up(2 * elements // cores * widest, ALIGN_BYTES) // widest
    smallest = align_down(MIN_SHRUNK_TILE_BYTES // buffers, ALIGN_BYTES) // widest
    return max(smallest, min(largest, for_half))


def cores_used(tiles: int, cores: int) -> int:
    return ceil_div(tiles, ceil_div(tiles, cores))


def expands_in_ub(geometry: Geometry, dtypes: Sequence[DType], expanded: Sequence[int]) -> bool:
    """Whether rows are long, or narrow and aligned: the transfer is then the slower to expand."""
    row, strides = geometry.dims[-1], geometry.input_strides
    for at in expanded:
        if strides[at][-1] and 0 in strides[at] and row * dtypes[at].bytes >= LONG_ROW_BYTES:
            return True
    for at, own in enumerate(strides):
        if 0 in own:  # only the first stretched input counts
            return dtypes[at] in _NARROW and row * dtypes[at].bytes % BLOCK_BYTES == 0
    return False


def nested_capacity(usable: int, buffers: int, variant: Variant) -> int:
    """The elements in a buffer, in whole registers of the narrowest type."""
    fitting = usable // (buffers * variant.widest_bytes)
    return align_down(fitting, REGISTER_BYTES // variant.narrowest_bytes)


class Split(NamedTuple):
    """A tile is `step` indices of `axis` with all the later axes; that axis takes `steps`."""

    axis: int
    step: int
    steps: int
    tiles: int


def split_for(geometry: Geometry, capacity: int) -> Split:
    """The split at the innermost axis that does not fit whole."""
    dims, strides = geometry.dims, geometry.strides
    axis = len(dims) - 1
    while axis and dims[axis] * strides[axis] <= capacity:
        axis -= 1
    step = capacity // strides[axis]
    steps = ceil_div(dims[axis], step)
    outer = dims[0] * strides[0] // (dims[axis] * strides[axis])
    return Split(axis, step, steps, outer * steps)


def spread_capacity(geometry: Geometry, capacity: int, cores: int) -> int:
    """The capacity just before shrinking it gives every core a full number of tiles."""
    tiles = split_for(geometry, capacity).tiles
    if cores_used(tiles, cores) >= cores:
        return capacity
    wanted = align_up(tiles, cores)
    smaller = range(capacity - SPREAD_STEP, SPREAD_FLOOR, -SPREAD_STEP)
    too_few = bisect.bisect_left(smaller, wanted, key=lambda each: split_for(geometry, each).tiles)
    # CANN rounds up here, which can exceed the budget.
    return align_up(capacity - SPREAD_STEP * too_few, SPREAD_STEP)
