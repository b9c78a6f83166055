"""Values for a call's inputs, and the comparison of its outputs with the definition."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from optiling._model.call import Call, tensors_in
from optiling._model.dtypes import DType, integer_range
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling.kernel import Definition, Subject
from optiling.schedule import Indices, Region, Site
from optiling.schedule._findings import Finding

Array = NDArray[Any]
# For each input of the prototype, its tensors' arrays: none, one or several.
Inputs = list[list[Array]]
LastWrite = tuple[int | None, str | None, Site | None]
# Few, so that neighbours and pairs are often equal; none is 0, which kernels write as a constant.
_VALUES = (1, 2, 3, 5, 7)


class Output(NamedTuple):
    """What a run left in one output tensor, flat.

    `written()` marks the elements that it wrote, and `writer_of` gives the core, tile and site of
    an element's last write. Both take time, and a plain run needs neither.
    """

    region: Region
    values: Array
    written: Callable[[], Array]
    writer_of: Callable[[int], LastWrite] = lambda element: (None, None, None)


def numpy_dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is DType.COMPLEX32:
        return np.dtype(np.uint32)  # NumPy has no such type, so its bits stand in
    try:
        return np.dtype(getattr(ml_dtypes, dtype, None) or str(dtype))
    except TypeError:
        raise TilingRefused(f"replay has no NumPy type for {dtype}") from None


def input_arrays(launch: Subject, seed: int, indices: Iterable[Indices] = ()) -> Inputs:
    """The caller's arrays and constants, and for the other inputs values drawn from `seed`."""
    rng, call = np.random.default_rng(seed), launch.call
    legal: dict[str, Indices] = {}
    for each in indices:  # an input that is used twice must suit both uses
        other = legal.get(each.tensor, each)
        bounds = max(each.first, other.first), min(each.stop, other.stop)
        legal[each.tensor] = Indices(each.tensor, *bounds, each.unique or other.unique)
    arrays: Inputs = []
    for operand, slot, value in itertools.zip_longest(
        call.prototype.inputs, call.inputs, launch.values
    ):
        given = value if isinstance(value, list | tuple) else itertools.repeat(value)
        arrays.append([])
        for at, (tensor, array) in enumerate(zip(tensors_in(slot), given, strict=False)):
            name = f"{operand.name}[{at}]" if operand.dynamic else operand.name
            is_given = isinstance(array, np.ndarray)
            arrays[-1].append(array if is_given else _drawn(tensor, legal.get(name), rng))
    return arrays


def _drawn(tensor: Tensor, indices: Indices | None, rng: np.random.Generator) -> Array:
    dtype = numpy_dtype(tensor.dtype)
    if tensor.const_value is not None:
        return np.array(tensor.const_value).astype(dtype).reshape(tensor.shape)
    if indices and indices.first < indices.stop:
        count = min(indices.stop, integer_range(tensor.dtype)[1] + 1) - indices.first
        if indices.unique and count < tensor.elements:
            raise TilingRefused(
                f"{indices.tensor} needs {tensor.elements} different values, but only {count} are"
                " legal; give its values"
            )
        picks = rng.choice(count, tensor.elements, replace=not indices.unique) + indices.first
        return np.asarray(picks).astype(dtype).reshape(tensor.shape)
    palette = np.array((0, 1, 1) if tensor.dtype is DType.BOOL else _VALUES)
    if "float" in tensor.dtype:
        palette = palette / 2 * [1, -1, 1, -1, 1]
    picks = rng.integers(len(palette), size=tensor.elements, dtype=np.uint8)
    return palette.astype(dtype)[picks].reshape(tensor.shape)


def wrong_values(
    call: Call,
    definition: Definition,
    owner: str,
    inputs: Inputs,
    outputs: Sequence[Output],
    tolerance_of: Callable[[Any], float | None] = lambda dtype: None,
) -> list[Finding]:
    """A finding for each output that is not as defined. `owner` is blamed for a crash.

    `tolerance_of` gives a NumPy dtype's tolerance, for a definition that states none.
    """
    arguments = [
        group if operand.dynamic else next(iter(group), None)
        for operand, group in zip(call.prototype.inputs, inputs, strict=True)
    ]
    with np.errstate(all="ignore"), blaming(owner):
        results = definition.compute(call, *arguments)
        expected = [
            array
            for operand, slot, value in zip(
                call.prototype.outputs, call.outputs, results, strict=True
            )
            if slot is not None
            for array in (value if operand.dynamic else [value])
        ]
        compared = (
            _compare(
                output,
                array,
                definition.exact,
                definition.tolerance or tolerance_of(output.values.dtype),
            )
            for output, array in zip(outputs, expected, strict=True)
        )
        return [finding for finding in compared if finding]


def differs(got: Array, wanted: Array, exact: bool, tolerance: float | None = None) -> Array:
    """Which elements differ: in their bits or, unless `exact`, by more than their rounding.

    A `tolerance` replaces that. It is relative to the element, plus to the elements' usual size,
    since a difference of large terms keeps their errors.
    """
    if exact or got.dtype.kind in "biu" or "int" in got.dtype.name:
        bits = (each.astype(got.dtype).view(f"V{got.itemsize}") for each in (got, wanted))
        unequal: Array = next(bits) != next(bits)
        return unequal
    wide_type = np.complex128 if got.dtype.kind == "c" else np.float64
    wide = got.astype(wide_type), wanted.astype(wide_type)
    if tolerance:
        sizes = np.abs(wide[1][np.isfinite(wide[1])])
        least = tolerance * float(np.median(sizes)) if sizes.size else 0
    else:  # one rounding to the output's type, after a few in float32
        rounding = ml_dtypes.finfo(got.dtype).eps  # type: ignore[no-untyped-call]
        tolerance, least = float(rounding) + 32 * float(np.finfo(np.float32).eps), 0
    return ~np.isclose(*wide, rtol=tolerance, atol=max(least, 1e-6), equal_nan=True)


def _compare(output: Output, defined: Any, exact: bool, tolerance: float | None) -> Finding | None:
    region, got, written = output.region, output.values, output.written()
    if defined is None:
        if written.any() and not region.partial:
            raise PluginError(f"it gives None for {region.name}, which is not partly written")
        return None
    wanted = np.asarray(defined).ravel()
    wrong = differs(got, wanted, exact, tolerance)
    if not (region.in_place_of or region.initialised):  # what is not written has no value
        wrong = wrong & written if region.partial else wrong | ~written
    if not wrong.any():
        return None
    element = int(wrong.argmax())
    core, tile, site = output.writer_of(element)
    outcome = f"{got[element]}" if written[element] else "nothing"
    outcome += "" if core is None else f" from core {core}, tile {tile or 0}"
    message = (
        f"element {element} of {region.name} gets {outcome}, but the definition gives"
        f" {wanted[element]}; {int(wrong.sum())} of {region.elements} elements differ"
    )
    return Finding("wrong-value", message, core, tile, region.name, element, site=site)
