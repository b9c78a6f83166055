"""What the kernels do with a tiling, as far as it is known."""

from typing import Any

from optiling import BLOCK_BYTES, align_up, to_float32
from optiling.kernel import Buffer, Index, Launch, Steps, cut

from . import modes, regbase
from .variants import PLAIN, POST, PRE, average_factor, variant_of

FLOAT32_KEY = modes.FIGURES["float32"].key
# float32 has only the plain variant; bfloat16 has a mode that the tiler never chooses.
BUILT_KEYS = {
    variant + figures.key + mode: modes.AddRMSNormTilingData
    for variant in (PLAIN, PRE, POST)
    for figures in modes.FIGURES.values()
    for mode in range(modes.SEVERAL_ROWS + (figures.key != FLOAT32_KEY))
    if variant == PLAIN or figures.key != FLOAT32_KEY
}
ONE_ROW_UB_BYTES = 195584
BLOCK_COPY_ARCH = 2002  # Ascend310P, which has no exact copy


def _walk(launch: Launch[Any], tile: Buffer, whole_groups: bool, slices: Steps) -> None:
    data, length = launch.data, launch.data.num_col
    launch.unchecked("the copy instructions, and the fields that steer the sums")
    launch.expect("the row's length", length, lambda call: call.input("gamma").elements)
    # As text, because NaN differs from itself.
    launch.expect("epsilon", repr(data.epsilon), lambda call: repr(call.attrs["epsilon"]))
    launch.expect("the average factor", data.avg_factor, to_float32(average_factor(length)))
    for share in launch.shares(cut(data.num_row, data.block_factor)):
        for group in launch.loop(cut(share.length, data.row_factor)):
            first_row = share.start + group.start
            for rows in launch.loop(cut(group.length, group.length if whole_groups else 1)):
                for piece in launch.loop(slices):
                    start = (first_row + rows.start) * length + piece.start
                    launch.read("gamma", piece.start, piece.length, None)
                    _copy_rows(launch, tile, start, piece.length, rows.length)
            if launch.has("rstd") and launch.arch != BLOCK_COPY_ARCH:
                launch.write("rstd", first_row, group.length, None)


def _copy_rows(launch: Launch[Any], tile: Buffer, start: Index, length: int, rows: int) -> None:
    reading: dict[str, Any] = {"rows": rows, "pitch": launch.data.num_col}
    writing = reading
    if launch.arch == BLOCK_COPY_ARCH:
        length *= rows
        is_short = length * launch.dtype("x1").bytes < BLOCK_BYTES
        reading, writing = {"how": "padded"}, {"how": "padded" if is_short else "backstep"}
    for name in ("x1", "x2"):
        launch.read(name, start, length, tile, **reading)
    for name in filter(launch.has, ("y", "x")):
        launch.write(name, start, length, tile, **writing)


def describe_modes(launch: Launch[modes.AddRMSNormTilingData]) -> None:
    data, dtype, mode = launch.data, launch.dtype("x1"), launch.key % 10
    launch.expect("the key's variant", launch.key // 100 * 100, variant_of)
    launch.expect("the key's dtype part", launch.key % 100 - mode, modes.FIGURES[dtype].key)
    if launch.arch == BLOCK_COPY_ARCH:
        launch.waive("output-unwritten", "CANN's manual says that this chip gives no rstd", "rstd")
    size, elements, rows = dtype.bytes, data.ub_factor, data.row_factor
    wide = 8 if size == 2 else 4  # float32 scratch for each element
    total = {
        modes.ONE_AT_A_TIME: elements * (3 * size + wide) + 4 * rows + 256,
        modes.SLICED: elements * (4 * size + wide) + 36 * rows + 256,
        modes.MERGED: elements * (5 * size + wide) + 4 * align_up(rows, 8) + 256 * rows,
        modes.ONE_ROW: ONE_ROW_UB_BYTES,
        modes.SEVERAL_ROWS: 16 * elements + 2 * data.num_col_align + 64 * rows + 256,
    }[mode]
    tile = launch.buffer("one tile", elements * size)
    launch.buffer("other buffers", total - tile.nbytes)
    slices = cut(data.num_col, elements) if mode == modes.SLICED else Steps(1, data.num_col)
    _walk(launch, tile, mode in (modes.MERGED, modes.SEVERAL_ROWS), slices)


def describe_regbase(launch: Launch[regbase.WholeRows | regbase.SlicedRows]) -> None:
    data, size = launch.data, launch.dtype("x1").bytes
    if isinstance(data, regbase.WholeRows):
        rows, padded = data.row_factor, data.num_col_align
        tile = launch.buffer("one tile", rows * padded * size)
        total = rows * regbase.row_bytes(padded, size, data.bin_add_quotient)
        total += padded * size + 12 * align_up(rows, regbase.LANES)
        slices = Steps(1, data.num_col)
    else:
        tile = launch.buffer("one tile", data.ub_factor * size)
        total = data.ub_factor * regbase.SLICED_BYTES[size] + 4864
        slices = cut(data.num_col, data.ub_factor)
    launch.buffer("other buffers", total - tile.nbytes)
    _walk(launch, tile, isinstance(data, regbase.WholeRows), slices)
