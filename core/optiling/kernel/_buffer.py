"""A description's handle on a buffer, or on a part of one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from optiling._model.errors import PluginError
from optiling.kernel._index import Affine, Index, affine
from optiling.kernel._steps import integer
from optiling.schedule import Allocation

if TYPE_CHECKING:
    # mypy takes any slice of a tuple for a tuple, whatever `__getitem__` says.
    class _Fields:
        name: str
        nbytes: int
        copies: int

        def __init__(self, name: str, nbytes: int, copies: int) -> None: ...
        def __iter__(self) -> Iterator[Any]: ...
        def __getitem__(self, key: Any) -> Any: ...

else:

    class _Fields(NamedTuple):
        name: str
        nbytes: int
        copies: int


class Buffer(_Fields):
    """`copies` equal buffers in the UB, of `nbytes` each.

    A slice, in bytes, is a part of each copy: `queue[512:]`, or `queue[512:1024]`. It may start
    at an `Index`.
    """

    # Where it lies: in which allocation, from which byte, and up to which if not to the end.
    _allocation: Allocation | None = None
    _start: Index = 0
    _stop: Index | None = None

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return super().__getitem__(key)
        if key.step is not None:
            raise PluginError(f"a part of the buffer {self.name!r} cannot have a step")
        start = self._start + _byte(0 if key.start is None else key.start)
        stop = self._stop if key.stop is None else self._start + _byte(key.stop)
        if stop is not None and self._stop is not None and affine(stop - self._stop).highest() > 0:
            stop = self._stop
        whole = self._allocation or Allocation(*self)
        nbytes = (whole.nbytes if stop is None else stop) - start
        if isinstance(nbytes, Affine):
            nbytes = -(-nbytes).highest()
        part = Buffer(self.name, nbytes, self.copies)
        part._allocation, part._start, part._stop = whole, start, stop
        return part


def _byte(place: object) -> Index:
    return place if isinstance(place, Affine) else integer(place, "a place in a buffer")
