"""`check`: from a case to a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from optiling._checking import copy_rules, launch_rules
from optiling._checking.balance import cores_and_balance
from optiling._checking.following import Follower, Region
from optiling._checking.report import Finding, Report
from optiling._checking.schedule import Family, Schedule
from optiling._model import socs
from optiling._model.call import Call
from optiling._model.errors import TilingRefused, brief
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._registry.hooks import blaming
from optiling._registry.ranking import siblings
from optiling._registry.registry import Registry, default_registry
from optiling._registry.tiler import Tiler

Reading = TypeVar("Reading", bound=Follower)
_COPY_RULES = {"output-unwritten", "output-written-twice", "out-of-bounds", "integer-wrap"}


class Subject(NamedTuple):
    """A tiling, with all that it is judged against."""

    tiling: Tiling
    tiler: Tiler
    call: Call
    platform: Platform

    def follow(self, reading: type[Reading], *arguments: Any) -> tuple[Reading, bool]:
        """Runs the kernel's description on the bytes. False beside it if the kernel halts."""
        layout = launch_rules.kernel_layout(self.tiler, self.tiling.tiling_key)
        assert layout
        assert self.tiler.description
        with blaming(f"the kernel description of {self.tiler}"):
            data = layout.unpack(self.tiling.tiling_data)
            follower = reading(data, self.tiling, self.call, *arguments)
            return follower, follower.follow(self.tiler.description.describe)


def subject_of(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None,
    attrs: Mapping[str, Any] | None,
    soc: socs.Soc,
    tiler: str | None,
    result: Tiling | None,
    registry: Registry | None,
) -> Subject:
    registry = registry or default_registry
    if result is None:
        operator = registry.load(op, soc=soc, tiler=tiler)
        tiling, answering, context, _ = operator.explain(inputs, outputs, attrs)
        return Subject(tiling, answering, context, operator.platform)
    platform = socs.platform(soc)
    tilers = registry.tilers(op, soc=platform, tiler=tiler)
    try:
        if not isinstance(result, Tiling):
            raise TilingRefused(f"result is {brief(result)}; accepted: an optiling.Tiling")
        # The key tells sibling kernels apart, but never leads to another architecture's.
        candidates = siblings(tilers)
        described = [t for t in candidates if t.description] or candidates
        owners = (
            t
            for t in described
            if t.description and launch_rules.kernel_layout(t, result.tiling_key)
        )
        owner = next(owners, described[0])
        with blaming(f"the prototype of {owner}"):
            return Subject(result, owner, Call(owner.prototype, inputs, outputs, attrs), platform)
    except TilingRefused as error:
        raise TilingRefused(f"{tilers[0].prototype.op}: {error}") from None


def check(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    soc: socs.Soc = None,
    tiler: str | None = None,
    result: Tiling | None = None,
    registry: Registry | None = None,
) -> Report:
    """Judges a tiling against its kernel's description: ours or, if given, `result`.

    It checks where data moves, and not what is computed. A refused input raises, as in `tile`.
    """
    return judge(subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry))[0]


def judge(subject: Subject) -> tuple[Report, Schedule | None]:
    """The report, and the schedule if the kernel could be followed to its end."""
    tiling, tiler, _, platform = subject
    if tiler.description is None:
        return Report("unchecked", (), tiler.name, tiling), None
    findings = list(launch_rules.entry_findings(tiler, tiling, platform))
    if any(finding.severity == "error" for finding in findings):
        return Report("fault", tuple(findings), tiler.name, tiling), None
    schedule, finished = subject.follow(Schedule)
    findings += [*schedule.findings, *launch_rules.resource_findings(schedule, tiling, platform)]
    if finished:
        findings += _copy_findings(schedule)
    findings = _first_witnesses(findings)
    sound = finished and not any(finding.rule in _COPY_RULES for finding in findings)
    cores_used, balance = cores_and_balance(schedule.families) if sound else (None, None)
    report = Report(
        "fault" if any(finding.severity == "error" for finding in findings) else "ok",
        tuple(findings),
        tiler.name,
        tiling,
        cores_used,
        balance,
        launch_rules.ub_bytes(schedule),
        platform.ub_bytes,
    )
    return report, schedule if finished else None


def _copy_findings(schedule: Schedule) -> Iterator[Finding]:
    # After a wrap the addresses are not the ones described, so nothing more is said of them.
    if any(finding.rule == "integer-wrap" for finding in schedule.findings):
        return
    writes: defaultdict[Region, list[Family]] = defaultdict(list)
    underrun = set()
    for family in schedule.families:
        yield from copy_rules.instruction_findings(family)
        for finding in copy_rules.bounds_findings(family, schedule.unit):
            if (finding.element or 0) < 0:
                underrun.add(family.region)
            yield finding
        if family.copy.writes:
            writes[family.region].append(family)
    for region in schedule.in_role("output"):
        if region not in underrun:
            yield from copy_rules.coverage_findings(region, writes[region])


def _first_witnesses(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each rule and tensor, errors first."""
    first: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        subject = finding.tensor or ("" if finding.core is not None else finding.message)
        first.setdefault((finding.rule, subject), finding)
    return sorted(first.values(), key=lambda finding: finding.severity)
