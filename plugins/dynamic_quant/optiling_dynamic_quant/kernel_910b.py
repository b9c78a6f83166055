"""What the kernels of Ascend910B and Ascend910_93 do with a tiling."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from optiling import BLOCK_BYTES, align_down, align_up, ceil_div
from optiling.kernel import Buffer, Index, Launch, Steps, cut

from .ascend910b import (
    DOUBLE_BUFFERED,
    FIXED,
    GROUPED,
    MULTI_ROW,
    RESERVED_UB_BYTES,
    SLICED,
    SLICED_GROUPED,
)
from .rows import DynamicQuantTilingData, group_count, rows_and_length

_Launch = Launch[DynamicQuantTilingData]

LANES = 64  # float32 elements in a register
# From this length on, a row's maximum takes a second instruction, which starts too early.
MIN_SPLIT_LENGTH = 16448
MULTI_ROW_SCALE_BYTES = 768


class _Cores(NamedTuple):
    """The cores from `first` up to `stop`. From the row `start` on, each takes `rows` rows.

    They read the `smooth_rows` of smooth_scales. The last stands for each read that is repeated.
    """

    first: int
    stop: int
    start: int
    pitch: int
    rows: int
    tile_rows: int
    smooth_rows: tuple[int, ...] = (0,)

    def first_rows(self, launch: _Launch) -> Iterator[Index]:
        for core in launch.cores(self.first, self.stop):
            yield self.start + (core - self.first) * self.pitch


class _Buffers(NamedTuple):
    """Those that copies use."""

    x: Buffer
    y: Buffer
    scale: Buffer
    smooth: Buffer | None


def describe(launch: _Launch) -> None:
    data, key = launch.data, launch.key
    launch.expect("rowLen", data.row_len, lambda call: rows_and_length(call)[1])
    launch.expect("hasSmooth", bool(data.has_smooth), launch.has("smooth_scales"))
    launch.expect("groupNum", data.group_num, group_count)
    launch.expect("'the key has groups'", _is_grouped(launch), launch.has("group_index"))
    if key < SLICED:
        launch.expect("the key's dtype", ("bfloat16", "float16")[key % 2], launch.dtype("x"))
    teams = _head_and_tail(launch)
    for cores in _with_groups(launch, teams) if _is_grouped(launch) else teams:
        if key in (SLICED, SLICED_GROUPED):
            _sliced_rows(launch, cores)
        elif key == MULTI_ROW:
            _packed_rows(launch, cores, _multi_row_buffers(launch, cores.tile_rows))
        elif key == FIXED:
            _packed_rows(launch, cores, _fixed_buffers(launch, cores.tile_rows))
        else:
            _padded_rows(launch, cores)
        launch.reset()  # the tail cores have buffers of their own sizes


def _is_grouped(launch: _Launch) -> bool:
    return launch.key in (GROUPED, SLICED_GROUPED)


def _head_and_tail(launch: _Launch) -> list[_Cores]:
    data, key, stop = launch.data, launch.key, min(launch.data.core_num, launch.block_dim)
    heads, head_rows = min(data.head_core_num, stop), data.row_per_head_core
    tail_rows = head_rows - 1 if key == MULTI_ROW else data.row_per_tail_core
    head_tile, tail_tile = data.multi_row_num_head_core, data.multi_row_num_tail_core
    if key in (MULTI_ROW, FIXED):
        tail_tile = head_tile
    tail_pitch = head_rows if key == FIXED else tail_rows
    head = _Cores(0, heads, 0, head_rows, head_rows, head_tile)
    tail = _Cores(heads, stop, heads * head_rows, tail_pitch, tail_rows, tail_tile)
    return [cores for cores in (head, tail) if cores.first < cores.stop]


def _with_groups(launch: _Launch, teams: list[_Cores]) -> list[_Cores]:
    """The same cores, with the rows of smooth_scales that group_index chooses for them."""
    count = launch.data.group_num if launch.has("group_index") else 0
    ends = [launch.index("group_index", group, 2**31) for group in range(count)]
    if not (ends and isinstance(ends[0], int)):
        # With no values, the last row stands for any, as it reaches furthest.
        return [cores._replace(smooth_rows=(max(count - 1, 0),)) for cores in teams]
    # After the last group the kernel goes on counting, into wrong rows or past smooth_scales.
    launch.expect(
        "the last of group_index", ends[-1], lambda call: max(ends[-1], rows_and_length(call)[0])
    )
    singles = []
    for cores in teams:
        for core in range(cores.first, cores.stop):
            start = cores.start + (core - cores.first) * cores.pitch
            first, last = (
                min(bisect.bisect_right(ends, row), count - 1)
                for row in (start, start + cores.rows - 1)
            )
            later = [group for group in range(first + 1, last + 1) if ends[group] > ends[group - 1]]
            rows = (0, first, *later) if launch.key == GROUPED and first else (first, *later)
            singles.append(cores._replace(first=core, stop=core + 1, start=start, smooth_rows=rows))
    return singles


def _padded_rows(launch: _Launch, cores: _Cores) -> None:
    """Keys 0 to 3 and 7: in the UB, each row of a tile starts on a block."""
    key, length, is_int4 = launch.key, launch.data.row_len, launch.dtype("y") == "int4"
    padded, is_grouped = align_up(length, 16), _is_grouped(launch)
    if key < DOUBLE_BUFFERED and length >= MIN_SPLIT_LENGTH:
        launch.expect("the count of a row's elements that its maximum sees", length - LANES, length)
    launch.buffer("constants", 512)
    launch.buffer("a row as float32", 4 * align_up(padded, LANES))
    launch.buffer("scratch", 4 * padded)
    smooth = None
    if launch.data.has_smooth or is_grouped:
        smooth = launch.buffer("smooth", 2 * padded)
        launch.buffer("smooth as float32", 4 * padded)
    groups = _groups_buffer(launch)
    x = launch.buffer("in", 2 * cores.tile_rows * padded, 2 if key // 2 == 1 else 1)
    # An element of int4 gets a whole byte here.
    y = launch.buffer("out", cores.tile_rows * align_up(length, 64 if is_int4 else 32))
    scale = launch.buffer("scale", 4 * cores.tile_rows)

    def read_rows(name: str, start: Index, rows: int, buffer: Buffer | None) -> None:
        if not launch.has(name):
            return
        if length == padded:
            launch.read(name, start, rows * length, buffer, how="blocks")
        else:
            launch.read(name, start, _burst(launch, name, length), buffer, rows=rows)

    for first_row in cores.first_rows(launch):
        if groups:
            _read_groups(launch, groups, first_row + cores.rows)
        if smooth:
            for group in cores.smooth_rows[:-1] if is_grouped else (0,):
                read_rows("smooth_scales", _smooth_start(launch, group, 0), 1, smooth)
        for tile in launch.loop(cut(cores.rows, cores.tile_rows)):
            row = first_row + tile.start
            if is_int4 and key >= DOUBLE_BUFFERED:
                launch.held("a tile's offset in y", tile.start * length, "uint32")
            if is_grouped:
                read_rows(
                    "smooth_scales", _smooth_start(launch, cores.smooth_rows[-1], 0), 1, smooth
                )
            read_rows("x", row * length, tile.length, x)
            launch.write("y", row * length, _burst(launch, "y", length), y, rows=tile.length)
            launch.write("scale", row, _burst(launch, "scale", tile.length), scale)


def _multi_row_buffers(launch: _Launch, tile_rows: int) -> _Buffers:
    data, length = launch.data, launch.data.row_len
    launch.expect("'rowLen is a multiple of 8, from 64 up'", length % 8 == 0 and length >= 64, True)
    whole = launch.buffer("all", data.ub_size - RESERVED_UB_BYTES)
    elements = align_up(tile_rows * length, 32)
    # In order: x, smooth, two tiles of float32, y, scale and two like it, and two constants.
    x_stop = 2 * elements
    smooth_stop = x_stop + (4 * align_up(length, 32) if data.has_smooth else 0)
    y_start, scale_start = smooth_stop + 8 * elements, smooth_stop + 9 * elements
    launch.vector(whole, scale_start + 3 * MULTI_ROW_SCALE_BYTES + 2 * BLOCK_BYTES)
    return _Buffers(
        x=whole[:x_stop],
        y=whole[y_start:scale_start],
        scale=whole[scale_start : scale_start + MULTI_ROW_SCALE_BYTES],
        smooth=whole[x_stop + 2 * align_up(length, 16) : smooth_stop] if data.has_smooth else None,
    )


def _fixed_buffers(launch: _Launch, tile_rows: int) -> _Buffers:
    length, smooths = launch.data.row_len, bool(launch.data.has_smooth)
    elements, stays_half = tile_rows * length, launch.dtype("x") == "float16" and not smooths
    launch.expect("the key's dtype of y", "int8", launch.dtype("y"))
    launch.expect("the rest of a row after whole registers", length % (LANES << stays_half), 0)
    x = launch.buffer("in", 4 * elements)
    out = launch.buffer("out", elements + 4 * tile_rows + BLOCK_BYTES)
    scratch_bytes = 4 * elements + 64 * align_up(tile_rows, 8) + (4 * length if smooths else 0)
    scratch = launch.buffer("scratch", scratch_bytes)
    return _Buffers(
        x=x if stays_half else x[2 * elements :],
        y=out[:elements],
        scale=out[elements:],
        smooth=scratch[scratch_bytes - 2 * length :] if smooths else None,
    )


def _packed_rows(launch: _Launch, cores: _Cores, buffers: _Buffers) -> None:
    """Keys 10 and 100: a tile of rows is one burst."""
    length, is_multi_row = launch.data.row_len, launch.key == MULTI_ROW
    # The other kernels divide by their rows in a tile even where they have no rows.
    tiles = Steps() if is_multi_row and not cores.rows else cut(cores.rows, cores.tile_rows)
    for first_row in cores.first_rows(launch):
        if buffers.smooth and launch.has("smooth_scales"):
            launch.read("smooth_scales", 0, length, buffers.smooth)
        for tile in launch.loop(tiles):
            if is_multi_row:
                launch.held("a core's first row", first_row, "uint32")
                launch.held("a tile's offset from the core's start", tile.start * length, "uint32")
            row, elements = first_row + tile.start, tile.length * length
            launch.read("x", row * length, elements, buffers.x)
            launch.write("scale", row, _burst(launch, "scale", tile.length), buffers.scale)
            launch.write("y", row * length, _burst(launch, "y", elements), buffers.y)


def _sliced_rows(launch: _Launch, cores: _Cores) -> None:
    """Keys 6 and 8: a row is read once for its maximum, and again to be quantised."""
    data, length, is_grouped = launch.data, launch.data.row_len, _is_grouped(launch)
    size, copies = data.inner_loop_ele, 1 if is_grouped else 2
    others = [
        launch.buffer("constants", BLOCK_BYTES),
        launch.buffer("float32", 4 * size, 2),
        x := launch.buffer("in", 2 * size, copies),
        y := launch.buffer("out", size, copies),
        smooth := launch.buffer("smooth", 2 * size, copies)
        if data.has_smooth or is_grouped
        else None,
        groups := _groups_buffer(launch),
    ]
    room = data.ub_size - RESERVED_UB_BYTES - sum(b.nbytes * b.copies for b in others if b)
    scale_rows = align_down(room, BLOCK_BYTES) // 4
    scale = launch.buffer("scale", 4 * min(cores.rows, scale_rows))
    slices = Steps.with_rest(data.inner_loop_times, size, data.inner_loop_tail)
    # Key 8 keeps the short slice from the first pass.
    first_pass = Steps(data.inner_loop_times, size) if is_grouped else slices
    if not is_grouped:
        launch.expect("'a row has a whole slice'", data.inner_loop_times >= 1, True)

    def read_smooth(group: int, column: Index, elements: int) -> None:
        if smooth and launch.has("smooth_scales"):
            launch.read("smooth_scales", _smooth_start(launch, group, column), elements, smooth)

    def read_slice(core_start: Index, row: Index, column: Index, elements: int) -> Index:
        offset = launch.held(
            "a slice's offset from the core's start", row * length + column, "uint32"
        )
        launch.read("x", core_start + offset, _burst(launch, "x", elements), x)
        read_smooth(cores.smooth_rows[-1], column, elements)
        return core_start + offset

    for first_row in cores.first_rows(launch):
        if groups:
            _read_groups(launch, groups, first_row + cores.rows)
            for group in cores.smooth_rows[:-1]:
                for piece in launch.loop(slices):
                    read_smooth(group, piece.start, piece.length)
        elif not cores.rows:  # key 6 reads a slice ahead, before it asks for rows
            read_slice(first_row * length, 0, 0, size)
        for batch in launch.loop(cut(cores.rows, scale_rows)):
            for row in launch.loop(Steps(batch.length)):
                number = batch.start + row.number
                for piece in launch.loop(first_pass):
                    read_slice(first_row * length, number, piece.start, piece.length)
                for piece in launch.loop(slices):
                    start = read_slice(first_row * length, number, piece.start, piece.length)
                    launch.write("y", start, _burst(launch, "y", piece.length), y)
            launch.write(
                "scale", first_row + batch.start, _burst(launch, "scale", batch.length), scale
            )


def _groups_buffer(launch: _Launch) -> Buffer | None:
    return launch.buffer("groups", 4 * launch.data.align_group_num) if _is_grouped(launch) else None


def _read_groups(launch: _Launch, buffer: Buffer, stop_row: Index) -> None:
    launch.held("the count of rows so far", stop_row, "int32")
    if launch.has("group_index"):
        launch.read("group_index", 0, _burst(launch, "group_index", launch.data.group_num), buffer)


def _smooth_start(launch: _Launch, row: int, column: Index) -> Index:
    return launch.held("an offset in smooth_scales", row * launch.data.row_len + column, "uint32")


def _burst(launch: _Launch, name: str, elements: int) -> int:
    """`elements`, for an exact copy that holds its bytes in 16 bits."""
    nbytes = ceil_div(elements * launch.dtype(name).bits, 8)
    launch.held(f"the bytes in a burst of {name}", nbytes, "uint16")
    return elements
