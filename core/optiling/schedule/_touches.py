"""Families as boxes, each tagged with what it does to the bytes."""

import enum
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optiling.schedule._family import Choice, Family
from optiling.schedule._segments import Axis, Box, boxes


class Use(enum.Enum):
    WRITE = enum.auto()
    ATOMIC = enum.auto()
    READ = enum.auto()
    SPILL = enum.auto()  # the padding of a write, which holds no result


class Owners(enum.Enum):
    """How finely boxes tell their owners. The less they do, the more of their loops fuse."""

    NONE = enum.auto()
    NUMBERS = enum.auto()  # by the core or, under a dealing, the tile
    CORES = enum.auto()  # no box holds tiles that go to different cores in runs


class Touch(NamedTuple):
    """A box's tag. `order` is the family's place in the schedule."""

    use: Use
    family: Family
    order: int


def touches(families: Sequence[Family], *, any_index: bool, owners: Owners) -> list[Box]:
    """The boxes of some families.

    An index from data is given one legal set of values: all the lowest or, where no two are equal,
    rising with their positions. With `any_index`, those that each core reads for itself take all
    their values.
    """
    found: list[Box] = []
    told = owners is not Owners.NONE
    for order, family in enumerate(families):
        _, writes, first, length, core, loops, bursts, pitch, kind = family[:9]
        use = Use.READ if not writes else Use.ATOMIC if family.atomic else Use.WRITE
        touch = Touch(use, family, order)
        if not (loops or family.choices) and bursts == 1 and kind != "padded":
            found.append((first, first + length, (), core, 1, touch))
            continue
        axes = [(loop.stride, loop.count, loop.core_step if told else 0) for loop in loops]
        for choice in family.choices:
            if choice.unique:
                first += choice.stride * choice.position
                for at, step in enumerate(choice.position_steps):
                    axes[at] = (axes[at][0] + choice.stride * step, *axes[at][1:])
            elif any_index and is_free(choice, family):
                axes.append((choice.stride, choice.count, 0))
        axes.append((pitch, bursts, 0))
        split = owners is Owners.CORES and deals_in_runs(family)
        parts = _by_core(family, first, axes) if split else [(first, core, axes)]
        for start, number, part in parts:
            found += boxes(start, length, part, number, touch)
            if use is Use.WRITE and family.reach > length:
                spill = Touch(Use.SPILL, family, order)
                found += boxes(start + length, family.reach - length, part, number, spill)
    return found


def is_free(choice: Choice, family: Family) -> bool:
    """Whether each core of the family has an index of its own, which no other core's limits."""
    steps = [*choice.position_steps, *[0] * len(family.loops)]
    across = [
        steps[at] for at, loop in enumerate(family.loops) if loop.core_step and loop.count > 1
    ]
    return not choice.unique and all(across) and any(steps)


def deals_in_runs(family: Family) -> bool:
    """Whether a core takes several tiles in a row, so that the core is not linear in the loops."""
    dealing = family.dealing
    return dealing is not None and not dealing.cycle and dealing.each + bool(dealing.longer) > 1


def _by_core(family: Family, first: int, axes: list[Axis]) -> Iterator[tuple[int, int, list[Axis]]]:
    assert family.dealing
    axes = sorted(axes, key=lambda axis: -axis[2])
    last = family.core + sum(step * (count - 1) for _, count, step in axes)
    for core in range(family.dealing.core_of(family.core), family.dealing.core_of(last) + 1):
        tiles = range(family.dealing.first_tile_of(core), family.dealing.first_tile_of(core + 1))
        for start, number, part in _within(tiles, first, family.core, axes):
            yield start, number, [(stride, count, 0) for stride, count, _ in part]


def _within(
    tiles: range, first: int, number: int, axes: list[Axis]
) -> Iterator[tuple[int, int, list[Axis]]]:
    """The parts of a box whose numbers are among `tiles`."""
    reach = sum(step * (count - 1) for _, count, step in axes)
    if tiles.start <= number and number + reach < tiles.stop:
        yield first, number, axes
    elif reach:
        (stride, count, step), *inner = axes
        reach -= step * (count - 1)
        turn = max(-((number + reach - tiles.start) // step), 0)
        while turn < count and number + turn * step < tiles.stop:
            start, low = first + turn * stride, number + turn * step
            whole = min((tiles.stop - 1 - reach - low) // step + 1, count - turn)
            if low >= tiles.start and whole > 0:
                yield start, low, [(stride, whole, step), *inner]
                turn += whole
            else:
                yield from _within(tiles, start, low, inner)
                turn += 1
