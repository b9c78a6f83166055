"""The slow, obvious reading of a description, which defines its meaning: plain loops."""

from collections.abc import Iterator, Sequence

from optiling._describing.following import BaseLaunch
from optiling._describing.places import LoopFrame
from optiling.kernel._dealing import Deal
from optiling.kernel._index import Affine, Index
from optiling.kernel._steps import Step, Steps


class Walk(BaseLaunch):
    """Visits every core and every tile. A subclass says what a copy does."""

    def held(self, what: str, value: Index, integer: str) -> Index:
        exact, low, high = self._note_held(what, value, integer)
        return (exact.base - low) % (high - low + 1) + low

    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        for core in self._launched(first, stop):
            for _ in self._enter(LoopFrame(None, core=core), range(core, core + 1)):
                yield core

    def shares(self, steps: Steps, *, first: int = 0, every: int = 1) -> Iterator[Step]:
        for number, core in enumerate(self._sharers(steps, first, every)):
            for _ in self.cores(core, core + 1):
                yield steps.at(number)

    def loop(self, steps: Steps) -> Iterator[Step]:
        for number in range(steps.count):
            for _ in self._enter(LoopFrame(number)):
                yield steps.at(number)

    def deal(self, dealing: Deal, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        for core in range(self.block_dim):
            for tile in dealing._tiles_of(core):
                self._require_axes(axes)
                rest, steps = tile, []
                for axis in reversed(axes[1:]):
                    rest, number = divmod(rest, axis.count)
                    steps.append(axis.at(number))
                steps.append(axes[0].at(rest))
                for _ in self._enter(LoopFrame(tile, core=core), range(core, core + 1)):
                    yield tuple(reversed(steps))

    def _look_up(self, values: Sequence[int], position: Affine) -> int | None:
        return int(values[position.base])
