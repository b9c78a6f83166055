"""What the five kernels do with a tiling, as far as it is known."""

from typing import Any

from optiling.kernel import Index, Launch, Runs, Steps, cut

from . import records
from .problem import problem_of


def _begin(launch: Launch[Any], length: int, inner: int) -> tuple[int, int]:
    """States what every kernel assumes, and returns the element sizes of x and y."""
    launch.unchecked("the copy instructions, single buffers, and the fields that steer the sums")
    what = "the softmax's length and the elements after it"
    launch.expect(what, (length, inner), lambda call: problem_of(call)[1:3])
    return launch.dtype("x").bytes, launch.dtype("y").bytes


def _pass(launch: Launch[Any], start: Index, length: int, rows: int = 1, pitch: int = 0) -> None:
    launch.read("x", start, length, None, rows=rows, pitch=pitch)
    launch.write("y", start, length, None, rows=rows, pitch=pitch)


def short_rows(launch: Launch[records.ShortRows]) -> None:
    data, length = launch.data, launch.data.total_r_len
    x_bytes, y_bytes = _begin(launch, length, 1)
    launch.expect("rAligned", data.r_aligned, max(data.r_aligned, length))
    launch.buffer(
        "all buffers", data.tile_a0_len * (data.r_aligned * 2 * (x_bytes + y_bytes + 4) + 4)
    )
    tiles = Steps(data.total_tiles, data.tile_a0_len, data.tile_a0_tail)
    for (tile,) in launch.deal(Runs(data.tiles_per_core, total=data.total_tiles), tiles):
        _pass(launch, tile.start * length, tile.length * length)


def whole_rows(launch: Launch[records.WholeRows]) -> None:
    data = launch.data
    x_bytes, y_bytes = _begin(launch, data.r, 1)
    launch.expect("rAligned", data.r_aligned, max(data.r_aligned, data.r))
    launch.buffer("rows", data.ub_factor * data.r_aligned * (2 * x_bytes + 2 * y_bytes + 4))
    launch.buffer("partial sums", data.binary_tmp_size)
    for share in launch.shares(cut(data.a, data.a_block_factor)):
        for tile in launch.loop(cut(share.length, data.ub_factor)):
            _pass(launch, (share.start + tile.start) * data.r, tile.length * data.r)


def sliced_rows(launch: Launch[records.SlicedRows]) -> None:
    data = launch.data
    x_bytes, y_bytes = _begin(launch, data.r, 1)
    launch.buffer("all buffers", data.ub_factor * (3 * x_bytes + 2 * y_bytes + 4) + 2112)
    pieces = Steps(data.a_loop_count_ceil, data.ub_factor, data.ub_factor_tail or data.ub_factor)
    for (row,) in launch.deal(Runs(data.a_block_factor, total=data.a), Steps()):
        for piece in launch.loop(pieces):
            _pass(launch, row.number * data.r + piece.start, piece.length)


def _columns(launch: Launch[Any], in_a_slab: int, slices: Steps) -> None:
    data, inner = launch.data, launch.data.total_a0_len
    tiles = Steps(in_a_slab, data.tile_a0_len, data.tile_a0_tail)
    for slab, tile in launch.deal(
        Runs(data.tiles_per_core, total=data.total_tiles), Steps(), tiles
    ):
        for rows in launch.loop(slices):
            start = (slab.number * data.total_r_len + rows.start) * inner + tile.start
            _pass(launch, start, tile.length, rows.length, inner)


def whole_columns(launch: Launch[records.WholeColumns]) -> None:
    data = launch.data
    x_bytes, _ = _begin(launch, data.total_r_len, data.total_a0_len)
    launch.buffer("all buffers", data.tile_a0_len * (data.total_r_len * (2 * x_bytes + 12) + 8))
    _columns(launch, data.a0_outer, Steps(1, data.total_r_len))


def sliced_columns(launch: Launch[records.SlicedColumns]) -> None:
    data = launch.data
    x_bytes, _ = _begin(launch, data.total_r_len, data.total_a0_len)
    slice_bytes = 2 * data.bin_add_r_factor * (x_bytes + 4)
    launch.buffer("slices", data.tile_a0_len * slice_bytes)
    launch.buffer("sums", data.tile_a0_len * 4 * (11 + data.bin_add_cache_buffer_count))
    slices = Steps(data.bin_add_r_total_loop, data.bin_add_r_factor, data.bin_add_r_tail)
    _columns(launch, data.tile_a0_outer, slices)
