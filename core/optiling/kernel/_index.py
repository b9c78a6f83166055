"""A loop index that stands for all of its values at once."""

from collections.abc import Mapping
from typing import NoReturn


class LoopVariable:
    """A variable that takes the values from 0 up to `count`."""

    __slots__ = ("count",)

    def __init__(self, count: int) -> None:
        self.count = count


class Lookup(LoopVariable):
    """A variable that takes one of its values, which is read from `position` of an input."""

    __slots__ = ("position", "unique")

    def __init__(self, count: int, position: "Affine", unique: bool) -> None:
        super().__init__(count)
        self.position, self.unique = position, unique


# A value for each loop; a loop that is left out is at 0.
Point = Mapping[LoopVariable, int]


class Affine:
    """`base` plus a multiple of each loop variable. Only linear arithmetic is defined on it."""

    __slots__ = ("base", "strides")

    def __init__(self, base: int, strides: Mapping[LoopVariable, int]) -> None:
        self.base, self.strides = base, strides

    def __add__(self, other: "Index") -> "Affine":
        if isinstance(other, int):
            return Affine(self.base + other, self.strides)
        if not isinstance(other, Affine):
            self._not_linear()
        strides = dict(self.strides)
        for loop, stride in other.strides.items():
            strides[loop] = strides.get(loop, 0) + stride
        return Affine(self.base + other.base, strides)

    def __mul__(self, factor: int) -> "Affine":
        if not isinstance(factor, int):
            self._not_linear()
        return Affine(self.base * factor, {loop: s * factor for loop, s in self.strides.items()})

    def __neg__(self) -> "Affine":
        return self * -1

    def __sub__(self, other: "Index") -> "Affine":
        return self + -other

    def __rsub__(self, other: int) -> "Affine":
        return -self + other

    def _not_linear(self, *_: object) -> NoReturn:
        raise TypeError(
            "a loop index can only be added, or multiplied by an integer. To branch on it, split"
            " the loop; to divide it, give deal() more axes"
        )

    __radd__ = __add__
    __rmul__ = __mul__
    __bool__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _not_linear
    __floordiv__ = __mod__ = __divmod__ = __index__ = _not_linear

    def at(self, point: Point) -> int:
        """The value at one point."""
        return self.base + sum(s * point.get(loop, 0) for loop, s in self.strides.items())

    def highest(self) -> int:
        """The greatest value over all points."""
        return self.base + sum(s * (loop.count - 1) for loop, s in self.strides.items() if s > 0)

    def first_above(self, bound: int) -> Point | None:
        """An early point at which the value exceeds `bound`, if there is any."""
        slack = self.highest() - bound - 1
        if slack < 0:
            return None
        point = {}
        for loop, stride in self.strides.items():
            if stride > 0:
                steps_back = min(loop.count - 1, slack // stride)
                point[loop] = loop.count - 1 - steps_back
                slack -= steps_back * stride
        return point

    def first_outside(self, low: int, high: int) -> Point | None:
        """An early point at which the value is not in `[low, high]`, if there is any."""
        below = (-self).first_above(-low)
        return self.first_above(high) if below is None else below


Index = int | Affine
"""A position that may depend on loops. It can be added, and multiplied by an integer."""


def affine(index: Index) -> Affine:
    return index if isinstance(index, Affine) else Affine(index, {})
