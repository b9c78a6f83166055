"""Generating cases for an operator, trying them, and shrinking those that fail."""

import itertools
import random
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from optiling._checking.check import Subject, judge
from optiling._checking.launch_rules import built_archs, built_keys
from optiling._model.call import Call
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.platform import Platform
from optiling._model.socs import Soc, platform
from optiling._model.socs import socs as builtin_socs
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling._registry.ranking import siblings
from optiling._registry.registry import Registry
from optiling._registry.tiler import Tiler
from optiling.sampling import Example, Sampler

Kind = Literal["fault", "crash", "refused"]
# Failures shrink towards these, which most people have.
_USUAL_SOCS = ("Ascend910B1", "Ascend950PR_9589")
_SHRINK_PASSES = 3


class Trial(NamedTuple):
    """The outcome of one legal case."""

    soc: int
    sampler: Sampler
    example: Example
    key: int | None
    # Messages by what makes two failures the same: the kind, and the rule or the wording.
    failures: dict[tuple[Kind, str], str]
    unchecked: bool = False

    @property
    def script(self) -> list[int]:
        return [pick.value for pick in self.sampler._picks]

    @property
    def extents(self) -> list[int]:
        return [at for at, pick in enumerate(self.sampler._picks) if pick.is_extent]


def example_from_prototype(sampler: Sampler) -> Example:
    """A case in which all inputs have one shape."""
    dtypes, shape = sampler.dtypes(), sampler.shape()
    inputs = [
        None if operand.optional and sampler.integer(0, 1) == 0 else Tensor(shape, dtype)
        for operand, dtype in zip(sampler.prototype.inputs, dtypes, strict=False)
    ]
    return Example(inputs, sampler.attrs())


def platforms_for(tilers: Sequence[Tiler]) -> list[Platform]:
    """One SoC for each set of figures, among those that the kernels are built for."""
    wanted = [built_archs(tiler) for tiler in tilers]
    distinct: dict[object, Platform] = {}
    for soc in (*map(platform, _USUAL_SOCS), *builtin_socs()):
        # Naming Ascend910B draws a warning, and Ascend910ProB has the same figures.
        if soc.name != "Ascend910B" and any(not archs or soc.npu_arch in archs for archs in wanted):
            distinct.setdefault((soc.npu_arch, soc.vector_cores, soc.ub_bytes), soc)
    if not distinct:
        raise TilingRefused(f"{tilers[0]} serves no built-in SoC; name the platforms to use")
    return list(distinct.values())


class Search:
    """Generates cases for one operator and tries them."""

    def __init__(self, registry: Registry, op: str, socs: Iterable[Soc], tiler: str | None) -> None:
        self.tiler = tiler
        tilers = registry.tilers(op, tiler=tiler)
        self.op = tilers[0].prototype.op
        self.socs = list(socs) or [soc.name for soc in platforms_for(tilers)]
        self._operators = [registry.load(op, soc=soc, tiler=tiler) for soc in self.socs]
        self._tilers = [registry.tilers(op, soc=o.platform, tiler=tiler) for o in self._operators]

    def declared_keys(self) -> set[int]:
        return {
            key
            for tilers in self._tilers
            for tiler in siblings(tilers)
            for key in built_keys(tiler)
        }

    def attempt(self, soc: int, source: random.Random | Sequence[int]) -> Trial | None:
        """Generates one case and tries it; `None` if the prototype says that it is illegal."""
        operator, first = self._operators[soc], self._tilers[soc][0]
        sampler = Sampler(first.prototype, operator.platform, source)
        try:
            with blaming(f"the case generator of {first}"):
                example = (first.generator or example_from_prototype)(sampler)
                arguments = example.inputs, example.outputs, example.attrs
                Call(first.prototype, *arguments)
        except TilingRefused:
            return None
        try:
            tiling, tiler, context, _ = operator.explain(*arguments)
            report, _ = judge(Subject(tiling, tiler, context, operator.platform))
        except (TilingRefused, PluginError) as error:
            kind: Kind = "refused" if isinstance(error, TilingRefused) else "crash"
            wording = re.sub(r"\[[^]]*]|\S*\d\S*", "", str(error))
            return Trial(soc, sampler, example, None, {(kind, wording): str(error)})
        faults: dict[tuple[Kind, str], str] = {
            ("fault", finding.rule): finding.message for finding in reversed(report.faults)
        }
        return Trial(soc, sampler, example, tiling.tiling_key, faults, report.status == "unchecked")

    def vary(self, trial: Trial, changes: dict[int, int]) -> Trial | None:
        script = [changes.get(at, value) for at, value in enumerate(trial.script)]
        return self.attempt(trial.soc, script)

    def toward_boundary(self, trial: Trial, other: Trial, at: int) -> list[Trial]:
        """The cases met while bisecting one extent for the place where the key changes."""
        met = []
        near, far = trial.script[at], other.script[at]
        while abs(near - far) > 1:
            middle = (near + far) // 2
            probe = self.vary(trial, {at: middle})
            met += [probe] if probe else []
            near, far = (middle, far) if probe and probe.key == trial.key else (near, middle)
        return met

    def shrink(self, trial: Trial, failure: tuple[Kind, str]) -> Trial:
        def adopt(candidate: Trial | None) -> bool:
            nonlocal trial
            if candidate is None or failure not in candidate.failures:
                return False
            trial = candidate
            return True

        for _ in range(_SHRINK_PASSES):
            any(adopt(self.attempt(soc, trial.script)) for soc in range(trial.soc))
            # Most tilers see only products, so try folding each axis into another.
            for into, out in itertools.combinations(trial.extents, 2):
                if out < len(script := trial.script) and script[out] > 1:
                    adopt(self.vary(trial, {into: script[into] * script[out], out: 1}))
            at = 0
            while at < len(trial.script):
                failing, low, _ = trial.sampler._picks[at]
                passing = low - 1
                while failing - passing > 1:
                    value = passing + 1 if passing < low + 1 else (passing + failing) // 2
                    if adopt(self.vary(trial, {at: value})):
                        failing = value
                    else:
                        passing = value
                at += 1
        return trial
