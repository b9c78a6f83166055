"""The fast reading of a description: families of copies, however many tiles there are."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from optiling._checking.following import Follower, Frame, Region
from optiling._checking.report import Finding
from optiling._model.call import Call
from optiling._model.dtypes import integer_range
from optiling._model.result import Tiling
from optiling.kernel._dealing import Dealing, Misdeal
from optiling.kernel._index import Affine, Index, Loop, affine
from optiling.kernel._launch import Copy
from optiling.kernel._steps import Step, Steps


class Family(NamedTuple):
    """One copy, made at every point of the loops around it."""

    copy: Copy
    region: Region
    frames: tuple[Frame, ...]
    # Every element that is touched, once for each time: it has the loops of `frames`, also those
    # that the start does not depend on, then one over the bursts and one within a burst.
    elements: Affine


class Schedule(Follower):
    """Runs each loop once for each length of step, and collects the `families`."""

    def __init__(self, data: Any, tiling: Tiling, call: Call) -> None:
        super().__init__(data, tiling, call)
        self.families: list[Family] = []

    def held(self, what: str, value: Index, integer: str) -> Index:
        point = affine(value).first_outside(*integer_range(integer))
        if point is not None:
            reached = affine(value).at(point)
            self._find("integer-wrap", f"{what} reaches {reached} and wraps as {integer}", point)
        return value

    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        if launched := self._launched(first, stop):
            loop = Loop(len(launched))
            core = Affine(launched.start, {loop: 1})
            for _ in self._enter(Frame(core, (loop,), int)):
                yield core

    def loop(self, steps: Steps) -> Iterator[Step]:
        for step, loop in _alike(steps, 0, steps.count):
            for _ in self._enter(Frame(step.number, (loop,))):
                yield step

    def shares(self, steps: Steps) -> Iterator[Step]:
        for step, loop in _alike(steps, 0, min(steps.count, self.block_dim)):
            for _ in self._enter(Frame(step.number, (loop,), int)):
                yield step

    def deal(self, dealing: Dealing, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        count = dealing._count(self.block_dim)
        if count <= 0:
            return
        self._require_axes(axes)
        weights = [math.prod(axis.count for axis in axes[at + 1 :]) for at in range(len(axes))]

        def tiles(ranges: Sequence[tuple[int, int]]) -> Iterator[tuple[Step, ...]]:
            alike = (_alike(axis, *bounds) for axis, bounds in zip(axes, ranges, strict=True))
            for combination in itertools.product(*alike):
                steps, loops = zip(*combination, strict=True)
                number = sum(s.number * weight for s, weight in zip(steps, weights, strict=True))
                for _ in self._enter(Frame(number, loops, dealing._core_of, dealing)):
                    yield steps

        # The numbers below `count` are a box for each digit: equal before it, less in it.
        digits = _digits(count, weights)
        for at, digit in enumerate(digits):
            before = [(each, each + 1) for each in digits[:at]]
            yield from tiles([*before, (0, digit), *[(0, axis.count) for axis in axes[at + 1 :]]])
        # A faulty round-robin is followed as if it were sound, and then its first wrong tile.
        if misdeal := dealing._misdeal(self.block_dim):
            sound = len(self.families)
            yield from tiles([(each, each + 1) for each in _digits(misdeal.tile, weights)])
            self.findings.append(_misdealt(misdeal, self.families[sound:], self.block_dim))
            del self.families[sound:]

    def _move(self, copy: Copy, region: Region, values: Any) -> None:
        frames, start = tuple(self._frames), affine(copy.start)
        strides = {loop: start.strides.get(loop, 0) for frame in frames for loop in frame.loops}
        strides |= {Loop(copy.rows): copy.pitch, Loop(copy.length): 1}
        self.families.append(Family(copy, region, frames, Affine(start.base, strides)))


def _misdealt(misdeal: Misdeal, copies: Sequence[Family], block_dim: int) -> Finding:
    tile, cores = misdeal
    write = next((family for family in copies if family.copy.writes), None)
    tensor, element = (write.region.name, write.elements.base) if write else (None, None)
    writes = f", which writes {tensor}[{element}]," if write else ""
    takers = f"both core {cores[0]} and core {cores[1]}" if cores else "no core"
    cause = f"the round-robin's stride is not the block dim, {block_dim}"
    rule = "output-written-twice" if cores else "output-unwritten"
    message = f"tile {tile}{writes} goes to {takers}: {cause}"
    return Finding(rule, message, cores[-1] if cores else None, str(tile), tensor, element)


def _digits(number: int, weights: Sequence[int]) -> list[int]:
    digits = []
    for weight in weights:
        digit, number = divmod(number, weight)
        digits.append(digit)
    return digits


def _alike(steps: Steps, first: int, stop: int) -> Iterator[tuple[Step, Loop]]:
    """The steps from `first` up to `stop`, as runs of equal length."""
    bounds = [first, stop]
    if steps.last != steps.size and first < steps.count <= stop:
        bounds[1:1] = steps.count - 1, steps.count
    for low, high in itertools.pairwise(bounds):
        if low < high:
            loop = Loop(high - low)
            number = Affine(low, {loop: 1})
            yield Step(number, number * steps.size, steps.at(low).length), loop
