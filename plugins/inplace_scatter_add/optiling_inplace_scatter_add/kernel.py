"""What the kernel does with a tiling, where no two indices of a chunk are equal.

The kernel sorts each chunk and sums the rows of equal indices in the UB. That saves atomic adds,
and changes no address.
"""

import math
from typing import Any

from optiling import Call, align_down, align_up
from optiling.kernel import Buffer, Index, Launch, Steps, cut

from .tiling import SHORT_ROWS, WORD_BYTES, InplaceScatterAddTilingData

SORT_UNIT = 32  # indices
SORT_WORDS = 6  # for each index
SHORT_ROWS_CHUNK, LONG_ROWS_CHUNK = 4064, 6976
MAX_BATCH = 128


def describe(launch: Launch[InplaceScatterAddTilingData]) -> None:
    data, width, slot = launch.data, launch.data.width, launch.data.aligned_width
    index_dtype = launch.dtype("indices")
    launch.expect("N", width, lambda call: math.prod(call.input("var").shape[1:]))
    launch.partly_written("var")
    ub = launch.buffer("all the UB", data.ub_size * WORD_BYTES)

    def index_stop(call: Call) -> int:
        return min(call.input("var").shape[0], 1 << index_dtype.bits - 1)

    def load(row: Index, column: Index, length: int, room: Buffer, **copy: Any) -> Any:
        start = launch.held("the start in updates", row * width + column, "uint32")
        return launch.read("updates", start, length, room, **copy)

    def add(position: Index, column: Index, length: int, room: Buffer, values: Any) -> None:
        row = launch.index("indices", position, index_stop)
        start = launch.held("the start in var", row * width + column, "uint32")
        launch.write("var", start, length, room, values, atomic="add")

    def add_all_at_once(first: Index, count: int, room: Buffer) -> None:
        if width == slot:
            rows = load(first, 0, count * width, room)
        else:
            rows = load(first, 0, width, room, rows=count, ub_pitch=slot)
        for each in launch.loop(Steps(count)):
            values = launch.compute(_row, rows, width, each.number)
            add(first + each.number, 0, width, room[each.number * slot * WORD_BYTES :], values)

    def add_row_by_row(first: Index, count: int, room: Buffer, words: int) -> None:
        launch.held("twice NAligned", 2 * slot, "uint32")
        if batch := min(MAX_BATCH, words // (2 * slot % 2**32)):
            for two_batches in launch.loop(cut(count, 2 * batch)):  # which lie side by side
                for each in launch.loop(Steps(two_batches.length)):
                    position = first + two_batches.start + each.number
                    place = room[each.number * slot * WORD_BYTES :]
                    add(position, 0, width, place, load(position, 0, width, place))
            return
        for each in launch.loop(Steps(count)):
            for piece in launch.loop(cut(width, align_down(words, SORT_UNIT))):
                values = load(first + each.number, piece.start, piece.length, room)
                add(first + each.number, piece.start, piece.length, room, values)

    def process_chunk(first: Index, count: int) -> None:
        launch.read("indices", first, count, ub)
        if count >= SORT_UNIT:
            launch.vector(ub, count * SORT_WORDS * WORD_BYTES)
        taken = 2 * align_up(count, SORT_UNIT)  # by the indices, and the place that each came from
        if launch.key == SHORT_ROWS:
            add_all_at_once(first, count, ub[taken * WORD_BYTES :])
        else:
            add_row_by_row(first, count, ub[taken * WORD_BYTES :], data.ub_size - taken)

    def process(first: Index, count: int) -> None:
        size = LONG_ROWS_CHUNK
        if launch.key == SHORT_ROWS:
            size = min(SHORT_ROWS_CHUNK, align_down(data.ub_size // (slot + 2), SORT_UNIT))
        unsorted = count % size % SORT_UNIT
        for chunk in launch.loop(cut(count - unsorted, size)):
            process_chunk(first + chunk.start, chunk.length)
        if unsorted:
            process_chunk(first + count - unsorted, unsorted)

    front, longer, share = (
        data.front_core_num,
        data.front_core_indices_num,
        data.tail_core_indices_num,
    )
    taken = min(front, launch.block_dim) * longer + max(launch.block_dim - front, 0) * share
    # Any row of var may stay as it is, so an index that no core takes would show nowhere else.
    launch.expect(
        "the sum of the cores' indices", taken, lambda call: call.input("indices").elements
    )
    for core in launch.cores(0, front):
        process(core * longer, longer)
    for core in launch.cores(front):
        process(front * longer + (core - front) * share, share)


def _row(rows: Any, width: int, number: int) -> Any:
    return rows.reshape(-1, width)[number]


def define(call: Call, var: Any, indices: Any, updates: Any) -> list[Any]:
    import numpy as np

    result = var.copy()
    np.add.at(result, indices, updates)
    return [result]
