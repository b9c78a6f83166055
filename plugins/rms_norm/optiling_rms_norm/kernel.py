"""What the kernels do with a tiling."""

from collections.abc import Callable
from typing import Any, NamedTuple

from optiling import BLOCK_BYTES, REGISTER_BYTES, align_up, to_float32
from optiling.kernel import Buffer, Index, Launch, Step, Steps, cut

from . import meaning
from .tiling import (
    ARCH_310P,
    FEW_BUFFERS,
    FLOATS_IN_BLOCK,
    GROUP_ROWS,
    LANES,
    MERGED,
    ROW_BY_ROW,
    SLICED,
    RMSNormTilingData,
    average_factor,
)

_Launch = Launch[RMSNormTilingData]


class _Buffers(NamedTuple):
    """Those that copies use."""

    x: Buffer
    gamma: Buffer
    y: Buffer
    rstd: Buffer


def describe(launch: _Launch) -> None:
    _describe(launch, is_gemma=False)


def describe_gemma(launch: _Launch) -> None:
    _describe(launch, is_gemma=True)


def _describe(launch: _Launch, is_gemma: bool) -> None:
    data, key = launch.data, launch.key
    launch.expect("num_col", data.num_col, lambda call: call.input("gamma").elements)
    launch.expect("'is_gemma is 1'", data.is_gemma == 1, is_gemma)
    # As text, because NaN differs from itself.
    launch.expect("epsilon", repr(data.epsilon), lambda call: repr(call.attrs["epsilon"]))
    if key in (SLICED, MERGED):
        launch.expect("avg_factor", data.avg_factor, to_float32(average_factor(data.num_col)))
    if key == MERGED:
        _merged_rows(launch)
    elif key == SLICED:
        _in_groups(launch, _sliced_rows)
    elif key == ROW_BY_ROW or launch.dtype("x").bytes < launch.dtype("gamma").bytes:
        _in_groups(launch, _whole_rows)


def _allocate(launch: _Launch, group_rows: int) -> _Buffers:
    key, elements = launch.key, launch.data.ub_factor
    size, gamma_size = launch.dtype("x").bytes, launch.dtype("gamma").bytes
    x = launch.buffer("x", elements * (gamma_size if key == FEW_BUFFERS else size))
    gamma = launch.buffer("gamma", elements * (4 if key == MERGED else gamma_size))
    y, rstd = launch.buffer("y", elements * size), launch.buffer("rstd", 4 * group_rows)
    if size == 2 or launch.data.is_gemma == 1:
        launch.buffer("x as float32", 4 * elements)
    if key != FEW_BUFFERS:
        squares = launch.buffer("squares", 4 * elements)
        if key == MERGED and gamma_size == 2:
            gamma = squares  # it is widened from there
    if key == SLICED:
        launch.buffer("sums of slices", GROUP_ROWS * BLOCK_BYTES)
    launch.buffer("partial sums", REGISTER_BYTES * (group_rows if key == MERGED else 1))
    return _Buffers(x, gamma, y, rstd)


def _in_groups(
    launch: _Launch, normalise: Callable[[_Launch, _Buffers, Step, Steps], None]
) -> None:
    """The walk of every key but that of merged rows. The last core takes the rows that remain."""
    data, cores = launch.data, launch.block_dim
    group_rows = data.row_factor if launch.key == ROW_BY_ROW else GROUP_ROWS
    buffers, zeros = _allocate(launch, group_rows), None
    if launch.arch == ARCH_310P:
        zeros = launch.buffer("zeros", 4 * group_rows)
    last_rows = data.num_row - (cores - 1) * data.block_factor
    launch.held("the last core's count of rows", last_rows, "uint64")
    for share in launch.shares(Steps(cores, data.block_factor, last_rows)):
        groups = cut(share.length, group_rows)
        if zeros:
            for group in launch.loop(groups):
                launch.write(
                    "rstd", share.start + group.start, group.length, zeros, 0, how="padded"
                )
        normalise(launch, buffers, share, groups)


def _whole_rows(launch: _Launch, buffers: _Buffers, share: Step, groups: Steps) -> None:
    data, length = launch.data, launch.data.num_col
    factors = average_factor(length), data.epsilon
    gamma = _load(launch, "gamma", 0, length, buffers.gamma)
    for group in launch.loop(groups):
        sums = launch.compute(meaning.no_sums, group.length)
        for row in launch.loop(Steps(group.length)):
            offset = (group.start + row.number) * length
            if launch.key == FEW_BUFFERS:
                offset = launch.held("a row's offset from the core's start", offset, "uint32")
            start = share.start * length + offset
            x = _load(launch, "x", start, length, buffers.x)
            launch.compute(meaning.add_square_sum, sums, row.number, x)
            row_sum = launch.compute(meaning.one_row, sums, row.number)
            rstd = launch.compute(meaning.reciprocal_rms, row_sum, *factors)
            y = launch.compute(meaning.normalised, x, rstd, gamma, data.is_gemma == 1)
            _store(launch, "y", start, length, buffers.y, y)
        rstd = launch.compute(meaning.reciprocal_rms, sums, *factors)
        _store_rstd(launch, share.start + group.start, group.length, buffers.rstd, rstd)


def _sliced_rows(launch: _Launch, buffers: _Buffers, share: Step, groups: Steps) -> None:
    data, slices = launch.data, cut(launch.data.num_col, launch.data.ub_factor)
    launch.held("the count of slices", slices.count, "uint32")
    launch.held("a row's number within its core", max(share.length - 1, 0), "uint32")
    for group in launch.loop(groups):
        first_row, rows = share.start + group.start, Steps(group.length)
        sums = launch.compute(meaning.no_sums, group.length)
        for piece in launch.loop(slices):
            for row in launch.loop(rows):
                start = (first_row + row.number) * data.num_col + piece.start
                x = _load(launch, "x", start, piece.length, buffers.x)
                launch.compute(meaning.add_square_sum, sums, row.number, x)
        rstd = launch.compute(meaning.reciprocal_rms, sums, data.avg_factor, data.epsilon)
        for piece in launch.loop(slices):
            gamma = _load(launch, "gamma", piece.start, piece.length, buffers.gamma)
            for row in launch.loop(rows):
                start = (first_row + row.number) * data.num_col + piece.start
                x = _load(launch, "x", start, piece.length, buffers.x)
                row_rstd = launch.compute(meaning.one_row, rstd, row.number)
                y = launch.compute(meaning.normalised, x, row_rstd, gamma, data.is_gemma == 1)
                _store(launch, "y", start, piece.length, buffers.y, y)
        _store_rstd(launch, first_row, group.length, buffers.rstd, rstd)


def _merged_rows(launch: _Launch) -> None:
    data, size, last_core = launch.data, launch.dtype("x").bytes, launch.block_dim - 1
    length, padded = data.num_col, data.num_col_align
    launch.expect("num_col_align", padded, align_up(length, BLOCK_BYTES // size))
    stride = launch.held("a row's length in blocks of float32", padded // FLOATS_IN_BLOCK, "uint8")
    if data.is_performance == 1 and size == 2:
        launch.expect("mul_loop", data.mul_loop, padded // LANES)
        launch.expect("mul_tail", data.mul_tail, padded % LANES)
        launch.expect("dst_rep_stride", data.dst_rep_stride, stride)
    launch.held("block_factor", data.block_factor, "uint32")
    buffers = _allocate(launch, data.row_factor)
    for first, stop, count, last_rows in (
        (0, last_core, data.row_loop, data.row_tail),
        (last_core, last_core + 1, data.last_block_row_loop, data.last_block_row_tail),
    ):
        for core in launch.cores(first, stop):
            gamma = _load(launch, "gamma", 0, length, buffers.gamma)
            for group in launch.loop(Steps(count, data.row_factor, last_rows)):
                _merged_group(launch, buffers, core * data.block_factor, group, gamma)


def _merged_group(
    launch: _Launch, buffers: _Buffers, core_row: Index, group: Step, gamma: Any
) -> None:
    data, length = launch.data, launch.data.num_col
    offset = launch.held("a group's offset from the core's start", group.start * length, "uint32")
    start = core_row * length + offset
    burst, bursts = length, group.length
    if length == data.num_col_align:
        burst, bursts = length * group.length, 1
    elif launch.arch == ARCH_310P:
        burst = 0  # it has no copy for padded rows, and moves nothing
    x = _load(launch, "x", start, burst, buffers.x, bursts)
    rows = launch.compute(lambda tile: tile.reshape(-1, length), x)
    sums = launch.compute(meaning.square_sums, rows)
    rstd = launch.compute(meaning.reciprocal_rms, sums, data.avg_factor, data.epsilon)
    y = launch.compute(meaning.normalised, rows, rstd, gamma, False)
    y = launch.compute(lambda tile: tile.reshape(bursts, burst), y)
    _store(launch, "y", start, burst, buffers.y, y, bursts)
    _store(launch, "rstd", core_row + group.start, group.length, buffers.rstd, rstd)


def _load(
    launch: _Launch, name: str, start: Index, length: int, buffer: Buffer, rows: int = 1
) -> Any:
    if launch.arch == ARCH_310P:
        return launch.read(name, start, length, buffer, how="padded")
    _hold_burst(launch, name, length)
    return launch.read(name, start, length, buffer, rows=rows)


def _store(
    launch: _Launch, name: str, start: Index, length: int, buffer: Buffer, tile: Any, rows: int = 1
) -> None:
    if launch.arch != ARCH_310P:
        _hold_burst(launch, name, length)
        launch.write(name, start, length, buffer, tile, rows=rows)
    elif length * launch.dtype(name).bytes < BLOCK_BYTES:
        launch.write(name, start, length, buffer, tile, how="padded")
    else:
        launch.write(name, start, length, buffer, tile, how="backstep")


def _store_rstd(launch: _Launch, row: Index, rows: int, buffer: Buffer, rstd: Any) -> None:
    if launch.arch == ARCH_310P:  # whole blocks are added to the zeros; their padding is 0
        launch.write("rstd", row, rows, buffer, rstd, how="padded", atomic="add")
    else:
        _store(launch, "rstd", row, rows, buffer, rstd)


def _hold_burst(launch: _Launch, name: str, length: int) -> None:
    launch.held(f"the bytes in a burst of {name}", length * launch.dtype(name).bytes, "uint16")
