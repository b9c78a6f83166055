"""Launching a real kernel: which build to run, on which values, and how far to trust the record."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from optiling import Finding, TilingRefused
from optiling.kernel import Execution, Subject
from optiling.schedule import Region, Schedule
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel.keys import NoKernel
from optiling_ascendc.kernel.operands import Operands, given_values
from optiling_ascendc.kernel.process import Asking, Died, Doubt, Memory, Mode, Reply, launch
from optiling_ascendc.kernel.programs import Program, Programs
from optiling_ascendc.kernel.reply import Record
from optiling_ascendc.kernel.settings import KernelSettings
from optiling_ascendc.project import Project

# Up to here a check computes values, if the kernel reads them. Floats seldom steer it.
_MOST_ELEMENTS_FOR_INTEGERS, _MOST_ELEMENTS_FOR_FLOATS = 2**21, 2**17
_MOST_WORKSPACE_BYTES_WITH_VALUES = 2**28
# Computing values takes more steps than recording, and `run` is asked for one case.
_VALUES_ALLOWANCE, _RUN_ALLOWANCE = 2, 60
_WHOLE_ARCHS = (2201, 3510)
_INTEGERS = Doubt.INVENTED_INTEGERS | Doubt.GIVEN_INTEGERS


class _Run(NamedTuple):
    program: Program
    reply: Reply

    @property
    def steered(self) -> Doubt:
        return Doubt(self.reply.record["steered"])


class _Trust(NamedTuple):
    """What a record may owe to values that we made up. `other` is the launch on other ones."""

    invented: Literal["floats", "integers"] | None = None
    other: _Run | None = None


class Tracer:
    """Runs one operator's kernel."""

    def __init__(
        self,
        project: Project,
        settings: KernelSettings,
        op: str,
        source: Path,
        host: HostOperator | None,
    ) -> None:
        self._programs = Programs(project, settings, op, source, host)
        self._op, self._seconds = op, settings.time_limit_seconds
        self._initial_values = dict.fromkeys(settings.initialised, 0.0)
        self._initial_values |= host.init_values if host else {}
        # Hooks slow every load and store, so they are built in only once a launch needs them.
        self._hooks = False

    def trace(self, subject: Subject) -> Schedule:
        operands = Operands(subject, self._initial_values)
        try:
            run, trust = self._trusted_run(subject, operands)
        except (NoKernel, Died) as failure:
            return _failed(failure)
        return self._schedule(subject, operands, run, trust)

    def run(self, subject: Subject, inputs: Sequence[Sequence[bytes]], poison: int) -> Execution:
        operands = Operands(subject, self._initial_values)
        memories = operands.contents(inputs, 0, poison)
        mode = Mode(self._seconds * _RUN_ALLOWANCE, with_values=True, poison=poison)
        try:
            run = self._launch(subject, operands, memories, mode)
        except (NoKernel, Died) as failure:
            return Execution(_failed(failure))
        schedule = self._schedule(subject, operands, run, _Trust())
        skipped = Record(run.reply.record, run.program, 0).named("skipped")
        if skipped or not schedule.finished:
            return Execution(schedule, skipped=tuple(skipped))
        outputs, rest = [], run.reply.outputs
        for memory in memories:
            if memory.is_returned:
                outputs.append(bytes(rest[: memory.nbytes]))
                rest = rest[memory.nbytes :]
        return Execution(schedule, outputs, reads_integers=bool(run.steered & _INTEGERS))

    def _trusted_run(self, subject: Subject, operands: Operands) -> tuple[_Run, _Trust]:
        given = given_values(subject)

        def on(whole_number: int) -> _Run:
            return self._checked(subject, operands, operands.contents(given, whole_number, None))

        run = on(0)
        if run.steered & Doubt.UNCOMPUTED:
            return run, _Trust("integers")
        if not run.steered & Doubt.INVENTED_INTEGERS:
            return run, _Trust("floats" if run.steered & Doubt.INVENTED_FLOATS else None)
        # Integers that are only data, and no indices or counts, leave the record as it is.
        other = on(1)
        if (
            run.reply.outcome == "stopped" and run.reply.record != other.reply.record
        ):  # 0 may be a divisor
            run, other = other, on(2)
        if run.reply.record == other.reply.record:
            return run, _Trust("floats")
        return run, _Trust("integers", other)

    def _checked(self, subject: Subject, operands: Operands, memories: list[Memory]) -> _Run:
        asking = _asking(operands, memories)
        run = self._launch(subject, operands, memories, Mode(self._seconds, False, asking))
        if run.reply.outcome != "values":
            return run
        mode = Mode(self._seconds * _VALUES_ALLOWANCE, with_values=True)
        return self._launch(subject, operands, memories, mode)

    def _launch(
        self, subject: Subject, operands: Operands, memories: list[Memory], mode: Mode
    ) -> _Run:
        hooks = self._hooks
        program = self._programs.get(subject, hooks)
        mode = mode._replace(with_hooks=hooks)
        reply = launch(program.path, subject, memories, operands.arguments(), mode)
        if reply.outcome == "hooks":
            self._hooks = True
            return self._launch(subject, operands, memories, mode)
        if reply.outcome == "cube":
            raise TilingRefused(
                "the kernel has a buffer of the cube cores; only vector kernels can be traced"
            )
        return _Run(program, reply)

    def _schedule(self, subject: Subject, operands: Operands, run: _Run, trust: _Trust) -> Schedule:
        platform, outcome = subject.platform, run.reply.outcome
        record = Record(run.reply.record, run.program, platform.ub_bytes)
        findings = [*record.findings(), *record.rounded_down(operands.memories)]
        if doubt := run.program.doubts.get(subject.tiling.tiling_key):
            message = f"{doubt}; TILING_KEY_IS names it, so it was run all the same"
            findings.append(
                Finding("key-without-kernel", message, site=doubt.site, lowered_to="warning")
            )
        if outcome in ("limit", "memory"):
            cause = f"within its limit of about {self._seconds:g} s"
            cause = "for lack of address space" if outcome == "memory" else cause
            message = f"the kernel did not finish {cause}, so only its first copies are checked"
            findings.append(Finding("not-finished", message))
        unchecked = [f"what {what} does in the UB" for what in record.named("skipped")]
        unchecked += record.named("unchecked")
        if trust.invented == "integers":
            unchecked.append("the copies that other input values would lead to; give the values")
        if platform.npu_arch not in _WHOLE_ARCHS:
            unchecked.append(f"what architecture {platform.npu_arch} does otherwise than 2201")
        partial = _partly_updated(operands, run, record)
        regions, memories = (
            [region._replace(partial=True) if region in partial else region for region in each]
            for each in (operands.regions, operands.memories)
        )
        return record.schedule(
            regions,
            memories,
            findings=findings,
            unchecked=unchecked,
            finished=outcome == "finished",
            invented=trust.invented,
            indexed=bool(run.steered & _INTEGERS),
            unsteered=_unsteered(operands, run, trust.other) if trust.other else (),
            simt=self._hooks and platform.npu_arch == 3510 and self._programs.has_threads,
        )


def _asking(operands: Operands, memories: Sequence[Memory]) -> Asking:
    too_large = memories[-1].nbytes > _MOST_WORKSPACE_BYTES_WITH_VALUES
    if too_large or operands.elements > _MOST_ELEMENTS_FOR_INTEGERS:
        return Asking.NEVER
    given_floats = any(memory.given and not memory.doubt for memory in memories)
    any_scalar = given_floats or operands.elements <= _MOST_ELEMENTS_FOR_FLOATS
    return Asking.ANY if any_scalar else Asking.INTEGERS


def _unsteered(operands: Operands, *runs: _Run) -> list[str]:
    """The regions and buffers that two launches on different values use alike."""
    if len({run.reply.outcome for run in runs}) > 1:
        return []
    first, second = (
        Record(run.reply.record, run.program, 0).uses(operands.memories) for run in runs
    )
    return [name for name in first if first[name] == second.get(name)]


def _partly_updated(operands: Operands, run: _Run, record: Record) -> set[Region]:
    """The in-place outputs that are not meant to be written whole: by indices, or in small part."""
    in_place = {at: region for at, region in enumerate(operands.memories) if region.in_place_of}
    if not in_place or run.steered & _INTEGERS:
        return set(in_place.values())
    written: Counter[Region] = Counter()
    for family in record.families(operands.memories):
        written[family.region] += family.writes * family.copies * family.bursts * family.length
    return {region for region in in_place.values() if 2 * written[region] < (region.nbytes or 0)}


def _failed(failure: NoKernel | Died) -> Schedule:
    if isinstance(failure, NoKernel):
        finding = Finding("key-without-kernel", str(failure), site=failure.site)
    else:
        finding = Finding("kernel-crash", str(failure))
    return Schedule(findings=[finding], finished=False, traced=True)
