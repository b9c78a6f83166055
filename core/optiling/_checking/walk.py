"""The slow, obvious reading of a description, which defines its meaning: plain loops."""

from collections.abc import Iterator

from optiling._checking.following import Follower, Frame
from optiling._model.dtypes import integer_range
from optiling.kernel._dealing import Dealing
from optiling.kernel._index import Index, affine
from optiling.kernel._steps import Step, Steps


class Walk(Follower):
    """Visits every core and every tile. A subclass says what a copy does."""

    def held(self, what: str, value: Index, integer: str) -> Index:
        low, high = integer_range(integer)
        exact = affine(value).base
        wrapped = (exact - low) % (high - low + 1) + low
        if wrapped != exact:
            self._find("integer-wrap", f"{what} reaches {exact} and wraps as {integer}")
        return wrapped

    def cores(self, first: int = 0, stop: int | None = None) -> Iterator[Index]:
        for core in self._launched(first, stop):
            for _ in self._enter(Frame(core, core_of=int)):
                yield core

    def shares(self, steps: Steps) -> Iterator[Step]:
        for core in self.cores(0, steps.count):
            yield steps.at(affine(core).base)

    def loop(self, steps: Steps) -> Iterator[Step]:
        for number in range(steps.count):
            for _ in self._enter(Frame(number)):
                yield steps.at(number)

    def deal(self, dealing: Dealing, *axes: Steps) -> Iterator[tuple[Step, ...]]:
        for core in range(self.block_dim):
            for tile in dealing._tiles_of(core):
                self._require_axes(axes)
                rest, steps = tile, []
                for axis in reversed(axes[1:]):
                    rest, number = divmod(rest, axis.count)
                    steps.append(axis.at(number))
                steps.append(axes[0].at(rest))
                for _ in self._enter(Frame(tile, (), {tile: core}.__getitem__, dealing)):
                    yield tuple(reversed(steps))
