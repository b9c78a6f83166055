"""Replaying a real kernel: against its definition or, without one, against itself."""

from typing import NamedTuple

from attrs import evolve

from optiling._checking import execution, values
from optiling._checking.subject import CheckSubject
from optiling._model.call import tensors_in
from optiling.schedule._findings import Finding


class Replay(NamedTuple):
    """What a run showed, and why its values were not compared, if they were not."""

    findings: list[Finding]
    not_compared: str | None = None


def replay_real(subject: CheckSubject, seed: int) -> Replay:
    kernel, launch = subject.kernel, subject.launch()
    assert kernel
    inputs = values.input_arrays(launch, seed)
    run = execution.execute(subject, inputs)
    guessed = run.reads_integers and _has_drawn_integers(subject)
    report = subject.verdict(run.schedule)
    # Only a run on values can follow unwritten bytes all the way, so `check` may have missed these.
    unwritten = [each for each in report.findings if each.rule == "read-unwritten"]
    if guessed and report.faults:
        why = "the integers that were drawn for its inputs may be illegal; give them"
        return Replay(_in_doubt(unwritten), why)
    found = [*report.faults, *unwritten]
    if run.skipped:
        return Replay(found, f"{', '.join(run.skipped)} cannot be computed")
    if run.outputs is None:
        return Replay(found, None if report.faults else "the kernel did not finish")
    outputs = execution.outputs_of(run)
    if definition := kernel.definition:
        owner, tolerance = f"the definition of {kernel}", execution.tolerance_of
        found += values.wrong_values(launch.call, definition, owner, inputs, outputs, tolerance)
        return Replay(found)
    differences, why_not = _against_itself(subject, inputs, outputs)
    # With repeated indices, the order of the cores may rightly decide.
    return Replay(found + (_in_doubt(differences) if guessed else differences), why_not)


def _in_doubt(findings: list[Finding]) -> list[Finding]:
    doubt = "; this may follow from the integers that were drawn for its inputs"
    return [
        evolve(each, message=each.message + doubt, lowered_to=each.lowered_to or "warning")
        for each in findings
    ]


def _has_drawn_integers(subject: CheckSubject) -> bool:
    given = [*subject.values, *[None] * len(subject.call.inputs)]
    return any(
        "int" in tensor.dtype and tensor.const_value is None and not hasattr(value, "tobytes")
        for slot, value in zip(subject.call.inputs, given, strict=False)
        for tensor in tensors_in(slot)
    )


def _against_itself(
    subject: CheckSubject, inputs: values.Inputs, outputs: list[values.Output]
) -> Replay:
    again = execution.execute(subject, inputs, execution.OTHER_POISON)
    if again.outputs is not None:
        how = "with other bytes in the UB, the workspace and the outputs before the launch"
        if found := list(execution.differences(outputs, execution.outputs_of(again), how)):
            return Replay(found)
    compared = False
    for what, tiling in execution.other_tilings(subject):
        other = subject._replace(tiling=tiling)
        run = execution.execute(other, inputs)
        if run.outputs is not None and other.verdict(run.schedule).status == "ok":
            compared, how = True, f"under the tiling {what}"
            if found := list(execution.differences(outputs, execution.outputs_of(run), how)):
                return Replay(found)
    why = "there is no definition, and no other sound tiling of this call to compare with"
    return Replay([], None if compared else why)
