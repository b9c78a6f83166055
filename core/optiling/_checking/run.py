"""`run`: a kernel's outputs for given arrays."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from optiling._checking import extras
from optiling._checking.check import judge
from optiling._checking.replay import MAX_BYTES, require_affordable, unrunnable
from optiling._checking.retrying import with_retry
from optiling._checking.subject import CheckSubject, subject_of
from optiling._model.call import tensors_in
from optiling._model.errors import OptilingWarning, TilingRefused, brief
from optiling._model.result import Tiling
from optiling._model.socs import Soc
from optiling._registry.registry import Registry
from optiling.schedule import regions_of
from optiling.schedule._report import Report


def run(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    soc: Soc = None,
    tiler: str | None = None,
    result: Tiling | None = None,
    registry: Registry | None = None,
) -> dict[str, Any]:
    """Runs the kernel on NumPy arrays, and gives its outputs by name, in the prototype's order.

    A dynamic output is a list. What the kernel leaves unwritten is NaN, or -1 in integers, and
    each fault is a warning. If the kernel dies, or has an instruction that cannot be computed,
    there are no values: `TilingRefused` names the cause. What the kernel prints goes to standard
    error.
    """
    extras.require_for_values()
    inputs = plain_arrays(op, inputs)
    report, arrays = outcome(subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry))
    if arrays is None:
        raise TilingRefused(f"{op}: the kernel gives no values: {report.findings[0]}")
    for fault in report.faults:
        warnings.warn(f"{op}: {fault}", OptilingWarning, stacklevel=2)
    return arrays


def plain_arrays(op: str, given: Any) -> Any:
    """The inputs, with each array's elements in the order and byte order that a kernel reads."""
    import numpy as np

    if isinstance(given, list | tuple):
        return [plain_arrays(op, each) for each in given]
    if not isinstance(given, np.ndarray):
        return given
    if type(given) is not np.ndarray and np.ma.is_masked(given):
        raise TilingRefused(f"{op}: a kernel knows no masked elements; give `array.filled(value)`")
    if given.nbytes > MAX_BYTES:
        raise TilingRefused(f"{op}: an input takes {given.nbytes} bytes; accepted: {MAX_BYTES}")
    native = given.dtype if given.dtype.isnative else given.dtype.newbyteorder("=")
    return np.asarray(given, native, order="C")


def outcome(subject: CheckSubject) -> tuple[Report, dict[str, Any] | None]:
    """The verdict on the run, and its outputs unless a fault has ended it."""
    return with_retry(subject, _outcome)


def _outcome(subject: CheckSubject) -> tuple[Report, dict[str, Any] | None]:
    from optiling._checking import execution, simulation
    from optiling._checking.inputs import input_arrays

    kernel, op = subject.kernel, subject.call.prototype.op
    if kernel is None or not (kernel.run or (kernel.describe and kernel.definition)):
        raise TilingRefused(
            f"{op}: it has no kernel that computes values; give its C++ with --from"
        )
    _require_values(subject)
    launch = subject.launch()
    inputs = input_arrays(launch, 0)
    if kernel.describe or not subject.tiling.block_dim:
        report, schedule = judge(subject)
        if schedule is None or unrunnable(report):
            return report, None
        require_affordable(op, schedule, MAX_BYTES)
        results = simulation.simulate(subject, inputs, schedule)
    else:
        if (nbytes := sum(each.nbytes or 0 for each in regions_of(launch.call))) > MAX_BYTES:
            raise TilingRefused(f"{op}: its operands take {nbytes} bytes; accepted: {MAX_BYTES}")
        done = execution.execute(subject, inputs)
        for line in done.printed:
            print(line, file=sys.stderr)
        report = subject.verdict(done.schedule)
        if done.skipped:
            cause = f"{op}: no values, as {', '.join(done.skipped)} cannot be computed"
            raise TilingRefused("\n  ".join([cause, *map(str, report.faults)]))
        if done.outputs is None:
            return report, None
        results = execution.outputs_of(done)
    flat, arrays = (each.values for each in results), {}
    for operand, slot in zip(subject.call.prototype.outputs, launch.call.outputs, strict=True):
        shaped = [next(flat).reshape(tensor.shape) for tensor in tensors_in(slot)]
        if shaped:
            arrays[operand.name] = shaped if operand.dynamic else shaped[0]
    return report, arrays


def _require_values(subject: CheckSubject) -> None:
    import numpy as np

    call = subject.call
    for operand, slot, given in zip(
        call.prototype.inputs, call.inputs, subject.values, strict=False
    ):
        each = given if isinstance(given, list | tuple) else [given]
        for tensor, array in zip(tensors_in(slot), each, strict=False):
            if not isinstance(array, np.ndarray) and tensor.const_value is None and tensor.elements:
                raise TilingRefused(
                    f"{call.prototype.op}: input {operand.name} is {brief(array)}; accepted: a"
                    " NumPy array, or a Tensor with its const_value"
                )
