"""How many elements each core writes, without visiting its tiles."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable

from optiling._checking.following import Frame
from optiling._checking.schedule import Family
from optiling.kernel._dealing import RoundRobin, Runs
from optiling.kernel._index import Affine, affine


def cores_and_balance(families: Iterable[Family]) -> tuple[int, float]:
    """The number of cores that write, and their mean load over the largest."""
    # By the identity of the outermost frame: the elements that one of its turns writes.
    frames: dict[int, Frame] = {}
    each_turn: Counter[int] = Counter()
    for family in families:
        if family.copy.writes:
            outer = frames[id(family.frames[0])] = family.frames[0]
            inner = (loop.count for loop in family.elements.strides if loop not in outer.loops)
            each_turn[id(outer)] += math.prod(inner)
    loads: Counter[int] = Counter()
    for identity, frame in frames.items():
        for core, turns in _turns_by_core(frame):
            loads[core] += turns * each_turn[identity]
    used = len(+loads)
    return used, round(loads.total() / used / max(loads.values()), 4) if used else 1.0


def _turns_by_core(frame: Frame) -> Iterable[tuple[int, int]]:
    numbers, dealing = affine(frame.number), frame.dealing
    if isinstance(dealing, RoundRobin) and dealing.total > dealing.stride:
        return enumerate(_residues(numbers, dealing.stride))
    runs = dealing if isinstance(dealing, Runs) else Runs(1)
    cores = range(runs._core_of(numbers.base), runs._core_of(numbers.highest()) + 2)
    digits = sorted(((s, loop.count) for loop, s in numbers.strides.items()), reverse=True)
    below = [_count_below(runs._start(core) - numbers.base, digits) for core in cores]
    return zip(cores, (b - a for a, b in itertools.pairwise(below)), strict=False)


def _count_below(bound: int, digits: list[tuple[int, int]]) -> int:
    """How many sums of these `(weight, count)` digits, the heaviest first, are below `bound`."""
    found, inner = 0, math.prod(count for _, count in digits)
    for weight, count in digits:
        if count > 1 and bound > 0:
            inner //= count
            whole = min(bound // weight, count)
            found += whole * inner
            bound = bound - whole * weight if whole < count else 0
    return found + (bound > 0)


def _residues(numbers: Affine, modulus: int) -> list[int]:
    """How many of the numbers leave each remainder."""
    counts = [0] * modulus
    counts[numbers.base % modulus] = 1
    for loop, stride in numbers.strides.items():
        # Adding the stride walks the remainders in cycles, along which a loop is a sliding sum.
        cycles = math.gcd(stride, modulus)
        period = modulus // cycles
        laps, rest = divmod(loop.count, period)
        for first in range(cycles):
            cycle = [(first + turn * stride) % modulus for turn in range(period)]
            sums = list(itertools.accumulate((counts[at] for at in cycle * 2), initial=0))
            for turn, at in enumerate(cycle, period + 1):
                counts[at] = laps * sums[period] + sums[turn] - sums[turn - rest]
    return counts
