"""From a launch to its schedule: which runs to make, and how far to trust their records."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import evolve

from optiling import Finding, Tiling
from optiling.kernel import Execution
from optiling.schedule import Cores, Family, MemoryUse, Region, Schedule, Site, judge
from optiling_ascendc.kernel import unwritten
from optiling_ascendc.kernel.estimating import with_estimate
from optiling_ascendc.kernel.keys import NoKernel
from optiling_ascendc.kernel.launch import Launch
from optiling_ascendc.kernel.planning import Invention
from optiling_ascendc.kernel.process import Died, Stalled
from optiling_ascendc.kernel.protocol import Doubt
from optiling_ascendc.kernel.record import Record
from optiling_ascendc.kernel.running import (
    MOST_ELEMENTS_WITH_VALUES,
    VALUES_ALLOWANCE,
    WHOLE_ARCHS,
    Mode,
    Run,
    affords_values,
    run_once,
    with_needed_values,
)
from optiling_ascendc.tensors import counting, is_whole

# `run` is asked for one case.
_RUN_ALLOWANCE = 60
# The last stands in if the first stops the kernel, as a divisor of 0 does.
_INVENTIONS = Invention(0, 1.0), Invention(1, -1.5), Invention(2, 1.0)
_INVENTED = Doubt.INVENTED_INTEGERS | Doubt.INVENTED_FLOATS
_INTEGERS = Doubt.INVENTED_INTEGERS | Doubt.GIVEN_INTEGERS
_BETWEEN_CORES = ("race", "output-written-twice", "cache-line-shared")
_ASSERTION = "the assertion `"
_OF_REPEATED_INDICES = (*_BETWEEN_CORES, "output-unwritten")


def trace(launch: Launch) -> Schedule:
    try:
        first, other = _on_invented_values(launch)
        schedule = _schedule(launch, first.record, _unwritten(launch, first))
    except (NoKernel, Died) as failure:
        return _failed(failure)
    for line in first.record.printed():
        print(line, file=sys.stderr)
    if other:
        schedule = _doubted(launch, schedule, first.record, other.record)
    if first.record.steered & Doubt.INVENTED_INTEGERS:
        schedule = _doubted_for_repeats(launch, schedule, first)
    return with_estimate(launch, first, schedule)


def run(launch: Launch, poison: int) -> Execution:
    return run_recorded(launch, poison)[0]


def run_recorded(launch: Launch, poison: int) -> tuple[Execution, Record | None]:
    mode = Mode("all", poison=poison, allowance=_RUN_ALLOWANCE, prints=True, returns_outputs=True)
    try:
        mode, record = _showing_waits(launch, Run(mode, run_once(launch, mode)))
        schedule = _schedule(launch, record, _unwritten(launch, Run(mode, record)))
    except (NoKernel, Died) as failure:
        return Execution(_failed(failure)), None
    schedule = with_estimate(launch, Run(mode, record), schedule)
    skipped = tuple(record.gaps("skipped", "uncomputed"))
    outputs = record.outputs if schedule.finished and not skipped else None
    return Execution(schedule, outputs, skipped, schedule.indexed, record.printed()), record


def writers(
    launch: Launch, output: Region, element: int, poison: int
) -> list[tuple[str, Site | None]]:
    watched = output, element * output.dtype.bits // 8
    record = run_once(launch, Mode("all", poison=poison, allowance=_RUN_ALLOWANCE, watched=watched))
    rows = record.reply.writers
    sites = record.program.sites(row.site for row in rows)
    # Each instance of a template has addresses of its own.
    return list(dict.fromkeys((row.instruction, sites[row.site]) for row in rows))


def _showing_waits(launch: Launch, run: Run) -> Run:
    """A loop that polls memory looks like a race if its flag was set before it came.

    With the cores in the opposite order it has to wait, and that run then counts.
    """
    mode, record = run
    has_several = launch.block_dim > 1 or record.program.task_type.cube_cores
    reads_shared = has_several and any(
        not shape.writes and record.memories[shape.region].role != "input"
        for shape in record.reply.shapes
    )
    if mode.values == "none" or record.summary.waited_at or not reads_shared:
        return run
    faults = _faults(launch, _schedule(launch, record, []))
    if not any(fault.rule in _BETWEEN_CORES for fault in faults):
        return run
    mode = mode._replace(reverses_cores=True)
    record = run_once(launch, mode)
    return Run(mode, record) if record.summary.waited_at else run


def _on_invented_values(launch: Launch) -> tuple[Run, Run | None]:
    """The run to judge and, if other values change what the kernel does, a run on those."""
    first = with_needed_values(launch, Mode(invention=_INVENTIONS[0], prints=launch.shows_output))
    first = _showing_waits(launch, first)
    # Other floats excuse nothing, so they are not worth a second run that does not finish either.
    doubts = Doubt.INVENTED_INTEGERS if first.record.outcome == "limit" else _INVENTED
    if not first.record.steered & doubts:
        return first, None
    for invention in _INVENTIONS[1:]:
        other = with_needed_values(launch, first.mode._replace(invention=invention))
        first.record.compare_stores(other.record)
        if first.record.is_like(other.record):
            return first, None
        may_be_zero = first.record.steered & Doubt.INVENTED_INTEGERS and invention.integer == 1
        if not (may_be_zero and first.record.outcome == "stopped"):
            break
        first = other
    return first, other


def _doubted(launch: Launch, schedule: Schedule, record: Record, other: Record) -> Schedule:
    """The schedule of a kernel whose course follows values that were made up."""
    may_be_illegal = record.steered & (Doubt.INVENTED_INTEGERS | Doubt.UNCOMPUTED)
    invented: Literal["floats", "integers"] = "integers" if may_be_illegal else "floats"
    unsteered: set[str] = set()
    if record.outcome == other.outcome:
        ours, theirs = record.uses(), other.uses()
        unsteered = {name for name in ours if ours[name] == theirs.get(name)}
        # A fault that both runs have, to the element, does not follow from the values either.
        faults = {each for each in _faults(launch, schedule) if each.site}
        changed = faults and faults - _faults(launch, _schedule(launch, other, []))
        unsteered |= {each.tensor or "" for each in faults} - {
            each.tensor or "" for each in changed
        }
    # An assertion that other values change states which values are legal.
    others = set(other.findings())
    findings = [
        evolve(each, lowered_to="warning")
        if each.message.partition(": ")[2].startswith(_ASSERTION) and each not in others
        else each
        for each in schedule.findings
    ]
    return _with_doubt(evolve(schedule, findings=findings), invented, unsteered)


def _doubted_for_repeats(launch: Launch, schedule: Schedule, first: Run) -> Schedule:
    """Invented integers are all equal, which indices seldom may be. So a run counts 0, 1, 2...

    A kernel that reads them and then writes nothing has most likely refused them.
    """
    found = _faults(launch, schedule)
    faults = {each for each in found if each.rule in _OF_REPEATED_INDICES}
    invented = [
        region
        for region in launch.regions
        if region.role == "input" and is_whole(region.dtype) and region.name not in launch.values
    ]
    is_small = sum(each.elements or 0 for each in invented) <= MOST_ELEMENTS_WITH_VALUES
    if faults and is_small and any(family.writes for family in schedule.families):
        values = {each.name: counting(each.elements or 0, each.dtype) for each in invented}
        distinct = evolve(launch, values={**launch.values, **values})
        record = with_needed_values(distinct, first.mode._replace(prints=False)).record
        faults -= _faults(distinct, _schedule(distinct, record, []))
    elif not (is_small or schedule.invented):
        # Doubt covers a whole tensor. It must not excuse an overrun that other values left as is.
        overrun = {each.tensor for each in found if each.rule == "out-of-bounds"}
        faults = {each for each in faults if each.tensor not in overrun}
    if not faults:
        return schedule
    unsteered = schedule.unsteered if schedule.invented == "integers" else first.record.uses()
    return _with_doubt(schedule, "integers", {*unsteered} - {each.tensor or "" for each in faults})


def _with_doubt(
    schedule: Schedule, invented: Literal["floats", "integers"], unsteered: set[str]
) -> Schedule:
    gap = "the copies that other input values would lead to; give the values"
    unchecked = dict.fromkeys([*schedule.unchecked, gap])
    return evolve(schedule, invented=invented, unsteered=sorted(unsteered), unchecked=[*unchecked])


def _faults(launch: Launch, schedule: Schedule) -> set[Finding]:
    report = judge(schedule, Tiling(b"", launch.key, launch.block_dim), launch.entry.platform)
    return set(report.faults)


def _unwritten(launch: Launch, first: Run) -> list[Finding]:
    mode, record = first
    if not record.reply.suspects or record.outcome != "finished":
        return []
    if mode.values != "all" and affords_values(launch):
        mode = mode._replace(values="all", allowance=VALUES_ALLOWANCE)
        record = run_once(launch, mode)
    if not _has_all_values(Run(mode, record)):
        return _steering_without_values(launch, first) or list(unwritten.unconfirmed(first.record))
    found = _by_poisons(launch, Run(mode, record))
    # One input value can hide them: a 0 that multiplies them, or a 1 that never selects them.
    mode = mode._replace(invention=_other_data(launch, Run(mode, record)))
    if not found and mode.invention != first.mode.invention:
        other = Run(mode, run_once(launch, mode))
        found = _by_poisons(launch, other) if _has_all_values(other) else []
    return found


def _steering_without_values(launch: Launch, first: Run) -> list[Finding]:
    """Whether unwritten bytes move a copy shows in a call of any size."""
    if first.mode.values == "all" or not unwritten.may_steer(first.record):
        return []
    mode = first.mode._replace(values="constants")
    record = run_once(launch, mode)
    return _by_poisons(launch, Run(mode, record)) if record.outcome == "finished" else []


def _has_all_values(run: Run) -> bool:
    finished = run.record.outcome == "finished"
    return run.mode.values == "all" and finished and not run.record.gaps("skipped", "uncomputed")


def _by_poisons(launch: Launch, run: Run) -> list[Finding]:
    mode = run.mode._replace(prints=False, returns_outputs=False)
    poisons = (each for each in unwritten.POISONS if each != mode.poison)
    others = [run_once(launch, mode._replace(poison=each)) for each in poisons]
    return list(unwritten.confirmed([run.record, *others]))


def _other_data(launch: Launch, run: Run) -> Invention:
    """Other values for the invented inputs. A kind that steers stays, as others may be illegal."""
    now = run.mode.invention
    other = next(each for each in _INVENTIONS if each.real != now.real)
    inputs = (each for each in launch.regions if each.role == "input")
    kinds = {is_whole(each.dtype) for each in inputs if each.name not in launch.values}
    varies_integers = True in kinds and not run.record.steered & Doubt.INVENTED_INTEGERS
    varies_floats = False in kinds and not run.record.steered & Doubt.INVENTED_FLOATS
    return Invention(
        other.integer if varies_integers else now.integer, other.real if varies_floats else now.real
    )


def _schedule(launch: Launch, record: Record, more: Sequence[Finding]) -> Schedule:
    indexed = bool(record.steered & _INTEGERS)
    families = record.families(record.memories)
    partly_written = _partly_written(record.memories, families)
    partial = {
        region: region._replace(partial=True)
        for region in record.memories
        if region.in_place_of and (indexed or region in partly_written)
    }
    if partial:
        families = record.families([partial.get(each, each) for each in record.memories])
    unchecked = [
        f"whether all of {region.name} should be written: it is in place, and under half of it is"
        for region in partly_written
        if not indexed and record.outcome == "finished"
    ]
    system = record.memories[-1]
    uses_system = any(shape.region == len(record.memories) - 1 for shape in record.reply.shapes)
    kind = record.program.task_type
    cores = Cores(kind.vector_cores * launch.block_dim, kind.cube_cores * launch.block_dim)
    return Schedule(
        [partial.get(each, each) for each in launch.regions] + ([system] if uses_system else []),
        families,
        [buffer for _, buffer in record.buffers],
        findings=[*_findings(launch, record), *record.rounded_down(families), *more],
        unchecked=[*_unchecked(launch, record), *unchecked],
        barrier=record.summary.barrier or None,
        cores=cores if cores.cube else None,
        memories=[MemoryUse(*row) for row in record.reply.memories],
        simt=record.summary.ran_threads,
        needs_system_workspace=record.summary.needs_system_workspace,
        finished=record.outcome == "finished",
        phases_known=not record.has_clocks,
        traced=True,
        # Skipped code may touch any part of its buffers.
        ub_touched=None if record.gaps("skipped") else record.reply.ub[0].touched,
        indexed=indexed,
        lines=record.program.blocks.lines,
        reached=record.program.blocks.reached(record.reply.coverage[0].blocks),
        follows_unwritten=not record.gaps("skipped", "uncomputed", "limit"),
    )


def _findings(launch: Launch, record: Record) -> Iterator[Finding]:
    wait = record.innermost(record.summary.waited_at)
    signal = record.innermost([record.summary.signalled_at])
    for row, finding in zip(record.reply.findings, record.findings(), strict=True):
        if row.auto_sync_cures:
            why = f"the compiler adds no wait, as {launch.auto_sync_source} turns auto sync off"
            yield evolve(finding, message=f"{finding.message}; {why}")
        elif row.is_within_core:
            yield finding
        elif signal and finding.rule in _BETWEEN_CORES:
            message = f"not checked: whether the fence or atomic swap at {signal} orders the cores'"
            yield Finding("unchecked", f"{message} accesses to {finding.tensor}")
        elif wait and finding.rule in _BETWEEN_CORES:
            message = f"not checked: whether the loop at {wait}, which waits for another core,"
            yield Finding("unchecked", f"{message} orders the accesses to {finding.tensor}")
        else:
            yield finding
    program = record.program
    yield from program.findings.get(launch.key, ())
    name = program.task_type.name
    if program.task_type.is_assumed:
        yield Finding(
            "task-type-assumed",
            f"the kernel states no type, so by its code KERNEL_TYPE_{name} is assumed;"
            " `task_type` under [kernel] in optiling.toml sets another",
        )
    if record.summary.barrier == "hardware" and not program.task_type.takes_flags:
        message = f"the manual asks for a mixed kernel type with a hardware barrier, not {name}"
        yield Finding("barrier-without-batch", message, lowered_to="warning")
    if record.outcome in ("limit", "no-room"):
        cause = f"within its limit of about {launch.time_limit_seconds:g} s"
        cause = "for lack of address space" if record.outcome == "no-room" else cause
        message = f"the kernel did not finish {cause}, so only its first copies are checked"
        yield Finding("not-finished", message)
    for what in record.gaps("limit"):
        yield Finding("unchecked", f"not checked: {what}", lowered_to="note")


def _unchecked(launch: Launch, record: Record) -> Iterator[str]:
    yield from (f"what {what} does in the UB" for what in record.gaps("skipped"))
    yield from record.gaps("unchecked")
    yield from record.program.unchecked
    if (arch := launch.entry.platform.npu_arch) not in WHOLE_ARCHS:
        yield f"what architecture {arch} does otherwise than 2201"


def _partly_written(memories: Sequence[Region], families: Sequence[Family]) -> list[Region]:
    """The in-place outputs of which so little is written that it is hardly a lost tail."""
    in_place = [region for region in memories if region.in_place_of and not region.partial]
    written: Counter[Region] = Counter()
    for family in families if in_place else ():
        if family.writes:
            written[family.region] += family.copies * family.bursts * family.length
    return [region for region in in_place if 2 * written[region] < (region.nbytes or 0)]


def _failed(failure: NoKernel | Died) -> Schedule:
    if isinstance(failure, NoKernel):
        finding = Finding("key-without-kernel", str(failure), site=failure.site)
    else:
        finding = Finding(
            "not-finished" if isinstance(failure, Stalled) else "kernel-crash", str(failure)
        )
    return Schedule(findings=[finding], finished=False, traced=True)
