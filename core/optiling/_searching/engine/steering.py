"""The tasks of a search: listed cases, random ones, and steps towards boundaries and limits.

Each depends on its arguments alone, so they may run anywhere and in any order.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from optiling._searching.calls.forms import Script
from optiling._searching.calls.sizes import HUGE_ELEMENTS, elements_of, is_same
from optiling._searching.engine.trials import (
    COSTLY_ELEMENTS,
    Depth,
    Picks,
    Search,
    TaskLimits,
    Trial,
    is_past,
)
from optiling.sampling import Example

_DEEP_RANDOM_CASES = 2  # of each task
_NEIGHBOUR_SHARE, _NEIGHBOUR_BITS = 0.5, 24
_CLIMBS, _STALLS, _MARGIN_BISECTIONS = 10, 1, 8
# Below this share of a limit, a margin that stays the same is taken for a floor and not a top.
_FLOOR = 0.5


class Pair(NamedTuple):
    """Two trials that differ only in the choice `at`, which is an extent."""

    near: Trial
    far: Trial
    at: int


class TaskResult(NamedTuple):
    """What a task met. It is not `complete` if the time ran out."""

    trials: list[Trial]
    pairs: list[Pair]
    complete: bool


class _Walker:
    """Tries cases within some limits, and keeps all that it meets."""

    def __init__(self, search: Search, limits: TaskLimits) -> None:
        self.search, self._limits = search, limits
        self._trials: list[Trial] = []
        self.pairs: list[Pair] = []
        self._complete = True

    def result(self) -> TaskResult:
        return TaskResult(self._trials, self.pairs, self._complete)

    def attempt(
        self, lane: int, source: random.Random | Script, deep: bool = False, always: bool = False
    ) -> Trial | None:
        generated = self._generate(lane, source)
        return generated and self._run(lane, *generated, deep, always)

    def vary(self, trial: Trial, at: int, value: int) -> Trial | None:
        """The trial with another extent, unless that changes nothing or costs too much."""
        generated = self._generate(trial.lane, trial.changed({at: value}))
        if generated is None or at >= len(generated[0]) or is_same(generated[1], trial.example):
            return None
        affordable = max(trial.elements, 16 * COSTLY_ELEMENTS)
        if self.search.lanes[trial.lane].costly and elements_of(generated[1]) > affordable:
            return None
        return self._run(trial.lane, *generated)

    def _generate(self, lane: int, source: random.Random | Script) -> tuple[Picks, Example] | None:
        self._complete &= not is_past(self._limits.deadline)
        return self.search.generate(lane, source) if self._complete else None

    def _run(
        self, lane: int, picks: Picks, example: Example, deep: bool = False, always: bool = False
    ) -> Trial | None:
        if self._limits.excludes(example) and not always:
            return None
        deep = deep and elements_of(example) < self.search.deep_elements
        trial = self.search.run(lane, picks, example, deep, always)
        if trial:
            self._trials.append(trial)
            self._limits = self._limits.after(trial)
        return trial

    def bisect(self, pair: Pair, is_near: Callable[[Trial], bool], steps: int = 64) -> None:
        near, far = pair.near.script[pair.at], pair.far.script[pair.at]
        for _ in range(steps):
            if abs(near - far) <= 1:
                return
            low, high = sorted((max(near, 1), max(far, 1)))
            middle = math.isqrt(low * high) if high > 4 * low else (near + far) // 2
            probe = self.vary(pair.near, pair.at, middle)
            near, far = (middle, far) if probe and is_near(probe) else (near, middle)


def try_listed(
    search: Search, limits: TaskLimits, cases: Sequence[tuple[int, Script]], given: bool
) -> TaskResult:
    """These cases. Those that are `given` by the user or plain count even if they are illegal."""
    walker = _Walker(search, limits)
    for lane, script in cases:
        walker.attempt(lane, script, deep=True, always=given)
    return walker.result()


def deepen(search: Search, limits: TaskLimits, cases: Sequence[tuple[Trial, Depth]]) -> TaskResult:
    """These trials once more, with the deeper judgement."""
    trials = []
    for trial, depth in cases:
        if is_past(limits.deadline):
            return TaskResult(trials, [], False)
        trials += filter(None, [search.run(*trial[:3], depth)])
    return TaskResult(trials, [], True)


def explore(search: Search, limits: TaskLimits, seed: str, count: int) -> TaskResult:
    """Random cases, each perhaps with a neighbour that has another size."""
    walker, rng = _Walker(search, limits), random.Random(seed)
    deep_left = _DEEP_RANDOM_CASES
    for _ in range(count):
        trial = walker.attempt(rng.randrange(len(search.lanes)), rng, deep_left > 0)
        if trial and trial.outcome.deep and trial.elements > 1:
            deep_left -= 1
        if trial and trial.extents and rng.random() < _NEIGHBOUR_SHARE:
            at = rng.choice(trial.extents)
            if other := walker.vary(trial, at, int(2 ** rng.uniform(0, _NEIGHBOUR_BITS))):
                walker.pairs.append(Pair(trial, other, at))
    return walker.result()


def enlarge(search: Search, limits: TaskLimits, trial: Trial) -> TaskResult:
    """The trial with one extent so long that the case is huge."""
    walker = _Walker(search, limits)
    for at in reversed(trial.extents):
        script = trial.changed({at: trial.script[at] * HUGE_ELEMENTS // trial.elements})
        generated = search.generate(trial.lane, script)
        if generated and HUGE_ELEMENTS / 2 < elements_of(generated[1]) < HUGE_ELEMENTS * 2:
            walker.attempt(trial.lane, script)
            break
    return walker.result()


def find_boundary(search: Search, limits: TaskLimits, pair: Pair, step: str | None) -> TaskResult:
    """The cases on the way to where the key changes, or one of the outcome's `steps`."""
    walker, start = _Walker(search, limits), pair.near.outcome

    def is_near(trial: Trial) -> bool:
        outcome = trial.outcome
        return outcome.key == start.key and (
            not step or outcome.steps.get(step) == start.steps[step]
        )

    walker.bisect(pair, is_near)
    return walker.result()


def climb(search: Search, limits: TaskLimits, trial: Trial, margin: str, seed: str) -> TaskResult:
    """Lengthens an extent by what is left of a limit, and then seeks the peak of its use.

    Use mostly grows in proportion until the tiler changes course, and that is where it overshoots.
    """
    walker = _Walker(search, limits)

    def use(other: Trial | None) -> float:
        same = other and other.outcome.key == trial.outcome.key
        return other.outcome.margins.get(margin, 0.0) if other and same else 0.0

    # `first` reached the present use, and `below` was the last case that had less.
    best = first = trial
    below, stalls, tries = None, 0, _CLIMBS
    extents = random.Random(seed).sample(trial.extents, len(trial.extents))
    while extents and tries:
        at, level = extents[-1], use(best)
        # Use grows in steps, so each try that changes nothing makes the next one bolder.
        after = walker.vary(best, at, int(best.script[at] / level ** (1 + stalls)) + 1)
        if after is None:  # this extent is unused, or at its bound
            extents.pop()
            below = None
            continue
        tries -= 1
        if use(after) > 1:
            break
        if use(after) < level:
            walker.bisect(Pair(best, after, at), _at_least(use, level), _MARGIN_BISECTIONS)
            break
        if use(after) > level:
            below, first, stalls = best, after, 0
        elif (stalls := stalls + 1) > _STALLS and level > _FLOOR:
            if below:
                walker.bisect(Pair(first, below, at), _at_least(use, level), _MARGIN_BISECTIONS)
            break
        best = after
    return walker.result()


def _at_least(use: Callable[[Trial], float], level: float) -> Callable[[Trial], bool]:
    return lambda trial: use(trial) >= level
