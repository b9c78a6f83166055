"""What the kernels of Ascend950 do with a tiling, as far as it is known."""

from optiling import align_up
from optiling.kernel import Launch, Steps, cut

from . import regbase
from .kernel import expect_constants


def describe(launch: Launch[regbase.WholeRows | regbase.SlicedRows]) -> None:
    data, size, length = launch.data, launch.dtype("x1").bytes, launch.data.num_col
    launch.unchecked("the copy instructions, and the fields that steer the sums")
    expect_constants(launch, reads_average=True)
    if isinstance(data, regbase.WholeRows):
        tile_rows, padded, slices = data.row_factor, data.num_col_align, Steps(1, length)
        tile = launch.buffer("one tile", tile_rows * padded * size)
        total = tile_rows * regbase.row_bytes(padded, size, data.bin_add_quotient)
        total += padded * size + 12 * align_up(tile_rows, regbase.LANES)
    else:
        tile_rows, slices = 1, cut(length, data.ub_factor)
        tile = launch.buffer("one tile", data.ub_factor * size)
        total = data.ub_factor * regbase.SLICED_BYTES[size] + 4864
    launch.buffer("other buffers", total - tile.nbytes)
    for share in launch.shares(cut(data.num_row, data.block_factor)):
        for group in launch.loop(cut(share.length, data.row_factor)):
            first_row = share.start + group.start
            for rows in launch.loop(cut(group.length, tile_rows)):
                for piece in launch.loop(slices):
                    start = (first_row + rows.start) * length + piece.start
                    launch.read("gamma", piece.start, piece.length, None)
                    for name in ("x1", "x2"):
                        launch.read(name, start, piece.length, tile, rows=rows.length, pitch=length)
                    for name in filter(launch.has, ("y", "x")):
                        launch.write(
                            name, start, piece.length, tile, rows=rows.length, pitch=length
                        )
            if launch.has("rstd"):
                launch.write("rstd", first_row, group.length, None)
