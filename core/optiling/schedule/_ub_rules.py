"""The rules about the UB: its size, its buffers, and the instructions that work in them."""

from collections import Counter
from collections.abc import Iterator

from optiling._model.integers import BLOCK_BYTES
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling.schedule._family import Allocation
from optiling.schedule._findings import Finding, Severity
from optiling.schedule._habits import habits_of
from optiling.schedule._limits import MAX_BUFFERS, limits_of, physical_ub_bytes, scratch_address
from optiling.schedule._schedule import Schedule, VectorUse, end_of


def ub_findings(
    schedule: Schedule, stages: dict[int, list[Allocation]], tiling: Tiling, platform: Platform
) -> Iterator[Finding]:
    fullest = max(stages.values(), key=end_of, default=[])
    yield from _overflow(schedule, fullest, platform)
    habits = habits_of(schedule)
    for alive in stages.values():
        yield from _buffer_counts(alive, platform, habits.many_buffers_at_a_position)
    if schedule.simt:
        yield from _in_the_cache(schedule, end_of(fullest), tiling.local_memory_size, platform)
    scratch = scratch_address(platform)
    ends = {stage: end_of(alive) for stage, alive in stages.items()}
    for use in schedule.vector_uses:
        yield from _extent_findings(use)
        if use.scratch and scratch and (end := ends.get(use.buffer.stage, 0)) > scratch:
            message = f"uses the UB from byte {scratch} as scratch, but the buffers take {end}"
            yield _finding(use, "scratch-clobbered", message, habits.buffers_in_the_scratch)
            scratch = None  # one witness is enough


def _in_the_cache(
    schedule: Schedule, used: int, stated: int, platform: Platform
) -> Iterator[Finding]:
    most, touched = limits_of(platform).simt_local_memory_bytes, schedule.ub_touched or 0
    if 0 < stated < used:
        harmless = schedule.ub_touched is not None and touched <= stated
        yield Finding(
            "local-memory-limit",
            f"the buffers take {used} bytes, but with SIMT code the UB past the local"
            f" memory size of {stated} can be cache"
            + (f"; only the first {touched} bytes are touched" if harmless else ""),
            lowered_to="warning" if harmless else None,
        )
    elif not stated and most and touched > most:
        # The threads may run only while those bytes hold nothing.
        message = f"the kernel uses the UB up to byte {touched}, but past {most} it is the cache"
        yield Finding("local-memory-limit", f"{message} of its threads", lowered_to="warning")


def _overflow(
    schedule: Schedule, buffers: list[Allocation], platform: Platform
) -> Iterator[Finding]:
    used, touched, physical = end_of(buffers), schedule.ub_touched, physical_ub_bytes(platform)
    if used > platform.ub_bytes:
        listing = ", ".join(f"{each.name} {each.copies} x {each.nbytes}" for each in buffers)
        message = (
            f"the buffers take {used} bytes, {used - platform.ub_bytes} more than the UB's"
            f" {platform.ub_bytes}: {listing}"
        )
        harmless = touched is not None and touched <= physical
        if harmless:
            message += f"; only the first {touched} bytes are touched"
        site = next(each.site for each in buffers if end_of([each]) > platform.ub_bytes)
        yield Finding("ub-overflow", message, site=site, lowered_to="warning" if harmless else None)
    elif touched is not None and touched > physical:
        yield Finding("ub-overflow", f"the kernel touches {touched} bytes of a UB of {physical}")


def _buffer_counts(
    alive: list[Allocation], platform: Platform, lowered_to: Severity | None
) -> Iterator[Finding]:
    if (count := sum(buffer.copies for buffer in alive)) > MAX_BUFFERS:
        message = f"the kernel has {count} buffers at once; it may have {MAX_BUFFERS}"
        yield Finding("buffer-limit", message, site=alive[-1].site)
    most = limits_of(platform).buffers_at_a_position
    queued: Counter[str] = Counter()
    for buffer in alive:
        if most and buffer.position in ("VECIN", "VECOUT"):
            queued[buffer.position] += buffer.copies
            if queued[buffer.position] > most:
                message = (
                    f"with {buffer.name!r}, the queues at {buffer.position} have"
                    f" {queued[buffer.position]} buffers; {platform.name} has events for {most}"
                )
                yield Finding("buffer-limit", message, site=buffer.site, lowered_to=lowered_to)
                return


def _extent_findings(use: VectorUse) -> Iterator[Finding]:
    name, room = use.buffer.name, use.buffer.nbytes
    if use.nbytes > 0 and (use.offset < 0 or use.offset + use.nbytes > room):
        extent = f"bytes {use.offset} to {use.offset + use.nbytes}"
        message = f"works on {extent} of {name!r}, which has {room}"
        yield _finding(use, "tile-over-buffer", message)
    if use.nbytes > 0 and use.aligned and use.offset % BLOCK_BYTES:
        yield _finding(
            use, "misaligned", f"starts at byte {use.offset} of {name!r}, no multiple of 32"
        )


def _finding(
    use: VectorUse, rule: str, message: str, lowered_to: Severity | None = None
) -> Finding:
    where = "" if use.core is None else f"core {use.core}: "
    message = f"{where}{use.instruction} {message}"
    return Finding(
        rule, message, use.core, None, use.buffer.name, site=use.site, lowered_to=lowered_to
    )
