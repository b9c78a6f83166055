"""`replay`: running a schedule on real values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from optiling._checking import extras
from optiling._checking.check import Subject, judge, subject_of
from optiling._checking.report import Finding, Report
from optiling._checking.schedule import Schedule
from optiling._model.call import tensors_in
from optiling._model.errors import TilingRefused
from optiling._model.result import Tiling
from optiling._model.socs import Soc
from optiling._registry.registry import Registry

MAX_BYTES = 2**31
MAX_COPIES = 2_000_000
# An operand, its counters, and the float64 temporaries of a definition and its comparison.
_WORKING_BYTES_PER_ELEMENT = 32
# After these, the addresses or lengths are unusable.
_UNRUNNABLE = {"out-of-bounds", "integer-wrap", "copy-limit"}


def replay(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    soc: Soc = None,
    tiler: str | None = None,
    result: Tiling | None = None,
    registry: Registry | None = None,
    seed: int = 0,
    max_bytes: int = MAX_BYTES,
) -> Report:
    """`check`, then the schedule tile by tile in NumPy, compared with the operator's definition.

    Inputs that are NumPy arrays keep their values; the others get values drawn from `seed`.
    A case that would take more than `max_bytes` of memory, at 32 bytes for each element of its
    operands, is refused. The status is `unchecked` if the operator has no definition.
    """
    extras.require("replay", "numpy", "ml_dtypes")
    from optiling._checking.simulation import simulate

    subject = subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry)
    report, schedule = judge(subject)
    if schedule is None or any(finding.rule in _UNRUNNABLE for finding in report.findings):
        return report
    if subject.tiler.reference is None:
        note = Finding("unchecked", f"{subject.tiler} has no definition to compare values with")
        noted = evolve(report, findings=(*report.findings, note))
        return noted if report.faults else evolve(noted, status="unchecked")
    _require_affordable(subject, schedule, max_bytes)
    if wrong := simulate(subject, inputs, seed, schedule.unit):
        return evolve(report, status="fault", findings=(*wrong, *report.findings))
    return report


def _require_affordable(subject: Subject, schedule: Schedule, max_bytes: int) -> None:
    call = subject.call
    elements = sum(t.elements for slot in (*call.inputs, *call.outputs) for t in tensors_in(slot))
    elements += sum(region.elements for region in schedule.in_role("workspace"))
    if (needed := elements * _WORKING_BYTES_PER_ELEMENT) > max_bytes:
        raise TilingRefused(
            f"{call.prototype.op}: replaying {elements} elements may take {needed} bytes, past"
            f" the limit of {max_bytes}; use check, which takes any size, or raise the limit"
        )
    copies = sum(
        math.prod(loop.count for frame in family.frames for loop in frame.loops)
        for family in schedule.families
    )
    moved = sum(math.prod(loop.count for loop in f.elements.strides) for f in schedule.families)
    if copies > MAX_COPIES or moved > max_bytes:
        raise TilingRefused(
            f"{call.prototype.op}: the schedule moves {moved} elements in {copies} copies; replay"
            f" takes {max_bytes} and {MAX_COPIES} at most. Use check, which takes any size"
        )
