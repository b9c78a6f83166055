"""The allocations of one host process, and the values of those on the device."""

import bisect
import mmap
import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import Factory, define

from optiling import align_up
from optiling_ascendc.direct.ordering import History
from optiling_ascendc.kernel.launch import POISON

Kind = Literal["device", "pinned", "shared"]
Extent = tuple[int, int]
_PAGE_BYTES = 2**16
# An address this far outside an allocation still names it. With many of them, less must do.
_MARGINS = ((256, 2**34), (4096, 2**28), (2**20, 2**22))
_MOST_FREED = 512
_MAPPED_FROM_BYTES = 2**20


class Extents:
    """A set of bytes, as ordered extents that do not touch."""

    def __init__(self, extents: Sequence[Extent] = ()) -> None:
        self._bounds = [bound for extent in extents for bound in extent]

    def __iter__(self) -> Iterator[Extent]:
        return zip(self._bounds[::2], self._bounds[1::2], strict=True)

    def within(self, first: int, stop: int) -> list[Extent]:
        low, high = bisect.bisect_right(self._bounds, first), bisect.bisect_left(self._bounds, stop)
        bounds = [first] * (low % 2) + self._bounds[low:high] + [stop] * (high % 2)
        return [*zip(bounds[::2], bounds[1::2], strict=True)] if first < stop else []

    def assign(self, first: int, stop: int, is_held: bool) -> None:
        low, high = bisect.bisect_left(self._bounds, first), bisect.bisect_right(self._bounds, stop)
        ends = ((first, low), (stop, high))
        self._bounds[low:high] = [bound for bound, at in ends if bool(at % 2) != is_held]


@define(eq=False)
class DeviceAllocation:
    """`nbytes` at an `address`, with `margin` bytes on each side that belong to no other.

    `stack` is that of the call that made it or, once it `is_freed`, freed it. It has the `name` of
    the last parameter that took it. Its values are not `is_valid` once a launch should have
    computed them, and could not.
    """

    kind: Kind
    address: int
    nbytes: int
    margin: int
    stack: Sequence[int]
    has_values: bool
    unwritten: Extents = Factory(Extents)
    history: History = Factory(History)
    is_valid: bool = True
    is_freed: bool = False
    name: str | None = None

    @property
    def window(self) -> Extent:
        pages = align_up(self.nbytes, _PAGE_BYTES) if self.margin else self.nbytes
        return self.address - self.margin, self.address + pages + self.margin


class Memory:
    """Device addresses reach from `first` for `nbytes`, and their values lie in `file`."""

    def __init__(self, file: int, first: int, nbytes: int) -> None:
        self._file, self._first, self._stop = file, first, first + nbytes
        self._next = first
        self._by_window: list[DeviceAllocation] = []
        self._freed: deque[DeviceAllocation] = deque()

    def close(self) -> None:
        os.close(self._file)

    def is_on_device(self, address: int) -> bool:
        return self._first <= address < self._stop

    def on_device(self) -> list[DeviceAllocation]:
        return [each for each in self._by_window if each.kind != "pinned"]

    def around(self, address: int) -> DeviceAllocation | None:
        """The allocation, freed or not, whose window holds an address."""
        return next(iter(self._meeting(address, address + 1)), None)

    def _meeting(self, first: int, stop: int) -> list[DeviceAllocation]:
        low = bisect.bisect_right(self._by_window, first, key=lambda each: each.window[1])
        high = bisect.bisect_left(self._by_window, stop, key=lambda each: each.window[0])
        return self._by_window[low:high]

    def add(self, allocation: DeviceAllocation) -> None:
        for freed in self._meeting(*allocation.window):
            self._by_window.remove(freed)
        bisect.insort(self._by_window, allocation, key=lambda each: each.window[0])

    def place(self, nbytes: int) -> tuple[int, int] | None:
        """An address and a margin. The windows take turns, so a freed one long stays unused."""
        count = len(self._by_window) - len(self._freed)
        margin = next((margin for most, margin in _MARGINS if count < most), _PAGE_BYTES)
        width = align_up(nbytes, _PAGE_BYTES) + 2 * margin
        for first in (self._next, self._first):
            while first + width <= self._stop:
                alive = [each for each in self._meeting(first, first + width) if not each.is_freed]
                if not alive:
                    self._next = first + width
                    return first + margin, margin
                first = alive[-1].window[1]
        return None

    def free(self, allocation: DeviceAllocation, stack: Sequence[int]) -> None:
        if allocation.kind == "pinned":  # the host may map something else there
            self._by_window.remove(allocation)
            return
        self.drop_values(allocation)
        allocation.is_freed, allocation.stack, allocation.history = True, stack, History()
        self._freed.append(allocation)
        if len(self._freed) > _MOST_FREED:
            oldest = self._freed.popleft()
            if self.around(oldest.address) is oldest:
                self._by_window.remove(oldest)

    def drop_values(self, allocation: DeviceAllocation) -> None:
        if allocation.has_values:
            with self._mapped(allocation) as values:
                values.madvise(mmap.MADV_REMOVE)
        allocation.has_values, allocation.unwritten = False, Extents()

    def invalidate(self, allocation: DeviceAllocation) -> None:
        """What a kernel may have written counts as written, and the host sees poison there."""
        self.poison(allocation, [*allocation.unwritten])
        allocation.is_valid, allocation.unwritten = False, Extents()

    def _mapped(self, allocation: DeviceAllocation) -> mmap.mmap:
        return mmap.mmap(self._file, allocation.nbytes, offset=allocation.address - self._first)

    def values(self, allocation: DeviceAllocation) -> bytes | mmap.mmap:
        if allocation.nbytes >= _MAPPED_FROM_BYTES:
            return self._mapped(allocation)
        return os.pread(self._file, allocation.nbytes, allocation.address - self._first)

    def store(self, allocation: DeviceAllocation, first: int, data: bytes | memoryview) -> None:
        offset, rest = allocation.address - self._first + first, memoryview(data)
        while rest:
            done = os.pwrite(self._file, rest, offset)
            offset, rest = offset + done, rest[done:]

    def poison(self, allocation: DeviceAllocation, extents: Sequence[Extent]) -> None:
        for first, stop in extents:
            self.store(allocation, first, bytes([POISON]) * (stop - first))
