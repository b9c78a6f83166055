"""Trying a case for `sweep`: tiling it, checking it and, if it is small, replaying it."""

from attrs import frozen

from optiling._checking import extras
from optiling._checking.check import judge
from optiling._checking.replay import MAX_BYTES, replayed
from optiling._checking.subject import CheckSubject, subject_of
from optiling._model.errors import (
    BuildFailed,
    OptilingError,
    PluginError,
    TilerCrashed,
    TilingRefused,
    Unsupported,
)
from optiling._model.platform import Platform
from optiling._searching.engine.trials import Detail, Outcome, Problem, wording
from optiling._searching.target import Target
from optiling.sampling import Example
from optiling.schedule import Schedule
from optiling.schedule._findings import Finding
from optiling.schedule._report import Report

# A description is replayed in Python, one copy at a time.
_REPLAYED_COPIES = 512
_KINDS = {"error": "fault", "warning": "warning"}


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

    def __call__(self, platform: Platform, example: Example, deep: bool) -> Outcome:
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

    def __call__(self, platform: Platform, example: Example, deep: bool) -> Outcome:
        target, (inputs, attrs, outputs) = self.target, example
        case = target.op, inputs, outputs, attrs
        try:
            subject = subject_of(*case, platform, target.tiler, None, target.registry)
            subject.call.outputs  # noqa: B018  # refuses if they are needed
        except (TilingRefused, PluginError) as error:
            return failed(error)
        key, signature = subject.tiling.tiling_key, subject.call.signature
        try:
            report, schedule = judge(subject)
        except TilingRefused as error:
            problems = {Problem("unchecked", "", wording(error)): Detail(str(error))}
            return Outcome(key, problems, signature=signature)
        except PluginError as error:
            return Outcome(key, failure_of(error), signature=signature)
        problems = _findings(subject, report)
        if self.any_soc and subject.kernel and not subject.kernel.archs:
            # Nobody has said that the kernel is meant for a chip that lacks its instructions.
            for each in [each for each in problems if each.rule == "unsupported-instruction"]:
                problems[Problem("warning", each.rule, "")] = problems.pop(each)
        notes = {each.message for each in report.findings if each.severity == "note"}
        for reason in report.unchecked:
            kind = "note" if reason in notes and report.status != "unchecked" else "unchecked"
            problems.setdefault(Problem(kind, "", wording(reason)), Detail(reason))
        wrong = _replay(subject, report, schedule) if deep and report.status == "ok" else None
        problems |= {each: detail._replace(deep=True) for each, detail in (wrong or {}).items()}
        steps = {
            "block dim": subject.tiling.block_dim,
            "tiles": report.traffic and report.traffic.tiles,
        }
        slow = any(finding.rule == "not-finished" for finding in report.findings)
        read = report.traffic.read_bytes if report.traffic else None
        deep = wrong is not None
        return Outcome(key, problems, steps, report.margins, signature, deep, slow, read)


def _replay(
    subject: CheckSubject, report: Report, schedule: Schedule | None
) -> dict[Problem, Detail] | None:
    """The faults in the values, or `None` if these cannot be compared."""
    kernel = subject.kernel
    if not (kernel and (kernel.trace or kernel.definition or subject.tiler.reference)):
        return None
    if kernel.describe and not (report.traffic and report.traffic.copies <= _REPLAYED_COPIES):
        return None
    if schedule and schedule.invented == "integers":  # drawn indices could show no sure fault
        return None
    try:
        extras.require("replay", "numpy", "ml_dtypes")
        report = replayed(subject, report, schedule, 0, MAX_BYTES)
    except BuildFailed:
        return None
    except PluginError as error:
        return failure_of(error)
    except OptilingError:  # NumPy is missing, or the case is too large
        return None
    found = _findings(subject, report)
    faults = {problem: found[problem] for problem in found if problem.kind == "fault"}
    return None if report.status == "unchecked" else faults


def _findings(subject: CheckSubject, report: Report) -> dict[Problem, Detail]:
    """Faults and warnings."""
    problems: dict[Problem, Detail] = {}
    for finding in report.findings:
        if finding.severity in _KINDS and finding.rule not in ("unchecked", "not-finished"):
            mark = _mark(finding) if subject.kernel and subject.kernel.trace else ""
            problems.setdefault(
                Problem(_KINDS[finding.severity], finding.rule, mark),
                Detail(
                    finding.message,
                    finding.file,
                    finding.line,
                    finding.tensor,
                    earlier=finding.earlier,
                ),
            )
    return problems


def _mark(finding: Finding) -> str:
    """A real kernel's findings are told apart by their access, and its faults by their line too."""
    site = finding.site if finding.severity == "error" else None
    return f"{site or ''}{finding.access or ''}"
