"""What the kernels of Ascend910B, Ascend910_93 and Ascend310P do with a tiling."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from optiling import BLOCK_BYTES, REGISTER_BYTES, align_up, to_float32
from optiling.kernel import Buffer, Index, Launch, Steps, cut

from .modes import (
    FIGURES,
    MERGED,
    ONE_AT_A_TIME,
    ONE_ROW,
    SEVERAL_ROWS,
    SLICED,
    AddRMSNormTilingData,
)
from .variants import ARCH_310P, PLAIN, POST, PRE, average_factor, variant_of

_Launch = Launch[AddRMSNormTilingData]

FLOAT32_KEY = FIGURES["float32"].key
# float32 has only the plain variant; bfloat16 has a mode that the tiler never chooses.
BUILT_KEYS = {
    variant + figures.key + mode: AddRMSNormTilingData
    for variant in (PLAIN, PRE, POST)
    for figures in FIGURES.values()
    for mode in range(SEVERAL_ROWS + (figures.key != FLOAT32_KEY))
    if variant == PLAIN or figures.key != FLOAT32_KEY
}
ONE_ROW_UB_BYTES = 195584
LANES = 64  # float32 elements in a register


class _Outputs(NamedTuple):
    """The names of the normalised sum and of the sum."""

    y: str
    x: str


class _Buffers(NamedTuple):
    """Where each copy lands or starts."""

    x1: Buffer
    x2: Buffer
    gamma: Buffer
    out: Buffer
    rstd: Buffer


def describe(launch: _Launch) -> None:
    _describe(launch, _Outputs(y="y", x="x"))


def describe_in_place(launch: _Launch) -> None:
    data = launch.data
    if launch.arch == ARCH_310P and data.block_factor > 1:
        # A write fills a block. Past a shorter row, that is input which the core has yet to read.
        row_bytes = data.num_col * launch.dtype("x1").bytes
        launch.expect("the size of a write over a row", max(row_bytes, BLOCK_BYTES), row_bytes)
    _describe(launch, _Outputs(y="x1", x="x2"))


def expect_constants(launch: Launch[Any], reads_average: bool) -> None:
    data, length = launch.data, launch.data.num_col
    launch.expect("the row's length", length, lambda call: call.input("gamma").elements)
    # As text, because NaN differs from itself.
    launch.expect("epsilon", repr(data.epsilon), lambda call: repr(call.attrs["epsilon"]))
    if reads_average:
        launch.expect("the average factor", data.avg_factor, to_float32(average_factor(length)))


def _describe(launch: _Launch, outputs: _Outputs) -> None:
    mode = launch.key % 10
    launch.expect("the key's variant", launch.key // 100 * 100, variant_of)
    launch.expect("the key's dtype part", launch.key % 100 - mode, FIGURES[launch.dtype("x1")].key)
    expect_constants(launch, reads_average=mode in (MERGED, SEVERAL_ROWS))
    _check_sums(launch, mode)
    if launch.arch == ARCH_310P:
        launch.waive("output-unwritten", "CANN's manual says that this chip gives no rstd", "rstd")
    if mode == ONE_ROW:
        _one_row(launch, outputs)
    elif mode == SLICED:
        _sliced_rows(launch, outputs)
    else:
        _whole_rows(launch, outputs, mode)


def _check_sums(launch: _Launch, mode: int) -> None:
    """The fields and limits that steer the vector instructions."""
    data, dtype, padded = launch.data, launch.dtype("x1"), launch.data.num_col_align
    if mode in (MERGED, SEVERAL_ROWS):
        launch.expect("num_col_align", padded, align_up(data.num_col, BLOCK_BYTES // dtype.bytes))
    if mode == SEVERAL_ROWS:
        launch.expect("the distance between rows in the UB", padded, data.num_col)
    if mode != MERGED:
        summed = min(data.ub_factor, data.num_col) if mode == SLICED else data.num_col
        launch.held("the repeat count of a sum", summed // LANES, "uint8")
        return
    launch.held("a row's length in blocks of float32", padded // 8, "uint8")
    for suffix, size in (("fp32", 4), ("fp16", 2))[: 2 if dtype == "float16" else 1]:
        loops, tail = divmod(padded, REGISTER_BYTES // size)
        blocks = padded * size // BLOCK_BYTES
        for field, needed in (("mul_loop", loops), ("mul_tail", tail), ("dst_rep_stride", blocks)):
            launch.expect(f"{field}_{suffix}", getattr(data, f"{field}_{suffix}"), needed)


def _allocate(launch: _Launch, mode: int) -> _Buffers:
    data, size = launch.data, launch.dtype("x1").bytes
    elements, rows, tile_bytes = data.ub_factor, data.row_factor, data.ub_factor * size
    copies = 2 if mode in (MERGED, SEVERAL_ROWS) else 1
    x1 = x2 = launch.buffer("in", tile_bytes * (2 if mode == SLICED else 1), copies)
    gamma = launch.buffer(
        "gamma", data.num_col_align * size if mode == SEVERAL_ROWS else tile_bytes
    )
    out = launch.buffer("out", tile_bytes, copies)
    rstd = launch.buffer("rstd", rows * (BLOCK_BYTES if mode == SEVERAL_ROWS else 4))
    if size == 2:
        launch.buffer("the sum as float32", 4 * elements)
    squares = launch.buffer("squares", 4 * elements)
    partial_sums = launch.buffer("partial sums", REGISTER_BYTES * (rows if mode == MERGED else 1))
    if mode in (SLICED, SEVERAL_ROWS):
        launch.buffer("a block for each row", BLOCK_BYTES * rows)
    if mode == ONE_AT_A_TIME:
        x2 = squares[4 * elements - tile_bytes :]
    elif mode == SLICED:
        x1, x2 = x1[:tile_bytes], x1[tile_bytes:]
        launch.vector(partial_sums, 4 * min(rows, data.block_factor))
    return _Buffers(x1, x2, gamma, out, rstd)


def _shares(launch: _Launch, mode: int) -> Iterator[tuple[Index, Steps]]:
    """Each core's first row, and its groups of rows."""
    data, last_core = launch.data, launch.block_dim - 1
    if mode in (MERGED, SEVERAL_ROWS):
        groups = Steps(data.row_loop, data.row_factor, data.row_tail)
        last_groups = Steps(data.last_block_row_loop, data.row_factor, data.last_block_row_tail)
    else:
        groups = cut(data.block_factor, data.row_factor)
        last_groups = cut(data.num_row - last_core * data.block_factor, data.row_factor)
    for first, stop, steps in ((0, last_core, groups), (last_core, last_core + 1, last_groups)):
        for core in launch.cores(first, stop):
            launch.held("the count of groups before the last", steps.count - 1, "uint32")
            launch.held("a core's start", core * data.block_factor * data.num_col, "uint32")
            yield core * data.block_factor, steps


def _whole_rows(launch: _Launch, outputs: _Outputs, mode: int) -> None:
    buffers, length = _allocate(launch, mode), launch.data.num_col
    for core_row, groups in _shares(launch, mode):
        _load(launch, "gamma", 0, length, buffers.gamma)
        for group in launch.loop(groups):
            tiles = Steps(group.length) if mode == ONE_AT_A_TIME else Steps(1, group.length)
            for tile in launch.loop(tiles):
                start = _start(launch, core_row, group.start + tile.start, 0)
                burst, bursts = (
                    (length, tile.length) if mode == MERGED else (length * tile.length, 1)
                )
                _add(launch, outputs, buffers, start, burst, bursts)
                _store(launch, outputs.y, start, burst, buffers.out, bursts)
            burst, bursts = (1, group.length) if mode == SEVERAL_ROWS else (group.length, 1)
            _store(launch, "rstd", core_row + group.start, burst, buffers.rstd, bursts)


def _sliced_rows(launch: _Launch, outputs: _Outputs) -> None:
    buffers, slices = _allocate(launch, SLICED), cut(launch.data.num_col, launch.data.ub_factor)
    for core_row, groups in _shares(launch, SLICED):
        for group in launch.loop(groups):
            for piece in launch.loop(slices):
                for row in launch.loop(Steps(group.length)):
                    start = _start(launch, core_row, group.start + row.number, piece.start)
                    _add(launch, outputs, buffers, start, piece.length)
            for piece in launch.loop(slices):
                _load(launch, "gamma", piece.start, piece.length, buffers.gamma)
                for row in launch.loop(Steps(group.length)):
                    start = _start(launch, core_row, group.start + row.number, piece.start)
                    if launch.has(outputs.x):
                        _load(launch, outputs.x, start, piece.length, buffers.x1)
                    else:
                        _add(launch, outputs, buffers, start, piece.length)
                    _store(launch, outputs.y, start, piece.length, buffers.out)
            _store(launch, "rstd", core_row + group.start, group.length, buffers.rstd)


def _one_row(launch: _Launch, outputs: _Outputs) -> None:
    length, elements = launch.data.num_col, launch.data.ub_factor
    whole, tile_bytes = launch.buffer("all", ONE_ROW_UB_BYTES), elements * launch.dtype("x1").bytes
    first, second = whole[:tile_bytes], whole[tile_bytes : 2 * tile_bytes]
    buffers = _Buffers(first, second, second, first, whole[8 * elements : 12 * elements])
    launch.vector(whole[12 * elements :], REGISTER_BYTES)  # the partial sums
    for core in launch.cores():
        start = launch.held("a core's start", core * length, "uint32")
        _load(launch, "gamma", 0, length, buffers.gamma)
        _add(launch, outputs, buffers, start, length)
        _store(launch, "rstd", core, 1, buffers.rstd)
        _store(launch, outputs.y, start, length, buffers.out)


def _start(launch: _Launch, core_row: Index, row: Index, column: Index) -> Index:
    length = launch.data.num_col
    offset = launch.held("an offset from the core's start", row * length + column, "uint32")
    return core_row * length + offset


def _add(
    launch: _Launch, outputs: _Outputs, buffers: _Buffers, start: Index, length: int, rows: int = 1
) -> None:
    _load(launch, "x1", start, length, buffers.x1, rows)
    _load(launch, "x2", start, length, buffers.x2, rows)
    _store(launch, outputs.x, start, length, buffers.out, rows)


def _load(
    launch: _Launch, name: str, start: Index, length: int, buffer: Buffer, rows: int = 1
) -> None:
    launch.read(name, start, buffer=buffer, **_bursts(launch, name, length, rows, writes=False))


def _store(
    launch: _Launch, name: str, start: Index, length: int, buffer: Buffer, rows: int = 1
) -> None:
    if launch.has(name) and not (name == "rstd" and launch.arch == ARCH_310P):
        launch.write(name, start, buffer=buffer, **_bursts(launch, name, length, rows, writes=True))


def _bursts(launch: _Launch, name: str, length: int, rows: int, writes: bool) -> dict[str, Any]:
    """How this chip copies `rows` adjacent runs of `length` elements."""
    nbytes = length * launch.dtype(name).bytes
    if launch.arch != ARCH_310P:
        launch.held(f"the bytes in a burst of {name}", nbytes, "uint16")
        return {"length": length, "rows": rows}
    steps_back = writes and nbytes * rows >= BLOCK_BYTES
    return {"length": length * rows, "how": "backstep" if steps_back else "padded"}
