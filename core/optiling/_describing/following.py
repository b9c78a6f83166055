"""What following a description takes, whether its loops are summarised or run."""

import abc
import functools
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from optiling._describing.declarations import Declarations, parse_dtype
from optiling._describing.places import LoopFrame, calling_frame, is_ours, site_of
from optiling._model.call import Call, tensors_in
from optiling._model.dtypes import integer_range
from optiling._model.errors import PluginError, brief, listed
from optiling._model.integers import BLOCK_BYTES, REGISTER_BYTES, align_up
from optiling.kernel import Buffer, Launch, Subject
from optiling.kernel._index import Affine, Index, Lookup
from optiling.kernel._launch import Copy, How, Place
from optiling.kernel._steps import KernelHalts, Steps, integer
from optiling.schedule import Allocation, Indices, Region, Site, VectorUse
from optiling.schedule._family import Atomic

_HOWS, _ATOMICS = get_args(How), get_args(Atomic)


class BaseLaunch(Declarations):
    """Validates what a description does. A subclass gives meaning to its loops and copies."""

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data, subject)
        self.vector_uses: dict[VectorUse, None] = {}
        self.indices: dict[Indices, None] = {}
        self.margins: dict[str, float] = {}
        self.halted = self.waits = False
        # The barriers outside all loops, those that each core has met inside, and their sum here.
        self._common_barriers = self.phase = 0
        self.own_barriers: Counter[int] = Counter()
        self._cores = range(0)

    def follow(self, describe: Callable[[Launch[Any]], None]) -> None:
        """Runs the description. If the kernel halts, that is a finding."""
        try:
            describe(self)
        except KernelHalts as halt:
            self._halt(halt.rule, str(halt), halt)
        except ZeroDivisionError as error:
            self._halt("no-progress", "the kernel divides by a figure that is 0", error)
        else:
            if self._frames:
                raise PluginError("it leaves a loop early, with break or return")

    @property
    def phases(self) -> int:
        return self._common_barriers + max(self.own_barriers.values(), default=0) + 1

    def barrier(self) -> None:
        self.waits = True
        self.phase += 1
        if self._frames:
            self.own_barriers.update(self._cores)
        else:
            self._common_barriers += 1

    def vector(
        self, buffer: Buffer, nbytes: int, *, whole_registers: bool = False, scratch: bool = False
    ) -> None:
        nbytes = integer(nbytes, "the extent of a vector instruction")
        if nbytes < 0:
            self._find("integer-wrap", f"a vector instruction works on {nbytes} bytes")
        nbytes = align_up(nbytes, REGISTER_BYTES) if whole_registers else nbytes
        what = "code that works in whole registers" if whole_registers else "a vector instruction"
        site = site_of(calling_frame())
        use = VectorUse(*self._room(buffer), nbytes, what, site=site, scratch=scratch)
        self.vector_uses[use] = None

    def index(
        self,
        tensor: Place,
        position: Index,
        stop: Callable[[Call], int] | int,
        *,
        first: int = 0,
        unique: bool = False,
        skips: Callable[[int], bool] | None = None,
    ) -> Any:
        region, position = self._region(tensor, ("input",)), self._current(position, "a position")
        if "int" not in region.dtype:
            raise PluginError(f"{region.name} is {region.dtype}, so it cannot hold an index")
        stop = integer(stop(self.subject.call) if callable(stop) else stop, "an index's stop")
        first = integer(first, "an index's first value")
        self.indices[Indices(region.name, first, stop, unique)] = None
        if (point := position.first_outside(0, (region.elements or 0) - 1)) is not None:
            raise KernelHalts(
                "out-of-bounds",
                f"an index is read from element {position.at(point)} of {region.name},"
                f" which has {region.elements} elements",
            )
        values = self._given_values.get(region.name)
        if values is not None and (value := self._look_up(values, position)) is not None:
            return None if skips and skips(value) else value
        if first < stop:
            return Affine(first, {Lookup(stop - first, position, unique): 1})
        if skips:
            return None
        raise KernelHalts("out-of-bounds", f"no index in {region.name} can be legal")

    @functools.cached_property
    def _given_values(self) -> dict[str, Sequence[int]]:
        """The flat values of each integer input that came with them."""
        given: list[Any] = []
        for at, slot in enumerate(self.subject.call.inputs):
            value = self.subject.values[at] if at < len(self.subject.values) else None
            values = value if isinstance(value, list | tuple) else [value] * len(tensors_in(slot))
            given += zip(tensors_in(slot), values, strict=False)
        return {
            region.name: value.ravel()
            if hasattr(value, "__array_interface__")
            else tensor.const_value
            for region, (tensor, value) in zip(self.in_role("input"), given, strict=True)
            if "int" in region.dtype
        }

    @abc.abstractmethod
    def _look_up(self, values: Sequence[int], position: Affine) -> int | None:
        """The value at a position, if this reading can tell it."""

    def _halt(self, rule: str, message: str, error: Exception) -> None:
        theirs = [each for each in traceback.walk_tb(error.__traceback__) if not is_ours(each[0])]
        site = Site(theirs[-1][0].f_code.co_filename, theirs[-1][1]) if theirs else None
        self._find(rule, message, site=site)
        self.halted = True

    def _enter(self, frame: LoopFrame, cores: range | None = None) -> Iterator[None]:
        """Yields once, inside the frame. A generator, since descriptions hold it open in a loop.

        `cores` are those that an outermost frame runs on.
        """
        if (cores is None) != bool(self._frames):
            raise PluginError(
                "cores(), shares() or deal() must be the outermost loop, and only they"
            )
        if cores:
            self._cores, self.phase = cores, self._common_barriers + self.own_barriers[cores[0]]
        self._frames.append(frame)
        yield
        if self._frames[-1] is not frame:
            raise PluginError("it leaves a loop early, with break or return")
        self._frames.pop()  # not after an error, whose finding names the place

    def _launched(self, first: int, stop: int | None) -> range:
        stop = self.block_dim if stop is None else integer(stop, "the stop of cores()")
        return range(max(integer(first, "the first of cores()"), 0), min(stop, self.block_dim))

    def _sharers(self, steps: Steps, first: int, every: int) -> range:
        """The cores that take a step of `shares`."""
        if integer(first, "the first of shares()") < 0 or integer(every, "every") < 1:
            raise PluginError("shares() takes a first core from 0 up, and every from 1 up")
        return range(first, self.block_dim, every)[: max(steps.count, 0)]

    def _require_axes(self, axes: tuple[Steps, ...]) -> None:
        if not axes:
            raise PluginError("deal() needs at least one axis")
        for axis in axes[1:]:
            if axis.count <= 0:
                raise KernelHalts("no-progress", f"tile numbers are divided by {axis.count}")

    def _current(self, index: Index, what: str) -> Affine:
        """An index, which must depend only on loops that are still running."""
        if not isinstance(index, Affine):
            return Affine(integer(index, what), {})
        running = [loop for frame in self._frames for loop in frame.loops]
        for loop, stride in index.strides.items():
            if isinstance(loop, Lookup):
                self._current(loop.position, what)
            elif stride and loop.count > 1 and loop not in running:
                raise PluginError(f"{what} uses the index of a loop that has ended")
        return index

    def _note_held(self, what: str, value: Index, integer: str) -> tuple[Affine, int, int]:
        """Finds a wrap, notes how near one is, and returns the value and its type's range."""
        low, high = _range_of(integer)
        value = self._current(value, what)
        # Past this, a margin says nothing more, and a float could not hold it.
        used = min(value.highest(), high * 2**32) / high
        self.margins[what] = max(self.margins.get(what, 0), used)
        if (point := value.first_outside(low, high)) is not None:
            message = f"{what} reaches {value.at(point)} and wraps as {integer}"
            self._find("integer-wrap", message, point)
        return value, low, high

    def _region(self, place: Place, roles: tuple[str, ...]) -> Region:
        name, position = (place, 0) if isinstance(place, str) else place
        key = self._key(name, roles)
        regions = self.regions[key]
        if not 0 <= integer(position, "a tensor's position") < len(regions):
            raise KernelHalts(
                "out-of-bounds",
                f"a copy uses tensor {position} of {name}, which has {len(regions)}",
            )
        self.used.add(key)
        return regions[position]

    def _room(self, buffer: Buffer) -> tuple[Allocation, int]:
        """A buffer's allocation, cut off at its part's end, and the part's worst start."""
        if not isinstance(buffer, Buffer):
            raise PluginError(f"a buffer is {brief(buffer)}; accepted: one from launch.buffer()")
        whole = buffer._allocation or Allocation(*buffer)._replace(stage=self.stage)
        if whole.stage != self.stage and whole.site:
            self._find("unbound-tensor", f"the buffer {whole.name!r} is used after reset()")
        if type(buffer._start) is int and buffer._stop is None:
            return whole, buffer._start
        start = self._current(buffer._start, "a place in a buffer")
        lowest, highest = -(-start).highest(), start.highest()
        # Any start that is off a block stands for all, and else the last or a negative one does.
        steps = [stride for loop, stride in start.strides.items() if loop.count > 1]
        ragged = [
            at for at in (start.base, *(start.base + step for step in steps)) if at % BLOCK_BYTES
        ]
        worst = lowest if lowest < 0 else ragged[0] if ragged else highest
        if buffer._stop is not None:
            stop = min(worst + buffer.nbytes, whole.nbytes)
            whole = whole._replace(name=f"{whole.name}[{worst}:{stop}]", nbytes=stop)
        return whole, worst

    def _copy(self, copy: Copy, values: Any = None) -> Any:
        writes, place, start, length, buffer, rows, pitch, ub_pitch, how, atomic, fills = copy
        if not self._frames:
            raise PluginError("a copy must stand inside cores(), shares() or deal()")
        if how not in _HOWS:
            raise PluginError(f"how is {brief(how)}; accepted: {listed(_HOWS)}")
        if atomic is not None and atomic not in _ATOMICS:
            raise PluginError(f"atomic is {brief(atomic)}; accepted: {listed(_ATOMICS)}")
        length, rows = integer(length, "a copy's length"), integer(rows, "a copy's rows")
        pitch = integer(pitch, "a copy's pitch")
        ub_pitch = None if ub_pitch is None else integer(ub_pitch, "a copy's ub_pitch")
        start = self._current(start, "a copy's start")
        if not (length and rows):
            return None
        roles = ("output", "workspace") if writes else ("input", "output", "workspace")
        region = self._region(place, roles)
        if length < 0 or rows < 0:
            raise KernelHalts(
                "copy-limit", f"a copy of {region.name} has {rows} bursts of {length} elements"
            )
        copy = Copy(writes, place, start, length, buffer, rows, pitch, ub_pitch, how, atomic, fills)
        return self._move(copy, region, values)

    @abc.abstractmethod
    def _move(self, copy: Copy, region: Region, values: Any) -> Any: ...


@functools.cache
def _range_of(integer: str) -> tuple[int, int]:
    dtype = parse_dtype(integer)
    if "int" not in dtype:
        raise PluginError(f"held() takes an integer type such as 'uint32', not {brief(integer)}")
    return integer_range(integer)
