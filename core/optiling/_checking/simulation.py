"""Running a description on NumPy arrays, for replay."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from optiling import kernel as kernels
from optiling._checking import extras
from optiling._checking.subject import CheckSubject
from optiling._checking.values import Array, Inputs, LastWrite, Output, numpy_dtype
from optiling._describing.places import calling_frame, locate, site_of
from optiling._describing.walk import Walk
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.integers import BLOCK_BYTES, align_up
from optiling._registry.hooks import blaming
from optiling.kernel._index import affine
from optiling.kernel._launch import Copy
from optiling.schedule import Region, Schedule

_BLOCK_ELEMENTS = 8 * BLOCK_BYTES  # the most that a block copy can overrun: 32 bytes of bits
_MAX_REPEATED_COPIES = 2_000_000
_COMBINE = {"add": np.add, "max": np.maximum, "min": np.minimum}
# What the padding of a write leaves behind: NaN in the float types, and -1 in the signed ones.
_POISON = 0xFF


class _Memory:
    """The values of all regions, and who last wrote each element of an output."""

    def __init__(self, schedule: Schedule, inputs: Inputs) -> None:
        unit = schedule.padding_unit or _BLOCK_ELEMENTS
        self.values: dict[tuple[str, str], Array] = {}
        # For each element of an output, its last writer's place in `writers`; 0 if it has none.
        self.writer_of: dict[str, Array] = {}
        self.writers: list[LastWrite] = [(None, None, None)]
        given = itertools.chain.from_iterable(inputs)
        for region in schedule.regions:
            size, dtype = align_up(region.elements or 0, unit), numpy_dtype(region.dtype)
            if region.in_place_of:
                values = self.values[region.in_place_of, "input"].view(dtype)
            else:
                values = np.zeros(size, dtype)
            if region.role == "input":
                values[: region.elements] = next(given).ravel()
            elif region.role == "output":
                self.writer_of[region.name] = np.zeros(size, np.int32)
            self.values[region[:2]] = values

    def output(self, region: Region) -> Output:
        writer_of = self.writer_of[region.name][: region.elements]
        values = self.values[region[:2]][: region.elements]
        return Output(region, values, lambda: writer_of > 0, lambda at: self.writers[writer_of[at]])


class _Simulation(Walk):
    """One run of a description, in which the copies of `only_phase` take effect, or else all.

    Where a barrier stands inside the loop over cores, one core would run past it before the next
    has begun. So each phase gets a run of its own, and `earlier` keeps what was read before it.
    """

    def __init__(
        self,
        data: Any,
        launch: kernels.Subject,
        memory: _Memory,
        only_phase: int | None,
        earlier: dict[int, Array],
    ) -> None:
        super().__init__(data, launch)
        self._memory, self._only_phase, self._earlier = memory, only_phase, earlier
        self._reads = itertools.count()

    def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # An argument is None where its copy was empty, and then nothing is computed either.
        return None if any(each is None for each in arguments) else function(*arguments)

    def _move(self, copy: Copy, region: Region, values: Any) -> Any:
        flat = self._memory.values[region[:2]]
        if not copy.writes:
            tile, number = _window(flat, copy).copy(), next(self._reads)
            if self.phase == self._only_phase:
                self._earlier[number] = tile.copy()
            return self._earlier[number].copy() if number in self._earlier else tile
        if values is None:
            raise PluginError(f"replay needs the values for the write of {region.name}")
        if self._only_phase in (None, self.phase):
            self._write(flat, copy, region, values)
        return None

    def _write(self, flat: Array, copy: Copy, region: Region, values: Any) -> None:
        reach = copy
        if copy.how == "padded":
            reach = copy._replace(
                length=align_up(copy.length, 8 * BLOCK_BYTES // region.dtype.bits)
            )
            if not copy.atomic:
                poison = np.full(flat.itemsize, _POISON, np.uint8).view(flat.dtype)
                _window(flat, reach)[:, copy.length :] = poison
        window = _window(flat, copy)
        if copy.atomic:
            values = _COMBINE[copy.atomic](window, np.asarray(values).astype(flat.dtype))
        window[...] = values
        if region.role == "output":
            writers = self._memory.writers
            _window(self._memory.writer_of[region.name], reach)[...] = len(writers)
            writers.append((*locate(self._frames, {}), site_of(calling_frame())))


def _window(flat: Array, copy: Copy) -> Array:
    first = affine(copy.start).base
    last = first + (copy.rows - 1) * copy.pitch
    if min(first, last) < 0 or max(first, last) + copy.length > len(flat):
        raise IndexError(f"a copy leaves {copy.place}, although the check found it inside")
    raw = flat.view(f"V{flat.itemsize}")  # `as_strided` cannot carry ml_dtypes' types
    strides = (copy.pitch * flat.itemsize, flat.itemsize)
    return as_strided(raw[first:], (copy.rows, copy.length), strides).view(flat.dtype)


def simulate(subject: CheckSubject, inputs: Inputs, schedule: Schedule) -> list[Output]:
    """Runs every tile of a described kernel, and returns its outputs."""
    describe = subject.kernel and subject.kernel.describe
    assert describe
    extras.narrow_types()
    launch, earlier = subject.launch()._replace(values=inputs), dict[int, Array]()

    def run(memory: _Memory, only_phase: int | None) -> _Simulation:
        simulation = _Simulation(subject.data(), launch, memory, only_phase, earlier)
        with np.errstate(all="ignore"), blaming(subject.describer):
            simulation.follow(describe)
        return simulation

    memory = _Memory(schedule, inputs)
    whole = run(memory, None)
    if whole.own_barriers:
        copies = whole.phases * sum(family.copies for family in schedule.families)
        if copies > _MAX_REPEATED_COPIES:
            raise TilingRefused(
                f"{subject.call.prototype.op}: with {whole.phases} phases inside its loops, replay"
                f" would follow {copies} copies; it takes {_MAX_REPEATED_COPIES} at most"
            )
        memory = _Memory(schedule, inputs)
        for phase in range(whole.phases):
            run(memory, phase)
    return [memory.output(region) for region in schedule.regions if region.role == "output"]
