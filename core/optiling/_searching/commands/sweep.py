"""`sweep`: searching for cases that break an operator."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

from attrs import evolve

from optiling._checking.choosing import AnyDefinition, Choice
from optiling._model.errors import OptilingError, TilingRefused, listed
from optiling._model.integers import whole_number
from optiling._model.notation import case_words
from optiling._registry.registry import Registry
from optiling._searching.calls.recipes import Recipe
from optiling._searching.commands.replays import defined_kernel, explained, replay_cases
from optiling._searching.commands.sweep_report import Failure, Gap, SweepReport
from optiling._searching.engine.campaign import Campaign, Clock, Found, no_progress
from optiling._searching.engine.probing import CheckProbe
from optiling._searching.engine.trials import Lane, Search, Trial
from optiling._searching.engine.workers import Workers
from optiling._searching.sources.guessing import Guess
from optiling._searching.sources.lanes import (
    Examples,
    example_lanes,
    generated_lanes,
    read_examples,
)
from optiling._searching.target import Socs, Target, given_platforms

__all__ = ["SweepReport", "sweep"]

_FAILING = ("fault", "crash")
_GIVE_A_CALL = "give an example with --cases FILE, or the tiler a generator with .cases(...)"


def sweep(
    op: str,
    *,
    cases: int | None = None,
    seed: int = 0,
    socs: Socs = (),
    tiler: str | None = None,
    registry: Registry | None = None,
    progress: Callable[[], object] | None = None,
    examples: Examples | None = None,
    broadcast: bool = False,
    all_dtypes: bool = False,
    executor: Executor | None = None,
    time_limit: float | None = None,
    definition: AnyDefinition = None,
    golden: bool = False,
) -> SweepReport:
    """Checks `cases` random cases, and those met on the way to boundaries and limits.

    `cases` is 500 by default, or 40 with a real kernel. They vary the `examples`, which are a case
    file, `Case`s or `Example`s. Without these they come from the tiler's generator, or else from
    a guessed call, whose inputs `broadcast` only on request. With a real kernel they take one
    combination of dtypes for each set of element sizes, unless `all_dtypes`. By default they use
    the SoCs that the kernels are built for. `progress` is called after each random case.
    `definition` and `golden` choose what values are compared with, as in `replay`.

    The same `seed` gives the same report on any `executor`, unless `time_limit` seconds run out.
    """
    clock, platforms = Clock(time_limit), given_platforms(socs)
    target = Target.named(registry, op, tiler, platforms)
    choice = Choice.of(definition, golden)
    probe = CheckProbe(target, any_soc=not platforms and examples is None, choice=choice)
    guesses: list[Guess] = []
    if examples is None:
        platforms = platforms or target.usual_platforms()
        lanes, guesses = generated_lanes(target, platforms, probe, clock.search, True, all_dtypes)
        lanes = [_broadcasting(lane) for lane in lanes] if broadcast else lanes
    else:
        given = read_examples(examples, target, platforms)
        lanes = example_lanes(target, [e for e in given if not e.expects_refusal], platforms, True)
        if not lanes:
            raise OptilingError(f"the examples hold no legal call of {target.op}")
    search = Search(lanes, probe)
    defined = defined_kernel(search, choice)
    with Workers(executor, target.is_reproducible()) as workers:
        campaign = Campaign(search, workers, clock)
        count = campaign.effort.cases if cases is None else whole_number(cases, "cases", 0)
        campaign.try_plain(examples is not None)
        campaign.search(count, seed, progress or no_progress)
        _require_a_legal_call(campaign, search, examples is not None, bool(guesses), count)
        replays = replay_cases(campaign, search, defined)
        found = campaign.found(unshrunk=("unchecked", "note", "unbuilt"))
    report = _report(campaign, search, [explained(search, each) for each in found], guesses)
    return evolve(report, **replays._asdict())


def _broadcasting(lane: Lane) -> Lane:
    form = lane.form
    return evolve(lane, form=evolve(form, broadcasts=True)) if isinstance(form, Recipe) else lane


def _require_a_legal_call(
    campaign: Campaign, search: Search, given: bool, guessed: bool, count: int
) -> None:
    """A sweep that never got past the refusals has found nothing, which must not look like `ok`."""
    op = search.lanes[0].target.op
    if campaign.keys or campaign.has("crash", "unbuilt", "unchecked") or not campaign.complete:
        return
    if (given or guessed) and campaign.plain:
        problem, trial = next(iter(campaign.plain.items()))
        what = "every example was refused" if given else f"found no legal call; {_GIVE_A_CALL}"
        raise TilingRefused(
            f"{op}: {what}. The first was:\n  {_command(search, trial)}"
            f"\n  {trial.outcome.problems[problem].message}"
        )
    if count and not campaign.cases.total():
        raise TilingRefused(f"{op}: the prototype refused every generated case; {_GIVE_A_CALL}")


def _command(search: Search, trial: Trial, command: str = "check") -> str:
    lane = search.lanes[trial.lane]
    line = lane.target.command(command, lane.platform, trial.example)
    if command == "replay" and isinstance(search.probe, CheckProbe):
        return " ".join([line, *map(shlex.quote, search.probe.choice.words())])
    return line


def _failure(campaign: Campaign, search: Search, found: Found) -> Failure:
    problem, count, trial = found
    detail, plain = trial.outcome.problems[problem], campaign.plain.get(problem)
    command = "replay" if detail.deep else "check"
    kind: Any = problem.kind
    return Failure(
        kind,
        problem.rule,
        detail.message,
        count,
        search.lanes[trial.lane].platform.spelling(),
        trial.example,
        _command(search, trial, command),
        trial.shapes,
        detail.file,
        detail.line,
        plain and _command(search, plain, command),
        *(detail.earlier or ()),
    )


def _gap(campaign: Campaign, search: Search, found: Found) -> Gap:
    problem, count, trial = found
    verb = "replay" if trial.outcome.problems[problem].deep else "check"
    command = _command(search, trial, verb) if count < campaign.keys.total() else None
    return Gap(trial.outcome.problems[problem].message, count, command)


def _gaps(
    campaign: Campaign, search: Search, found: Sequence[Found], guesses: Sequence[Guess]
) -> Iterator[Gap]:
    yield from (_gap(campaign, search, each) for each in found if each.problem.kind == "unchecked")
    for lane, doubts in guesses:
        for name in lane.unjudged:
            yield Gap(f"output {name}, whose shape is not inferred; give it with --cases FILE")
        reported = {each.problem for each in found if each.trial.shapes == "ordinary"}
        for trial in [each for each in doubts if not reported >= each.outcome.problems.keys()][:1]:
            rules = [p.rule or p.kind for p in trial.outcome.problems if p.kind in _FAILING]
            reason = (
                f"calls like this one, which fails ({listed(rules)}) and was taken to be illegal;"
                " if it is legal, give it with --cases FILE"
            )
            yield Gap(reason, 0, lane.target.command("check", lane.platform, trial.example))
    yield from map(Gap, campaign.skipped())
    if campaign.complete and not campaign.keys:
        yield Gap("the kernel, as no case was tiled")
    elif campaign.cases["ordinary"] and campaign.keys and not campaign.tiled["ordinary"]:
        yield Gap(f"ordinary shapes, as none was tiled; {_GIVE_A_CALL}")


def _report(
    campaign: Campaign, search: Search, found: Sequence[Found], guesses: Sequence[Guess]
) -> SweepReport:
    target = search.lanes[0].target
    failures = [
        _failure(campaign, search, f) for f in found if f.problem.kind not in ("unchecked", "note")
    ]
    platforms = dict.fromkeys(lane.platform for lane in search.lanes)
    declared = set().union(*map(target.declared_keys, platforms))
    rows = {row for soc in platforms for row in target.tilers(soc)[0].prototype.dtypes}
    keys: Any = campaign.keys
    return SweepReport(
        target.op,
        campaign.cases.total(),
        campaign.unchecked_cases,
        tuple(failure for failure in failures if failure.kind != "warning"),
        dict(keys),
        tuple(sorted(declared - keys.keys())),
        tuple(failure for failure in failures if failure.kind == "warning"),
        tuple(_gaps(campaign, search, found, guesses)),
        dict(campaign.cases),
        campaign.deep_cases,
        len(rows & campaign.signatures),
        len(rows),
        _guessed_call(search),
        tuple(_gap(campaign, search, each) for each in found if each.problem.kind == "note"),
    )


def _guessed_call(search: Search) -> str | None:
    for number, lane in enumerate(search.lanes):
        if isinstance(lane.form, Recipe):
            plain = search.generate(number, lane.form.script(lane.form.plain))
            return plain and shlex.join(case_words(*plain[1]))
    return None
