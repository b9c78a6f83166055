"""Generating one case and trying it: the step that every search repeats."""

import contextlib
import functools
import math
import pickle
import random
import re
import time
import uuid
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from attrs import evolve, field, frozen

from optiling._model.call import Call
from optiling._model.errors import PluginError, TilingRefused, brief
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype, Signature
from optiling._registry.hooks import blaming
from optiling._registry.tiler import Tiler
from optiling._searching.calls.drawing import Patterns, Script
from optiling._searching.calls.sizes import Shapes, elements_of, shapes_of
from optiling._searching.calls.specials import Special
from optiling._searching.engine.effort import FRUGAL, Effort
from optiling._searching.target import Target
from optiling.sampling import Example, Sampler, _Pick
from optiling.schedule import Site
from optiling.schedule._report import LargestError

CallsFrom = Literal["generator", "settings", "examples", "shipped", "guess"]
# What another size of a tensor could cure. Races and faults of the UB are none of these.
SIZE_RULES = ("out-of-bounds", "output-unwritten")
_RACES = ("race", "output-written-twice")
# After a run that did not end, cases so many times smaller would end, but only just.
SKIPPED_FROM = 4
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
    element: int | None = None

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
    # The operands that it wrote to, if all of the kernel was followed.
    written: frozenset[str] | None = None
    # How many tiles a real kernel's busiest core has at least, if it ran to its end.
    tiles_on_a_core: float = 0
    # Whether the kernel's course followed integers that we made up.
    is_steered: bool = False
    # The lines that a real kernel has, and those that ran.
    lines: frozenset[Site] = frozenset()
    reached: frozenset[Site] = frozenset()
    # Of a replay, as in a `Report`.
    compared_with: str | None = None
    largest_error: LargestError | None = None

    @property
    def lacks_key(self) -> bool:
        return any(p.kind == "fault" and p.rule == "key-without-kernel" for p in self.problems)

    @property
    def failures(self) -> dict[Problem, Detail]:
        return {p: detail for p, detail in self.problems.items() if p.kind in ("fault", "crash")}

    def size_faults(self, prototype: Prototype) -> dict[Problem, Detail]:
        """The faults that say only that an operand is too small or too large for the kernel."""
        operands = [each.name for each in (*prototype.inputs, *prototype.outputs)]
        failures = self.failures.items()
        return {p: d for p, d in failures if p.rule in SIZE_RULES and d.operand in operands}

    def fails_as(self, other: "Outcome") -> bool:
        """Whether it has no failure that the other lacks."""
        return self.failures.keys() <= other.failures.keys()

    def has(self, *kinds: str) -> bool:
        return any(problem.kind in kinds for problem in self.problems)


# Tries a case on a platform. Its last argument asks for the deeper judgement.
Probe = Callable[[Platform, Example, Depth], Outcome]


@frozen(kw_only=True)
class Lane:
    """A source of cases on one platform: `patterns` or a generator, and calls that are `given`.

    Lanes of one `origin` differ only in their platform. `rows` are the dtypes to use. Findings on
    the `unjudged` operands say nothing, as their shapes are not known. With a `doubt`, which is a
    sentence, no fault of the lane is sure. A variant differs from another lane in one thing.
    """

    target: Target
    platform: Platform
    effort: Effort
    source: CallsFrom
    rows: tuple[Signature, ...]
    origin: int = 0
    patterns: Patterns | None = None
    given: tuple[Example, ...] = ()
    unjudged: tuple[str, ...] = ()
    doubt: str | None = None
    is_variant: bool = False
    # The line of the case file that the given call is from.
    line: int | None = None

    @property
    def is_costly(self) -> bool:
        return self.effort == FRUGAL


def generator_of(tiler: Tiler) -> Callable[[Sampler], Example] | None:
    """The tiler's own generator, or the one that its project names."""
    if tiler.generator or not tiler.call_source:
        return tiler.generator
    with blaming(f"loading the case generator of {tiler}"):
        return tiler.call_source.generator()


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

    @property
    def mode(self) -> Hashable:
        """What may lead a kernel another way, apart from the shapes."""
        absent = tuple(slot is None for slot in self.example.inputs)
        return self.outcome.signature, absent, repr(self.example.attrs)

    def changed(self, changes: Mapping[int, int]) -> Script:
        return tuple(changes.get(at, value) for at, value in enumerate(self.script))


class Search:
    """Makes the cases of some lanes and gives them to a probe. It can be sent to a worker.

    Some cases of fewer than `deep_elements` get the probe's deeper judgement. Those with
    `skipped` shapes are not tried.
    """

    def __init__(
        self,
        lanes: Sequence[Lane],
        probe: Probe,
        deep_elements: int = 0,
        skipped: Sequence[Shapes] = (),
    ) -> None:
        self.lanes, self.probe, self.deep_elements = lanes, probe, deep_elements
        self.skipped = skipped
        self._tilers: dict[int, Tiler] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, self._parcel

    @functools.cached_property
    def _parcel(self) -> tuple[str, bytes]:
        import cloudpickle  # type: ignore[import-untyped]

        _SENT[identity := uuid.uuid4().hex] = self
        # A loaded prototype infers through a process of ours, so the worker takes its own.
        lanes = [_with_prototype(lane, None) for lane in self.lanes]
        return identity, cloudpickle.dumps((lanes, self.probe, self.deep_elements, self.skipped))

    def tiler(self, lane: int) -> Tiler:
        if lane not in self._tilers:
            self._tilers[lane] = self.lanes[lane].target.tilers(self.lanes[lane].platform)[0]
        return self._tilers[lane]

    def generate(
        self, number: int, source: random.Random | Script, room: int | None = None
    ) -> tuple[Picks, Example] | None:
        """The case of these choices. Random ones have about `room` elements at most."""
        lane, tiler = self.lanes[number], self.tiler(number)
        sampler = Sampler(tiler.prototype, lane.platform, source)
        sampler._rows, sampler._room = lane.rows, room
        generate = generator_of(tiler) if lane.source == "generator" else None
        if not (generate := lane.patterns.generate if lane.patterns else generate):
            return None
        try:
            with blaming(f"the case generator of {tiler}"):
                example = generate(sampler)
                if not isinstance(example, Example):
                    raise PluginError(f"it returned {brief(example)}; it must return an Example")
        except TilingRefused:
            return None
        return tuple(sampler._picks), example

    def within(
        self, number: int, source: random.Random | Script, most: int | None, room: int | None = None
    ) -> tuple[Picks, Example] | None:
        """The case, with its longest extents cut down until it has `most` elements or fewer."""
        generated = self.generate(number, source, room)
        while most and generated and (elements := elements_of(generated[1])) > most:
            picks = generated[0]
            # Halving keeps an odd extent odd, and an aligned one aligned.
            longer = [p for p in picks if p.is_extent and p.value > max(p.low, 1)]
            if not longer:
                return None
            longest = max(longer, key=lambda pick: pick.value)
            halvings = max((elements // most).bit_length() // 4, 1)
            cut = max(longest.value >> halvings | longest.value & 1, 1)
            script = tuple(cut if pick is longest else pick.value for pick in picks)
            generated = self.generate(number, script)
        return generated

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
        with contextlib.suppress(TilingRefused):  # the probe says what is wrong with it
            if self.skipped and shapes_of(example) in self.skipped:
                return None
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
    lanes, *rest = pickle.loads(pickled)
    own = [_with_prototype(lane, lane.target.tilers(lane.platform)[0].prototype) for lane in lanes]
    return Search(own, *rest)


def _with_prototype(lane: Lane, prototype: Any) -> Lane:
    if not lane.patterns:
        return lane
    each = tuple(evolve(pattern, prototype=prototype) for pattern in lane.patterns.each)
    return evolve(lane, patterns=evolve(lane.patterns, each=each))


def _without_findings_on(operands: Sequence[str], outcome: Outcome) -> Outcome:
    kept = {
        problem: detail
        for problem, detail in outcome.problems.items()
        if detail.operand not in operands or problem.rule in _RACES
    }
    return evolve(outcome, problems=kept)


class TaskLimits(NamedTuple):
    """When a task stops, as a reading of `time.time()`, and the sizes that take too long."""

    deadline: float | None
    too_slow: Mapping[Shapes, int]

    def after(self, trial: Trial) -> "TaskLimits":
        if not trial.outcome.slow or self.excludes(trial.example):
            return self
        return self._replace(
            too_slow={**self.too_slow, trial.shapes: trial.elements // SKIPPED_FROM}
        )

    def excludes(self, example: Example) -> bool:
        """Whether it is near or past the size of a run of its kind that did not finish."""
        if not self.too_slow:
            return False
        return elements_of(example) >= self.too_slow.get(shapes_of(example), math.inf)


def is_past(deadline: float | None) -> bool:
    return deadline is not None and time.time() > deadline
