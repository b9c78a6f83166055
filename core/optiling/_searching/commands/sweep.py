"""`sweep`: searching for cases that break an operator."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor

from attrs import evolve

from optiling._checking.choosing import AnyDefinition, DefinitionChoice
from optiling._model.call import Call
from optiling._model.errors import NoLegalCall, OptilingError, TilingRefused, unknown
from optiling._model.integers import whole_number
from optiling._model.platform import Platform
from optiling._registry.registry import Registry
from optiling._searching.calls.drawing import plain_call
from optiling._searching.calls.sizes import SKIPPABLE, Shapes
from optiling._searching.commands.replays import defined_kernel, explained, replay_cases
from optiling._searching.commands.sweep_report import Stage, SweepReport
from optiling._searching.commands.verdicts import GIVE_A_CALL, command_of, report_of
from optiling._searching.engine.campaign import Campaign, Clock, no_progress
from optiling._searching.engine.probing import CheckProbe
from optiling._searching.engine.trials import Lane, Search
from optiling._searching.engine.workers import Workers
from optiling._searching.sources.examples import Examples, example_lanes, read_examples
from optiling._searching.sources.lanes import Choosing, choose_calls
from optiling._searching.sources.plan import Plan
from optiling._searching.target import Socs, Target, given_platforms

__all__ = ["SweepReport", "sweep"]

_SHOWN_REFUSALS = 6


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
    watch: Callable[[str], object] | None = None,
    skip_shapes: str | Iterable[str] = (),
    by_place: bool = False,
) -> SweepReport:
    """Checks `cases` random cases, and those met on the way to boundaries, limits and new lines.

    `cases` is 500 by default, or 40 with a real kernel. They vary the `examples`, which are a case
    file, `Case`s or `Example`s. Without these they come from a generator or the project's settings,
    or else from the calls that it ships, or else from a guessed call, whose inputs `broadcast` only
    on request. With a real kernel they take one combination of dtypes for each set of element
    sizes, unless `all_dtypes`. By default they use the SoCs that the kernels are built for.
    `definition` and `golden` choose what values are compared with, as in `replay`. `progress` is
    called after each random case, and `watch` with a few words on what is being done.
    `skip_shapes` leaves out the `empty` or the `huge` cases. With `by_place`, each line and each
    architecture that has a finding is reported for itself, as a baseline needs.

    The same `seed` gives the same report on any `executor`, unless `time_limit` seconds run out.
    """
    clock, platforms = Clock(time_limit), given_platforms(socs)
    target = Target.named(registry, op, tiler, platforms)
    choice = DefinitionChoice.of(definition, golden)
    any_soc = not platforms and examples is None
    probe = CheckProbe(target, any_soc=any_soc, choice=choice, by_place=by_place)
    if watch:
        watch("choosing the calls")
    if examples is None:
        how = Choosing(probe, clock.choose, True, all_dtypes, broadcast, choice)
        plan = choose_calls(target, platforms or target.usual_platforms(), how)
    else:
        plan = _example_plan(target, examples, platforms)
    search = Search(plan.lanes, probe, skipped=_skipped(skip_shapes, plan.lanes))
    defined = defined_kernel(search, choice)
    with Workers(executor, target.is_reproducible()) as workers:
        campaign = Campaign(search, workers, clock, watch)
        count = campaign.effort.cases if cases is None else whole_number(cases, "cases", 0)
        campaign.try_plain()
        campaign.search(count, seed, progress or no_progress)
        _require_a_legal_call(campaign, search, plan, count)
        replays = replay_cases(campaign, search, defined)
        found = campaign.found(unshrunk=("unchecked", "note", "unbuilt"))
    report = report_of(campaign, search, plan, [explained(search, each) for each in found])
    return evolve(report, stages=_stages(campaign, search), **replays._asdict())


def _stages(campaign: Campaign, search: Search) -> dict[str, Stage]:
    stages: dict[Platform, Stage] = {}
    for trial in campaign.tiled_trials():
        chip = search.lanes[trial.lane].platform
        has_run = trial.outcome.written is not None or trial.outcome.reached
        stages[chip] = "kernel_ran" if has_run else stages.get(chip, "tiled")
    return {chip.spelling(): stage for chip, stage in stages.items()}


def _skipped(given: str | Iterable[str], lanes: Sequence[Lane]) -> tuple[Shapes, ...]:
    """The shapes that the caller or the project leaves out."""
    kinds = {given} if isinstance(given, str) else set(given)
    for lane in lanes:
        if source := lane.target.tilers(lane.platform)[0].call_source:
            kinds.update(source.skipped_shapes())
    if others := kinds.difference(SKIPPABLE):
        raise unknown("kind of shapes", min(others, key=str), SKIPPABLE)
    return tuple(kind for kind in SKIPPABLE if kind in kinds)


def _example_plan(target: Target, examples: Examples, platforms: Sequence[Platform]) -> Plan:
    legal = [e for e in read_examples(examples, target, platforms) if not e.expects_refusal]
    if not legal:
        raise OptilingError(f"the examples hold no legal call of {target.op}")
    return Plan(example_lanes(target, legal, platforms, True))


def _require_a_first_call(search: Search, number: int) -> None:
    """Says why a stated pattern or a generator gives no call."""
    lane, prototype = search.lanes[number], search.tiler(number).prototype
    try:
        if lane.patterns:
            example = plain_call(lane.patterns.usual, lane.platform, lane.rows[0])
        elif generated := search.generate(number, ()):
            example = generated[1]
        else:
            return
        Call(prototype, example.inputs, example.outputs, example.attrs, lane.platform)
    except TilingRefused as error:
        what = "[[calls]]" if lane.patterns else "the generator"
        raise TilingRefused(f"{lane.target.op}: {what} gives no legal call: {error}") from None


def _require_a_legal_call(campaign: Campaign, search: Search, plan: Plan, count: int) -> None:
    """A sweep that never got past the refusals has found nothing, which must not look like `ok`."""
    op, source = search.lanes[0].target.op, search.lanes[0].source
    # One table that is wrong must not go unnoticed beside others that are right.
    met = {search.lanes[trial.lane].origin for trial in campaign.trials}
    for number, lane in enumerate(search.lanes if count and campaign.complete else ()):
        if lane.source in ("settings", "generator") and lane.origin not in met:
            _require_a_first_call(search, number)
    if campaign.keys or campaign.has("crash", "unbuilt", "unchecked") or not campaign.complete:
        return
    if source == "examples" and campaign.plain:
        problem, trial = next(iter(campaign.plain.items()))
        raise TilingRefused(
            f"{op}: every example was refused. The first was:\n  {command_of(search, trial)}"
            f"\n  {trial.outcome.problems[problem].message}"
        )
    if source == "guess" and plan.refusals:
        # The later ones got past the checks that stopped the first.
        first, *others = plan.refusals
        lines = [f"{op}: found no legal call; {GIVE_A_CALL}. The guesses were refused like this:"]
        for each in (first, *others[1 - _SHOWN_REFUSALS :]):
            lines += [f"  {each.command}", f"    {each.reason}"]
        raise NoLegalCall("\n".join([*lines, *(each.reason for each in plan.gaps + plan.notes)]))
    if count and not campaign.cases.total():
        raise TilingRefused(f"{op}: the prototype refused every generated case; {GIVE_A_CALL}")
