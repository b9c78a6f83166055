"""Global memory as NumPy arrays, for replay."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from optiling._checking.check import Subject
from optiling._checking.following import Region, locate
from optiling._checking.report import Finding
from optiling._checking.walk import Walk
from optiling._model.call import Call, tensors_in
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.integers import align_up
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling.kernel._index import affine
from optiling.kernel._launch import Copy

Array = NDArray[Any]
# Few, so that neighbours and pairs are often equal; none is 0, which kernels write as a constant.
_VALUES = (1, 2, 3, 5, 7)
_BLOCK_ELEMENTS = 256  # the most that a block copy can overrun: 32 bytes of bits


def _numpy_dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is DType.COMPLEX32:
        return np.dtype(np.uint32)  # NumPy has no such type, so its bits stand in
    try:
        return np.dtype(getattr(ml_dtypes, dtype, None) or str(dtype))
    except TypeError:
        raise TilingRefused(f"replay has no NumPy type for {dtype}") from None


class _Simulation(Walk):
    def __init__(
        self, data: Any, tiling: Tiling, call: Call, inputs: Sequence[Array], unit: int
    ) -> None:
        super().__init__(data, tiling, call)
        self._padding = unit
        self._memory: dict[Region, Array] = {}
        # For each element of an output, its last writer's place in `writers`; 0 if it has none.
        self.writer_of = {r: self._allocate(r, np.int32) for r in self.in_role("output")}
        self.writers: list[tuple[int | None, str | None]] = [(None, None)]
        for region, array in zip(self.in_role("input"), inputs, strict=True):
            self.memory(region)[: region.elements] = array.ravel()

    def _allocate(self, region: Region, dtype: Any) -> Array:
        return np.zeros(align_up(region.elements, self._padding), dtype)

    def memory(self, region: Region) -> Array:
        if region not in self._memory:
            self._memory[region] = self._allocate(region, _numpy_dtype(region.dtype))
        return self._memory[region]

    def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # An argument is None where its copy was empty, and then nothing is computed either.
        return None if any(each is None for each in arguments) else function(*arguments)

    def _move(self, copy: Copy, region: Region, values: Any) -> Any:
        if not copy.writes:
            return _window(self.memory(region), copy).copy()
        if values is None:
            raise PluginError(f"replay needs the values for the write of {region.name}")
        window = _window(self.memory(region), copy)
        window[...] = values
        if region in self.writer_of:
            _window(self.writer_of[region], copy)[...] = len(self.writers)
            self.writers.append(locate(tuple(self._frames), {}))


def _window(flat: Array, copy: Copy) -> Array:
    first = affine(copy.start).base
    last = first + (copy.rows - 1) * copy.pitch
    if min(first, last) < 0 or max(first, last) + copy.length > len(flat):
        raise IndexError(f"a copy leaves {copy.place}, although the check found it inside")
    raw = flat.view(f"V{flat.itemsize}")  # `as_strided` cannot carry ml_dtypes' types
    strides = (copy.pitch * flat.itemsize, flat.itemsize)
    return as_strided(raw[first:], (copy.rows, copy.length), strides).view(flat.dtype)


def _input_values(tensor: Tensor, given: object, rng: np.random.Generator) -> Array:
    dtype = _numpy_dtype(tensor.dtype)
    if isinstance(given, np.ndarray):
        return given
    if tensor.const_value is not None:
        return np.array(tensor.const_value).astype(dtype).reshape(tensor.shape)
    palette = np.array((0, 1, 1) if tensor.dtype is DType.BOOL else _VALUES)
    if "float" in tensor.dtype:
        palette = palette / 2 * [1, -1, 1, -1, 1]
    picks = rng.integers(len(palette), size=tensor.elements, dtype=np.uint8)
    return palette.astype(dtype)[picks].reshape(tensor.shape)


def _differs(got: Array, wanted: Array, exact: bool) -> Array:
    if exact:
        bits = (each.astype(got.dtype).view(f"V{got.itemsize}") for each in (got, wanted))
        differs: Array = next(bits) != next(bits)
        return differs
    # One rounding to the output's type, after a few in float32.
    rounding = ml_dtypes.finfo(got.dtype).eps  # type: ignore[no-untyped-call]
    tolerance = float(rounding) + 32 * float(np.finfo(np.float32).eps)
    wide = got.astype(np.float64), wanted.astype(np.float64)
    return ~np.isclose(*wide, rtol=tolerance, atol=1e-6, equal_nan=True)


def simulate(subject: Subject, given: Sequence[Any], seed: int, unit: int | None) -> list[Finding]:
    """Runs every tile, and returns a finding for each output that is not as defined."""
    call, rng = subject.call, np.random.default_rng(seed)
    assert subject.tiler.reference
    arrays: list[list[Array]] = []
    for slot, value in itertools.zip_longest(call.inputs, given):
        values = value if isinstance(value, list | tuple) else itertools.repeat(value)
        arrays.append(
            [_input_values(*pair, rng) for pair in zip(tensors_in(slot), values, strict=False)]
        )
    arguments = [
        group if operand.dynamic else next(iter(group), None)
        for operand, group in zip(call.prototype.inputs, arrays, strict=True)
    ]
    define, exact = subject.tiler.reference
    with np.errstate(all="ignore"):
        flat = [array for group in arrays for array in group]
        run, _ = subject.follow(_Simulation, flat, unit or _BLOCK_ELEMENTS)
        with blaming(f"the definition of {subject.tiler}"):
            defined = zip(
                call.prototype.outputs, call.outputs, define(call, *arguments), strict=True
            )
            expected = [
                np.asarray(array).ravel()
                for operand, slot, value in defined
                if slot is not None
                for array in (value if operand.dynamic else [value])
            ]
            outputs = zip(run.in_role("output"), expected, strict=True)
            return [f for region, wanted in outputs if (f := _compare(run, region, wanted, exact))]


def _compare(run: _Simulation, region: Region, wanted: Array, exact: bool) -> Finding | None:
    got, writer_of = run.memory(region)[: region.elements], run.writer_of[region][: region.elements]
    wrong = _differs(got, wanted, exact) | (writer_of == 0)
    if not wrong.any():
        return None
    element = int(wrong.argmax())
    core, tile = run.writers[writer_of[element]]
    outcome = "nothing" if core is None else f"{got[element]} from core {core}, tile {tile or 0}"
    message = (
        f"element {element} of {region.name} gets {outcome}, but the definition gives"
        f" {wanted[element]}; {int(wrong.sum())} of {region.elements} elements differ"
    )
    return Finding("wrong-value", message, core, tile, region.name, element)
