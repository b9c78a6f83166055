"""The rules about a schedule's copies: instruction limits, bounds and coverage."""

import itertools
from collections.abc import Iterator, Sequence

from optiling._checking.coverage import Box, first_miscount
from optiling._checking.following import Region, finding_at, locate
from optiling._checking.report import Finding
from optiling._checking.schedule import Family
from optiling._model.integers import BLOCK_BYTES, align_up, ceil_div
from optiling.kernel._index import affine

MAX_BURSTS = 4095
MAX_BLOCKS = 65535  # in a block copy's burst or gap, and in any copy's gap in the UB
MAX_EXACT_BURST_BYTES = 2097151
MAX_EXACT_GAP_BYTES = 2**32 - 1


def _verb(family: Family) -> str:
    return "write" if family.copy.writes else "read"


def instruction_findings(family: Family) -> Iterator[Finding]:
    """What is wrong with one copy as an instruction, wherever it points."""
    subject = f"the {_verb(family)} of {family.region.name}"
    for rule, problem in _instruction_problems(family):
        yield finding_at(rule, f"{subject} {problem}", family.frames, None, family.region.name)


def _instruction_problems(family: Family) -> Iterator[tuple[str, str]]:
    copy, bits = family.copy, family.region.dtype.bits
    start, strided = affine(copy.start), copy.rows > 1
    moves = [stride for loop, stride in start.strides.items() if loop.count > 1]
    if any(offset * bits % 8 for offset in (start.base, *moves, copy.pitch * strided)):
        yield "misaligned", f"starts inside a byte of {bits}-bit elements"
    if copy.buffer is None:
        return
    burst = ceil_div(copy.length * bits, 8)
    padded = align_up(burst, BLOCK_BYTES)
    gap = (copy.pitch * bits // 8 - burst) * strided
    ub_pitch = padded if copy.ub_pitch is None or not strided else copy.ub_pitch * bits // 8
    if copy.how == "blocks" and burst != padded:
        yield "misaligned", f"is a block copy of {burst} bytes, which it rounds down to 32s"
    if copy.how == "backstep" and burst < BLOCK_BYTES:
        yield "misaligned", f"has {burst} bytes, too few for the one block that it must copy"
    if copy.how != "exact" and gap % BLOCK_BYTES:
        yield "misaligned", f"is a block copy with gaps of {gap} bytes, no multiple of 32"
    if ub_pitch % BLOCK_BYTES:
        yield "misaligned", f"starts its second burst at UB byte {ub_pitch}, no multiple of 32"
    exact, block_limit = copy.how == "exact", MAX_BLOCKS * BLOCK_BYTES
    for what, figure, limit in (
        ("bursts", copy.rows, MAX_BURSTS),
        ("bytes in a burst", burst, MAX_EXACT_BURST_BYTES if exact else block_limit),
        ("bytes between bursts", gap, MAX_EXACT_GAP_BYTES if exact else block_limit),
        ("bytes between bursts in the UB", align_up(ub_pitch, BLOCK_BYTES) - padded, block_limit),
    ):
        if not 0 <= figure <= limit:
            yield "copy-limit", f"has {figure} {what}; the instruction takes 0 to {limit}"
    needed = (copy.rows - 1) * ub_pitch + padded
    if needed > copy.buffer.nbytes:
        room = f"the buffer {copy.buffer.name!r} holds {copy.buffer.nbytes}"
        yield "tile-over-buffer", f"takes {needed} bytes of UB, but {room}"


def bounds_findings(family: Family, unit: int | None) -> Iterator[Finding]:
    """Where a copy leaves its tensor. Doing so only to fill the last unit is a warning."""
    region, touched = family.region, family.elements
    if unit is None:
        unit = max(BLOCK_BYTES * 8 // region.dtype.bits, 1) if family.copy.how == "blocks" else 1
    point = touched.first_outside(0, align_up(region.elements, unit) - 1)
    rule, extent = "out-of-bounds", f"which has {region.elements} elements"
    if point is None:
        point = touched.first_above(region.elements - 1)
        excess = touched.highest() + 1 - region.elements
        rule = "padding-overrun"
        extent += f", to fill a unit of {unit}: it needs {excess} more allocated"
    if point is not None:
        element = touched.at(point)
        message = f"a {_verb(family)} reaches element {element} of {region.name}, {extent}"
        yield finding_at(rule, message, family.frames, point, region.name, element)


def coverage_findings(region: Region, writes: Sequence[Family]) -> Iterator[Finding]:
    """The first element of an output that is not written exactly once."""
    miscount = first_miscount([family.elements for family in writes], region.elements)
    if miscount is None:
        return
    element, times = miscount
    rule = "output-written-twice" if times else "output-unwritten"
    # An unwritten element has no writer, so the one before it shows where the writing stops.
    hits = (
        locate(family.frames, point)
        for family in writes
        for point in Box(family.elements).points(element if times else element - 1)
    )
    writers = list(itertools.islice(hits, 2 if times else 1))
    names = " and ".join(f"core {c}" + (f", tile {t}" if t else "") for c, t in writers)
    message = f"element {element} of {region.name}, which has {region.elements},"
    if times:
        message += f" is written {times} times" + (f": by {names}" if names else "")
    else:
        message += " is never written" + (f"; {names} stops just before it" if names else "")
    core, tile = writers[-1] if writers else (None, None)
    yield Finding(rule, message, core, tile, region.name, element)
