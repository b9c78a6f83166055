"""Who touches each byte of a region, at any size.

A box is a run of bytes under nested, strided loops. Where no box starts or ends, what the boxes do
repeats with the least common multiple of their outer strides. So it is enough to look at the
beginning of each such stretch, and to open the widest loops only there. That is done again and
again, until only plain runs are left, in a few windows.

Two periods are kept, and not one, because a box's core changes from one period to the next. The
difference between two boxes' cores is linear in the period's number, so if it is 0 in two
neighbouring periods, it is 0 in all. Where it is not linear, the caller splits the boxes or keeps
more periods.
"""

import bisect
import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

# A loop's stride in bytes, its count, and its step in the owner's number.
Axis = tuple[int, int, int]
# The lowest byte; the one after the highest; the loops, widest first and with positive strides;
# the owner's number at the lowest byte; how many times it stands for; and the caller's tag.
Box = tuple[int, int, tuple[Axis, ...], int, int, Any]
Window = tuple[int, int]

# In boxes: a fixed part, and a part for each box to begin with. Most faults show within the first
# budget, which keeps a tiling of nonsense from taking long.
BUDGETS = ((2000, 8), (200_000, 32))
# A segment costs this many times less for each box in it than making a box does.
_VISITS_PER_BOX = 20
# Looking for repeats costs about as much for each box as opening this many turns.
_TURNS_PER_SEARCH = 3


def boxes(first: int, length: int, axes: Iterable[Axis], number: int, tag: Any) -> list[Box]:
    """The same touches as boxes: adjoining loops are fused, and those that stay put are opened."""
    owners, times = [(0, 1)], 1
    moving = []
    for stride, count, step in axes:
        if count == 1:
            continue
        if stride < 0:
            first, number = first + stride * (count - 1), number + step * (count - 1)
            moving.append((-stride, count, -step))
        elif stride:
            moving.append((stride, count, step))
        elif step:  # the second turn stands for all later ones
            owners += [(shift + step, weight * (count - 1)) for shift, weight in owners]
        else:
            times *= count
    loops: list[Axis] = []
    extent = length
    for stride, count, step in sorted(moving):
        extent += stride * (count - 1)
        if stride == length and not step and not loops:
            length *= count
        elif loops and (loops[0][0] * loops[0][1], loops[0][2] * loops[0][1]) == (stride, step):
            loops[0] = (loops[0][0], loops[0][1] * count, loops[0][2])
        else:
            loops.insert(0, (stride, count, step))
    return [
        (first, first + extent, tuple(loops), number + shift, times * weight, tag)
        for shift, weight in owners
    ]


class Segments:
    """Yields `(start, stop, boxes)` in order, with a sample of every way that bytes are touched.

    The first byte that is touched in some way is always in a segment. If that takes more than
    about `budget` boxes, only a beginning of the window is covered, and `complete` ends up false.
    """

    def __init__(self, given: list[Box], window: Window, budget: int, periods: int = 2) -> None:
        self._boxes, self._budget, self._periods = given, budget, periods
        self._windows: list[Window] = [window] if window[0] < window[1] else []
        self.complete = True

    def __iter__(self) -> Iterator[tuple[int, int, list[Box]]]:
        runs = [box for box in self._boxes if not box[2]]
        looped = [box for box in self._boxes if box[2]]
        turns = sum(math.prod(count for _, count, _ in box[2]) for box in looped)
        worth_skipping = turns > _TURNS_PER_SEARCH * len(self._boxes)
        while looped and self._windows:
            if worth_skipping:
                self._windows = _without_repeats(runs, looped, self._windows, self._periods)
            widest = max(box[2][0][0] for box in looped)
            opened = self._opened([box for box in looped if 2 * box[2][0][0] > widest])
            looped = [box for box in looped if 2 * box[2][0][0] <= widest]
            for box in opened:
                (looped if box[2] else runs).append(box)
        return self._sweep(runs)

    def _opened(self, wide: list[Box]) -> list[Box]:
        """A box for each turn of the outer loops that reaches into a window."""
        starts, stops = zip(*self._windows, strict=True)
        wanted = []
        for box in wide:
            low, high, ((stride, count, _), *_) = box[:3]
            inner, taken = high - low - stride * (count - 1), 0
            for at in range(bisect.bisect_right(stops, low), bisect.bisect_left(starts, high)):
                first = max((starts[at] - low - inner) // stride + 1, taken)
                taken = max(min((stops[at] - 1 - low) // stride + 1, count), first)
                wanted.append((box, inner, first, taken))
        most = self._budget
        if sum(stop - first for _, _, first, stop in wanted) > most:
            most //= 2 * len(wanted)
        opened: list[Box] = []
        for (low, _, loops, number, times, tag), inner, first, stop in wanted:
            (stride, _, step), rest = loops[0], loops[1:]
            if stop - first > most:
                stop = first + most
                self._end_at(low + stop * stride)
            for turn in range(first, stop):
                start = low + turn * stride
                opened.append((start, start + inner, rest, number + turn * step, times, tag))
        self._budget -= len(opened)
        return opened

    def _end_at(self, byte: int) -> None:
        if self._windows and byte < self._windows[-1][1]:
            self._windows = [(a, min(b, byte)) for a, b in self._windows if a < byte]
            self.complete = False

    def _sweep(self, runs: list[Box]) -> Iterator[tuple[int, int, list[Box]]]:
        runs.sort(key=operator.itemgetter(0), reverse=True)
        visits = _VISITS_PER_BOX * (self._budget + len(runs))
        touching: list[Box] = []
        for at, end in self._windows:
            while at < end:
                while runs and runs[-1][0] <= at:
                    touching.append(runs.pop())
                stop = min(runs[-1][0], end) if runs else end
                visits -= len(touching)
                if visits < 0:
                    self.complete = False
                    return
                current = []
                for box in touching:
                    if box[1] > at:
                        current.append(box)
                        if box[1] < stop:
                            stop = box[1]
                yield at, stop, current
                at, touching = stop, current[:]


def _without_repeats(
    runs: list[Box], looped: list[Box], windows: list[Window], periods: int
) -> list[Window]:
    """The windows, less all but the first periods of each stretch that repeats."""
    # By byte, the strides that come and go there. A stride of 0 marks the two ends of a box whose
    # turns overlap, which do not repeat.
    changes: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for low, high, ((stride, count, _), *_), _, _, _ in looped:
        changes[low].append((stride, 1))
        changes[high].append((stride, -1))
        if (ramp := high - low - stride * count) > 0:
            for start in (low, high - ramp):
                changes[start].append((0, 1))
                changes[start + ramp].append((0, -1))
    cuts = {*changes, *itertools.chain.from_iterable(windows)}
    cuts.update(map(operator.itemgetter(0), runs), map(operator.itemgetter(1), runs))
    strides: Counter[int] = Counter()
    kept: list[Window] = []
    at, period = 0, None
    for start, stop in itertools.pairwise(sorted(cuts)):
        for stride, change in changes.get(start, ()):
            strides[stride] += change
            period = None
            if not strides[stride]:
                del strides[stride]
        if start >= windows[at][1]:
            at += 1
            if at == len(windows):
                break
        if start < windows[at][0]:
            continue
        if period is None:
            period = _period(strides, stop - start)
        if period and strides:
            stop = min(stop, start + periods * period)
        period = period or None
        if kept and kept[-1][1] == start:
            start = kept.pop()[0]
        kept.append((start, stop))
    return kept


def _period(strides: Iterable[int], length: int) -> int:
    """The strides' least common multiple, or 0 if two such periods do not fit in `length`."""
    period = 1
    for stride in strides:
        period = math.lcm(period, stride)
        if not 0 < 2 * period < length:
            return 0
    return period
