"""Values for the inputs of a call."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from optiling._checking.values import Array, Inputs, float_info, is_float, numpy_dtype
from optiling._model.call import tensors_in
from optiling._model.dtypes import DType, integer_range
from optiling._model.errors import TilingRefused
from optiling._model.tensor import Tensor
from optiling.kernel import Subject
from optiling.schedule import Indices

# Few, so that neighbours and pairs are often equal; none is 0, which kernels write as a constant.
_FEW = (1, 2, 3, 5, 7)
_FLOAT_RANGE = -3.5, 3.5
# A share of the floats are round numbers: they tie with each other, and lie on thresholds.
_ROUND_STEP, _ROUND_SHARE, _MOST_ROUND = 0.25, 0.25, 8
_ZERO_SHARE, _LARGE_SHARE = 0.25, 0.125
# Past 32-bit integers and the range of half, while a cube still fits a float32.
_LARGEST_FLOAT = 2.0**34
# Past 32 bits, while a definition that computes in float64 stays exact.
_LARGEST_INTEGER = 2**46


def input_arrays(
    launch: Subject, seed: int, indices: Iterable[Indices] = (), *, full_mantissas: bool = False
) -> Inputs:
    """The caller's arrays and constants, and for the other inputs values drawn from `seed`.

    Without `full_mantissas` floats take a few values, whose sums are exact in any order.
    """
    rng = np.random.default_rng(seed)
    legal: dict[str, Indices] = {}
    for each in indices:  # an input that is used twice must suit both uses
        other = legal.get(each.tensor, each)
        bounds = max(each.first, other.first), min(each.stop, other.stop)
        legal[each.tensor] = Indices(each.tensor, *bounds, each.unique or other.unique)
    arrays: Inputs = [[] for _ in launch.call.inputs]
    for at, name, tensor, array in input_tensors(launch):
        if array is None:
            array = _drawn(tensor, legal.get(name), rng, full_mantissas)
            if tensor.special and tensor.elements:
                _SPECIAL[tensor.special](array, tensor, rng)
        arrays[at].append(array)
    return arrays


def input_tensors(launch: Subject) -> Iterator[tuple[int, str, Tensor, Array | None]]:
    """Each input tensor with its operand's position, its name, and its values if they are given."""
    call = launch.call
    slots = itertools.zip_longest(call.prototype.inputs, call.inputs, launch.values)
    for position, (operand, slot, value) in enumerate(slots):
        given = value if isinstance(value, list | tuple) else itertools.repeat(value)
        for at, (tensor, array) in enumerate(zip(tensors_in(slot), given, strict=False)):
            name = f"{operand.name}[{at}]" if operand.dynamic else operand.name
            yield position, name, tensor, array if isinstance(array, np.ndarray) else _const(tensor)


def _const(tensor: Tensor) -> Array | None:
    if tensor.const_value is None:
        return None
    return np.array(tensor.const_value).astype(numpy_dtype(tensor.dtype)).reshape(tensor.shape)


def _drawn(tensor: Tensor, indices: Indices | None, rng: Generator, full_mantissas: bool) -> Array:
    array = np.empty(tensor.elements, numpy_dtype(tensor.dtype))
    if indices and indices.first < indices.stop and not tensor.value_range:
        array[:] = _indices(tensor, indices, rng)
    elif is_float(array) and (full_mantissas or tensor.value_range):
        _fill_floats(array, tensor.value_range or _FLOAT_RANGE, rng)
    elif tensor.value_range:
        _fill_integers(array, tensor, rng)
    else:
        few = np.array((0, 1, 1) if tensor.dtype is DType.BOOL else _FEW)
        if "float" in tensor.dtype:
            few = few / 2 * [1, -1, 1, -1, 1]
        array[:] = few.astype(array.dtype)[rng.integers(len(few), size=array.size, dtype=np.uint8)]
    return array.reshape(tensor.shape)


def _indices(tensor: Tensor, indices: Indices, rng: Generator) -> Any:
    count = min(indices.stop, integer_range(tensor.dtype)[1] + 1) - indices.first
    if indices.unique and count < tensor.elements:
        raise TilingRefused(
            f"{indices.tensor} needs {tensor.elements} different values, but only {count} are"
            " legal; give its values"
        )
    return rng.choice(count, tensor.elements, replace=not indices.unique) + indices.first


def _fill_floats(array: Array, bounds: tuple[float, float], rng: Generator) -> None:
    if array.dtype.kind == "c":
        _fill_floats(array.real, bounds, rng)
        _fill_floats(array.imag, bounds, rng)
        return
    info = float_info(array)
    low, high = (min(max(each, float(info.min)), float(info.max)) for each in bounds)
    values = (low / 2 + (high / 2 - low / 2) * rng.random(array.size)) * 2
    rounded = np.rint(values / _ROUND_STEP) * _ROUND_STEP
    is_taken = (rng.random(array.size, np.float32) < _ROUND_SHARE) & (rounded != 0)
    array[:] = np.where(is_taken & (low <= rounded) & (rounded <= high), rounded, values)
    if bounds is not _FLOAT_RANGE:  # rounding to the dtype may have stepped over a bound
        stored = array.astype(np.float64)
        array[(stored < low) | (stored > high)] = low / 2 + high / 2


def is_round(array: Array) -> Array:
    """Which of these float32 or wider values are such as are drawn for ties and thresholds."""
    marks: Array = (np.abs(array) <= _MOST_ROUND) & (array.real % _ROUND_STEP == 0)
    return marks


def _integer_bounds(tensor: Tensor) -> tuple[int, int]:
    return (0, 1) if tensor.dtype is DType.BOOL else integer_range(tensor.dtype)


def _fill_integers(array: Array, tensor: Tensor, rng: Generator) -> None:
    assert tensor.value_range
    (low, high), (least, most) = tensor.value_range, _integer_bounds(tensor)
    first, last = max(math.ceil(low), least), min(math.floor(high), most)
    if first > last:
        raise TilingRefused(f"no {tensor.dtype} value lies in the range from {low} to {high}")
    wide = np.uint64 if tensor.dtype is DType.UINT64 else np.int64
    values = rng.integers(first, last, array.size, wide, endpoint=True)
    if array.size > 2:  # the ends are where indices go wrong
        values[rng.choice(array.size, 2, replace=False)] = first, last
    array[:] = values


def _few_places(array: Array, rng: Generator) -> Array:
    """So few that most rows have none. All inputs have the last, so that their values meet."""
    return np.append(rng.integers(array.size, size=math.isqrt(array.size) // 4), array.size - 1)


def _add_nans(array: Array, tensor: Tensor, rng: Generator) -> None:
    array.flat[_few_places(array, rng)] = np.nan


def _add_infinities(array: Array, tensor: Tensor, rng: Generator) -> None:
    places = _few_places(array, rng)
    array.flat[places] = rng.choice([np.inf, -np.inf], len(places))


def _add_zeros(array: Array, tensor: Tensor, rng: Generator) -> None:
    """Zeros of both signs and, if there are several rows, a whole row of them."""
    places = np.flatnonzero(rng.random(array.size) < _ZERO_SHARE)
    array.flat[places] = rng.choice([0.0, -0.0], len(places))
    row = array.shape[-1] if array.ndim and array.shape[-1] < array.size else 1
    array.flat[:row] = 0


def _add_large(array: Array, tensor: Tensor, rng: Generator) -> None:
    """Magnitudes of every order, of both signs. The product of two such floats is still finite."""
    places = np.append(np.flatnonzero(rng.random(array.size) < _LARGE_SHARE), array.size - 1)
    if is_float(array):
        top = min(0.98 * math.sqrt(float_info(array).max), _LARGEST_FLOAT)
        is_signed = True
    else:
        least, most = _integer_bounds(tensor)
        top, is_signed = min(most, _LARGEST_INTEGER), least < 0
    values = top ** rng.random(len(places))
    values[-1] = top ** rng.uniform(0.95, 1)
    array.flat[places] = values * rng.choice([1, -1], len(places)) if is_signed else values


_SPECIAL: dict[str, Callable[[Array, Tensor, Generator], None]] = {
    "nan": _add_nans,
    "inf": _add_infinities,
    "zero": _add_zeros,
    "large": _add_large,
}
