"""From what a sweep met to its report: what is a failure, what a warning, and what a gap."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from optiling._model.errors import listed
from optiling._model.notation import case_words
from optiling._searching.calls.drawing import inferred_outputs
from optiling._searching.calls.sizes import LARGE_ELEMENTS
from optiling._searching.calls.tables import pattern_text
from optiling._searching.commands.coverage import coverage_of
from optiling._searching.commands.sweep_report import Failure, SweepReport
from optiling._searching.engine.campaign import Campaign, Found
from optiling._searching.engine.probing import CheckProbe
from optiling._searching.engine.trials import SIZE_RULES, SKIPPED_FROM, Search, Trial
from optiling._searching.sources.guessing import LOOSE_GUESS
from optiling._searching.sources.plan import Gap, Plan, passed_over
from optiling._searching.sources.shipped import beyond_shipped
from optiling.sampling import CallSource

GIVE_A_CALL = (
    "give an example with --cases FILE, [[calls]] in optiling.toml, or a Python tiler a generator"
    " with .cases(...)"
)
# If no more than this share of the ordinary cases was tiled, too little was checked.
_FEW_TILED = 0.1
_UNVOUCHED = "only a test vouches for these shapes, as the outputs are not inferred"


def report_of(
    campaign: Campaign, search: Search, plan: Plan, found: Sequence[Found]
) -> SweepReport:
    lanes, target = search.lanes, search.lanes[0].target
    failures = [
        _failure(campaign, search, each)
        for each in found
        if each.problem.kind not in ("unchecked", "note")
    ]
    platforms = dict.fromkeys(lane.platform for lane in lanes)
    declared = set().union(*map(target.declared_keys, platforms))
    rows = {row for soc in platforms for row in target.tilers(soc)[0].prototype.dtypes}
    keys: Any = campaign.keys
    patterns = (pattern_text(lane.patterns.usual) for lane in lanes if lane.patterns)
    return SweepReport(
        target.op,
        campaign.cases.total(),
        campaign.unchecked_cases,
        tuple(failure for failure in failures if failure.kind != "warning"),
        dict(keys),
        tuple(sorted(declared - keys.keys())),
        tuple(failure for failure in failures if failure.kind == "warning"),
        tuple(_gaps(campaign, search, plan, found)),
        dict(campaign.cases),
        campaign.deep_cases,
        len(rows & campaign.signatures),
        len(rows),
        _guessed_call(search),
        tuple(_notes(campaign, search, plan, found)),
        calls_from=next((lane for lane in lanes if lane.patterns), lanes[0]).source,
        patterns=tuple(dict.fromkeys(patterns)),
        refused=campaign.refused.total(),
        coverage=coverage_of(campaign.lines, campaign.reached),
        finished=sum(each.outcome.written is not None for each in campaign.trials),
        socs=tuple(soc.spelling() for soc in platforms),
        skipped_shapes=tuple(search.skipped),
        complete=campaign.complete and not plan.ran_out_of_time,
    )


def command_of(search: Search, trial: Trial, replays: object = False) -> str:
    lane = search.lanes[trial.lane]
    line = lane.target.command("replay" if replays else "check", lane.platform, trial.example)
    if replays and isinstance(search.probe, CheckProbe):
        return " ".join([line, *map(shlex.quote, search.probe.choice.words())])
    return line


def _failure(campaign: Campaign, search: Search, found: Found) -> Failure:
    problem, count, trial = found
    detail, plain = trial.outcome.problems[problem], campaign.plain.get(problem)
    lane, kind = search.lanes[trial.lane], problem.kind
    is_the_start = plain and not search.lanes[plain.lane].is_variant
    failure = Failure(
        kind,  # type: ignore[arg-type]
        problem.rule,
        detail.message,
        count,
        lane.platform.spelling(),
        trial.example,
        command_of(search, trial, detail.deep),
        trial.shapes,
        detail.file,
        detail.line,
        command_of(search, plain, detail.deep) if plain and is_the_start else None,
        *(detail.earlier or ()),
        tensor=detail.tensor,
        needs_replay=bool(detail.deep),
    )
    if (kind, problem.rule) == ("warning", "output-unwritten") and _is_due(campaign, found):
        return evolve(failure, kind="fault", remark="the same call writes it at other sizes")
    if kind not in ("fault", "crash"):
        return failure
    if excuse := _excuse(campaign, search, found):
        return evolve(failure, kind="warning", rule=problem.rule or kind, remark=excuse)
    if lane.source == "shipped" and trial.shapes == "ordinary" and not plain:
        prototype = search.tiler(trial.lane).prototype
        return evolve(failure, remark=beyond_shipped(trial.example, search.lanes, prototype))
    return failure


def _is_due(campaign: Campaign, found: Found) -> bool:
    """Whether an output that one case left alone cannot be one that its mode does not use."""
    problem, _, trial = found
    output = trial.outcome.problems[problem].operand
    if (
        trial.outcome.written is None
        or output in trial.outcome.written
        or trial.shapes != "ordinary"
        or trial.outcome.is_steered  # then the invented integers may leave nothing to write
    ):
        return False
    return any(
        output in (each.outcome.written or ())
        for each in campaign.tiled_trials()
        if each.lane == trial.lane and each.mode == trial.mode
    )


def _excuse(campaign: Campaign, search: Search, found: Found) -> str | None:
    """Why the chip may never meet a fault."""
    problem, _, trial = found
    source = search.tiler(trial.lane).call_source or CallSource()
    if trial.shapes == "empty" and source.guards_empty():
        return "the project's aclnn layer tests for empty tensors, so the tiler may never get one"
    outputs = [each.name for each in search.tiler(trial.lane).prototype.outputs]
    is_unset = problem.rule in ("output-unwritten", "read-unwritten")
    output = trial.outcome.problems[problem].operand
    if is_unset and output in outputs and source.prepares_outputs():
        return (
            f"the project's aclnn layer calls ZerosLike; if {output} is zero before the launch,"
            " name it under `initialised` in optiling.toml"
        )
    lanes = campaign.lanes_with[problem]
    is_ours = all(search.lanes[lane].source in ("guess", "shipped") for lane in lanes)
    if all(doubts := [search.lanes[lane].doubt for lane in sorted(lanes)]):
        return doubts[0]
    if is_ours and problem not in campaign.plain and _outgrows_a_fixed_shape(search, found):
        return f"the shape of {output} was kept while others changed, and may have to follow them"
    if _is_a_careless_test(campaign, search, found):
        return _UNVOUCHED
    if problem.rule == "kernel-crash" and trial.outcome.is_steered:
        return "this may follow from invented integers; give their values or ranges"
    if problem.rule == "key-without-kernel" and is_ours and trial.shapes == "ordinary":
        launched = {each.lane for each in campaign.tiled_trials() if not each.outcome.lacks_key}
        if launched and lanes.isdisjoint(launched):
            return "no case of this call has a kernel, so the chip may not support the call"
    return None


def _is_a_careless_test(campaign: Campaign, search: Search, found: Found) -> bool:
    """Whether only shipped calls have it whose shapes do not fit, while another one passes.

    A tiling test runs no kernel. Where outputs are not inferred, nothing else holds it to sense.
    """

    def is_shipped(trial: Trial) -> bool:
        lane = search.lanes[trial.lane]
        return lane.source == "shipped" and trial.example in lane.given

    def is_misshapen(trial: Trial) -> bool:
        prototype, platform = search.tiler(trial.lane).prototype, search.lanes[trial.lane].platform
        inputs, attrs, _ = trial.example
        return bool(trial.outcome.size_faults(prototype)) and not all(
            inferred_outputs(prototype, platform, inputs, attrs) or [None]
        )

    tiled = campaign.tiled_trials()
    having = [each for each in tiled if found.problem in each.outcome.problems]
    passing = (each for each in tiled if each.outcome.written and not each.outcome.failures)
    return (
        bool(having)
        and all(is_shipped(each) and is_misshapen(each) for each in having)
        and any(map(is_shipped, passing))
    )


def _outgrows_a_fixed_shape(search: Search, found: Found) -> bool:
    """Whether it says that an operand has the wrong size, for which the pattern knows no rule."""
    problem, _, trial = found
    patterns, operand = search.lanes[trial.lane].patterns, trial.outcome.problems[problem].operand
    return bool(patterns and problem.rule in SIZE_RULES and patterns.usual.is_fixed(operand))


def _is_excused_by_its_guess(search: Search, found: Found) -> bool:
    is_a_failure = found.problem.kind in ("fault", "crash")
    return is_a_failure and search.lanes[found.trial.lane].doubt == LOOSE_GUESS


def _is_gap(found: Found) -> bool:
    """Huge cases are tried for wraps, and often go past what we can follow."""
    return found.problem.kind == "unchecked" and found.trial.shapes != "huge"


def _gap(campaign: Campaign, search: Search, found: Found) -> Gap:
    problem, count, trial = found
    detail = trial.outcome.problems[problem]
    command = command_of(search, trial, detail.deep) if count < campaign.keys.total() else None
    return Gap(detail.message, count, command)


def _gaps(campaign: Campaign, search: Search, plan: Plan, found: Sequence[Found]) -> Iterator[Gap]:
    yield from (_gap(campaign, search, each) for each in found if _is_gap(each))
    yield from plan.gaps
    if any(_is_excused_by_its_guess(search, each) for each in found):
        yield Gap(f"whether the guessed calls that fail are legal; {GIVE_A_CALL}")
    failures = (each for each in found if each.problem.kind in ("fault", "crash"))
    if any(_is_a_careless_test(campaign, search, each) for each in failures):
        yield Gap("whether the shipped calls that fail are legal; if so, give them with --cases")
    reported = {each.problem for each in found if each.trial.shapes == "ordinary"}
    doubts = (each for each in plan.doubts if not reported >= each[1].outcome.failures.keys())
    if doubt := next(doubts, None):
        yield passed_over(*doubt, "calls like this one")
    yield from (
        Gap(reason) for least, reason in campaign.too_slow() if not _is_costly(search, least)
    )
    yield from map(Gap, campaign.skipped())
    ordinary, tiled = campaign.cases["ordinary"], len(campaign.tiled_trials())
    refused = campaign.refused["ordinary"]
    if not campaign.keys:
        yield Gap("the kernel, as no case was tiled")
    elif ordinary and not tiled:
        yield Gap(f"ordinary shapes, as none was tiled; {GIVE_A_CALL}")
    elif refused and tiled <= _FEW_TILED * (tiled + refused):
        yield Gap(
            f"most shapes, as {refused} of {ordinary} ordinary cases were refused; {GIVE_A_CALL}"
        )
    finished = {each.outcome.key for each in campaign.trials if not each.outcome.slow}
    if unfinished := [key for key in campaign.keys if key not in finished]:
        yield Gap(f"the keys {listed(unfinished)}, as none of their runs finished")
    if {each.outcome.written for each in campaign.tiled_trials()} - {None} == {frozenset()}:
        yield Gap(f"the kernel's work, as no case wrote to an output; {GIVE_A_CALL}")


def _notes(campaign: Campaign, search: Search, plan: Plan, found: Sequence[Found]) -> Iterator[Gap]:
    unchecked = (each for each in found if each.problem.kind in ("unchecked", "note"))
    yield from (_gap(campaign, search, each) for each in unchecked if not _is_gap(each))
    yield from (Gap(reason) for least, reason in campaign.too_slow() if _is_costly(search, least))
    yield from plan.notes


def _is_costly(search: Search, least: int) -> bool:
    """Whether cases from this size up were skipped only because a real kernel is slow here."""
    return least > LARGE_ELEMENTS // SKIPPED_FROM and search.lanes[0].is_costly


def _guessed_call(search: Search) -> str | None:
    for number, lane in enumerate(search.lanes):
        if lane.source == "guess" and lane.patterns:
            plain = search.generate(number, lane.patterns.script())
            return plain and shlex.join(case_words(*plain[1]))
    return None
