"""How numbered tiles are dealt to cores.

`_tiles_of` defines each dealing. The other methods answer the same without visiting the cores.
"""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import field, frozen

from optiling.kernel._steps import KernelHalts, integer
from optiling.schedule import Dealing


class WronglyDealt(NamedTuple):
    """A tile that is not dealt exactly once, and the cores that do take it."""

    tile: int
    cores: tuple[int, ...]


@frozen
class Runs:
    """Each core takes the next `each` tiles, and the first `longer` cores take one more.

    Cores from `cores` on take nothing, and no tile from `total` on is dealt.
    """

    each: int
    longer: int = field(default=0, kw_only=True)
    cores: int | None = field(default=None, kw_only=True)
    total: int | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        for figure in (self.each, self.longer, self.cores or 0, self.total or 0):
            integer(figure, "a figure of Runs")
        if self.each < 0 or self.longer < 0:
            counts = f"{self.each} tiles a core, with {self.longer} longer runs"
            raise KernelHalts("integer-wrap", f"a count is negative: {counts}")

    def _start(self, core: int) -> int:
        core = core if self.cores is None else max(min(core, self.cores), 0)
        start = core * self.each + min(core, self.longer)
        return start if self.total is None else max(min(start, self.total), 0)

    def _tiles_of(self, core: int) -> range:
        return range(self._start(core), self._start(core + 1))

    def _count(self, block_dim: int) -> int:
        return self._start(block_dim)

    def _dealing(self) -> Dealing:
        return Dealing(self.each, self.longer)

    def _wrongly_dealt(self, block_dim: int) -> Iterator[WronglyDealt]:
        return iter(())


@frozen
class RoundRobin:
    """Core `i` takes tiles `i`, `i + stride` and so on, below `total`."""

    total: int
    stride: int

    def __attrs_post_init__(self) -> None:
        for figure in (self.total, self.stride):
            integer(figure, "a figure of RoundRobin")
        if self.stride <= 0 < self.total:
            raise KernelHalts(
                "no-progress", f"a loop over {self.total} tiles advances by {self.stride}"
            )

    def _tiles_of(self, core: int) -> range:
        return range(core, self.total, max(self.stride, 1))

    def _count(self, block_dim: int) -> int:
        return self.total if self.total > self.stride else min(self.total, block_dim)

    def _dealing(self) -> Dealing:
        return Dealing(cycle=self.stride)

    def _wrongly_dealt(self, block_dim: int) -> Iterator[WronglyDealt]:
        stride = self.stride
        if block_dim == stride or self.total <= max(stride, 0):
            return
        for lap in range(0, self.total, stride):
            if block_dim < stride:
                for tile in range(lap + block_dim, min(lap + stride, self.total)):
                    yield WronglyDealt(tile, ())
            elif lap:
                for tile in range(lap, min(lap + block_dim - stride, lap + stride, self.total)):
                    yield WronglyDealt(tile, (tile - lap, tile - lap + stride))


Deal = Runs | RoundRobin
