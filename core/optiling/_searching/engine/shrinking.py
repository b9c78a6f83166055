"""Making a failing case as small and as usual as it can be."""

import itertools

from optiling._searching.calls.drawing import Script
from optiling._searching.calls.sizes import is_same
from optiling._searching.engine.trials import Problem, Search, Trial, is_past

_PASSES, _STRIDE = 3, 32
# A shrink may spend this much: 1 for a run of a real kernel, and more if it is large or hangs.
_BUDGET, _ELEMENTS_PER_UNIT, _DEAREST = 64, 2**18, 16


def shrink(search: Search, trial: Trial, problem: Problem, deadline: float | None) -> Trial:
    """The smallest case found with the same problem. One that is not empty does not become so."""
    shrinker = _Shrinker(search, trial, problem, deadline)
    if search.lanes[trial.lane].is_costly:
        shrinker.stride_down()
        if shrinker.best.shapes == "huge" and shrinker.keep_only_the_longest():
            shrinker.stride_down()
        # Each try of a huge case takes a real kernel about a second, and gains little.
        if shrinker.best.shapes == "huge":
            return shrinker.best
    for _ in range(_PASSES):
        before = shrinker.best[:2]
        shrinker.move_to_usual_platform()
        shrinker.fold_axes()
        shrinker.lower_choices()
        if shrinker.best[:2] == before:
            break
    return shrinker.best


class _Shrinker:
    def __init__(
        self, search: Search, trial: Trial, problem: Problem, deadline: float | None
    ) -> None:
        self._search, self._problem, self._deadline = search, problem, deadline
        self.best = trial
        self._tried: set[tuple[int, Script]] = set()
        self._budget = _BUDGET

    def stride_down(self) -> None:
        """Cuts the longest extent in large steps, which saves tries at costly sizes."""
        while self.best.elements > _ELEMENTS_PER_UNIT and self.best.extents:
            script = self.best.script
            at = max(self.best.extents, key=script.__getitem__)
            if script[at] < _STRIDE or not self._adopt(
                self.best.changed({at: script[at] // _STRIDE})
            ):
                return

    def keep_only_the_longest(self) -> bool:
        """A huge case may fail only for its many rows, which an ordinary one can have too."""
        script = self.best.script
        shorter = sorted(self.best.extents, key=script.__getitem__)[:-1]
        return bool(shorter) and self._adopt(
            self.best.changed({at: min(script[at], _STRIDE) for at in shorter})
        )

    def move_to_usual_platform(self) -> None:
        lanes = self._search.lanes
        for lane in range(self.best.lane):
            if lanes[lane].origin == lanes[self.best.lane].origin and self._adopt(
                self.best.script, lane
            ):
                return

    def fold_axes(self) -> None:
        """Most tilers see only products, so this tries to fold each axis into another."""
        for into, out in itertools.combinations(self.best.extents, 2):
            if out < len(script := self.best.script) and script[out] > 1:
                self._adopt(self.best.changed({into: script[into] * script[out], out: 1}))

    def lower_choices(self) -> None:
        at = 0
        while at < len(self.best.picks):
            failing, low, *_ = self.best.picks[at]
            passing = low - 1
            while failing - passing > 1:
                value = passing + 1 if passing < low + 1 else (passing + failing) // 2
                if self._adopt(self.best.changed({at: value})):
                    failing = value
                else:
                    passing = value
            at += 1

    def _adopt(self, script: Script, lane: int | None = None) -> bool:
        search, best = self._search, self.best
        lane = best.lane if lane is None else lane
        if (lane, script) in self._tried or self._budget <= 0 or is_past(self._deadline):
            return False
        generated = search.generate(lane, script)
        if generated is None:
            return False
        picks, example = generated
        if lane == best.lane and is_same(example, best.example):
            self.best = best._replace(picks=picks)
            return True
        trial = search.run(lane, picks, example, best.outcome.problems[self._problem].deep)
        if trial and trial.outcome.slow:
            self._budget -= _BUDGET if search.lanes[lane].is_costly else _DEAREST
        elif trial and search.lanes[lane].is_costly:
            self._budget -= min(1 + trial.elements // _ELEMENTS_PER_UNIT, _DEAREST)
        if (
            trial is None
            or self._problem not in trial.outcome.problems
            or (trial.shapes != best.shapes and trial.shapes != "ordinary")
        ):
            self._tried.add((lane, script))
            return False
        self.best = trial
        return True
