"""The strategies jump over most candidates. Here every candidate is tried, one by one."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from optiling import align_down, align_up, ceil_div
from optiling.strategies.broadcast._geometry import fuse
from optiling.strategies.broadcast._rule import spread_capacity
from optiling.strategies.reduce import _cuts
from optiling.strategies.reduce._axes import Axes

extents = st.one_of(st.integers(2, 9), st.integers(2, 300), st.integers(2, 6000))
cores = st.sampled_from([3, 8, 16, 28, 56, 64, 72])


def exhaustive_cuts(dims, unit_of_last, line, capacity, most_kept, result_room, register, cores):
    last = len(dims) - 1
    padded = [*dims[:-1], align_up(dims[-1], unit_of_last)]
    line_axis = max((i for i in range(len(dims)) if math.prod(dims[i:]) > line), default=0)
    line_step = (
        ceil_div(line, math.prod(dims[line_axis + 1 :])) if math.prod(dims) > line else dims[0]
    )

    def unit(i):
        return unit_of_last if i == last else 1

    def inner(i):
        return math.prod(padded[i + 2 :: 2])

    def tiles(i, step):
        return ceil_div(dims[i], max(step, 1)) * math.prod(dims[i % 2 : i : 2])

    def busy(a, r):
        used = a * r // ceil_div(a * r, cores)
        return used if used <= a else align_down(used, a)

    reduced = range(1, len(dims), 2)
    least_reduced = math.prod(padded[j] for j in reduced if j > line_axis)
    pieces = math.prod(
        ceil_div(dims[j], line_step if j == line_axis else 1) for j in reduced if j <= line_axis
    )
    cap = min(capacity // least_reduced, most_kept) if last else capacity
    for i in reversed(range(0, line_axis + 1, 2)):
        start = line_step if i == line_axis else 1
        steps = range(align_down(start, unit(i)), dims[i] + 1, unit(i))
        fitting = [s for s in steps if s * inner(i) <= cap]
        good = [s for s in fitting if 20 * busy(tiles(i, s), pieces) > 19 * cores]
        merit = (lambda s: s) if len(dims) % 2 else (lambda s, i=i: (busy(tiles(i, s), pieces), -s))
        pick = max(good, key=merit, default=start)
        if len(fitting) < len(steps) or pick != dims[i]:
            break
    kept = i, pick or 1

    span = kept[1] * inner(i)
    too_long = [j for j in reduced if j <= line_axis and span * inner(j) * padded[j] > capacity]
    if too_long:
        j = too_long[-1]
        top = align_down(min(capacity // (span * inner(j)), dims[j]), unit(j))
        first = (
            align_up(line_step, unit(j)) if j == last else (line_step if j == line_axis else 1) + 1
        )
        steps = range(first, top + 1, unit(j))
        spread = [s for s in steps if 20 * busy(tiles(*kept), tiles(j, s)) > 19 * cores]
        return kept, (j, max(spread, default=top))

    room = min(result_room, capacity // math.prod(padded[1::2]))
    for i in reversed(range(0, kept[0] + 1, 2)):
        fallback, first = (kept[1], kept[1] + 1) if i == kept[0] else (1, 1)
        steps = [align_up(s, unit(i)) for s in range(first, dims[i] + 1)]
        if any(s * inner(i) > room for s in steps):
            break
    fair = [
        s
        for s in steps
        if s * inner(i) <= room
        and (s * inner(i) <= register or 20 * tiles(i, s) >= 19 * align_up(tiles(i, s), cores))
    ]
    return (i, max(fair, default=fallback)), (-1, 1)


@settings(max_examples=1500)
@given(
    st.one_of(st.just(1), extents),
    st.lists(extents, max_size=3) | st.lists(st.integers(2, 12), min_size=7, max_size=8),
    st.sampled_from([1, 2, 4, 8]),
    st.sampled_from([6912, 14720, 19712, 59136]),
    st.sampled_from([64, 128, 960, 4096]),
    cores,
)
def test_reduce_cuts(first, rest, size, capacity, result_room, cores):
    dims, most_kept, register = [first, *rest], 512 // size, 256 // size
    axes = Axes(dims, 32 // size, 256 // size)
    kept = _cuts.kept_cut(axes, most_kept if rest else None, capacity, cores)
    cut = _cuts.reduced_cut(axes, kept, capacity, cores)
    if cut is _cuts.NO_CUT:
        room = min(result_room, capacity // math.prod(axes.padded[1::2]))
        kept = _cuts.widened(axes, kept, room, register, cores)
    assert (kept, cut) == exhaustive_cuts(
        dims, 32 // size, 256 // size, capacity, most_kept, result_room, register, cores
    )


@settings(max_examples=300)
@given(st.lists(extents, min_size=2, max_size=4), st.integers(1, 300), cores)
def test_broadcast_spreading(dims, capacity, cores):
    capacity *= 32

    def tiles(room):
        axis = max((k for k in range(len(dims)) if math.prod(dims[k:]) > room), default=0)
        return ceil_div(dims[axis], room // math.prod(dims[axis + 1 :])) * math.prod(dims[:axis])

    expected = capacity
    if ceil_div(tiles(capacity), ceil_div(tiles(capacity), cores)) < cores:
        while expected - 128 > 512 and tiles(expected - 128) < align_up(tiles(capacity), cores):
            expected -= 128
        expected = align_up(expected, 128)
    alternating = [1 if axis % 2 else extent for axis, extent in enumerate(dims)]
    assert spread_capacity(fuse(tuple(dims), [dims, alternating]), capacity, cores) == expected
