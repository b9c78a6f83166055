"""`sweep`: searching for cases that break an operator, and reporting them."""

import random
from collections import Counter
from collections.abc import Callable, Iterable

from attrs import frozen

from optiling._model.errors import TilingRefused
from optiling._model.notation import command_line
from optiling._model.platform import Platform
from optiling._model.socs import Soc
from optiling._registry.registry import Registry, default_registry
from optiling._searching.search import Kind, Search, Trial
from optiling.sampling import Example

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


def _failure(search: Search, trial: Trial, failure: tuple[Kind, str], count: int) -> Failure:
    trial = search.shrink(trial, failure)
    soc = search.socs[trial.soc]
    name = soc.name if isinstance(soc, Platform) else str(soc)
    inputs, attrs, outputs = trial.example
    kind, rule = failure
    command = command_line("check", search.op, name, search.tiler, inputs, outputs, attrs)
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
    witnesses: dict[tuple[Kind, str], Trial] = {}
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
    failures = [_failure(search, witnesses[key], key, counts[key]) for key in sorted(witnesses)]
    unreached = tuple(sorted(search.declared_keys() - keys.keys()))
    return SweepReport(search.op, tried, unchecked, tuple(failures), dict(keys), unreached)
