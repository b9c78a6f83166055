"""Running a real kernel on arrays, and holding its outputs to those under other tilings."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from attrs import evolve
from numpy.lib.stride_tricks import as_strided

from optiling._checking.subject import CheckSubject
from optiling._checking.values import Array, Inputs, LastWrite, Output, differs, numpy_dtype
from optiling._model.errors import OptilingError
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._registry.hooks import blaming
from optiling.kernel import Execution
from optiling.schedule import Family, Region
from optiling.schedule._findings import Finding

# Unwritten memory holds NaN, or in a second run a large number. What depends on it then differs.
POISON, OTHER_POISON = 0xFF, 0x7B
# Real kernels round after each instruction, and sum in the order that their tiling gives.
_ROUNDINGS = 8
_LEAST_TOLERANCE = 1e-4


def tolerance_of(dtype: "np.dtype[np.generic]") -> float:
    if dtype.kind in "biu" or "int" in dtype.name:
        return 0.0
    rounding = ml_dtypes.finfo(dtype).eps  # type: ignore[no-untyped-call]
    return max(_ROUNDINGS * float(rounding), _LEAST_TOLERANCE)


def _as_bytes(array: Array) -> memoryview:
    """The bytes that a kernel sees. They are the array's own, if it is contiguous."""
    array = np.asarray(array)
    if array.dtype.name in ("int4", "float4_e2m1fn"):  # NumPy keeps each in a byte of its own
        nibbles = np.append(array.ravel().view(np.uint8) & 0xF, np.zeros(array.size % 2, np.uint8))
        array = nibbles[::2] | nibbles[1::2] << 4
    return array.ravel().view(np.uint8).data.toreadonly()


def _from_bytes(data: bytes | bytearray | memoryview, region: Region) -> Array:
    raw = np.frombuffer(data, np.uint8)
    if not raw.flags.writeable:
        raw = raw.copy()
    if region.dtype.bits == 4:
        raw = np.stack([raw & 0xF, raw >> 4], axis=1).ravel()[: region.elements]
    return raw.view(numpy_dtype(region.dtype))


def execute(subject: CheckSubject, inputs: Inputs, poison: int = POISON) -> Execution:
    assert subject.kernel
    assert subject.kernel.run
    packed: list[list[Any]] = [list(map(_as_bytes, group)) for group in inputs]
    if not subject.kernel.takes_views:
        packed = [list(map(bytes, group)) for group in packed]
    with blaming(subject.describer):
        return subject.kernel.run(subject.launch(), packed, poison)


def outputs_of(execution: Execution) -> list[Output]:
    schedule = execution.schedule
    regions = [region for region in schedule.regions if region.role == "output"]
    outputs = []
    for region, data in zip(regions, execution.outputs or (), strict=True):
        writes = [each for each in schedule.families if each.writes and each.region == region]
        written = functools.partial(_written, region, writes)
        outputs.append(Output(region, _from_bytes(data, region), written, _writer(region, writes)))
    return outputs


def _written(region: Region, writes: Sequence[Family]) -> Array:
    """Which elements the families write. One that strays far outside the region is left out."""
    nbytes, slack = region.nbytes or 0, 4096
    marks = np.zeros(nbytes + slack, bool)
    for family in writes:
        low, stop = family.span()
        if low >= 0 and stop <= len(marks):
            axes = [*(loop[:2] for loop in family.loops), (family.bursts, family.pitch)]
            counts, strides = zip(
                *(axis for axis in axes if axis[1]), (family.length, 1), strict=True
            )
            as_strided(marks[family.first :], counts, strides)[...] = True
    if region.dtype.bits < 8:
        return marks[:nbytes].repeat(8 // region.dtype.bits)[: region.elements]
    return marks[: nbytes : region.dtype.bits // 8]


def _writer(region: Region, writes: Sequence[Family]) -> Callable[[int], LastWrite]:
    def writer_of(element: int) -> LastWrite:
        for family in sorted(writes, key=lambda family: -family.phase):
            for turns in family.turns_at(element * region.dtype.bits // 8):
                return *family.place(turns), family.site
        return None, None, None

    return writer_of


def _smaller_chips(platform: Platform) -> Iterator[tuple[str, Platform]]:
    """A tiling for any of these is as legal on the platform itself."""
    cores, half = platform.vector_cores // 3 | 1, platform.ub_bytes // 2 // 1024 * 1024
    if platform.vector_cores > 1:
        yield f"for {cores} cores", platform.limit_cores(cores)
    if half:
        one = min(platform.vector_cores, 1)
        yield (
            f"for one core and a UB of {half} bytes",
            evolve(platform, vector_cores=one, ub_bytes=half),
        )


def other_tilings(subject: CheckSubject) -> Iterator[tuple[str, Tiling]]:
    """The tilings of the same call on smaller chips, where they differ from the subject's."""
    seen = [subject.tiling]
    for what, chip in _smaller_chips(subject.platform):
        try:
            tiling = subject.retile(chip) if subject.retile else subject.tiling
        except OptilingError:  # a tiler need not serve a chip that does not exist
            continue
        if tiling not in seen and tiling.block_dim:
            seen.append(tiling)
            yield what, tiling


def differences(ours: Sequence[Output], theirs: Sequence[Output], how: str) -> Iterator[Finding]:
    """A finding for each output that another run gave otherwise. `how` says what that run was."""
    for (region, got, written, writer_of), other in zip(ours, theirs, strict=True):
        wrong = differs(got, other.values, False, tolerance_of(got.dtype))
        if wrong.any():  # what neither run wrote holds each one's poison
            wrong &= written() | other.written()
        if wrong.any():
            element = int(wrong.argmax())
            core, tile, site = writer_of(element)
            message = (
                f"element {element} of {region.name} is {got[element]}, but"
                f" {other.values[element]} {how}; {int(wrong.sum())} of {region.elements} elements"
                " differ"
            )
            yield Finding("tiling-dependent", message, core, tile, region.name, element, site=site)
