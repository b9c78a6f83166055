"""Running a real kernel on arrays, under its own tiling and under others."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.lib.stride_tricks import as_strided

from optiling._checking.subject import CheckSubject
from optiling._checking.values import Array, Inputs, LastWrite, Output, numpy_dtype
from optiling._model.errors import OptilingError
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._registry.hooks import blaming
from optiling.kernel import Execution
from optiling.schedule import Family, Region, Site

# Unwritten memory holds NaN, or in a second run a large number. What depends on it then differs.
POISON, OTHER_POISON = 0xFF, 0x7B


def _as_bytes(array: Array) -> memoryview:
    """The bytes that a kernel sees. They are the array's own, if it is contiguous."""
    array = np.asarray(array)
    if array.dtype.name in ("int4", "float4_e2m1fn"):  # NumPy keeps each in a byte of its own
        nibbles = np.append(array.ravel().view(np.uint8) & 0xF, np.zeros(array.size % 2, np.uint8))
        array = nibbles[::2] | nibbles[1::2] << 4
    elif array.dtype.name == "uint1":
        array = np.packbits(array.ravel().view(np.uint8) & 1, bitorder="little")
    return array.ravel().view(np.uint8).data.toreadonly()


def _from_bytes(data: bytes | bytearray | memoryview, region: Region) -> Array:
    raw = np.frombuffer(data, np.uint8)
    if not raw.flags.writeable:
        raw = raw.copy()
    if region.dtype.bits == 4:
        raw = np.stack([raw & 0xF, raw >> 4], axis=1).ravel()[: region.elements]
    elif region.dtype.bits == 1:
        raw = np.unpackbits(raw, count=region.elements, bitorder="little")
    return raw.view(numpy_dtype(region.dtype))


def _packed(subject: CheckSubject, inputs: Inputs) -> list[list[Any]]:
    packed = [list(map(_as_bytes, group)) for group in inputs]
    takes_views = subject.kernel and subject.kernel.takes_views
    return packed if takes_views else [list(map(bytes, group)) for group in packed]


def execute(subject: CheckSubject, inputs: Inputs, poison: int = POISON) -> Execution:
    assert subject.kernel
    assert subject.kernel.run
    with blaming(subject.describer):
        return subject.kernel.run(subject.launch(), _packed(subject, inputs), poison)


def last_writers(
    subject: CheckSubject, inputs: Inputs, output: str, element: int
) -> Sequence[tuple[str, Site | None]]:
    """The instructions that led to an element, the latest first, if the kernel can tell."""
    if not (subject.kernel and subject.kernel.writers):
        return ()
    with blaming(subject.describer):
        launch, packed = subject.launch(), _packed(subject, inputs)
        return subject.kernel.writers(launch, packed, POISON, output, element)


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


def _smaller_chips(platform: Platform, has_cubes: bool) -> Iterator[tuple[str, Platform]]:
    """A tiling for any of these is as legal on the platform itself."""
    cores, half = platform.vector_cores // 3 | 1, platform.ub_bytes // 2 // 1024 * 1024
    if has_cubes:  # a tiler may count either kind, so their ratio stays
        cubes, ratio = platform.cube_cores // 3 | 1, platform.vector_cores // platform.cube_cores
        fewer = evolve(platform, cube_cores=cubes, vector_cores=cubes * ratio)
        yield f"for {cubes} cube cores", fewer
        one_block = evolve(platform, cube_cores=1, vector_cores=ratio, ub_bytes=half)
        yield f"for one cube core and a UB of {half} bytes", one_block
        return
    if platform.vector_cores > 1:
        yield f"for {cores} cores", platform.limit_cores(cores)
    if half:
        one = min(platform.vector_cores, 1)
        yield (
            f"for one core and a UB of {half} bytes",
            evolve(platform, vector_cores=one, ub_bytes=half),
        )


def other_tilings(subject: CheckSubject, has_cubes: bool) -> Iterator[tuple[str, Tiling]]:
    """The tilings of the same call on smaller chips, where they differ from the subject's.

    There are none if the tiler draws random numbers, such as a seed.
    """
    if not subject.retile:
        return
    seen = [subject.tiling]
    for what, chip in _smaller_chips(
        subject.platform, has_cubes and subject.platform.cube_cores > 0
    ):
        try:
            tiling = subject.retile(chip)
            if subject.retile(chip) != tiling:
                return
        except OptilingError:  # a tiler need not serve a chip that does not exist
            continue
        if tiling not in seen and tiling.block_dim:
            seen.append(tiling)
            yield what, tiling
