"""Which core writes which part of an output, sampled on a grid of bounded size."""

import bisect
import itertools
from typing import NamedTuple

from optiling._model.call import Call, tensors_in
from optiling._model.integers import ceil_div
from optiling.schedule import Region, Schedule

UNWRITTEN, TWICE, BEYOND = -1, -2, -3
_MAX_CELLS = (192, 256)
_FOLDED_ROWS = 16


class OwnerMap(NamedTuple):
    """The first output as `rows` by `columns` elements, with the owner of each sampled cell."""

    name: str
    rows: int
    columns: int
    is_matrix: bool
    cells: list[list[int]]
    # Where each tensor starts: those of a dynamic output lie end to end.
    starts: dict[str, int]


def owner_map(call: Call, schedule: Schedule) -> OwnerMap:
    name, tensors = call.prototype.outputs[0].name, tensors_in(call.outputs[0])
    regions = [r for r in schedule.regions if (r.role, r.operand) == ("output", name)]
    *offsets, total = itertools.accumulate((region.elements or 0 for region in regions), initial=0)
    starts: dict[Region, int] = dict(zip(regions, offsets, strict=True))
    is_matrix = len(tensors) == 1 and tensors[0].rank > 1 and 1 < tensors[0].shape[-1] < total
    columns = tensors[0].shape[-1] if is_matrix else max(ceil_div(total, _FOLDED_ROWS), 1)
    rows = ceil_div(total, columns)
    sampled_rows, sampled_columns = map(_sample, (rows, columns), _MAX_CELLS)
    elements = [row * columns + column for row in sampled_rows for column in sampled_columns]
    owners = [UNWRITTEN if element < total else BEYOND for element in elements]
    for family in schedule.families:
        if not family.writes or family.region not in starts:
            continue
        start, (low, high) = starts[family.region], map(family.region.element_at, family.span())
        first = bisect.bisect_left(elements, start + max(low, 0))
        stop = bisect.bisect_left(elements, start + min(high, family.region.elements or 0))
        for at in range(first, stop):
            byte = (elements[at] - start) * family.region.dtype.bits // 8
            for turns in itertools.islice(family.turns_at(byte), 2):
                core = family.place(turns)[0]
                owners[at] = core if owners[at] == UNWRITTEN else TWICE
    width = len(sampled_columns)
    cells = [owners[at : at + width] for at in range(0, len(owners), width)]
    return OwnerMap(name, rows, columns, is_matrix, cells, {r.name: s for r, s in starts.items()})


def _sample(extent: int, cells: int) -> list[int]:
    """The middle of each of up to `cells` equal parts."""
    cells = min(extent, cells)
    return [(2 * cell + 1) * extent // (2 * cells) for cell in range(cells)]
