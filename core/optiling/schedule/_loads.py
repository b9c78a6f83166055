"""Each block's load, without visiting its tiles, or all blocks where their loads repeat."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from optiling._model.integers import ceil_div
from optiling.schedule._family import Dealing

# The numbers at which a family runs: the first, the `(step, count)` of its loops across cores,
# and the dealing that turns those numbers into blocks, if they are not blocks already.
Takers = tuple[int, tuple[tuple[int, int], ...], Dealing | None]
_Digits = list[tuple[int, int]]
_ONE_EACH = Dealing()


class _Stretch(NamedTuple):
    """The blocks from `first` up to `stop`, whose loads repeat `pattern`."""

    first: int
    stop: int
    pattern: Sequence[int]


class Loads:
    """Adds up amounts by block. It remembers how often each block runs each `Takers`."""

    def __init__(self) -> None:
        self._turns: dict[Takers, list[_Stretch]] = {}

    def blocks_and_balance(self, amounts: Mapping[Takers, int]) -> tuple[int, float]:
        """The number of blocks with a load, and their mean load over the largest."""
        used = total = largest = 0
        for first, stop, pattern in self._summed(amounts):
            for at, load in enumerate(pattern):
                blocks = len(range(first + at, stop, len(pattern))) if load else 0
                used, total, largest = used + blocks, total + blocks * load, max(largest, load)
        return used, round(total / used / largest, 4) if used else 1.0

    def on_cores(self, amounts: Mapping[Takers, int], cores: int) -> list[int]:
        """The load of each core, up to the last one used, if the cores take the blocks in turn."""
        stretches = list(self._summed(amounts))
        loads = [0] * min(cores, stretches[-1].stop if stretches else 0)
        for first, stop, pattern in stretches:
            if len(pattern) == 1 and stop <= cores:  # the usual case
                loads[first:stop] = [pattern[0]] * (stop - first)
                continue
            period = math.lcm(len(pattern), cores)
            for block, load in zip(
                range(first, min(stop, first + period)), itertools.cycle(pattern)
            ):
                loads[block % cores] += load * ((stop - 1 - block) // period + 1)
        return loads

    def _summed(self, amounts: Mapping[Takers, int]) -> Iterator[_Stretch]:
        """Stretches that do not overlap, with the sum of all amounts."""
        changes: defaultdict[int, int] = defaultdict(int)
        uneven: defaultdict[int, list[tuple[_Stretch, int]]] = defaultdict(list)
        for takers, amount in amounts.items():
            if takers not in self._turns:
                self._turns[takers] = _turns_by_block(takers)
            for stretch in self._turns[takers]:
                even = amount * stretch.pattern[0] if len(stretch.pattern) == 1 else 0
                changes[stretch.first] += even
                changes[stretch.stop] -= even
                if len(stretch.pattern) > 1:
                    uneven[stretch.first].append((stretch, amount))
        level = 0
        begun: list[tuple[_Stretch, int]] = []
        for first, stop in itertools.pairwise(sorted(changes)):
            level += changes[first]
            begun = [each for each in begun + uneven[first] if each[0].stop > first]
            period = math.lcm(*(len(stretch.pattern) for stretch, _ in begun))
            loads = [level] * min(period, stop - first)
            for (start, _, pattern), amount in begun:
                turns = itertools.islice(
                    itertools.cycle(pattern), (first - start) % len(pattern), None
                )
                loads = [load + amount * times for load, times in zip(loads, turns, strict=False)]
            yield _Stretch(first, stop, loads)


def _turns_by_block(takers: Takers) -> list[_Stretch]:
    lowest, loops, dealing = takers
    dealing = dealing or _ONE_EACH
    lowest += sum(step * (count - 1) for step, count in loops if step < 0)
    digits: _Digits = []  # the heaviest first, with adjoining ones fused
    reach, nested = 0, True
    for step, count in sorted((abs(step), count) for step, count in loops):
        nested = nested and step > reach
        reach += step * (count - 1)
        if digits and digits[0][0] * digits[0][1] == step:
            digits[0] = (digits[0][0], digits[0][1] * count)
        else:
            digits.insert(0, (step, count))
    if not digits:
        block = dealing.core_of(lowest)
        return [_Stretch(block, block + 1, [1])]
    if dealing.cycle and lowest + reach >= dealing.cycle:
        if nested and digits[0][0] < dealing.cycle:
            return _in_turn(lowest, digits, dealing.cycle)
        return [_Stretch(0, dealing.cycle, _residues(lowest, digits, dealing.cycle))]
    runs = _ONE_EACH if dealing.cycle else dealing
    if nested:
        return _in_runs(lowest, reach, digits, runs)
    first = runs.core_of(lowest)
    pattern = [0] * (runs.core_of(lowest + reach) + 1 - first)
    for at, turns in enumerate(_residues(0, digits, reach + 1)):
        pattern[runs.core_of(lowest + at) - first] += turns
    return [_Stretch(first, first + len(pattern), pattern)]


def _in_runs(lowest: int, reach: int, digits: _Digits, runs: Dealing) -> list[_Stretch]:
    """Between the first block and the last, the turns repeat with the heaviest digit."""
    low, high, weight = runs.core_of(lowest), runs.core_of(lowest + reach), digits[0][0]
    cuts = sorted({low, low + 1, min(max(runs.longer, low), high), high, high + 1})
    stretches = []
    for first, stop in itertools.pairwise(cuts):
        period = weight // math.gcd(weight, runs.each + (first < runs.longer))
        blocks = range(first, min(stop, first + period) + 1)
        below = [_count_below(runs.first_tile_of(block) - lowest, digits) for block in blocks]
        stretches.append(_Stretch(first, stop, [b - a for a, b in itertools.pairwise(below)]))
    return stretches


def _count_below(bound: int, digits: _Digits) -> int:
    """How many sums of these `(weight, count)` digits are below `bound`."""
    found, inner = 0, math.prod([count for _, count in digits])
    for weight, count in digits:
        if bound > 0:
            inner //= count
            whole = min(bound // weight, count)
            found += whole * inner
            bound = bound - whole * weight if whole < count else 0
    return found + (bound > 0)


def _in_turn(lowest: int, digits: _Digits, cycle: int) -> list[_Stretch]:
    """Among the blocks that have the same laps, the turns repeat with the heaviest digit."""
    (weight, count), *inner = digits
    end = lowest + weight * count
    stretches = []
    for first, stop in itertools.pairwise(sorted({0, lowest % cycle, end % cycle, cycle})):
        first_lap, stop_lap = ceil_div(lowest - first, cycle), ceil_div(end - first, cycle)
        laps = (-cycle % weight, stop_lap - first_lap)
        pattern = _residues(lowest - first - first_lap * cycle, [laps, *inner], weight)
        stretches.append(_Stretch(first, stop, pattern))
    return stretches


def _residues(lowest: int, digits: _Digits, modulus: int) -> list[int]:
    """How many of the numbers leave each remainder."""
    counts = [0] * modulus
    counts[lowest % modulus] = 1
    for weight, count in digits:
        # Adding the weight walks the remainders in cycles, along which a digit is a sliding sum.
        cycles = math.gcd(weight, modulus)
        period = modulus // cycles
        laps, rest = divmod(count, period)
        for first in range(cycles):
            cycle = [(first + turn * weight) % modulus for turn in range(period)]
            sums = list(itertools.accumulate((counts[at] for at in cycle * 2), initial=0))
            for turn, at in enumerate(cycle, period + 1):
                counts[at] = laps * sums[period] + sums[turn] - sums[turn - rest]
    return counts
