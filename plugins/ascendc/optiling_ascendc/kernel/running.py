"""Running a launch once: with the hooks, the clocks and the lockstep that it turns out to need."""

import contextlib
import mmap
import os
import tempfile
import weakref
from collections import Counter
from typing import IO, NamedTuple

from optiling.schedule import Region, physical_ub_bytes, scratch_address
from optiling_ascendc.kernel import protocol, task_types
from optiling_ascendc.kernel.building import Program
from optiling_ascendc.kernel.chips import Chip
from optiling_ascendc.kernel.launch import Launch
from optiling_ascendc.kernel.names import CUBE_ARCH
from optiling_ascendc.kernel.planning import HUGE_PAGE_BYTES, Invention, MemoryPlan
from optiling_ascendc.kernel.record import Record

# A step is a basic block of the kernel. About so many fit a second on a laptop.
STEPS_PER_SECOND = 600_000_000
# The steps decide. The clock only stops a kernel that sleeps, or a machine that is overloaded.
_WALL_ALLOWANCE, _LEAST_WALL_SECONDS = 20, 60
# Only of these is all known, the order of their pipes too.
WHOLE_ARCHS = (2201, 3510)
_MOST_UB_BYTES = 2**20
# Up to here a check computes all values, if it needs any.
MOST_ELEMENTS_WITH_VALUES, _MOST_WORKSPACE_BYTES_WITH_VALUES = 2**21, 2**28
# Computing values takes more steps than recording.
VALUES_ALLOWANCE = 2
# Hooks slow every load and store, so they are built in only once a program has needed them. They
# change no record.
_NEED_HOOKS: "weakref.WeakSet[Program]" = weakref.WeakSet()


class Mode(NamedTuple):
    """How to run. `allowance` multiplies the launch's time limit.

    The record names the writers of the `watched` byte of an output. Unless `has_warm_l2` is given,
    a timed launch has a warm L2 if all its regions fit there.
    """

    values: protocol.Values = "none"
    invention: Invention = Invention(0, 1.0)
    poison: int = 0
    allowance: float = 1
    prints: bool = False
    returns_outputs: bool = False
    reverses_cores: bool = False
    follows_pipes: bool = True
    watched: tuple[Region, int] | None = None
    samples_cores: bool = False
    has_warm_l2: bool | None = None


class Run(NamedTuple):
    mode: Mode
    record: Record


def affords_values(launch: Launch) -> bool:
    sizes: Counter[bool] = Counter()
    for region in launch.regions:
        sizes[region.role == "workspace"] += 0 if region.in_place_of else region.elements or 0
    return (
        sizes[False] <= MOST_ELEMENTS_WITH_VALUES
        and sizes[True] <= _MOST_WORKSPACE_BYTES_WITH_VALUES
    )


def with_needed_values(launch: Launch, mode: Mode) -> Run:
    """Most kernels need no values. One that takes some gets all, or as many as can be afforded."""
    record = run_once(launch, mode)
    if record.outcome == "needs-values" and affords_values(launch):
        mode = mode._replace(values="all", allowance=VALUES_ALLOWANCE)
        record = run_once(launch, mode)
    if record.outcome == "needs-values" or (record.outcome, mode.values) == ("limit", "all"):
        mode = mode._replace(values="constants", allowance=1)
        record = run_once(launch, mode)
    return Run(mode, record)


def run_once(launch: Launch, mode: Mode) -> Record:
    plain, in_lockstep = launch.entry.program(False), False
    has_clocks = plain.task_type.cube_cores * plain.task_type.vector_cores > 0
    while True:
        program = launch.entry.program(True) if plain in _NEED_HOOKS else plain
        record = _attempt(launch, mode, program, has_clocks, in_lockstep)
        if record.outcome == "needs-hooks":
            _NEED_HOOKS.add(plain)
        elif record.outcome == "needs-clocks":
            has_clocks = True
        elif record.outcome == "needs-lockstep":
            in_lockstep = True
        elif record.outcome == "refused":
            has_cube = launch.entry.platform.npu_arch == CUBE_ARCH
            lacks_cube = not (has_cube or record.summary.ran_threads)
            consequence = task_types.ON_CUBE_CORES if lacks_cube else "cannot be traced"
            raise task_types.refusal(record.gaps("refused")[0], consequence)
        else:
            return record


def _fill(file: IO[bytes], plan: MemoryPlan) -> None:
    for region, offset in plan.offsets.items():
        for first, stop in plan.written(region):
            if stop - first >= HUGE_PAGE_BYTES:  # or the system finds room for it page by page
                with contextlib.suppress(OSError):
                    os.posix_fallocate(file.fileno(), offset + first, stop - first)
            if region in plan.given:
                file.seek(offset + first)
                file.write(memoryview(plan.given[region]).cast("B")[first:stop])
    file.truncate(plan.file_bytes)


def _attempt(
    launch: Launch, mode: Mode, program: Program, has_clocks: bool, in_lockstep: bool
) -> Record:
    platform, plan = launch.entry.platform, MemoryPlan(launch, mode.returns_outputs)
    seconds = launch.time_limit_seconds * mode.allowance
    chip, is_warm = Chip(platform, launch.block_dim), mode.has_warm_l2
    if is_warm is None:
        is_warm = sum(each.nbytes or 0 for each in plan.memories[:-1]) <= platform.l2_bytes
    grid, dynamic = launch.grid or protocol.Dim3(launch.block_dim), launch.dynamic_ub_bytes
    with contextlib.ExitStack() as stack:
        files = []
        if plan.file_bytes:
            file = stack.enter_context(tempfile.TemporaryFile())
            _fill(file, plan)
            files.append(file.fileno())
        settings = protocol.RunSettings(
            block_dim=launch.block_dim,
            cube_cores=program.task_type.cube_cores,
            vector_cores=program.task_type.vector_cores,
            takes_flags=program.task_type.takes_flags,
            dynamic_ub_bytes=protocol.NONE if dynamic is None else min(dynamic, _MOST_UB_BYTES),
            key=launch.key,
            file=files[0] if files else protocol.NONE,
            architecture=platform.npu_arch or 0,
            ub_bytes=min(physical_ub_bytes(platform), _MOST_UB_BYTES),
            scratch_address=scratch_address(platform) or 0,
            values=mode.values,
            has_hooks=program.has_hooks,
            has_clocks=has_clocks,
            in_lockstep=in_lockstep,
            reverses_cores=mode.reverses_cores,
            follows_pipes=mode.follows_pipes and platform.npu_arch in WHOLE_ARCHS,
            auto_sync=launch.auto_sync,
            prints=mode.prints,
            poison=mode.poison,
            invented_integer=mode.invention.integer,
            invented_real=mode.invention.real,
            step_limit=int(seconds * STEPS_PER_SECOND),
            watched_region=plan.memories.index(mode.watched[0]) if mode.watched else protocol.NONE,
            watched_byte=mode.watched[1] if mode.watched else 0,
            samples_cores=mode.samples_cores,
            rate=chip.rate(is_warm) if launch.is_timed and not program.task_type.cube_cores else 0,
            l2_rate=chip.rate(True),
            l2_bytes=platform.l2_bytes // chip.cores,
        )
        regions, arguments = plan.requests(mode.invention, mode.poison)
        request = protocol.request(settings, regions, arguments, grid, launch.threads)
        wall_seconds = max(seconds * _WALL_ALLOWANCE, _LEAST_WALL_SECONDS)
        reply = protocol.reply(program.answer(request, files, wall_seconds))
        outputs = []
        if mode.returns_outputs:
            data = memoryview(mmap.mmap(files[0], 0, mmap.MAP_PRIVATE) if files else bytearray())
            outputs = [
                data[plan.offsets.get(region, 0) :][: region.nbytes or 0]
                for region in plan.memories
                if region.role == "output"
            ]
    written = {at for at, each in enumerate(regions) if each.starts_written and not each.unwritten}
    return Record(
        reply, program, plan.memories, platform.ub_bytes, outputs, has_clocks, is_warm, written
    )
