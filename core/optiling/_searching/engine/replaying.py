"""Replaying one case of a sweep: the deeper judgement of its probe."""

from typing import NamedTuple

from optiling._checking import extras
from optiling._checking.choosing import DefinitionChoice
from optiling._checking.replay import replayed
from optiling._checking.subject import CheckSubject
from optiling._model.call import tensors_in
from optiling._model.errors import BuildFailed, OptilingError, PluginError
from optiling.schedule import Schedule
from optiling.schedule._report import Report

# A description is replayed in Python, one copy at a time.
_REPLAYED_COPIES = 512


class Replayed(NamedTuple):
    """The `report` if the values were compared, or else a `crash`, or a `gap` worth telling."""

    report: Report | None = None
    crash: PluginError | None = None
    gap: str | None = None


def replay_case(
    subject: CheckSubject,
    checked: Report,
    schedule: Schedule | None,
    choice: DefinitionChoice,
    explains: bool,
) -> Replayed:
    kernel = subject.kernel
    definition = choice.for_kernel(kernel) if kernel else None
    if not (kernel and schedule and (kernel.trace or definition or subject.tiler.reference)):
        return Replayed()
    if kernel.describe and not (checked.traffic and checked.traffic.copies <= _REPLAYED_COPIES):
        return Replayed()
    tensors = [tensor for slot in subject.call.inputs for tensor in tensors_in(slot)]
    special = [tensor for tensor in tensors if tensor.special]
    if schedule.indexed and any("int" in tensor.dtype for tensor in special):
        return Replayed()  # they may be indices
    # Nobody expects a definition to cover special values or empty tensors.
    is_usual = not special and all(tensor.elements for tensor in tensors)
    is_expected = bool(kernel.run and definition and is_usual)
    try:
        extras.require_for_values()
        from optiling._checking.real_replay import has_free_integers

        # Drawn indices could show no sure fault.
        is_steered = schedule.invented == "integers" and has_free_integers(subject.launch())
        if is_steered and not (definition and definition.prepare):
            why = "the values, as integer inputs steer the kernel; give their values or ranges"
            return Replayed(gap=why if is_expected else None)
        report = replayed(subject, checked, schedule, definition, explains=explains)
    except BuildFailed:
        return Replayed()
    except PluginError as error:
        if choice.golden:  # it was written for the project's own cases
            return Replayed(gap=f"the values: {error}" if is_expected else None)
        return Replayed(crash=error if is_usual or kernel.describe else None)
    except OptilingError:  # NumPy is missing, or the case is too large
        return Replayed()
    if report.status == "unchecked":
        return Replayed(gap=report.unchecked[-1] if is_expected else None)
    return Replayed(report)
