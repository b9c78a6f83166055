"""Asking the tiler and the kernel about single calls, while the patterns are being chosen."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from optiling._model.errors import OptilingError, PluginError, TilingRefused
from optiling._model.prototype import Signature
from optiling._model.result import Tiling
from optiling._searching.calls.drawing import plain_call
from optiling._searching.calls.expressions import Sizes
from optiling._searching.calls.pattern import Pattern
from optiling._searching.calls.sizes import elements_of
from optiling._searching.engine.probing import has_hung
from optiling._searching.engine.trials import (
    Detail,
    Lane,
    Probe,
    Problem,
    Search,
    TaskLimits,
    Trial,
    is_past,
)
from optiling._searching.sources.plan import Gap
from optiling.sampling import Example


class Experiments:
    """Tries calls on a lane's platform, each only once."""

    def __init__(self, lane: Lane, probe: Probe, deadline: float | None) -> None:
        self.lane, self._search, self._deadline = lane, Search([lane], probe), deadline
        self.prototype = self._search.tiler(0).prototype
        self._answers: dict[str, Tiling | OptilingError] = {}
        self._trials: dict[str, Trial | None] = {}
        self._limits: dict[str, TaskLimits] = {}
        self.hung_on: Example | None = None
        self.ran_out_of_time = False

    @property
    def has_hung(self) -> bool:
        return self.hung_on is not None

    def must_end(self) -> bool:
        """Whether the time is up, or a call has hung, which each further one might do too."""
        self.ran_out_of_time |= is_past(self._deadline)
        return self.has_hung or self.ran_out_of_time

    def call(self, pattern: Pattern, row: Signature, sizes: Sizes | None = None) -> Example | None:
        try:
            return plain_call(pattern, self.lane.platform, row, sizes)
        except TilingRefused:
            return None

    def answer(self, example: Example | None) -> Tiling | OptilingError:
        """What the tiler says, which costs little."""
        if (key := repr(example)) not in self._answers:
            self._answers[key] = self._ask(example)
        return self._answers[key]

    def _ask(self, example: Example | None) -> Tiling | OptilingError:
        try:
            if example is None:
                raise TilingRefused("the pattern has no such call")
            return self.lane.target.explain(self.lane.platform, example).tiling
        except (TilingRefused, PluginError) as error:
            if has_hung(error):
                self.hung_on = example
            return error

    def trial(self, example: Example | None) -> Trial | None:
        """The whole check of a call. It is `None` if it is refused, or would not end in time."""
        key = repr(example)
        if example and key not in self._trials:
            # That one variant does not end says nothing of the others.
            mode = repr((example.attrs, [slot is None for slot in example.inputs]))
            limits = self._limits.get(mode, TaskLimits(self._deadline, {}))
            if not limits.excludes(example):
                trial = self._trials[key] = self._search.run(0, (), example)
                self._limits[mode] = limits.after(trial) if trial else limits
        return self._trials.get(key)

    def replayed(self, example: Example | None) -> Trial | None:
        """The trial with its values compared, if its check passes."""
        trial = self.trial(example)
        if not trial or trial.outcome.key is None or trial.outcome.slow or trial.outcome.failures:
            return None
        return self._search.run(0, (), trial.example, deep=True)

    def size_faults(self, trial: Trial | None) -> dict[Problem, Detail]:
        return trial.outcome.size_faults(self.prototype) if trial else {}

    def is_curable(
        self, pattern: Pattern, row: Signature, sizes: Sizes | None = None, far: bool = True
    ) -> bool:
        """Whether another shape of one operand could cure all size faults of a call.

        That is so if the operand can grow while the tiling, and what the kernel does, stay the
        same. The tiler then never saw that shape, and nothing says that ours was right.
        Unless it may grow `far`, it is only doubled.
        """
        example = self.call(pattern, row, sizes)
        faults, tiling = self.size_faults(trial := self.trial(example)), self.answer(example)
        if not (faults and trial):
            return False
        overruns = any(each.rule == "out-of-bounds" for each in faults)
        factor = max(trial.elements, 2**10) if overruns and far else 2
        for grown in _grown(pattern, factor):
            larger = self.call(grown, row, sizes)
            if self.must_end() or not larger or elements_of(larger) > 2**40:
                continue
            if self.answer(larger) == tiling and (other := self.trial(larger)):
                after = self.size_faults(other)
                if all(_is_cured(p, before, after.get(p)) for p, before in faults.items()):
                    return True
        return False

    def curable_operands(self, pattern: Pattern, row: Signature) -> dict[str, Gap]:
        """A gap for each operand at fault, if another shape could cure the pattern's first call."""
        trial = self.trial(self.call(pattern, row))
        if not (trial and self.is_curable(pattern, row)):
            return {}
        command = self.lane.target.command("check", self.lane.platform, trial.example)
        kind = "guessed" if self.lane.source == "guess" else self.lane.source
        return {
            fault.operand: Gap(
                f"the bounds of {fault.operand}. The {kind} call has {problem.rule}, which another"
                f" shape could cure: {fault.message}; give a legal call under [[calls]] or with"
                " --cases FILE",
                0,
                command,
            )
            for problem, fault in self.size_faults(trial).items()
        }


def _is_cured(problem: Problem, before: Detail, after: Detail | None) -> bool:
    if problem.rule == "out-of-bounds":
        return after is None
    # The writing stops where it did, in an output that is larger now.
    return after is not None and after.element == before.element and after.message != before.message


def _grown(pattern: Pattern, factor: int) -> Iterator[Pattern]:
    """The pattern with one axis of one operand longer."""
    for role in ("inputs", "outputs"):
        operands = getattr(pattern, role)
        for name, (tensor, *others) in operands.items():
            if tensor.shape is None or tensor.values is not None:
                continue
            shape = tensor.shape or (1,)
            for axis, extent in enumerate(shape):
                longer = (*shape[:axis], f"{factor} * ({extent})", *shape[axis + 1 :])
                changed: Any = {role: {**operands, name: (evolve(tensor, shape=longer), *others)}}
                yield evolve(pattern, **changed)
