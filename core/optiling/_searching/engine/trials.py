"""Generating one case and trying it: the step that every search repeats."""

import functools
import math
import pickle
import random
import re
import time
import uuid
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from optiling._model.call import Call
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.platform import Platform
from optiling._model.prototype import Signature
from optiling._registry.hooks import blaming
from optiling._registry.tiler import Tiler
from optiling._searching.calls.forms import Form, Script
from optiling._searching.calls.sizes import Shapes, elements_of, shapes_of
from optiling._searching.calls.specials import Special
from optiling._searching.target import Target
from optiling.sampling import Example, Sampler, _Pick
from optiling.schedule import Site
from optiling.schedule._report import LargestError

# The size of random cases where each element costs time. Listed shapes go beyond it.
COSTLY_ELEMENTS = 2**18
Picks = tuple[_Pick, ...]
# Whether a case gets the deeper judgement, which may be on special values.
Depth = bool | Special


class Problem(NamedTuple):
    """What makes two failures the same: the `kind`, the `rule`, and a place or a wording."""

    kind: str
    rule: str = ""
    mark: str = ""


class Detail(NamedTuple):
    """A problem as one case shows it."""

    message: str
    file: str | None = None
    line: int | None = None
    tensor: str | None = None
    # The two values of each thing in which two sides differ.
    pairs: Mapping[str, tuple[Any, Any]] | None = None
    # Whether only the deeper judgement shows it.
    deep: Depth = False
    earlier: Site | None = None

    @property
    def operand(self) -> str:
        """The `tensor`, or the list that it is a member of."""
        return (self.tensor or "").partition("[")[0]


def wording(message: object) -> str:
    """A message without the numbers and shapes that differ from case to case."""
    return re.sub(r"\[[^]]*]|\S*\d\S*", "", str(message))


@frozen
class Outcome:
    """What came of a case. The search steers by its `key`, `steps` and `margins`.

    `key` is `None` if it was not tiled. `steps` are figures such as the block dim, at whose
    changes tilers slip. `margins` are the shares of limits that are used.
    """

    key: Hashable = None
    problems: Mapping[Problem, Detail] = field(factory=dict)
    steps: Mapping[str, Hashable] = field(factory=dict)
    margins: Mapping[str, float] = field(factory=dict)
    signature: Signature = ()
    # Whether it was judged more deeply than by default, as only small cases can be.
    deep: bool = False
    # Whether the tiler or the kernel ran into its time limit.
    slow: bool = False
    read_bytes: int | None = None
    # Of a replay, as in a `Report`.
    compared_with: str | None = None
    largest_error: LargestError | None = None

    def has(self, *kinds: str) -> bool:
        return any(problem.kind in kinds for problem in self.problems)


# Tries a case on a platform. Its last argument asks for the deeper judgement.
Probe = Callable[[Platform, Example, Depth], Outcome]


@frozen
class Lane:
    """A source of cases on one platform: a `form` or, without one, the tiler's own generator.

    Lanes of one `origin` differ only in their platform. `rows` are the dtypes to use. Findings on
    the `unjudged` outputs say nothing, as their shapes are not known.
    """

    target: Target
    platform: Platform
    origin: int
    form: Form | None
    rows: tuple[Signature, ...]
    costly: bool
    unjudged: tuple[str, ...] = ()
    # The line of the case file that the form is from.
    line: int | None = None


class Trial(NamedTuple):
    """A legal case of a lane, with the choices that made it and its outcome."""

    lane: int
    picks: Picks
    example: Example
    outcome: Outcome
    elements: int
    shapes: Shapes

    @property
    def script(self) -> Script:
        return tuple(pick.value for pick in self.picks)

    @property
    def extents(self) -> list[int]:
        return [at for at, pick in enumerate(self.picks) if pick.is_extent]

    def changed(self, changes: Mapping[int, int]) -> Script:
        return tuple(changes.get(at, value) for at, value in enumerate(self.script))


class Search:
    """Makes the cases of some lanes and gives them to a probe. It can be sent to a worker.

    Some cases of fewer than `deep_elements` get the probe's deeper judgement.
    """

    def __init__(self, lanes: Sequence[Lane], probe: Probe, deep_elements: int = 0) -> None:
        self.lanes, self.probe, self.deep_elements = lanes, probe, deep_elements
        self._tilers: dict[int, Tiler] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, self._parcel

    @functools.cached_property
    def _parcel(self) -> tuple[str, bytes]:
        import cloudpickle  # type: ignore[import-untyped]

        _SENT[identity := uuid.uuid4().hex] = self
        return identity, cloudpickle.dumps((self.lanes, self.probe, self.deep_elements))

    def tiler(self, lane: int) -> Tiler:
        if lane not in self._tilers:
            self._tilers[lane] = self.lanes[lane].target.tilers(self.lanes[lane].platform)[0]
        return self._tilers[lane]

    def generate(self, number: int, source: random.Random | Script) -> tuple[Picks, Example] | None:
        lane, tiler = self.lanes[number], self.tiler(number)
        sampler = Sampler(tiler.prototype, lane.platform, source)
        sampler._rows, sampler._room = lane.rows, COSTLY_ELEMENTS if lane.costly else None
        generate = lane.form.generate if lane.form else tiler.generator
        assert generate
        try:
            with blaming(f"the case generator of {tiler}"):
                example = generate(sampler)
        except TilingRefused:
            return None
        return tuple(sampler._picks), example

    def run(
        self,
        number: int,
        picks: Picks,
        example: Example,
        deep: Depth = False,
        always: bool = False,
    ) -> Trial | None:
        """Tries a case. Unless `always`, one that is illegal gives `None`."""
        lane = self.lanes[number]
        if isinstance(deep, Special):
            if (special := deep.added_to(example)) is None:
                return None
            example = special
        outcome = self.probe(lane.platform, example, deep)
        if outcome.key is None and not self.is_legal(number, example):
            return Trial(number, picks, example, outcome, 0, "ordinary") if always else None
        if lane.unjudged:
            outcome = _without_findings_on(lane.unjudged, outcome)
        return Trial(number, picks, example, outcome, elements_of(example), shapes_of(example))

    def is_legal(self, lane: int, example: Example) -> bool:
        inputs, attrs, outputs = example
        try:
            with blaming("the prototype"):
                Call(self.tiler(lane).prototype, inputs, outputs, attrs, self.lanes[lane].platform)
        except TilingRefused:
            return False
        except PluginError:  # inference that crashes is a failure like any other
            pass
        return True


# Dask also unpickles a task where it was made. cloudpickle would then reset the attributes of the
# caller's own classes, so that process gets the search that it sent.
_SENT: weakref.WeakValueDictionary[str, Search] = weakref.WeakValueDictionary()


def _revived(identity: str, pickled: bytes) -> Search:
    return _SENT.get(identity) or _loaded(identity, pickled)


@functools.lru_cache(maxsize=2)
def _loaded(identity: str, pickled: bytes) -> Search:
    """A worker loads a search once. The identity keeps it from using an earlier one's builds."""
    return Search(*pickle.loads(pickled))


def _without_findings_on(outputs: Sequence[str], outcome: Outcome) -> Outcome:
    kept = {
        problem: detail
        for problem, detail in outcome.problems.items()
        if detail.operand not in outputs
    }
    return evolve(outcome, problems=kept)


class TaskLimits(NamedTuple):
    """When a task stops, as a reading of `time.time()`, and the sizes that take too long."""

    deadline: float | None
    too_slow: Mapping[Shapes, int]

    def after(self, trial: Trial) -> "TaskLimits":
        if not trial.outcome.slow or self.excludes(trial.example):
            return self
        # Somewhat smaller cases would end, but only just.
        return self._replace(too_slow={**self.too_slow, trial.shapes: trial.elements // 4})

    def excludes(self, example: Example) -> bool:
        """Whether it is near or past the size of a run of its kind that did not finish."""
        if not self.too_slow:
            return False
        return elements_of(example) >= self.too_slow.get(shapes_of(example), math.inf)


def is_past(deadline: float | None) -> bool:
    return deadline is not None and time.time() > deadline
