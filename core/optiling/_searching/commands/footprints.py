"""Where two schedules of one launch differ: in the bytes that each core reads and writes."""

from collections import defaultdict
from collections.abc import Iterable

from optiling.schedule import Region, Schedule
from optiling.schedule._schedule import end_of

MAX_BURSTS = 200_000
# What a description keeps free for library routines, and a real kernel never allocates.
_KEPT_FREE = ("reserved", "library scratch", "select scratch")
_SHOWN_SPANS = 3
Span = tuple[int, int]
# The spans by the operand's position, whether they are written, and the core.
Footprint = dict[tuple[int, bool, int], list[Span]]


def why_incomparable(schedule: Schedule) -> str | None:
    if not schedule.finished:
        return "a kernel was not followed to its end"
    if schedule.unchecked and not schedule.traced:  # a trace skips no copy
        return f"a kernel leaves out {schedule.unchecked[0]}"
    if any(each.rule == "unchecked" and each.severity != "note" for each in schedule.findings):
        return "a description leaves a part out"
    if schedule.invented == "integers" or any(family.choices for family in schedule.families):
        return "the addresses follow the inputs' values"
    return None


def is_affordable(schedule: Schedule) -> bool:
    return sum(family.copies * family.bursts for family in schedule.families) <= MAX_BURSTS


def ub_sizes(schedule: Schedule) -> set[int]:
    """The UB's use, with and without the buffers that a description only keeps free."""
    buffers = schedule.fullest_stage()
    kept_free = [each for each in buffers if each.name in _KEPT_FREE and not schedule.traced]
    return {end_of(buffers), end_of(buffers) - sum(each.nbytes * each.copies for each in kept_free)}


def differing_bytes(left: Schedule, right: Schedule) -> dict[str, tuple[str, str]]:
    """For each operand and direction, the first core at which the two differ.

    Workspace and padding past an operand's end are left out, as a description need not place them.
    """
    ours, theirs, operands = _footprint(left), _footprint(right), _operands(left)
    found: dict[tuple[int, bool], tuple[str, tuple[str, str]]] = {}
    for at, writes, core in sorted(ours.keys() | theirs.keys()):
        spans = ours.get((at, writes, core), []), theirs.get((at, writes, core), [])
        if spans[0] != spans[1] and (at, writes) not in found:
            name = operands[at].name if at < len(operands) else f"operand {at}"
            what = f"bytes of {name} that core {core} {'writes' if writes else 'reads'}"
            start = next((n for n, (a, b) in enumerate(zip(*spans, strict=False)) if a != b), None)
            start = min(map(len, spans)) if start is None else start
            found[at, writes] = what, (_shown(spans[0], start), _shown(spans[1], start))
    return dict(found.values())


def _operands(schedule: Schedule) -> list[Region]:
    # One side may drop an optional output that the other has with no elements.
    return [each for each in schedule.regions if each.role != "workspace" and each.elements != 0]


def _footprint(schedule: Schedule) -> Footprint:
    operands = _operands(schedule)
    inputs = {region.name: at for at, region in enumerate(operands) if region.role == "input"}
    positions = {r: inputs.get(r.in_place_of or "", at) for at, r in enumerate(operands)}
    spans: defaultdict[tuple[int, bool, int], list[Span]] = defaultdict(list)
    for family in schedule.families:
        if family.region in positions:
            end, reach = family.region.nbytes, family.reach
            for core, first in family.unrolled():
                stop = first + reach if end is None else min(first + reach, end)
                if first < stop:
                    spans[positions[family.region], family.writes, core].append((first, stop))
    return {key: _merged(each) for key, each in spans.items()}


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for first, stop in sorted(spans):
        if merged and first <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((first, stop))
    return merged


def _shown(spans: list[Span], start: int) -> str:
    """The spans from the first that differs."""
    words = [f"{first} to {stop - 1}" for first, stop in spans[start : start + _SHOWN_SPANS]]
    before = ["..."] if start else []
    after = ["..."] if len(spans) > start + _SHOWN_SPANS else []
    return ", ".join([*before, *(words or ["no more" if start else "none"]), *after])
