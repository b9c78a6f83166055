"""`sweep`: searching for cases that break an operator, and shrinking them."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from optiling._checking.check import Subject, judge
from optiling._checking.launch_rules import built_keys
from optiling._model.call import Call
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.notation import command_line
from optiling._model.platform import Platform
from optiling._model.socs import Soc, platform
from optiling._model.socs import socs as builtin_socs
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling._registry.registry import Registry, default_registry
from optiling._registry.tiler import Tiler
from optiling.sampling import Example, Sampler

Kind = Literal["fault", "crash", "refused"]
# Failures shrink towards these, which most people have.
_USUAL_SOCS = ("Ascend910B1", "Ascend950PR_9589")
_SHRINK_PASSES = 3
_BISECTIONS_PER_BOUNDARY = 6


@frozen
class Failure:
    """A kind of failure, how many cases met it, and the smallest found, with its `command`.

    `rule` is that of a fault; it is empty for a crash and for a legal input that was refused.
    """

    kind: Kind
    rule: str
    message: str
    count: int
    soc: str
    example: Example
    command: str


@frozen
class SweepReport:
    """What a sweep met in its legal `cases`, of which `unchecked` had no kernel described.

    Each of `failures` has a `kind` (`fault`, `crash` or `refused`), a `rule`, a `message`, a
    `count`, and its smallest case as `soc`, `example` and `command`. `keys` counts the cases by
    tiling key, and `unreached_keys` are the declared ones that none had.
    """

    op: str
    cases: int
    unchecked: int
    failures: tuple[Failure, ...]
    keys: dict[int, int]
    unreached_keys: tuple[int, ...]

    @property
    def ok(self) -> bool:
        """Whether there was no fault and no crash. A tiler may have good reasons to refuse."""
        return all(failure.kind == "refused" for failure in self.failures)


class _Trial(NamedTuple):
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
    wanted = [(tiler.description and tiler.description.archs) or tiler.archs for tiler in tilers]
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
        self._registry, self._tiler = registry, tiler
        tilers = registry.tilers(op, tiler=tiler)
        self.op = tilers[0].prototype.op
        self.socs = list(socs) or [soc.name for soc in platforms_for(tilers)]
        self._operators = [registry.load(op, soc=soc, tiler=tiler) for soc in self.socs]
        self._tilers = [registry.tilers(op, soc=o.platform, tiler=tiler) for o in self._operators]

    def declared_keys(self) -> set[int]:
        return {
            key
            for tilers in self._tilers
            for tiler in tilers
            if tiler.is_sibling_of(tilers[0])
            for key in built_keys(tiler)
        }

    def attempt(self, soc: int, source: random.Random | Sequence[int]) -> _Trial | None:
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
            return _Trial(soc, sampler, example, None, {(kind, wording): str(error)})
        faults: dict[tuple[Kind, str], str] = {
            ("fault", finding.rule): finding.message for finding in reversed(report.faults)
        }
        return _Trial(
            soc, sampler, example, tiling.tiling_key, faults, report.status == "unchecked"
        )

    def vary(self, trial: _Trial, changes: dict[int, int]) -> _Trial | None:
        script = [changes.get(at, value) for at, value in enumerate(trial.script)]
        return self.attempt(trial.soc, script)

    def toward_boundary(self, trial: _Trial, other: _Trial, at: int) -> list[_Trial]:
        """The cases met while bisecting one extent for the place where the key changes."""
        met = []
        near, far = trial.script[at], other.script[at]
        while abs(near - far) > 1:
            middle = (near + far) // 2
            probe = self.vary(trial, {at: middle})
            met += [probe] if probe else []
            near, far = (middle, far) if probe and probe.key == trial.key else (near, middle)
        return met

    def shrink(self, trial: _Trial, failure: tuple[Kind, str]) -> _Trial:
        def adopt(candidate: _Trial | None) -> bool:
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

    def failure(self, trial: _Trial, failure: tuple[Kind, str], count: int) -> Failure:
        trial = self.shrink(trial, failure)
        soc = self.socs[trial.soc]
        name = soc.name if isinstance(soc, Platform) else str(soc)
        inputs, attrs, outputs = trial.example
        kind, rule = failure
        command = command_line("check", self.op, name, self._tiler, inputs, outputs, attrs)
        rule = rule if kind == "fault" else ""
        return Failure(kind, rule, trial.failures[failure], count, name, trial.example, command)


def sweep(
    op: str,
    *,
    cases: int = 500,
    seed: int = 0,
    socs: Iterable[Soc] = (),
    tiler: str | None = None,
    registry: Registry | None = None,
    progress: Callable[[], object] | None = None,
) -> SweepReport:
    """Checks `cases` generated cases, and those met while seeking where the key changes.

    The same `seed` gives the same report. By default it uses the SoCs that the kernels are built
    for. `progress` is called after each generated case.
    """
    search = Search(
        registry or default_registry, op, [socs] if isinstance(socs, str) else socs, tiler
    )
    rng = random.Random(seed)
    tried = unchecked = 0
    keys: Counter[int] = Counter()
    counts: Counter[tuple[Kind, str]] = Counter()
    witnesses: dict[tuple[Kind, str], _Trial] = {}
    bisected: Counter[frozenset[int | None]] = Counter()
    for _ in range(cases):
        trial = search.attempt(rng.randrange(len(search.socs)), rng)
        met = [trial] if trial else []
        if trial and trial.extents:
            at = rng.choice(trial.extents)
            other = search.vary(trial, {at: int(2 ** rng.uniform(0, 24))})
            if other and other.key != trial.key and at < len(other.script):
                boundary = frozenset((trial.key, other.key))
                bisected[boundary] += 1
                if bisected[boundary] <= _BISECTIONS_PER_BOUNDARY:
                    met += search.toward_boundary(trial, other, at)
            met += [other] if other else []
        for each in met:
            tried, unchecked = tried + 1, unchecked + each.unchecked
            keys.update([] if each.key is None else [each.key])
            counts.update(each.failures.keys())
            witnesses = dict.fromkeys(each.failures, each) | witnesses
        if progress:
            progress()
    if cases and not tried:
        raise TilingRefused(
            f"{search.op}: the prototype refused every generated case; give the tiler a"
            " generator with .cases(...)"
        )
    failures = [search.failure(witnesses[key], key, counts[key]) for key in sorted(witnesses)]
    unreached = tuple(sorted(search.declared_keys() - keys.keys()))
    return SweepReport(search.op, tried, unchecked, tuple(failures), dict(keys), unreached)
