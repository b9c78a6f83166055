"""`replay`: running a schedule on real values."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from optiling._checking import extras
from optiling._checking.check import judge
from optiling._checking.choosing import AnyDefinition, DefinitionChoice
from optiling._checking.retrying import with_retry
from optiling._checking.subject import CheckSubject, subject_of
from optiling._model.errors import TilingRefused
from optiling._model.integers import whole_number
from optiling._model.result import Tiling
from optiling._model.socs import Soc
from optiling._registry.registry import Registry
from optiling.kernel import Definition
from optiling.schedule import SYSTEM_WORKSPACE, Schedule, regions_of
from optiling.schedule._findings import Finding
from optiling.schedule._judge import with_findings
from optiling.schedule._report import Report, Status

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
    definition: AnyDefinition = None,
    golden: bool = False,
) -> Report:
    """`check`, then the kernel on values, compared with the operator's definition.

    A description is run tile by tile in NumPy. A real kernel with no definition is compared with
    itself, under the tilings of the same call on smaller chips. `definition` replaces the
    operator's own: it is `function(call, *arrays)`, or `"FILE.py:FUNCTION"`. With `golden`, the
    project's own golden script does.

    Inputs that are NumPy arrays keep their values; the others get values drawn from `seed`.
    A case that would take more than `max_bytes` of memory, at 32 bytes for each element of its
    operands, is refused. The status is `unchecked` if there is nothing to compare with.
    """
    seed = whole_number(seed, "the seed", 0, 2**128)
    max_bytes = whole_number(max_bytes, "max_bytes", 0, 2**128)
    extras.require_for_values()
    choice = DefinitionChoice.of(definition, golden)
    subject = subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry)
    chosen = choice.for_kernel(subject.kernel) if subject.kernel else None
    return replayed(subject, *judge(subject), chosen, seed, max_bytes)


def replayed(
    subject: CheckSubject,
    report: Report,
    schedule: Schedule | None,
    chosen: Definition | None,
    seed: int = 0,
    max_bytes: int = MAX_BYTES,
    explains: bool = True,
) -> Report:
    """The report of `judge`, with what the values show against the definition that was `chosen`.

    It needs NumPy. That it `explains` a real kernel's wrong value costs another run, and a file.
    """
    from optiling._checking import wrong_values
    from optiling._checking.inputs import input_arrays
    from optiling._checking.simulation import simulate

    # The report is of the alternative, if a fault went with that.
    kernel, subject = subject.kernel, subject._replace(tiling=report.tiling)
    if kernel is None or schedule is None:
        return report
    if rule := unrunnable(report):
        return report if report.faults else _not_replayed(report, f"it has {rule}")
    if kernel.run:
        require_affordable(kernel.op, schedule, max_bytes)

        def replay_once(each: CheckSubject) -> tuple[Report, None]:
            checked = report if each is subject else judge(each)[0]
            return _with_real_values(each, checked, chosen, seed, explains), None

        return replay_once(subject)[0] if report.faults else with_retry(subject, replay_once)[0]
    definition = chosen or subject.tiler.reference
    if definition is None:
        return _not_replayed(report, f"{subject.tiler} has no definition to compare values with")
    if kernel.describe is None:
        return _not_replayed(report, f"{kernel} cannot compute values")
    launch = subject.launch()
    declared = {region.name for region in regions_of(launch.call) if region.role == "output"}
    if any(each.role == "output" and each.name not in declared for each in schedule.regions):
        return _not_replayed(report, "the kernel overwrites an input, which no definition gives")
    require_affordable(kernel.op, schedule, max_bytes)
    inputs = input_arrays(launch, seed, schedule.indices)
    outputs = simulate(subject, inputs, schedule)
    # The definition knows the operands by the names of whoever gave it.
    call = launch.call if chosen else subject.call
    owner = f"the definition of {subject.tiler}"
    wrong = wrong_values.of_description(definition, owner, call, inputs, outputs)
    return evolve(with_findings(report, wrong), compared_with="definition")


def _with_real_values(
    subject: CheckSubject, report: Report, chosen: Definition | None, seed: int, explains: bool
) -> Report:
    from optiling._checking.real_replay import replay_real

    findings, not_compared, largest_error = replay_real(subject, chosen, seed, explains)
    report = with_findings(report, findings)
    if not_compared:
        return _not_replayed(report, not_compared)
    compared_with: Any = "definition" if chosen else "itself"
    return evolve(report, compared_with=compared_with, largest_error=largest_error)


def unrunnable(report: Report) -> str | None:
    """The rule after which the schedule cannot be run, if one was broken."""
    return next((each.rule for each in report.findings if each.rule in _UNRUNNABLE), None)


def _not_replayed(report: Report, why: str) -> Report:
    note = Finding("unchecked", f"the values are not checked: {why}")
    status: Status = "fault" if report.faults else "unchecked"
    return evolve(report, status=status, findings=(*report.findings, note))


def require_affordable(op: str, schedule: Schedule, max_bytes: int) -> None:
    elements = sum(each.elements or 0 for each in schedule.regions if each.name != SYSTEM_WORKSPACE)
    if (needed := elements * _WORKING_BYTES_PER_ELEMENT) > max_bytes:
        raise TilingRefused(
            f"{op}: replaying {elements} elements may take {needed} bytes, past"
            f" the limit of {max_bytes}; use check, which takes any size, or raise the limit"
        )
    copies = sum(family.copies for family in schedule.families)
    moved = sum(f.region.element_at(f.copies * f.bursts * f.length) for f in schedule.families)
    if copies > MAX_COPIES or moved > max_bytes:
        raise TilingRefused(
            f"{op}: the schedule moves {moved} elements in {copies} copies; replay"
            f" takes {max_bytes} and {MAX_COPIES} at most. Use check, which takes any size"
        )
