"""Other attributes, optional inputs and steering values, where they reach more of a real kernel."""

import itertools
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from optiling._model.attributes import Attr
from optiling._model.prototype import Operand
from optiling._model.result import Tiling
from optiling._searching.calls import conventions
from optiling._searching.calls.drawing import Patterns
from optiling._searching.calls.expressions import Sizes
from optiling._searching.calls.pattern import Dims, Pattern
from optiling._searching.calls.recipes import input_pattern, when_present
from optiling._searching.calls.sizes import shapes_of
from optiling._searching.engine.trials import Lane, Trial
from optiling._searching.sources.experiments import Experiments
from optiling._searching.sources.plan import Plan, passed_over

_MOST_RUNS, _MOST_LANES, _MOST_NOTES, _MOST_TEXTS = 80, 12, 3, 64
# From the smallest up, so that an input gets no more than the kernel reads.
_RELATIONS = ("one", "last", "channels", "leading", "column", "groups", "same")
_STEERING_VALUES = (0, 1, -1)


class _Variant(NamedTuple):
    """A pattern that differs in one thing. A `natural` one is as legal as its original."""

    pattern: Pattern
    natural: bool


def with_variants(experiments: Experiments, lanes: Sequence[Lane], texts: Sequence[str]) -> Plan:
    """Further lanes, each with a variant that reaches new lines or is legal by its nature."""
    finder = _Finder(experiments, texts)
    queue = deque(lane for lane in lanes if lane.patterns)
    for lane in queue:
        assert lane.patterns
        finder.has_news(finder.trial(lane, lane.patterns.usual))
    while queue:
        lane = queue.popleft()
        for kept, is_new in finder.variants_of(lane):
            finder.plan.lanes.append(kept)
            if is_new:
                queue.append(kept)
    return finder.plan


class _Finder:
    def __init__(self, experiments: Experiments, texts: Sequence[str]) -> None:
        self._experiments, self._texts = experiments, texts[:_MOST_TEXTS]
        self._prototype = experiments.prototype
        self._seen: set[Hashable] = set()
        self._natural_changes: set[str] = set()
        self._runs = 0
        self.plan = Plan()

    def _must_end(self) -> bool:
        is_full = self._runs >= _MOST_RUNS or len(self.plan.lanes) >= _MOST_LANES
        return is_full or self._experiments.must_end()

    def trial(self, lane: Lane, pattern: Pattern, sizes: Sizes | None = None) -> Trial | None:
        if self._must_end():
            return None
        trial = self._experiments.trial(self._experiments.call(pattern, lane.rows[0], sizes))
        if trial and trial.outcome.key is not None:
            self._runs += _MOST_RUNS // 4 if trial.outcome.slow else 1
        return trial

    def has_news(self, trial: Trial | None) -> bool:
        """Whether it has a key or reaches a line that none before it did."""
        met = {trial.outcome.key, *trial.outcome.reached} if trial else set()
        is_new = not met <= self._seen
        self._seen |= met
        return is_new

    def variants_of(self, lane: Lane) -> Iterator[tuple[Lane, bool]]:
        assert lane.patterns
        pattern, experiments = lane.patterns.usual, self._experiments
        first = self.trial(lane, pattern)
        if not first or first.outcome.key is None:
            return
        variants = itertools.chain(
            self._optional_inputs(lane, pattern),
            self._attrs(lane, pattern),
            self._steering_values(pattern),
        )
        for variant, natural in variants:
            trial = self.trial(lane, variant)
            if not trial or trial.outcome.has("refused", "unbuilt") or trial.shapes != "ordinary":
                continue
            outcome = trial.outcome
            fails = not outcome.failures.keys() <= first.outcome.failures.keys()
            is_illegal = outcome.key is None or outcome.lacks_key or outcome.slow
            is_illegal = is_illegal or (fails and experiments.is_curable(variant, lane.rows[0]))
            is_new = not is_illegal and self.has_news(trial)
            if is_new or (natural and not is_illegal):
                changes: Any = {
                    "patterns": Patterns((variant,)),
                    "rows": lane.rows[:1],
                    "given": (),
                }
                yield evolve(lane, **changes), is_new
            elif fails and len(self.plan.notes) < _MOST_NOTES:
                self.plan.notes.append(passed_over(lane, trial, "this variant of the call"))

    def _optional_inputs(self, lane: Lane, pattern: Pattern) -> Iterator[_Variant]:
        """Each alone and then all together, since some come only in pairs."""
        optional = [operand for operand in self._prototype.inputs if operand.optional]
        absent = [operand for operand in optional if operand.name not in pattern.inputs]
        present = [operand for operand in optional if operand.name in pattern.inputs]
        for group in _alone_and_together(absent):
            if added := self._with_inputs(lane, pattern, group):
                yield _Variant(added, natural=False)
        for group in _alone_and_together(present):
            names = {operand.name for operand in group}
            inputs = {name: each for name, each in pattern.inputs.items() if name not in names}
            yield _Variant(evolve(pattern, inputs=inputs).tidied(), natural=False)

    def _with_inputs(
        self, lane: Lane, pattern: Pattern, group: Sequence[Operand]
    ) -> Pattern | None:
        """The first shapes that the tiler takes, and that hold all that the kernel reads."""
        shapes = [entry[0].shape or () for entry in pattern.inputs.values()]
        main, names = max(shapes, key=len, default=()), {operand.name for operand in group}
        named = [conventions.relation_for(operand.name) for operand in group]
        tries: list[tuple[Sequence[str], Dims]] = [] if set(named) == {"same"} else [(named, main)]
        tries += [([relation] * len(group), main) for relation in _RELATIONS]
        tries += [
            (["same"] * len(group), shape) for shape in dict.fromkeys(shapes) if shape != main
        ]
        # With more rows than columns too, so that neither can pass for the other.
        longest = max(pattern.sizes().values(), default=1)
        tall = dict.fromkeys(pattern.axes[-2:-1], 2 * longest)
        for relations, shape in tries:
            added = pattern
            for operand, relation in zip(group, relations, strict=True):
                tensor = input_pattern(
                    self._prototype, operand, when_present(operand, relation), shape
                )
                added = added.with_input(operand.name, tensor)
            if not isinstance(self._tiling(lane, added), Tiling):
                continue
            trials = (self.trial(lane, added, sizes) for sizes in ({}, tall))
            faults = (d for trial in trials for d in self._experiments.size_faults(trial).values())
            if not any(fault.operand in names for fault in faults):
                return added
        return None

    def _tiling(self, lane: Lane, pattern: Pattern) -> object:
        example = None if self._must_end() else self._experiments.call(pattern, lane.rows[0])
        is_ordinary = example and shapes_of(example) == "ordinary"
        return self._experiments.answer(example if is_ordinary else None)

    def _attrs(self, lane: Lane, pattern: Pattern) -> Iterator[_Variant]:
        """A kernel sees an attribute only through the tiling, so each of those is tried once."""
        tilings = [self._tiling(lane, pattern)]
        for attr in self._prototype.attrs:
            for value, natural in self._values(attr, pattern, lane.source == "guess"):
                changed = pattern.with_attr(attr.name, value).tidied()
                tiling = self._tiling(lane, changed)
                if isinstance(tiling, Tiling) and tiling not in tilings:
                    tilings.append(tiling)
                    change = f"{attr.name}={value}"
                    yield _Variant(changed, natural and change not in self._natural_changes)
                    self._natural_changes.add(change)

    def _values(self, attr: Attr, pattern: Pattern, guessed: bool) -> list[tuple[object, bool]]:
        """Values to try, and whether each is natural. A guessed number has no privilege."""
        series = conventions.series_of_attr(self._prototype, attr)
        if attr.choices or attr.type is bool:
            return [(value, True) for value in attr.choices or (False, True)]
        if attr.type is str:
            return [(text, False) for text in self._texts]
        if attr.type is float:
            return [(value, False) for value in (0.0, 1.0, -1.0, 2.0)]
        if conventions.holds_a_dtype(attr) or series in ("members", "elements"):
            return []
        if series == "axis" and attr.type in (int, list[int]):
            rank = max((len(entry[0].shape or ()) for entry in pattern.inputs.values()), default=0)
            axes = (*range(min(rank, 4)), -1)
            return [(axis if attr.type is int else (axis,), guessed) for axis in axes]
        if attr.type is not int:
            return []
        may_be_zero = series in (None, "zero", "zeros", "pads")
        numbers = [(0, guessed and may_be_zero), (1, guessed), (-1, False), (2, False)]
        return [*numbers, *((axis, False) for axis in pattern.axes[-2:])]

    def _steering_values(self, pattern: Pattern) -> Iterator[_Variant]:
        """Values for the inputs of one element, which kernels read to choose their course."""
        for name, (tensor, *others) in pattern.inputs.items():
            is_free = tensor.values is None and tensor.range is None and not others
            if is_free and set(tensor.shape or ()) <= {1}:
                for value in _STEERING_VALUES:
                    given = evolve(tensor, values=(value,))
                    yield _Variant(pattern.with_input(name, given), natural=False)


def _alone_and_together(operands: Sequence[Operand]) -> list[Sequence[Operand]]:
    alone: list[Sequence[Operand]] = [[operand] for operand in operands]
    return [*alone, operands] if len(operands) > 1 else alone
