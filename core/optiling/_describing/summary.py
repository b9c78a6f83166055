"""The fast reading of a description: families of copies, however many tiles there are."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from optiling._describing.carrying import Watch
from optiling._describing.places import Frame, calling_frame
from optiling._describing.recording import Recorder
from optiling.kernel import Subject
from optiling.kernel._dealing import Deal, Misdeal
from optiling.kernel._index import Affine, Index, Loop
from optiling.kernel._steps import Step, Steps
from optiling.schedule import Family
from optiling.schedule._findings import Finding

# What a summary cannot stand for: the copies themselves, their phases, or the given indices.
Doubt = Literal["copies", "phases", "values"]
_MISDEALS_TRIED = 64


class Summary(Recorder):
    """Runs each loop once for each length of step. `doubts` says where that is not enough."""

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data, subject)
        self.doubts: dict[Doubt, str] = {}

    def held(self, what: str, value: Index, integer: str) -> Index:
        self._note_held(what, value, integer)
        return value

    def barrier(self) -> None:
        super().barrier()
        repeats = any(loop.count > 1 for frame in self._frames[1:] for loop in frame.loops)
        if repeats or (self._frames and self._frames[0].dealing):
            self.doubts.setdefault("phases", "a barrier stands in a loop over tiles")

    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        if launched := self._launched(first, stop):
            loop = Loop(len(launched))
            core = Affine(launched.start, {loop: 1})
            for _ in self._turn(Frame(None, (loop,), core), launched):
                yield core

    def loop(self, steps: Steps) -> Iterator[Step]:
        for step, loop in _alike(steps, 0, steps.count):
            for _ in self._turn(Frame(step.number, (loop,))):
                yield step

    def shares(self, steps: Steps, *, first: int = 0, every: int = 1) -> Iterator[Step]:
        cores = self._sharers(steps, first, every)
        for step, loop in _alike(steps, 0, len(cores)):
            frame = Frame(None, (loop,), step.number * every + first)
            for _ in self._turn(frame, cores[: loop.count]):
                yield step
            cores = cores[loop.count :]

    def deal(self, dealing: Deal, *axes: Steps) -> Iterator[tuple[Step, ...]]:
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
                frame = Frame(number, loops, None, dealing._dealing())
                # Tiles of one length are taken out of their order, so even one may be misled.
                for _ in self._turn(frame, range(self.block_dim), reordered=count > 1):
                    yield steps

        # The numbers below `count` are a box for each digit: equal before it, less in it.
        digits = _digits(count, weights)
        for at, digit in enumerate(digits):
            before = [(each, each + 1) for each in digits[:at]]
            yield from tiles([*before, (0, digit), *[(0, axis.count) for axis in axes[at + 1 :]]])
        # A faulty round-robin is followed as if it were sound, and then its wrong tiles, up to
        # the first that writes something.
        for tried, misdeal in enumerate(dealing._misdeals(self.block_dim)):
            sound = len(self.families)
            yield from tiles([(each, each + 1) for each in _digits(misdeal.tile, weights)])
            writes = [family for family in self.families[sound:] if family.writes]
            del self.families[sound:]
            if writes:
                self.findings.append(_misdealt(misdeal, writes[0], self.block_dim))
                return
            if tried == _MISDEALS_TRIED:
                self.doubts.setdefault("copies", "a round-robin's stride is not the block dim")
                return

    def _turn(
        self, frame: Frame, cores: range | None = None, reordered: bool = False
    ) -> Iterator[None]:
        """One turn that stands for many, which is true only if none leaves the next anything."""
        if cores and self.own_barriers and len({self.own_barriers[core] for core in cores}) > 1:
            self.doubts.setdefault("phases", "the cores of one loop have met different barriers")
        watched = (reordered or frame.loops[0].count > 1) and "copies" not in self.doubts
        watch = Watch(calling_frame()) if watched else None
        yield from self._enter(frame, cores)
        if watch and (carried := watch.carried()):
            self.doubts.setdefault("copies", carried)

    def _look_up(self, values: Sequence[int], position: Affine) -> int | None:
        self.doubts.setdefault("values", "the values of an index are given")
        return None


def _misdealt(misdeal: Misdeal, write: Family, block_dim: int) -> Finding:
    tile, cores = misdeal
    tensor, element = write.region.name, write.region.element_at(write.first)
    takers = f"both core {cores[0]} and core {cores[1]}" if cores else "no core"
    cause = f"the round-robin's stride is not the block dim, {block_dim}"
    rule = "output-written-twice" if cores else "output-unwritten"
    message = f"tile {tile}, which writes {tensor}[{element}], goes to {takers}: {cause}"
    core = cores[-1] if cores else None
    return Finding(rule, message, core, str(tile), tensor, element, site=write.site)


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
