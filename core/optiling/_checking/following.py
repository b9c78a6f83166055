"""What following a description takes, whether its loops are summarised or run."""

import abc
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from optiling._checking.report import Finding
from optiling._model.call import Call, tensors_in
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, brief
from optiling._model.integers import BLOCK_BYTES, align_up
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor
from optiling.kernel._dealing import Dealing
from optiling.kernel._index import Index, Loop, Point, affine
from optiling.kernel._launch import Buffer, Copy, Launch
from optiling.kernel._steps import KernelHalts, Steps


class Region(NamedTuple):
    """A stretch of global memory: an operand, one tensor of a dynamic one, or workspace."""

    role: str
    name: str
    elements: int
    dtype: DType


class Frame(NamedTuple):
    """An open loop. `number` is its step, its dealt tile or, for `cores`, its core."""

    number: Index
    loops: tuple[Loop, ...] = ()
    # Set for the outermost frame, which decides the core.
    core_of: Callable[[int], int] | None = None
    dealing: Dealing | None = None


def locate(frames: tuple[Frame, ...], point: Point) -> tuple[int | None, str | None]:
    """The core and the tile at a point of these loops. Nested tiles read as `12.3`."""
    if not frames:
        return None, None
    numbers = [affine(frame.number).at(point) for frame in frames]
    first = frames[0]
    tile = ".".join(map(str, numbers if first.dealing else numbers[1:]))
    return first.core_of(numbers[0]) if first.core_of else None, tile or None


def finding_at(
    rule: str,
    message: str,
    frames: tuple[Frame, ...] = (),
    point: Point | None = None,
    tensor: str | None = None,
    element: int | None = None,
) -> Finding:
    core, tile = locate(frames, point or {})
    where = "" if core is None else f"core {core}{f', tile {tile}' if tile else ''}: "
    return Finding(rule, where + message, core, tile, tensor, element)


class Follower(Launch[Any]):
    """Keeps what a description declares. A subclass gives meaning to its loops and copies."""

    def __init__(self, data: Any, tiling: Tiling, call: Call) -> None:
        super().__init__(data, tiling.tiling_key, tiling.block_dim)
        self._call = call
        self._frames: list[Frame] = []
        self.findings: list[Finding] = []
        self.buffers: list[Buffer] = []
        self.waits = self.needs_own_core = False
        self.unit: int | None = None
        self.regions: dict[tuple[str, str], list[Region]] = {}
        prototype = call.prototype
        for role, operands, slots in (
            ("input", prototype.inputs, call.inputs),
            ("output", prototype.outputs, call.outputs),
        ):
            for operand, slot in zip(operands, slots, strict=True):
                self.regions[role, operand.name] = [
                    _region(
                        role, f"{operand.name}[{at}]" if operand.dynamic else operand.name, each
                    )
                    for at, each in enumerate(tensors_in(slot))
                ]

    def follow(self, describe: Callable[[Launch[Any]], None]) -> bool:
        """Runs the description. False if the kernel halts, which is then a finding."""
        try:
            describe(self)
        except KernelHalts as halt:
            self._find(halt.rule, str(halt))
        except ZeroDivisionError:
            self._find("no-progress", "the kernel divides by a figure that is 0")
        else:
            if self._frames:
                raise PluginError("it leaves a loop early, with break or return")
            return True
        return False

    def in_role(self, role: str) -> list[Region]:
        return [each for group in self.regions.values() for each in group if each.role == role]

    def dtype(self, operand: str) -> DType:
        regions = self._regions(operand, ("input", "output"))
        if not regions:
            raise PluginError(f"{operand} is absent, so it has no dtype; ask has() first")
        return regions[0].dtype

    def has(self, operand: str) -> bool:
        return bool(self._regions(operand, ("input", "output")))

    def buffer(self, name: str, nbytes: int, copies: int = 1) -> Buffer:
        if self._frames:
            raise PluginError(f"the buffer {name!r} is allocated inside a loop")
        if nbytes < 0:
            self._find("ub-overflow", f"the buffer {name!r} asks for {nbytes} bytes")
        self.buffers.append(Buffer(name, align_up(max(nbytes, 0), BLOCK_BYTES), copies))
        return self.buffers[-1]

    def workspace(self, name: str, elements: int, dtype: str = "uint8") -> None:
        if elements < 0:
            self._find("integer-wrap", f"the workspace region {name!r} has {elements} elements")
        region = Region("workspace", name, max(elements, 0), DType.parse(dtype))
        self.regions["workspace", name] = [region]

    def barrier(self) -> None:
        self.waits = self.needs_own_core = True

    def one_block_per_core(self) -> None:
        self.needs_own_core = True

    def whole_units(self, elements: int) -> None:
        self.unit = elements

    def unchecked(self, what: str) -> None:
        self.findings.append(Finding("unchecked", f"not described, so not checked: {what}"))

    def expect(self, what: str, stated: object, actual: Callable[[Call], object] | object) -> None:
        needed = actual(self._call) if callable(actual) else actual
        if stated != needed:
            message = f"{what} is {brief(stated)}, but this call needs {brief(needed)}"
            self._find("operand-mismatch", message)

    def _find(self, rule: str, message: str, point: Point | None = None) -> None:
        self.findings.append(finding_at(rule, message, tuple(self._frames), point))

    def _regions(self, name: str, roles: tuple[str, ...]) -> list[Region]:
        for role in roles:
            if (role, name) in self.regions:
                return self.regions[role, name]
        raise PluginError(f"there is no {' or '.join(roles)} named {name!r}")

    def _enter(self, frame: Frame) -> Iterator[None]:
        """Yields once, inside the frame. A generator, since descriptions hold it open in a loop."""
        if bool(frame.core_of) == bool(self._frames):
            raise PluginError(
                "cores(), shares() or deal() must be the outermost loop, and only they"
            )
        self._frames.append(frame)
        yield
        self._frames.pop()  # not after an error, whose finding names the place

    def _launched(self, first: int, stop: int | None) -> range:
        return range(max(first, 0), self.block_dim if stop is None else min(stop, self.block_dim))

    def _require_axes(self, axes: tuple[Steps, ...]) -> None:
        for axis in axes[1:]:
            if axis.count <= 0:
                raise KernelHalts("no-progress", f"tile numbers are divided by {axis.count}")

    def _copy(self, copy: Copy, values: Any = None) -> Any:
        if not self._frames:
            raise PluginError("a copy must stand inside cores(), shares() or deal()")
        if not (copy.length and copy.rows):
            return None
        name, position = (copy.place, 0) if isinstance(copy.place, str) else copy.place
        roles = ("output", "workspace") if copy.writes else ("input", "output", "workspace")
        regions = self._regions(name, roles)
        if not 0 <= position < len(regions):
            raise KernelHalts(
                "out-of-bounds",
                f"a copy uses tensor {position} of {name}, which has {len(regions)}",
            )
        if copy.length < 0 or copy.rows < 0:
            raise KernelHalts(
                "copy-limit", f"a copy of {name} has {copy.rows} bursts of {copy.length} elements"
            )
        return self._move(copy, regions[position], values)

    @abc.abstractmethod
    def _move(self, copy: Copy, region: Region, values: Any) -> Any: ...


def _region(role: str, name: str, tensor: Tensor) -> Region:
    return Region(role, name, tensor.elements, tensor.dtype)
