"""`judge`: from a schedule to a report."""

import contextlib
import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling.schedule._copy_rules import Margins, bounds_findings, instruction_findings
from optiling.schedule._family import Family, Region
from optiling.schedule._findings import ORDER_RULES, SEVERITIES, Finding, Waiver
from optiling.schedule._input_rules import overwritten_inputs, partly_unread_inputs, unread_inputs
from optiling.schedule._launch_rules import launch_findings, resource_findings
from optiling.schedule._ownership import Ownership
from optiling.schedule._report import Report, Status
from optiling.schedule._schedule import Schedule, end_of
from optiling.schedule._traffic import Thresholds, measure, threshold_findings
from optiling.schedule._ub_rules import ub_findings

# Beside these faults, the figures would be those of a kernel that does not work.
_WRONG_COPIES = {"output-unwritten", "output-written-twice", "out-of-bounds", "integer-wrap"}
# No input value can cause these.
_WHATEVER_THE_VALUES = {
    *("block-dim-zero", "block-dim-limit", "block-dim-over-cores", "local-memory-limit"),
    *("key-without-kernel", "layout-mismatch", "soc-not-built", "buffer-limit", "unchecked"),
    *("barrier-without-batch", "workspace-too-small", "not-finished", "task-type-assumed"),
    "entry-misnamed",
}
_BEYOND_DOUBT = {
    "integers": _WHATEVER_THE_VALUES,
    "floats": _WHATEVER_THE_VALUES | {"ub-overflow", "scratch-clobbered", "integer-wrap"},
}


def judge(
    schedule: Schedule | None,
    tiling: Tiling,
    platform: Platform,
    *,
    waivers: Iterable[Waiver] = (),
    thresholds: Thresholds | None = None,
    tiler: str = "",
) -> Report:
    """Holds a schedule to all rules. With no schedule, only the launch's own figures are judged.

    `waivers` come on top of the schedule's. `tiler` is the name for the report.
    """
    waivers = tuple(dict.fromkeys([*waivers, *(schedule.waivers if schedule else ())]))
    findings = [waive(finding, waivers) for finding in launch_findings(tiling, platform)]
    if schedule is None:
        report = Report("unchecked", (), tiler, tiling, waivers=waivers)
    else:
        with _without_garbage_collection():
            report = _Judgement(schedule, waivers).report(tiling, platform, tiler)
    report = with_findings(report, findings)
    if thresholds and (report.traffic or report.status != "fault"):
        report = with_findings(report, threshold_findings(thresholds, report.traffic))
    if schedule and schedule.estimate:
        report = evolve(report, estimate=schedule.estimate._with_faults(report.findings))
    return report


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The rules keep a few tuples for each family, which Python would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def waive(finding: Finding, waivers: Sequence[Waiver]) -> Finding:
    for waiver in waivers:
        if waiver.covers(finding):
            return evolve(finding, waived=waiver.reason)
    return finding


def with_findings(report: Report, more: Iterable[Finding]) -> Report:
    """The report with further findings first, which its waivers may cover."""
    added = [waive(finding, report.waivers) for finding in more]
    if not added:
        return report
    findings = _first_witnesses([*added, *report.findings])
    return evolve(report, status=_status(findings, report.status), findings=findings)


def _status(findings: Sequence[Finding], otherwise: Status) -> Status:
    return "fault" if any(finding.severity == "error" for finding in findings) else otherwise


def _first_witnesses(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The gravest finding of each rule, tensor and access, errors first.

    Those of order come last among their like, since an overrun is often their cause.
    """
    first: dict[tuple[str, str, str | None], Finding] = {}
    ranked = sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.rule in ORDER_RULES))
    for finding in ranked:
        subject = finding.tensor or ("" if finding.core is not None else finding.message)
        first.setdefault((finding.rule, subject, finding.access), finding)
    return tuple(first.values())


class _Judgement:
    """Collects the findings on one schedule."""

    def __init__(self, schedule: Schedule, waivers: tuple[Waiver, ...]) -> None:
        self._schedule, self._waivers = schedule, waivers
        self._findings: list[Finding] = []
        self._margins: Margins = dict(schedule.margins)
        self._whole = schedule.finished
        self._is_built = all(finding.rule != "soc-not-built" for finding in schedule.findings)

    def report(self, tiling: Tiling, platform: Platform, tiler: str) -> Report:
        schedule, stages = self._schedule, self._schedule.stages()
        self._add(schedule.findings)
        wraps = self._has_fault({"integer-wrap"})
        self._add(Finding("unchecked", f"not checked: {what}") for what in schedule.unchecked)
        self._add(ub_findings(schedule, stages, tiling, platform))
        self._add(resource_findings(schedule, tiling, platform))
        if not wraps:  # after a wrap, the addresses are not the ones described
            self._add(instruction_findings(schedule, platform, self._margins))
            self._add(bounds_findings(schedule))
            if schedule.traced:
                self._add(overwritten_inputs(schedule))
            if schedule.finished:
                self._judge_regions()
            elif schedule.traced:
                self._judge_writers()
        if not schedule.finished and not any(
            finding.severity == "error" or finding.rule == "not-finished"
            for finding in self._findings
        ):
            message = "the kernel was not followed to its end, so its coverage is not checked"
            self._add([Finding("not-finished", message)])
        sound = schedule.finished and not self._has_fault(_WRONG_COPIES)
        traffic, used, balance = measure(schedule, platform) if sound else (None,) * 3
        ub_bytes = max(map(end_of, stages.values()), default=None)
        if ub_bytes is not None:
            self._margins["UB"] = ub_bytes / platform.ub_bytes
        self._margins.update({use.memory: use.nbytes / use.limit for use in schedule.memories})
        findings = _first_witnesses(self._findings)
        shown = {(each.rule, each.site) for each in findings}
        return Report(
            _status(findings, "ok" if self._whole else "unchecked"),
            findings,
            tiler,
            tiling,
            used,
            balance,
            ub_bytes,
            platform.ub_bytes,
            memories=schedule.memories,
            traffic=traffic,
            margins=self._margins,
            waivers=self._waivers,
            elsewhere=tuple(f for f in self._findings if f.site and (f.rule, f.site) not in shown),
        )

    def _has_fault(self, rules: set[str]) -> bool:
        return any(each.rule in rules and each.severity == "error" for each in self._findings)

    def _add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.rule == "unsupported-instruction" and not self._is_built:
                continue  # no wonder, and the warning has said it
            if cores := self._schedule.cores:
                finding = cores.named_in(finding)
            self._findings.append(waive(_hedged(finding, self._schedule), self._waivers))

    def _judge_regions(self) -> None:
        schedule = self._schedule
        shared = {(r.in_place_of, "input"): r for r in schedule.regions if r.in_place_of}
        memory = {region: shared.get(region[:2], region) for region in schedule.regions}
        users: defaultdict[Region, list[Family]] = defaultdict(list)
        for family in schedule.families:
            users[memory[family.region]].append(family)
        # A copy that starts before its tensor has most likely just been shifted off its place.
        underrun = {
            finding.tensor
            for finding in self._findings
            if (finding.element or 0) < 0 and finding.severity == "error"
        }
        for region in schedule.regions:
            if region.role == "input":
                if any(family.writes for family in users[region]):  # as the kernel's scratch
                    self._judge_owners(region._replace(initialised=True), users[region])
            elif region.elements is None:
                message = f"not checked: the bounds and coverage of {region.name}, of unknown size"
                self._add([Finding("unchecked", message, tensor=region.name)])
            elif self._is_unused(region, users):
                message = f"no byte of {region.name} is written; perhaps this call does not use it"
                self._add(
                    [Finding("output-unwritten", message, tensor=region.name, lowered_to="warning")]
                )
            elif region.name not in underrun:
                self._judge_owners(region, users[region])
        if any(family.writes for family in schedule.families):
            self._add(unread_inputs(schedule, users))
            # Beside wrong copies, an unread part is most likely only their consequence.
            if schedule.traced and not self._has_fault(_WRONG_COPIES):
                self._add(partly_unread_inputs(schedule, users))

    def _is_unused(self, region: Region, users: Mapping[Region, list[Family]]) -> bool:
        """A real kernel cannot say that a mode leaves an output alone, and writes only others."""
        is_due = region.role == "output" and not (region.partial or region.initialised)
        if not (self._schedule.traced and is_due and region.elements):
            return False
        written = {
            each.name.partition("[")[0]
            for each, families in users.items()
            if each.role == "output" and any(family.writes for family in families)
        }
        return bool(written) and region.name.partition("[")[0] not in written

    def _judge_writers(self) -> None:
        """Two cores that write one place are a fault even in a beginning. A wrap shows so."""
        writes: defaultdict[Region, list[Family]] = defaultdict(list)
        for family in self._schedule.families:
            if family.writes and family.region.role == "output" and family.region.elements:
                writes[family.region].append(family)
        for region, families in writes.items():
            self._judge_owners(region._replace(initialised=True), families)

    def _judge_owners(self, region: Region, families: list[Family]) -> None:
        for finding in Ownership(self._schedule, region, families).findings():
            self._add([finding])
            if self._findings[-1].severity == "error":
                return
            if finding.rule == "unchecked":
                self._whole = False


def _hedged(finding: Finding, schedule: Schedule) -> Finding:
    """The finding with its doubt, if other input values could change it."""
    invented = schedule.invented
    if not invented or finding.rule in _BEYOND_DOUBT[invented]:
        return finding
    if (finding.tensor or "") in schedule.unsteered:
        return finding
    if invented == "integers" and finding.severity == "error":
        finding = evolve(finding, lowered_to="warning")
    return evolve(finding, message=f"{finding.message}; this may follow from invented input values")
