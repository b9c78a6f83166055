"""Which cases a search tries, in which order, and what it keeps of them."""

import itertools
import numbers
import random
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from optiling._model.errors import TilingRefused, brief
from optiling._model.prototype import Signature
from optiling._searching.calls.forms import Form, Script
from optiling._searching.calls.sizes import SHAPES, Shapes, huge_shape, telling_shapes
from optiling._searching.engine import steering
from optiling._searching.engine.shrinking import shrink
from optiling._searching.engine.steering import Pair, TaskResult
from optiling._searching.engine.trials import Depth, Lane, Problem, Search, TaskLimits, Trial
from optiling._searching.engine.workers import Workers

_ROUND_CASES = 500
# A limit of which no case uses this much gets only one climb for each key.
_NEAR = 0.25
_SHRINK_SHARE = 0.2  # of a time limit


Progress = Callable[[], object]


def no_progress() -> None:
    pass


class Effort(NamedTuple):
    """How much of each kind of work is done."""

    cases: int
    cases_per_task: int
    # For each boundary: a pair of keys, or a step such as the block dim.
    bisections: int
    cases_per_climb: int


USUAL, FRUGAL = Effort(500, 25, 4, 11), Effort(40, 10, 1, 10)
_LISTED_CALLS, _HUGE_CALLS = 32, 2


class Found(NamedTuple):
    """A problem, how many cases had it, and the smallest of them."""

    problem: Problem
    cases: int
    trial: Trial


class Clock:
    """The deadlines of a search with a time limit, as readings of `time.time()`."""

    def __init__(self, seconds: float | None) -> None:
        if not (seconds is None or (isinstance(seconds, numbers.Real) and seconds > 0)):
            raise TilingRefused(f"the time limit is {brief(seconds)}; accepted: seconds above 0")
        start = time.time()
        self.search = None if seconds is None else start + seconds * (1 - _SHRINK_SHARE)
        self.shrink = None if seconds is None else start + seconds


class Campaign:
    """Runs the tasks of one search, and counts what they meet."""

    def __init__(self, search: Search, workers: Workers, clock: Clock) -> None:
        self._search, self._workers, self._clock = search, workers, clock
        self.effort = FRUGAL if any(lane.costly for lane in search.lanes) else USUAL
        self.complete, self.limits = True, TaskLimits(clock.search, {})
        self.cases: Counter[Shapes] = Counter()
        self.keys: Counter[Hashable] = Counter()
        self.signatures: set[Signature] = set()
        self.tiled: Counter[Shapes] = Counter()
        self.deep_cases = self.unchecked_cases = 0
        # The first plain or given call that has each problem.
        self.plain: dict[Problem, Trial] = {}
        # All that were met, of which the plain ones come first.
        self.trials: list[Trial] = []
        self._plain_trials = 0
        self._counts: Counter[tuple[Problem, Shapes]] = Counter()
        self._witnesses: dict[tuple[Problem, Shapes], Trial] = {}
        self._sizes: set[int] = set()
        self._bisected: Counter[Hashable] = Counter()

    def try_plain(self, examples_given: bool, progress: Progress = no_progress) -> None:
        """Each form at its own shape, in each row of dtypes."""
        calls = _calls(self._search.lanes, every_platform=examples_given)
        cases = [(at, form.script(form.plain, row)) for at, form, row in calls]
        size = 1 if self.effort is FRUGAL else self.effort.cases_per_task
        tasks = [(cases[at : at + size], True) for at in range(0, len(cases), size)]
        for result in self._run(steering.try_listed, tasks):
            for trial in result.trials:
                self.plain = dict.fromkeys(trial.outcome.problems, trial) | self.plain
                progress()
        self._plain_trials = len(self.trials)

    def try_scripts(self, cases: Sequence[tuple[int, Script]]) -> list[Trial]:
        """Each script in its lane."""
        results = self._run(steering.try_listed, [([case], False) for case in cases])
        return [trial for result in results for trial in result.trials]

    def deepen(self, cases: Sequence[tuple[Trial, Depth]]) -> list[Trial]:
        """Judges trials again, more deeply. Only one with special values is a further case."""
        size, trials = self.effort.cases_per_task, []
        plain = {trial[:2] for trial in self.trials[: self._plain_trials]}
        calls = [
            (self._search, self.limits, cases[at : at + size]) for at in range(0, len(cases), size)
        ]
        for result in self._workers.map(steering.deepen, calls):
            self.complete &= result.complete
            trials += result.trials
        for trial in trials:
            outcome = trial.outcome
            added = [problem for problem, detail in outcome.problems.items() if detail.deep]
            if trial.shapes != "special":
                self.deep_cases += outcome.deep
                self._note(trial, added)
                if trial[:2] in plain:
                    self.plain = dict.fromkeys(added, trial) | self.plain
            elif outcome.deep:
                self._count(trial)
        return trials

    def search(self, cases: int, seed: int, progress: Progress) -> None:
        """The listed shapes, then rounds of random cases and of steering from them."""
        self._gather(steering.try_listed, [(each, False) for each in _listed(self._search.lanes)])
        for first in range(0, cases, _ROUND_CASES):
            size, stop = self.effort.cases_per_task, min(first + _ROUND_CASES, cases)
            calls = [(f"{seed}/{at}", min(size, stop - at)) for at in range(first, stop, size)]
            trials, pairs = [], []
            for (_, count), result in zip(calls, self._run(steering.explore, calls), strict=True):
                trials += result.trials
                pairs += result.pairs
                for _ in range(count):
                    progress()
            self._gather(steering.find_boundary, list(self._boundaries(pairs)))
            climbs = (stop - first) // self.effort.cases_per_climb
            self._gather(steering.climb, _starts(trials, climbs, f"{seed}/{first}"))
            if first == 0:
                self._gather(steering.enlarge, self._to_enlarge(trials))
            if not self.complete:
                return

    def skipped(self, varied: bool = True) -> Iterator[str]:
        """What was left out: for lack of time or, if cases were to be `varied`, of a way to."""
        if varied and self.complete and len(self._sizes) == 1 < self.cases.total():
            yield "other sizes, as the call could not be varied; give more with --cases FILE"
        for shapes, elements in self.limits.too_slow.items():
            yield f"further {shapes} shapes from {elements} elements up, as such a run did not end"
        if not self.complete:
            yield "the cases that were left when the time limit was reached"

    def has(self, *kinds: str) -> bool:
        return any(problem.kind in kinds for problem, _ in self._witnesses)

    def found(self, unshrunk: Sequence[str] = ()) -> list[Found]:
        """Each problem once if an ordinary shape has it, and else once for each kind of shape."""
        groups: list[Found] = []
        for problem in sorted({problem for problem, _ in self._witnesses}):
            met = [shapes for shapes in SHAPES if (problem, shapes) in self._witnesses]
            for group in [met] if "ordinary" in met else [[shapes] for shapes in met]:
                count = sum(self._counts[problem, shapes] for shapes in group)
                groups.append(Found(problem, count, self._witnesses[problem, group[0]]))
        wanted = [each for each in groups if each.problem.kind not in unshrunk]
        calls = [(self._search, each.trial, each.problem, self._clock.shrink) for each in wanted]
        shrunk = self._workers.map(shrink, calls)
        found: dict[tuple[Problem, Shapes], Found] = {}
        for problem, count, trial in groups:
            trial = trial if problem.kind in unshrunk else self._seen_here(next(shrunk), problem)
            # What seemed to need an empty or huge shape may shrink to an ordinary one.
            earlier = found.get((problem, trial.shapes), Found(problem, 0, trial))
            found[problem, trial.shapes] = earlier._replace(cases=earlier.cases + count)
        return sorted(found.values(), key=lambda each: SHAPES.index(each.trial.shapes))

    def _seen_here(self, trial: Trial, problem: Problem) -> Trial:
        """Code that travels by value loses its file's name, so its failure is met again here."""
        if self._search.lanes[trial.lane].target.is_reproducible():
            return trial
        again = self._search.run(*trial[:3], trial.outcome.problems[problem].deep)
        return again if again and problem in again.outcome.problems else trial

    def _gather(self, task: Callable[..., TaskResult], calls: Sequence[tuple[Any, ...]]) -> None:
        for _ in self._run(task, calls):
            pass

    def _run(
        self, task: Callable[..., TaskResult], calls: Sequence[tuple[Any, ...]]
    ) -> Iterator[TaskResult]:
        # The first tasks go ahead, so that the others skip the sizes that these find too slow.
        for batch in (calls[:1], calls[1:5], calls[5:]):
            start = self._search, self.limits
            for result in self._workers.map(task, [(*start, *call) for call in batch]):
                self.complete &= result.complete
                for trial in result.trials:
                    self._count(trial)
                yield result

    def _count(self, trial: Trial) -> None:
        outcome = trial.outcome
        self.limits = self.limits.after(trial)
        self.trials.append(trial)
        self.cases[trial.shapes] += 1
        self._sizes.add(trial.elements)
        self.deep_cases += outcome.deep
        self.unchecked_cases += outcome.has("unchecked")
        if outcome.key is not None:
            self.keys[outcome.key] += 1
            self.tiled[trial.shapes] += 1
            self.signatures.add(outcome.signature)
        self._note(trial, outcome.problems)

    def _note(self, trial: Trial, problems: Iterable[Problem]) -> None:
        for problem in problems:
            group = problem, trial.shapes
            self._counts[group] += 1
            self._witnesses[group] = min(
                self._witnesses.get(group, trial), trial, key=self._oddness
            )

    def _oddness(self, trial: Trial) -> tuple[int, int, int]:
        """The earlier lanes have the usual platforms, and the earlier rows the usual dtypes."""
        rows, signature = self._search.lanes[trial.lane].rows, trial.outcome.signature
        return trial.lane, rows.index(signature) if signature in rows else 0, trial.elements

    def _boundaries(self, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, str | None]]:
        for pair in pairs:
            near, far = pair.near.outcome, pair.far.outcome
            changes: list[tuple[Hashable, str | None]] = [(frozenset((near.key, far.key)), None)]
            if near.key == far.key:
                changes = [
                    (step, step) for step, was in near.steps.items() if far.steps.get(step) != was
                ]
            for boundary, step in changes:
                if self._bisected[boundary] < self.effort.bisections:
                    self._bisected[boundary] += 1
                    yield pair, step
                    break

    def _to_enlarge(self, trials: Iterable[Trial]) -> list[tuple[Trial]]:
        """Where cases are costly, a tiler's own generator is kept from making huge ones."""
        lanes = self._search.lanes
        fit = {
            trial.outcome.signature: trial
            for trial in sorted(trials, key=lambda trial: trial.elements)
            if lanes[trial.lane].costly and not lanes[trial.lane].form
            if trial.shapes == "ordinary" and trial.outcome.key is not None
        }
        return [(trial,) for trial in itertools.islice(fit.values(), _HUGE_CALLS)]


def _calls(lanes: Sequence[Lane], every_platform: bool) -> Iterator[tuple[int, Form, int]]:
    """Each lane's number and form with each row of dtypes, on one platform of an architecture."""
    seen = set()
    for at, lane in enumerate(lanes):
        if lane.form and (every_platform or (lane.origin, lane.platform.npu_arch) not in seen):
            seen.add((lane.origin, lane.platform.npu_arch))
            yield from ((at, lane.form, row) for row in range(len(lane.rows)))


def _listed(lanes: Sequence[Lane]) -> Iterator[list[tuple[int, Script]]]:
    """The telling shapes for each form and row of dtypes, and a huge one for the first few."""
    calls = [(at, form, row) for at, form, row in _calls(lanes, False) if form.plain]
    for number, (at, form, row) in enumerate(calls[:_LISTED_CALLS]):
        rank = len(form.plain)
        shapes = telling_shapes(rank, lanes[at].platform)
        shapes += [huge_shape(rank)] if number < _HUGE_CALLS or not lanes[at].costly else []
        yield [(at, form.script(shape, row)) for shape in shapes]


def _starts(trials: Iterable[Trial], count: int, seed: str) -> list[tuple[Trial, str, str]]:
    """Where to climb from: in turn from each kernel and limit, and first from those used most."""
    niches: dict[Hashable, list[tuple[Trial, str]]] = {}
    peaks: dict[Hashable, float] = {}
    for trial in trials:
        outcome = trial.outcome
        if trial.shapes != "ordinary" or outcome.has("fault", "crash"):
            continue
        for margin, use in outcome.margins.items():
            if 0 < use <= 1:
                sizes = tuple(dtype.bits for dtype in outcome.signature)
                niche: Hashable = outcome.key, sizes, margin
                niches.setdefault(niche, []).append((trial, margin))
                peaks[niche] = max(peaks.get(niche, 0), use)
    rng, queues, far_limits = random.Random(seed), [], set()
    for niche in sorted(niches, key=peaks.__getitem__, reverse=True):
        uses = [trial.outcome.margins[margin] for trial, margin in niches[niche]]
        floor = min(uses)
        # A case at the peak has nothing to climb, and one on the floor has further to go.
        ranked = sorted(
            (use == floor, trial.elements == 1, rng.random(), at)
            for at, (use, (trial, _)) in enumerate(zip(uses, niches[niche], strict=True))
            if use < peaks[niche] or floor == use < _NEAR
        )
        queue = [niches[niche][each[-1]] for each in ranked]
        if queue and peaks[niche] < _NEAR:
            limit = queue[0][0].outcome.key, queue[0][1]
            queue = [] if limit in far_limits else queue[:1]
            far_limits.add(limit)
        queues.append(queue)
    in_turn = filter(None, itertools.chain(*itertools.zip_longest(*queues)))
    starts = itertools.islice(in_turn, count)
    return [(trial, margin, f"{seed}/{at}") for at, (trial, margin) in enumerate(starts)]
