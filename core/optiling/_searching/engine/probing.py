"""Trying a case for `sweep`: tiling it, checking it and, if it is small, replaying it."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from attrs import evolve, field, frozen

from optiling._checking.check import judge_as_far_as_followed
from optiling._checking.choosing import DefinitionChoice
from optiling._checking.subject import CheckSubject, subject_of
from optiling._model.call import tensors_in
from optiling._model.errors import (
    BuildFailed,
    OptilingError,
    PluginError,
    TilerCrashed,
    TilingRefused,
    Unsupported,
)
from optiling._model.integers import BLOCK_BYTES, align_up
from optiling._model.platform import Platform
from optiling._searching.calls.contents import is_integer
from optiling._searching.calls.sizes import LARGE_ELEMENTS, elements_of
from optiling._searching.engine.replaying import Replayed, replay_case
from optiling._searching.engine.trials import Depth, Detail, Outcome, Problem, wording
from optiling._searching.target import Target
from optiling.sampling import Example
from optiling.schedule import Schedule
from optiling.schedule._findings import Finding
from optiling.schedule._report import Report

_KINDS = {"error": "fault", "warning": "warning"}
# No tile is taken to need more copies, as a kernel may never fill its buffers.
_MOST_COPIES_OF_A_TILE = 512
# A buffer with less of the busiest one's bytes holds no tiles, but weights or sums.
_LEAST_TILE_SHARE = 0.1


def failed(error: OptilingError) -> Outcome:
    """The outcome of a case that was not tiled."""
    return Outcome(problems=failure_of(error), slow=has_hung(error))


def has_hung(answer: object) -> bool:
    return isinstance(answer, TilerCrashed) and answer.hung


def failure_of(error: OptilingError) -> dict[Problem, Detail]:
    """A refusal or a crash. Crashes at one line are the same, whatever they say."""
    file, line = getattr(error, "file", None), getattr(error, "line", None)
    kind = "refused" if isinstance(error, TilingRefused) else "crash"
    kind = "unbuilt" if isinstance(error, BuildFailed) else kind
    kind = "unchecked" if isinstance(error, Unsupported) else kind
    mark = f"{file}:{line}" if file else wording(error)
    return {Problem(kind, "", mark): Detail(str(error), file, line)}


@frozen
class TileProbe:
    """Only tiles."""

    target: Target

    def __call__(self, platform: Platform, example: Example, deep: Depth) -> Outcome:
        try:
            return Outcome(self.target.explain(platform, example).tiling.tiling_key)
        except (TilingRefused, PluginError) as error:
            return failed(error)


@frozen
class CheckProbe:
    """Tiles and checks. The deeper judgement is a replay."""

    target: Target
    # Whether the SoCs are our choice, and not the caller's.
    any_soc: bool = False
    choice: DefinitionChoice = field(factory=DefinitionChoice, kw_only=True)
    # Whether a wrong value gets its writers named and its arrays saved.
    explains: bool = field(default=False, kw_only=True)
    # Whether every line and every architecture makes another problem of a finding.
    by_place: bool = field(default=False, kw_only=True)

    def __call__(self, platform: Platform, example: Example, deep: Depth) -> Outcome:
        outcome = self._judge(platform, example, deep)
        if not self.by_place:
            return outcome
        problems = {
            _on_arch(problem, platform): detail for problem, detail in outcome.problems.items()
        }
        return evolve(outcome, problems=problems)

    def _judge(self, platform: Platform, example: Example, deep: Depth) -> Outcome:
        target, (inputs, attrs, outputs) = self.target, example
        case = target.op, inputs, outputs, attrs
        try:
            subject = subject_of(*case, platform, target.tiler, None, target.registry)
            subject.call.outputs  # noqa: B018  # refuses if they are needed
        except (TilingRefused, PluginError) as error:
            return failed(error)
        key, signature = subject.tiling.tiling_key, subject.call.signature
        try:
            report, schedule = judge_as_far_as_followed(subject)
        except TilingRefused as error:
            problems = {Problem("unchecked", "", wording(error)): Detail(str(error))}
            return Outcome(key, problems, signature=signature)
        except PluginError as error:
            return Outcome(key, failure_of(error), signature=signature)
        problems = _findings(subject, report, self.by_place)
        if self.any_soc and subject.kernel and not subject.kernel.archs:
            # Nobody has said that the kernel is meant for a chip that lacks its instructions.
            for each in [each for each in problems if each.rule == "unsupported-instruction"]:
                problems[Problem("warning", each.rule, "")] = problems.pop(each)
        notes = {each.message for each in report.findings if each.severity == "note"}
        unfinished = {each.message for each in report.findings if each.rule == "not-finished"}
        is_large = elements_of(example) > LARGE_ELEMENTS
        for reason in report.unchecked:
            is_note = reason in notes and report.status != "unchecked"
            kind = "note" if is_note or (is_large and reason in unfinished) else "unchecked"
            problems.setdefault(Problem(kind, "", wording(reason)), Detail(reason))
        steps = {
            "block dim": subject.tiling.block_dim,
            "tiles": report.traffic and report.traffic.tiles,
        }
        read = report.traffic.read_bytes if report.traffic else None
        # A crash that only warns also leaves a run unfinished, but says nothing of larger cases.
        is_slow = bool(unfinished) and all(each.rule != "kernel-crash" for each in report.findings)
        outcome = Outcome(key, problems, steps, report.margins, signature, False, is_slow, read)
        if schedule:
            outcome = _with_schedule(outcome, schedule, subject)
        if not (deep and report.status == "ok"):
            return outcome
        replay = replay_case(subject, report, schedule, self.choice, self.explains)
        return _with_replay(outcome, subject, replay, deep, self.by_place)


def _on_arch(problem: Problem, platform: Platform) -> Problem:
    if problem.kind in ("refused", "unchecked", "note"):
        return problem
    return problem._replace(mark=f"{problem.mark} on {platform.npu_arch}")


def _with_schedule(outcome: Outcome, schedule: Schedule, subject: CheckSubject) -> Outcome:
    inputs = (tensor for slot in subject.call.inputs for tensor in tensors_in(slot))
    has_free_integers = any(is_integer(t.dtype) and t.const_value is None for t in inputs)
    regions = {family.region for family in schedule.families if family.writes}
    written = {each.name.partition("[")[0] for each in regions if each.role != "workspace"}
    is_whole = schedule.finished and (written or not schedule.unchecked)
    return evolve(
        outcome,
        written=frozenset(written) if is_whole else None,
        tiles_on_a_core=_tiles(schedule) / max(subject.tiling.block_dim, 1) if is_whole else 0,
        is_steered=schedule.invented == "integers" or (schedule.indexed and has_free_integers),
        lines=frozenset(schedule.lines),
        reached=frozenset(schedule.reached),
    )


def _tiles(schedule: Schedule) -> float:
    """How often all cores fill their buffers. Copies do not tell, as a tile may take many."""
    moved: Counter[Hashable] = Counter()
    tiles: defaultdict[Hashable, float] = defaultdict(float)
    for family in schedule.families if schedule.traced else ():
        way, copies = (family.buffer, family.writes), family.copies
        nbytes = family.bursts * align_up(family.length, BLOCK_BYTES)
        room = max(family.buffer.nbytes if family.buffer else 0, nbytes, 1)
        moved[way] += copies * nbytes
        tiles[way] += copies * max(nbytes / room, 1 / _MOST_COPIES_OF_A_TILE)
    least = _LEAST_TILE_SHARE * max(moved.values(), default=0)
    return min((tiles[way] for way in moved if moved[way] >= least), default=0)


def _with_replay(
    outcome: Outcome, subject: CheckSubject, replay: Replayed, deep: Depth, by_place: bool
) -> Outcome:
    """The outcome of a check, with the problems that only the values show."""
    report, crash, gap = replay
    found = {Problem("unchecked", "", wording(gap)): Detail(gap)} if gap else {}
    if crash:
        found, outcome = failure_of(crash), evolve(outcome, deep=True)
    elif report is not None:
        found = _findings(subject, report, by_place)
        compared_with, error = report.compared_with, report.largest_error
        outcome = evolve(outcome, deep=True, compared_with=compared_with, largest_error=error)
    # Each kind of special values may show another fault.
    kind = "" if deep is True else str(deep)
    added = {
        problem._replace(mark=problem.mark + kind): detail._replace(deep=deep)
        for problem, detail in found.items()
        if problem not in outcome.problems
        if problem.kind != "warning" or problem.rule == "wrong-value"
    }
    return evolve(outcome, problems={**outcome.problems, **added})


def _findings(subject: CheckSubject, report: Report, by_place: bool) -> dict[Problem, Detail]:
    """Faults and warnings."""
    problems: dict[Problem, Detail] = {}
    for finding in (*report.findings, *(report.elsewhere if by_place else ())):
        if finding.severity in _KINDS and finding.rule not in ("unchecked", "not-finished"):
            mark = _mark(finding) if subject.kernel and subject.kernel.trace else ""
            if by_place:
                mark = str(finding.site or (finding.tensor or "").partition("[")[0])
            problems.setdefault(
                Problem(_KINDS[finding.severity], finding.rule, mark),
                Detail(
                    finding.message,
                    finding.file,
                    finding.line,
                    finding.tensor,
                    earlier=finding.earlier,
                    element=finding.element,
                ),
            )
    return problems


def _mark(finding: Finding) -> str:
    """A real kernel's findings are told apart by their access, and its faults by their line too."""
    if finding.rule == "output-unwritten" and not finding.site:
        return (finding.tensor or "").partition("[")[0]
    site = finding.site if finding.severity == "error" else None
    return f"{site or ''}{finding.access or ''}"
