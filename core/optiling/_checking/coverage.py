"""Whether strided boxes write each element exactly once, at any size.

A box with first element b and loops of count n and stride s is the polynomial
x^b * prod((1 - x^(n*s)) / (1 - x^s)), whose coefficient of x^e counts the writes of element e.
The boxes less the tensor, times their common denominator, has only a few terms. That
denominator starts with 1, so the lowest term is still the first wrong element and its excess.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from optiling.kernel._index import Affine, Loop, Point

# Finding a witness is a search where a box overlaps itself; past this, it is given up.
_SEARCH_STEPS = 2000


def _normal_form(box: Affine) -> tuple[int, int, list[tuple[int, int]]]:
    """`(base, multiplicity, loops)`, with positive strides and with adjoining loops fused."""
    base, times = box.base, 1
    loops: list[tuple[int, int]] = []
    for loop, stride in sorted(box.strides.items(), key=lambda item: abs(item[1])):
        base += min(stride, 0) * (loop.count - 1)
        if stride == 0 or loop.count == 1:
            times *= loop.count
        elif loops and loops[-1][0] * loops[-1][1] == abs(stride):
            loops[-1] = (loops[-1][0] * loop.count, loops[-1][1])
        else:
            loops.append((loop.count, abs(stride)))
    return base, times, loops


def first_miscount(boxes: Sequence[Affine], elements: int) -> tuple[int, int] | None:
    """The first of the elements that is not written exactly once, with its count of writes."""
    forms = [*map(_normal_form, boxes), (0, -1, [(elements, 1)])]
    denominator: Counter[int] = Counter()
    for _, _, loops in forms:
        denominator |= Counter(stride for _, stride in loops)
    total: Counter[int] = Counter()
    for base, times, loops in forms:
        missing = denominator - Counter(stride for _, stride in loops)
        terms = Counter({base: times})
        for power in (*(count * stride for count, stride in loops), *missing.elements()):
            # Terms from the tensor's end on cannot reach the ones before it.
            terms.subtract({e + power: c for e, c in terms.items() if e + power < elements})
        total.update(terms)
    wrong = min((e for e, excess in total.items() if excess and e < elements), default=None)
    return None if wrong is None else (wrong, total[wrong] + 1)


class Box:
    """Finds the points of a box's loops at which it touches a given element."""

    def __init__(self, box: Affine) -> None:
        moving = [(loop, stride) for loop, stride in box.strides.items() if loop.count > 1]
        self._loops = sorted(moving, key=lambda item: -abs(item[1]))
        self.lowest, self.highest = -(-box).highest(), box.highest()
        self._budget = 0

    def points(self, element: int) -> Iterator[Point]:
        self._budget = _SEARCH_STEPS
        return self._search(0, element - self.lowest, self.highest - self.lowest, {})

    def _search(self, depth: int, rest: int, reach: int, point: dict[Loop, int]) -> Iterator[Point]:
        if depth == len(self._loops):
            if rest == 0:
                yield point
            return
        loop, stride = self._loops[depth]
        step = abs(stride)
        reach -= step * (loop.count - 1)
        first, last = (-((reach - rest) // step), rest // step) if step else (0, 1)
        for turn in range(max(first, 0), min(last + 1, loop.count)):
            self._budget -= 1
            if self._budget < 0:
                return
            index = loop.count - 1 - turn if stride < 0 else turn
            yield from self._search(depth + 1, rest - turn * step, reach, {**point, loop: index})
