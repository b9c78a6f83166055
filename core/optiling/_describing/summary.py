"""The fast reading of a description: families of copies, however many tiles there are."""

import itertools
import math
from collections.abc import Iterator, Sequence, Set
from typing import Any, Literal, NamedTuple

from optiling._describing.carrying import Watch
from optiling._describing.places import LoopFrame, Statement, calling_frame, calling_statement
from optiling._describing.recording import Recorder
from optiling._describing.walk import Walk
from optiling.kernel import Subject
from optiling.kernel._dealing import Deal, WronglyDealt
from optiling.kernel._index import Affine, Index, LoopVariable
from optiling.kernel._launch import Copy
from optiling.kernel._steps import Step, Steps
from optiling.schedule import Family, Region
from optiling.schedule._findings import Finding

About = Literal["copies", "phases", "values"]
_MISDEALS_TRIED = 64


class LoopDoubt(NamedTuple):
    """What a loop's summary cannot stand for, and why."""

    about: About
    why: str


class TooLong(BaseException):
    """Not an `Exception`, so that no handler of a description's can catch it."""


class Summary(Walk, Recorder):
    """Runs each loop once for each length of step, and notes in `doubts` where that is not exact.

    The loops in `plain` are run turn by turn instead, for `turns` in all.
    """

    def __init__(self, data: Any, subject: Subject, plain: Set[Statement], turns: int) -> None:
        super().__init__(data, subject)
        self._plain, self._turns_left = plain, turns
        self.doubts: dict[Statement, LoopDoubt] = {}
        self._nests: list[list[LoopFrame]] = []

    def copies_without_doubts(self) -> int:
        """About how many families there are if the loops in doubt are run turn by turn too."""
        return sum(
            math.prod(
                a.count for frame in nest if frame.statement in self.doubts for a in frame.loops
            )
            for nest in self._nests
        )

    def held(self, what: str, value: Index, integer: str) -> Index:
        self._note_held(what, value, integer)
        return value

    def barrier(self) -> None:
        super().barrier()
        for frame in self._frames:
            if frame.dealing or (frame.core is None and any(a.count > 1 for a in frame.loops)):
                self._doubt(frame.statement, "phases", "a barrier stands in a loop over tiles")

    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        if (statement := calling_statement()) in self._plain:
            yield from super().cores(first, stop)
        elif launched := self._launched(first, stop):
            loop = LoopVariable(len(launched))
            core = Affine(launched.start, {loop: 1})
            for _ in self._turn(LoopFrame(None, (loop,), core, None, statement), launched):
                yield core

    def loop(self, steps: Steps) -> Iterator[Step]:
        if (statement := calling_statement()) in self._plain:
            yield from super().loop(steps)
            return
        for step, loop in _alike(steps, 0, steps.count):
            for _ in self._turn(LoopFrame(step.number, (loop,), None, None, statement)):
                yield step

    def shares(self, steps: Steps, *, first: int = 0, every: int = 1) -> Iterator[Step]:
        if (statement := calling_statement()) in self._plain:
            yield from super().shares(steps, first=first, every=every)
            return
        cores = self._sharers(steps, first, every)
        for step, loop in _alike(steps, 0, len(cores)):
            frame = LoopFrame(None, (loop,), step.number * every + first, None, statement)
            for _ in self._turn(frame, cores[: loop.count]):
                yield step
            cores = cores[loop.count :]

    def deal(self, dealing: Deal, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        if (statement := calling_statement()) in self._plain:
            yield from super().deal(dealing, *axes)
            return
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
                frame = LoopFrame(number, loops, None, dealing._dealing(), statement)
                # Tiles are taken by their lengths, and not in order, so even one may be misled.
                for _ in self._turn(frame, range(self.block_dim), reordered=count > 1):
                    yield steps

        # The numbers below `count` are a box for each digit: equal before it, less in it.
        digits = _digits(count, weights)
        for at, digit in enumerate(digits):
            before = [(each, each + 1) for each in digits[:at]]
            yield from tiles([*before, (0, digit), *[(0, axis.count) for axis in axes[at + 1 :]]])
        # A faulty round-robin is followed as if it were sound, and then its wrong tiles, up to
        # the first that writes something.
        for tried, wrong in enumerate(dealing._wrongly_dealt(self.block_dim)):
            sound = len(self.families)
            yield from tiles([(each, each + 1) for each in _digits(wrong.tile, weights)])
            writes = [family for family in self.families[sound:] if family.writes]
            del self.families[sound:]
            if writes:
                self.findings.append(_dealing_fault(wrong, writes[0], self.block_dim))
                return
            if tried == _MISDEALS_TRIED:
                self._doubt(statement, "copies", "a round-robin's stride is not the block dim")
                return

    def _turn(
        self, frame: LoopFrame, cores: range | None = None, reordered: bool = False
    ) -> Iterator[None]:
        """One turn that stands for many, which is true only if none leaves the next anything."""
        if cores and self.own_barriers and len({self.own_barriers[core] for core in cores}) > 1:
            self._doubt(frame.statement, "phases", "a loop's cores have met different barriers")
        watch = Watch(calling_frame()) if reordered or frame.loops[0].count > 1 else None
        yield from self._enter(frame, cores)
        if watch and (carried := watch.carried()):
            self._doubt(frame.statement, "copies", carried)

    def _enter(self, frame: LoopFrame, cores: range | None = None) -> Iterator[None]:
        self._turns_left -= not frame.loops
        if self._turns_left < 0:
            raise TooLong
        return super()._enter(frame, cores)

    def _move(self, copy: Copy, region: Region, values: Any) -> None:
        self._nests.append(self._frames[:])
        super()._move(copy, region, values)

    def _look_up(self, values: Sequence[int], position: Affine) -> int | None:
        moving = [loop for loop, stride in position.strides.items() if stride and loop.count > 1]
        for frame in self._frames:
            if any(loop in moving for loop in frame.loops):
                self._doubt(frame.statement, "values", "the values of an index are given")
        return None if moving else int(values[position.base])

    def _doubt(self, statement: Statement | None, about: About, why: str) -> None:
        assert statement
        if about == "copies" or statement not in self.doubts:  # which leaves the most unchecked
            self.doubts[statement] = LoopDoubt(about, why)


def _dealing_fault(wrong: WronglyDealt, write: Family, block_dim: int) -> Finding:
    tile, cores = wrong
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


def _alike(steps: Steps, first: int, stop: int) -> Iterator[tuple[Step, LoopVariable]]:
    """The steps from `first` up to `stop`, as runs of equal length."""
    bounds = [first, stop]
    if steps.last != steps.size and first < steps.count <= stop:
        bounds[1:1] = steps.count - 1, steps.count
    for low, high in itertools.pairwise(bounds):
        if low < high:
            loop = LoopVariable(high - low)
            number = Affine(low, {loop: 1})
            yield Step(number, number * steps.size, steps.at(low).length), loop
