"""Choosing the tile: where the kept axes are cut, and where the reduced ones are.

A cut `(axis, step)` takes `step` indices of that axis, all of the later axes of its kind, and
one index of each earlier one. Cuts are judged by how many cores their pieces keep busy.
"""

import math
from collections.abc import Iterator

from optiling._model.integers import align_down, align_up, ceil_div
from optiling.strategies.reduce._axes import Axes

Cut = tuple[int, int]
NO_CUT = (-1, 1)


def busy_cores(kept: int, reduced: int, cores: int) -> int:
    """The cores that work on these numbers of pieces. Those that share one come in whole groups."""
    used = kept * reduced // -(-kept * reduced // cores)
    return used if used <= kept else used // kept * kept


def well_spread(cores: int) -> int:
    """The fewest busy cores that are more than 95% of all."""
    return cores * 19 // 20 + 1


def _falling(
    axes: Axes, axis: int, lowest: int, highest: int, min_pieces: int
) -> Iterator[tuple[int, int]]:
    """`(step, pieces)` from the highest step down, for each count of at least `min_pieces`.

    Of the steps that give one count, only the largest can win, so the others are passed over.
    """
    extent, outer, unit = axes.dims[axis], axes.outer[axis], axes.units[axis]
    parts = -(-min_pieces // outer)
    step = highest if parts <= 1 else min(highest, (extent - 1) // (parts - 1))
    if parts > extent:
        return
    while (step := step // unit * unit) >= lowest:
        parts = -(-extent // (step or 1))
        yield step, parts * outer
        if parts == extent:
            return
        step = (extent - 1) // parts


def kept_cut(axes: Axes, most_kept: int | None, capacity: int, cores: int) -> Cut:
    """The kept cut, supposing that a tile's reduced part is as small as a cache line allows."""
    dims, line = axes.dims, axes.line_axis
    reduced_pieces = math.prod(dims[1:line:2])
    if line % 2:
        reduced_pieces *= ceil_div(dims[line], axes.line_step)
    room = capacity // math.prod(axes.padded[line + 1 + line % 2 :: 2])
    room = min(room, most_kept) if most_kept else room
    pick = _largest_spread if len(dims) % 2 else _busiest
    axis = line - line % 2
    while True:
        unit, start = axes.units[axis], axes.line_step if axis == line else 1
        lowest, highest = align_down(start, unit), align_down(dims[axis], unit)
        fitting = min(highest, room // axes.inner[axis])
        step = pick(axes, axis, lowest, fitting, reduced_pieces, cores)
        step = start if step is None else step
        if axis == 0 or step != dims[axis] or fitting < highest:
            return axis, step or 1
        axis -= 2


def _largest_spread(
    axes: Axes, axis: int, lowest: int, highest: int, reduced: int, cores: int
) -> int | None:
    enough = well_spread(cores)
    for step, kept in _falling(axes, axis, lowest, highest, ceil_div(enough, reduced)):
        if busy_cores(kept, reduced, cores) >= enough:
            return step
    return None


def _busiest(
    axes: Axes, axis: int, lowest: int, highest: int, reduced: int, cores: int
) -> int | None:
    """The smallest of the well-spread steps that keep the most cores busy."""
    extent, outer = axes.dims[axis], axes.outer[axis]
    best, most, step = None, well_spread(cores) - 1, lowest
    while step <= highest:
        parts = -(-extent // step)
        kept = parts * outer
        pieces = kept * reduced
        if pieces <= most:
            break
        # So many pieces keep all cores or all but one busy, and only an exact division does all.
        if most < cores - 1 or pieces % cores == 0:
            busy = busy_cores(kept, reduced, cores)
            if busy > most:
                best, most = step, busy
        if most == cores or parts == 1:
            break
        step = -(-extent // (parts - 1))
    return best


def reduced_cut(axes: Axes, kept: Cut, capacity: int, cores: int) -> Cut:
    """The cut of the last reduced axis that does not fit beside the kept part, or `NO_CUT`."""
    line, kept_elements = axes.line_axis, kept[1] * axes.inner[kept[0]]
    for axis in range(line - 1 + line % 2, 0, -2):
        beside = kept_elements * axes.inner[axis]
        if beside * axes.padded[axis] > capacity:
            break
    else:
        return NO_CUT
    top = align_down(min(capacity // beside, axes.dims[axis]), axes.units[axis])
    if axis == len(axes.dims) - 1:
        lowest = axes.line_step
    else:
        lowest = 1 + (axes.line_step if axis == line else 1)
    enough, kept_pieces = well_spread(cores), axes.pieces(*kept)
    if kept_pieces > cores or align_down(cores, kept_pieces) >= enough:  # or no step can be
        for step, pieces in _falling(axes, axis, lowest, top, ceil_div(enough, kept_pieces)):
            if busy_cores(kept_pieces, pieces, cores) >= enough:
                return axis, step
    return axis, top


def widened(axes: Axes, kept: Cut, room: int, one_register: int, cores: int) -> Cut:
    """The kept cut, grown into the `room` that is left where all reduced elements fit a tile."""
    axis, step = kept
    # The steps to try, and the one to fall back on: at first those beyond the present cut.
    lowest, fallback = step + 1, step
    highest = align_up(axes.dims[axis], axes.units[axis]) if step < axes.dims[axis] else 0
    while axis and highest * axes.inner[axis] <= room:
        axis -= 2
        lowest, highest, fallback = 1, axes.dims[axis], 1
    inner, unit = axes.inner[axis], axes.units[axis]
    highest = min(highest, room // inner)
    small = align_down(min(highest, one_register // inner), unit)
    for step, pieces in _falling(axes, axis, max(lowest, small), highest, ceil_div(19 * cores, 20)):
        if 20 * pieces >= 19 * -(-pieces // cores) * cores:
            return axis, step
    return axis, small if small >= lowest else fallback
