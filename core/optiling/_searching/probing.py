"""Trying a case for `sweep`: tiling it, checking it and, if it is small, replaying it."""

from attrs import frozen

from optiling._checking.check import judge, subject_of
from optiling._checking.replay import replay
from optiling._model.errors import BuildFailed, OptilingError, PluginError, TilingRefused
from optiling._model.platform import Platform
from optiling._searching.target import Target
from optiling._searching.trials import Detail, Outcome, Problem, wording
from optiling.sampling import Example
from optiling.schedule._report import Report

_KINDS = {"error": "fault", "warning": "warning"}


def failure_of(error: OptilingError) -> dict[Problem, Detail]:
    """A refusal or a crash. Crashes at one line are the same, whatever they say."""
    file, line = getattr(error, "file", None), getattr(error, "line", None)
    kind = "refused" if isinstance(error, TilingRefused) else "crash"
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
            return Outcome(problems=failure_of(error))


@frozen
class CheckProbe:
    """Tiles and checks. The deeper judgement is a replay."""

    target: Target

    def __call__(self, platform: Platform, example: Example, deep: bool) -> Outcome:
        target, (inputs, attrs, outputs) = self.target, example
        case = target.op, inputs, outputs, attrs
        try:
            subject = subject_of(*case, platform, target.tiler, None, target.registry)
            subject.call.outputs  # noqa: B018  # refuses if they are needed
        except (TilingRefused, PluginError) as error:
            return Outcome(problems=failure_of(error))
        key, signature = subject.tiling.tiling_key, subject.call.signature
        try:
            report, _ = judge(subject)
        except (TilingRefused, BuildFailed) as error:
            kind = "unbuilt" if isinstance(error, BuildFailed) else "unchecked"
            problems = {Problem(kind, "", wording(error)): Detail(str(error))}
            return Outcome(key, problems, signature=signature)
        except PluginError as error:
            return Outcome(key, failure_of(error), signature=signature)
        kernel = target.registry.kernel_for(subject.tiler, platform, key)
        problems = _problems(report, bool(kernel and kernel.trace))
        replayed = None
        if deep and report.status == "ok" and kernel and (kernel.definition or kernel.trace):
            replayed = self._replay(platform, example, bool(kernel.trace))
            problems |= {
                each: found._replace(deep=True) for each, found in (replayed or {}).items()
            }
        steps = {"block dim": subject.tiling.block_dim}
        margins = {"ub": (report.ub_bytes or 0) / report.ub_limit} if report.ub_limit else {}
        return Outcome(key, problems, steps, margins, signature, replayed is not None)

    def _replay(
        self, platform: Platform, example: Example, by_place: bool
    ) -> dict[Problem, Detail] | None:
        """The faults in the values, or `None` if these cannot be compared."""
        target, (inputs, attrs, outputs) = self.target, example
        options = {"soc": platform, "tiler": target.tiler, "registry": target.registry}
        try:
            report = replay(target.op, inputs, outputs, attrs, **options)  # type: ignore[arg-type]
        except BuildFailed:
            return None
        except PluginError as error:
            return failure_of(error)
        except OptilingError:  # NumPy is missing, or the case is too large
            return None
        found = _problems(report, by_place)
        faults = {problem: found[problem] for problem in found if problem.kind == "fault"}
        return None if report.status == "unchecked" else faults


def _problems(report: Report, by_place: bool) -> dict[Problem, Detail]:
    """The findings. A real kernel's are told apart by their line, a description's by rule alone."""
    problems: dict[Problem, Detail] = {}
    for finding in report.findings:
        file, line = getattr(finding, "file", None), getattr(finding, "line", None)
        detail = Detail(finding.message, file, line, finding.tensor)
        if finding.rule == "unchecked":
            problems.setdefault(Problem("unchecked", "", wording(finding.message)), detail)
        elif finding.severity in _KINDS:
            mark = f"{file}:{line}" if by_place and file else ""
            problems.setdefault(Problem(_KINDS[finding.severity], finding.rule, mark), detail)
    if report.status == "unchecked" and not report.findings:
        message = f"the tiler {report.tiler!r} has no kernel to be checked against"
        problems[Problem("unchecked", "", message)] = Detail(message)
    return problems
