"""Calling a definition, and reading what it gives."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from optiling._checking import extras
from optiling._checking.choosing import require_fit
from optiling._checking.inputs import input_tensors
from optiling._checking.tolerances import widened
from optiling._checking.values import Array, Inputs, is_float
from optiling._model.call import Call, tensors_in
from optiling._model.errors import OptilingError, PluginError, brief, listed
from optiling._model.prototype import Operand, Slot
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling.kernel import Definition, Subject

# In NumPy's log of floating-point errors.
_OPEN_INTEGERS = re.compile("in (cast|floor_divide|remainder|fmod|divmod)")


class Defined(NamedTuple):
    """A flat array, or `None`, for each output tensor, in the definition's own dtypes.

    It `has_open_integers` if it has divided one by 0, or made one of a float that does not fit.
    """

    arrays: list[Array | None]
    has_open_integers: bool


def evaluate(definition: Definition, owner: str, call: Call, inputs: Inputs) -> Defined:
    """`owner` is blamed if it fails."""
    require_fit(definition.compute, call.prototype)
    try:
        return _evaluate(definition, owner, call, inputs)
    except OptilingError as error:
        if not any(is_float(each) and each.itemsize < 4 for group in inputs for each in group):
            raise
        try:  # PyTorch takes no bfloat16 from NumPy, and lacks some functions in half
            return _evaluate(definition, owner, call, widened(inputs))
        except OptilingError:
            raise error from error.__cause__


def _evaluate(definition: Definition, owner: str, call: Call, inputs: Inputs) -> Defined:
    log = io.StringIO()
    with np.errstate(all="ignore", invalid="log", divide="log", call=log), blaming(owner):
        results = _call(definition.compute, call, inputs)
        arrays = _for_each_tensor(results, call.prototype.outputs, call.outputs)
    return Defined(arrays, bool(_OPEN_INTEGERS.search(log.getvalue())))


def legal_inputs(definition: Definition, owner: str, launch: Subject, inputs: Inputs) -> Inputs:
    """The inputs, after the definition has made those that were drawn legal."""
    if definition.prepare is None:
        return inputs
    call = launch.call
    with np.errstate(all="ignore"), blaming(owner):
        results = _call(definition.prepare, call, inputs)
        arrays = _for_each_tensor(results, call.prototype.inputs, call.inputs)
    legal: Inputs = [[] for _ in inputs]
    for (at, _, _, given), array in zip(input_tensors(launch), arrays, strict=True):
        drawn = inputs[at][len(legal[at])]
        if given is None and array is not None:
            drawn = array.reshape(drawn.shape).astype(drawn.dtype)
        legal[at].append(drawn)
    return legal


def _call(function: Callable[..., Any], call: Call, inputs: Inputs) -> Any:
    extras.narrow_types()
    copies = ([array.copy() for array in group] for group in inputs)  # it may work in place
    arguments = [
        group if operand.dynamic else next(iter(group), None)
        for operand, group in zip(call.prototype.inputs, copies, strict=True)
    ]
    try:
        return function(call, *arguments)
    except TypeError as error:
        if "Tensor" in str(error) and "ndarray" in str(error):
            error.args = (f"{error}. It gets NumPy arrays; torch.from_numpy converts one",)
        raise


def _for_each_tensor(
    results: Any, operands: Sequence[Operand], slots: Sequence[Slot]
) -> list[Array | None]:
    """`results` has an entry for each operand, or else one for each tensor that is present."""
    results = list(results) if isinstance(results, list | tuple) else [results]
    if len(results) == len(operands) and all(
        isinstance(each, list | tuple) or slot is None or not operand.dynamic
        for operand, slot, each in zip(operands, slots, results, strict=True)
    ):
        results = [
            member
            for operand, slot, each in zip(operands, slots, results, strict=True)
            if slot is not None
            for member in (each if operand.dynamic else [each])
        ]
    tensors = [
        (operand.name, tensor)
        for operand, slot in zip(operands, slots, strict=True)
        for tensor in tensors_in(slot)
    ]
    if len(results) != len(tensors):
        names = listed(name for name, _ in tensors)
        raise PluginError(f"it gives {len(results)} arrays; the call has {len(tensors)}: {names}")
    return [_flat(each, *tensor) for each, tensor in zip(results, tensors, strict=True)]


def _flat(result: Any, name: str, tensor: Tensor) -> Array | None:
    if result is None:
        return None
    if hasattr(result, "detach"):  # PyTorch's, which gives NumPy no narrow floats
        result = result.detach().cpu()
        is_narrow = result.is_floating_point() and result.element_size() < 4
        result = (result.float() if is_narrow else result).resolve_conj().numpy()
    array = np.asarray(result)
    if array.dtype.kind in "OSU":
        raise PluginError(f"it gives {brief(result)} for {name}; accepted: an array of numbers")
    if is_float(array) and array.dtype.type.__module__ not in ("numpy", "ml_dtypes"):
        array = array.astype(np.float32)  # another library's narrow floats convert only to NumPy's
    if array.size not in (1, tensor.elements):
        raise PluginError(
            f"it gives the shape {list(array.shape)} for {name}, which has {list(tensor.shape)}"
        )
    return np.broadcast_to(array.ravel(), tensor.elements)
