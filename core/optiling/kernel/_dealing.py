"""How numbered tiles are dealt to cores.

`_tiles_of` defines each dealing. The other methods answer the same without visiting the cores.
"""

from typing import NamedTuple

from attrs import field, frozen

from optiling.kernel._steps import KernelHalts


class Misdeal(NamedTuple):
    """The first tile that is not dealt exactly once, and the cores that do take it."""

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

    def _core_of(self, tile: int) -> int:
        if tile < self.longer * (self.each + 1):
            return tile // (self.each + 1)
        return (tile - self.longer) // self.each

    def _misdeal(self, block_dim: int) -> Misdeal | None:
        return None


@frozen
class RoundRobin:
    """Core `i` takes tiles `i`, `i + stride` and so on, below `total`."""

    total: int
    stride: int

    def __attrs_post_init__(self) -> None:
        if self.stride <= 0 < self.total:
            raise KernelHalts(
                "no-progress", f"a loop over {self.total} tiles advances by {self.stride}"
            )

    def _tiles_of(self, core: int) -> range:
        return range(core, self.total, max(self.stride, 1))

    def _count(self, block_dim: int) -> int:
        return self.total if self.total > self.stride else min(self.total, block_dim)

    def _core_of(self, tile: int) -> int:
        return tile % self.stride

    def _misdeal(self, block_dim: int) -> Misdeal | None:
        if block_dim == self.stride or self.total <= max(self.stride, 0):
            return None
        if block_dim < self.stride:
            return Misdeal(block_dim, ())
        return Misdeal(self.stride, (0, self.stride))


Dealing = Runs | RoundRobin
