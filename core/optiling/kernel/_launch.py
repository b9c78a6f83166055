"""The object that a kernel description talks to."""

import abc
from collections.abc import Callable, Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling.kernel._buffer import Buffer
from optiling.kernel._dealing import Deal
from optiling.kernel._index import Index
from optiling.kernel._steps import Step, Steps
from optiling.schedule._family import Atomic

Data = TypeVar("Data", covariant=True)
How = Literal["exact", "blocks", "padded", "backstep"]
# An operand's or a workspace region's name, or a dynamic operand's name and a position in it.
Place = str | tuple[str, int]


class Copy(NamedTuple):
    """One transfer of `rows` bursts. All figures count elements."""

    writes: bool
    place: Place
    start: Index
    length: int
    buffer: Buffer | None
    rows: int
    pitch: int
    ub_pitch: int | None
    how: How
    atomic: Atomic | None = None
    fills: bool = False


class Launch(abc.ABC, Generic[Data]):
    """One launch of a kernel: the record `data`, the tiling `key` and the `block_dim`.

    `arch` is the number of the architecture that it runs on, such as 2201.

    When checking, a loop runs once for all its equal steps, with an `Index` in place of a number.
    So a description may branch on `data` and on lengths, but not on numbers and starts, and it
    may not leave a loop early. One that carries a value from turn to turn is followed tile by
    tile, which works only for small cases.
    """

    def __init__(self, data: Data, key: int, block_dim: int, arch: int | None = None) -> None:
        self.data, self.key, self.block_dim, self.arch = data, key, block_dim, arch

    @abc.abstractmethod
    def dtype(self, operand: str) -> DType:
        """The dtype of an input or output, for which the kernel was compiled."""

    @abc.abstractmethod
    def has(self, operand: str) -> bool:
        """Whether an optional input or output is present."""

    @abc.abstractmethod
    def buffer(
        self, name: str, nbytes: int, copies: int = 1, *, position: str | None = None
    ) -> Buffer:
        """Allocates UB on every core, each copy rounded up to 32 bytes. Call it outside loops.

        `position` is `VECIN` or `VECOUT` for a queue, of whose buffers a chip has only a few.
        """

    @abc.abstractmethod
    def reset(self) -> None:
        """Releases all buffers, as `pipe.Reset()` does. Call it outside loops."""

    @abc.abstractmethod
    def vector(
        self, buffer: Buffer, nbytes: int, *, whole_registers: bool = False, scratch: bool = False
    ) -> None:
        """Says that an instruction works on the first `nbytes` of a buffer, or of a part of one.

        With `whole_registers` it goes on to the next 256 bytes. With `scratch` it also uses the
        UB's fixed scratch, as `Select` does.
        """

    @abc.abstractmethod
    def workspace(self, name: str, elements: int, dtype: str = "uint8") -> None:
        """Takes the next region of the workspace, after the system's part. Copies use its name."""

    @abc.abstractmethod
    def direct_launch(self) -> None:
        """Says that the kernel is launched without CANN's entry code, and skips no workspace."""

    @abc.abstractmethod
    def in_place(self, output: str, input: str) -> None:
        """Says that an output is the same memory as an input. Equal names say so already."""

    @abc.abstractmethod
    def overwritten(self, input: str) -> None:
        """Says that the kernel writes all of an input, for which the operator has no output."""

    @abc.abstractmethod
    def partly_written(self, output: str, *, unless: Callable[[Call], bool] | None = None) -> None:
        """Says that the kernel is not meant to write all of an output, `unless` the call asks."""

    @abc.abstractmethod
    def initialised(self, name: str) -> None:
        """Says that an output or a workspace region holds zeros before the launch."""

    @abc.abstractmethod
    def rewritten(self, output: str) -> None:
        """Says that a core may write a place of an output again, with no barrier between."""

    @abc.abstractmethod
    def unused(self, input: str) -> None:
        """Says that the kernel has no need to read a required input."""

    @abc.abstractmethod
    def simt(self) -> None:
        """Says that the kernel has SIMT code, which takes a part of the UB as its cache."""

    @abc.abstractmethod
    def waive(self, rule: str, reason: str, tensor: str | None = None) -> None:
        """Turns a rule's findings into notes that give the reason: all, or those of one tensor."""

    @abc.abstractmethod
    def barrier(self) -> None:
        """Waits for all cores, as `SyncAll` does. The copies after it are in the next phase."""

    @abc.abstractmethod
    def one_block_per_core(self) -> None:
        """Says that the kernel needs a physical core for each block."""

    @abc.abstractmethod
    def whole_units(self, elements: int) -> None:
        """Says that the kernel rounds tensors up to this many elements, and so runs past them."""

    @abc.abstractmethod
    def unchecked(self, what: str) -> None:
        """Names a part of the kernel that the description leaves out, for the report."""

    @abc.abstractmethod
    def expect(self, what: str, stated: object, actual: Callable[[Call], object] | object) -> None:
        """Requires what the key or a field `stated` to equal `actual`.

        `actual` is a value or, where it takes shapes or attributes, a function of the `Call`.
        """

    @abc.abstractmethod
    def held(self, what: str, value: Index, integer: str) -> Index:
        """`value`, which the kernel holds in a narrow `integer` type such as `"uint32"`."""

    @abc.abstractmethod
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
        """The value at `position` of an integer input, as an `Index` to make addresses from.

        It is any value from `first` up to `stop`, which may be a function of the `Call`, unless
        the call gives the input's values. `unique` says that no two are equal. For a value that
        the kernel `skips`, the result is `None`. This is no copy: describe that with `read`.
        """

    @abc.abstractmethod
    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        """The numbers of the launched cores from `first` up to `stop`."""

    @abc.abstractmethod
    def deal(self, dealing: Deal, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        """Tiles dealt to cores. A tile's number counts through `axes`, the last one fastest."""

    @abc.abstractmethod
    def loop(self, steps: Steps) -> Iterator[Step]:
        """The steps, one after another on the current core."""

    @abc.abstractmethod
    def shares(self, steps: Steps, *, first: int = 0, every: int = 1) -> Iterator[Step]:
        """The steps, one for each core: core `first + i * every` takes step `i`."""

    def read(
        self,
        tensor: Place,
        start: Index,
        length: int,
        buffer: Buffer | None,
        *,
        rows: int = 1,
        pitch: int | None = None,
        ub_pitch: int | None = None,
        how: How = "exact",
    ) -> Any:
        """Copies `rows` bursts of `length` elements into `buffer`, and returns them for `compute`.

        Bursts start `pitch` elements apart in the tensor (adjacent by default), and `ub_pitch`
        apart in the UB (by default on the next 32 bytes). `how` is `exact` for `DataCopyPad`,
        `blocks` for `DataCopy`, `padded` for a `DataCopy` that rounds the length up to 32 bytes,
        or `backstep` for one that steps back to cover a ragged end with one more block. With no
        `buffer`, no copy instruction is involved.
        `tensor` is a name, or `(name, position)` within a dynamic operand.
        """
        pitch = length if pitch is None else pitch
        return self._copy(Copy(False, tensor, start, length, buffer, rows, pitch, ub_pitch, how))

    def write(
        self,
        tensor: Place,
        start: Index,
        length: int,
        buffer: Buffer | None,
        values: Any = None,
        *,
        rows: int = 1,
        pitch: int | None = None,
        ub_pitch: int | None = None,
        how: How = "exact",
        atomic: Atomic | None = None,
    ) -> None:
        """The reverse of `read`. Replay writes `values`: a constant, or a tile.

        `atomic` is `add`, `max` or `min` for a write that is combined with what is there.
        """
        pitch = length if pitch is None else pitch
        copy = Copy(True, tensor, start, length, buffer, rows, pitch, ub_pitch, how, atomic)
        self._copy(copy, values)

    def fill(self, tensor: Place, start: Index, length: int, value: Any = 0) -> None:
        """Sets elements to a constant, as `InitOutput` does. Later writes may replace them."""
        self._copy(
            Copy(True, tensor, start, length, None, 1, length, None, "exact", fills=True), value
        )

    def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """In replay, `function(*arguments)`, where a tile is a NumPy array of rows by length."""
        return None

    @abc.abstractmethod
    def _copy(self, copy: Copy, values: Any = None) -> Any: ...
