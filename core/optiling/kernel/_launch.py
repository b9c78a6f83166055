"""The object that a kernel description talks to."""

import abc
from collections.abc import Callable, Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling.kernel._dealing import Dealing
from optiling.kernel._index import Index
from optiling.kernel._steps import Step, Steps

Data = TypeVar("Data", covariant=True)
How = Literal["exact", "blocks", "backstep"]
# An operand's or a workspace region's name, or a dynamic operand's name and a position in it.
Place = str | tuple[str, int]


class Buffer(NamedTuple):
    """`copies` equal buffers in the UB, of `nbytes` each."""

    name: str
    nbytes: int
    copies: int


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


class Launch(abc.ABC, Generic[Data]):
    """One launch of a kernel: the record `data`, the tiling `key` and the `block_dim`.

    When checking, a loop runs once for all its equal steps, with an `Index` in place of a number.
    So a description may branch on `data` and on lengths, but not on numbers and starts, and it
    may not leave a loop early or carry a value from one turn to the next.
    """

    def __init__(self, data: Data, key: int, block_dim: int) -> None:
        self.data, self.key, self.block_dim = data, key, block_dim

    @abc.abstractmethod
    def dtype(self, operand: str) -> DType:
        """The dtype of an input or output, for which the kernel was compiled."""

    @abc.abstractmethod
    def has(self, operand: str) -> bool:
        """Whether an optional input or output is present."""

    @abc.abstractmethod
    def buffer(self, name: str, nbytes: int, copies: int = 1) -> Buffer:
        """Allocates UB on every core, each copy rounded up to 32 bytes. Call it outside loops."""

    @abc.abstractmethod
    def workspace(self, name: str, elements: int, dtype: str = "uint8") -> None:
        """Takes the next region of the workspace. Copies may then use its name."""

    @abc.abstractmethod
    def barrier(self) -> None:
        """Says that the kernel waits for all its cores."""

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
    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        """The numbers of the launched cores from `first` up to `stop`."""

    @abc.abstractmethod
    def deal(self, dealing: Dealing, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        """Tiles dealt to cores. A tile's number counts through `axes`, the last one fastest."""

    @abc.abstractmethod
    def loop(self, steps: Steps) -> Iterator[Step]:
        """The steps, one after another on the current core."""

    @abc.abstractmethod
    def shares(self, steps: Steps) -> Iterator[Step]:
        """The steps, one for each core: core `i` takes step `i`."""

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
        `blocks` for `DataCopy`, or `backstep` for a `DataCopy` that steps back to cover a ragged
        end with one more block. With no `buffer`, no copy instruction is involved.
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
    ) -> None:
        """The reverse of `read`. Replay writes `values`: a constant, or a tile."""
        pitch = length if pitch is None else pitch
        self._copy(Copy(True, tensor, start, length, buffer, rows, pitch, ub_pitch, how), values)

    def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """In replay, `function(*arguments)`, where a tile is a NumPy array of rows by length."""
        return None

    @abc.abstractmethod
    def _copy(self, copy: Copy, values: Any = None) -> Any: ...
