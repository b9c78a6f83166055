"""Replaying a real kernel: against its definition or, without one, against itself."""

from attrs import evolve

from optiling._checking import execution, values
from optiling._checking.subject import Subject
from optiling._model.call import tensors_in
from optiling.schedule._findings import Finding


class NotReplayed(Exception):
    """The values cannot be checked, for the reason given."""


def real_findings(subject: Subject, seed: int) -> list[Finding]:
    """What the values show."""
    kernel, launch = subject.kernel, subject.launch()
    assert kernel
    inputs = values.input_arrays(launch, seed)
    run = execution.execute(subject, inputs)
    if run.skipped:
        raise NotReplayed(f"{', '.join(run.skipped)} cannot be computed")
    guessed = run.reads_integers and _has_drawn_integers(subject)
    report = subject.verdict(run.schedule)
    if guessed and report.faults:
        raise NotReplayed("the integers that were drawn for its inputs may be illegal; give them")
    if run.outputs is None:
        if report.faults:
            return report.faults
        raise NotReplayed("the kernel did not finish")
    outputs = execution.outputs_of(run)
    if definition := kernel.definition:
        owner = f"the definition of {kernel}"
        tolerance = execution.tolerance_of
        return report.faults + values.wrong_values(
            launch.call, definition, owner, inputs, outputs, tolerance
        )
    found = _against_itself(subject, inputs, outputs)
    if guessed:  # with repeated indices, the order of the cores may rightly decide
        doubt = "; this may follow from the integers that were drawn for its inputs"
        return [evolve(each, message=each.message + doubt, lowered_to="warning") for each in found]
    return report.faults + found


def _has_drawn_integers(subject: Subject) -> bool:
    given = [*subject.values, *[None] * len(subject.call.inputs)]
    return any(
        "int" in tensor.dtype and tensor.const_value is None and not hasattr(value, "tobytes")
        for slot, value in zip(subject.call.inputs, given, strict=False)
        for tensor in tensors_in(slot)
    )


def _against_itself(
    subject: Subject, inputs: values.Inputs, outputs: list[values.Output]
) -> list[Finding]:
    again = execution.execute(subject, inputs, execution.OTHER_POISON)
    if again.outputs is not None:
        how = "with other bytes in the UB and the workspace before the launch"
        if found := list(execution.differences(outputs, execution.outputs_of(again), how)):
            return found
    compared = False
    for what, tiling in execution.other_tilings(subject):
        other = subject._replace(tiling=tiling)
        run = execution.execute(other, inputs)
        if run.outputs is not None and other.verdict(run.schedule).status == "ok":
            compared, how = True, f"under the tiling {what}"
            if found := list(execution.differences(outputs, execution.outputs_of(run), how)):
                return found
    if not compared:
        raise NotReplayed(
            "there is no definition, and no other sound tiling of this call to compare with"
        )
    return []
