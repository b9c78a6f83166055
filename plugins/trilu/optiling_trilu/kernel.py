"""What the kernel of each mode does with a tiling."""

from typing import Any

from optiling import BLOCK_BYTES, REGISTER_BYTES, Call
from optiling.kernel import Index, Launch, Runs, Steps, cut

from . import records
from .matrices import matrices_of


def describe(launch: Launch[Any], upper: bool) -> None:
    mode, size = divmod(launch.key, 10)
    launch.expect("the key's element size", size, launch.dtype("x").bytes)
    if mode == records.NORMAL:
        _normal(launch, size, upper)
    elif mode == records.MEDIUM:
        _medium(launch, size, upper)
    elif mode == records.TINY:
        _tiny(launch, size)
    else:
        _flat(launch, size, zeroes=mode == records.ZERO)


def _units(data: Any) -> Runs:
    each, longer = data.normal_core_process_num, data.tail_core_process_num
    return Runs(each, longer=longer, cores=data.used_core_num)


def _flat(launch: Launch[records.TriluFlatTilingData], size: int, zeroes: bool) -> None:
    data = launch.data
    if zeroes:
        launch.expect("'all is zeroed'", True, lambda call: matrices_of(call).all_zeroed)
        buffer = launch.buffer("zeros", 2 * data.buffer_size)
    else:
        launch.expect("'all is kept'", True, lambda call: matrices_of(call).all_kept)
        buffer = launch.buffer("queue", data.buffer_size, copies=2)
    tile_length = data.buffer_size * (1 + zeroes) // size
    shares = Steps(data.used_core_num, data.normal_core_process_num, data.tail_core_process_num)
    for share in launch.shares(shares):
        for tile in launch.loop(cut(share.length, tile_length)):
            start = share.start + tile.start
            values = 0 if zeroes else launch.read("x", start, tile.length, buffer)
            launch.write("y", start, tile.length, buffer, values)


def _tiny(launch: Launch[records.TriluTinyTilingData], size: int) -> None:
    data, area = launch.data, launch.data.plane_area
    bits = sum(word << 64 * at for at, word in enumerate(data.high_mask))

    def needed_mask(call: Call) -> str:
        matrices = matrices_of(call)
        fits = matrices.rows * matrices.columns * size <= REGISTER_BYTES
        return hex(matrices.kept_bits()) if fits else "another mode"

    launch.expect(
        "planeArea", area, lambda call: matrices_of(call).rows * matrices_of(call).columns
    )
    launch.expect("highMask", hex(bits % 2 ** min(max(area, 0), 256)), needed_mask)
    launch.buffer("mask", BLOCK_BYTES)
    queues = launch.buffer("two queues", data.buffer_size, copies=4)
    batches = Steps(data.high_outer, data.high_inner, data.high_tail)
    for (batch,) in launch.deal(_units(data), batches):
        copy: dict[str, Any] = {"rows": batch.length, "ub_pitch": REGISTER_BYTES // size}
        x = launch.read("x", batch.start * area, area, queues, **copy)
        launch.write(
            "y", batch.start * area, area, queues, launch.compute(_masked, x, bits), **copy
        )


def _medium(launch: Launch[records.TriluMediumTilingData], size: int, upper: bool) -> None:
    data = launch.data
    bands = data.head_rows, data.mid_rows, data.tail_rows, data.copy_cols
    _expect_matrix(launch)
    what = "(headRows, midRows, tailRows, copyCols)"
    launch.expect(what, bands, lambda call: matrices_of(call).bands())
    queues = launch.buffer("two queues", data.buffer_size, copies=4)
    batches = Steps(data.high_outer, data.high_inner, data.high_tail)
    for (batch,) in launch.deal(_units(data), batches):
        start, pitch = batch.start * data.row * data.col, records.medium_pitch(data.col, size)
        copy: dict[str, Any] = {"rows": batch.length * data.row, "ub_pitch": pitch}
        x = launch.read("x", start, data.col, queues, **copy)
        y = launch.compute(_banded, x, upper, data.row, bands)
        launch.write("y", start, data.col, queues, y, **copy)


def _normal(launch: Launch[records.TriluNormalTilingData], size: int, upper: bool) -> None:
    data = launch.data
    _expect_matrix(launch)
    launch.expect("diagOffset", data.diag_offset, lambda call: call.attrs["diagonal"])
    queues = launch.buffer("three queues", data.buffer_size, copies=6)
    launch.buffer("zeros", data.buffer_size)
    axes = Steps(), cut(data.row, data.row_inner), cut(data.col, data.col_inner)
    for matrix, rows, columns in launch.deal(_units(data), *axes):
        start = (matrix.number * data.row + rows.start) * data.col + columns.start
        if rows.length > 1:
            launch.held(
                "the gap between rows in bytes", (data.col - columns.length) * size, "uint32"
            )
        copy: dict[str, Any] = {"rows": rows.length, "pitch": data.col, "ub_pitch": data.col_inner}
        # The kernel skips this read for a unit that is all zeros, which cannot add a fault.
        x = launch.read("x", start, columns.length, queues, **copy)
        diagonal: Index = data.diag_offset + rows.start - columns.start
        y = launch.compute(_triangle, x, upper, diagonal)
        launch.write("y", start, columns.length, queues, y, **copy)


def _expect_matrix(launch: Launch[Any]) -> None:
    launch.expect("row", launch.data.row, lambda call: matrices_of(call).rows)
    launch.expect("col", launch.data.col, lambda call: matrices_of(call).columns)


def _keep(x: Any, kept: Any) -> Any:
    import numpy as np

    return np.where(kept, x, np.zeros((), x.dtype))


def _masked(x: Any, bits: int) -> Any:
    return _keep(x, [bool(bits >> at & 1) for at in range(x.shape[1])])


def _banded(x: Any, upper: bool, rows: int, bands: tuple[int, int, int, int]) -> Any:
    import numpy as np

    head, middle, _, first_edge = bands
    row, column = np.ogrid[: x.shape[0], : x.shape[1]]
    step = row % rows - head
    left_of_edge = (step >= middle) | ((step >= 0) & (column < first_edge + step))
    return _keep(x, left_of_edge != upper)


def _triangle(x: Any, upper: bool, diagonal: int) -> Any:
    import numpy as np

    row, column = np.ogrid[: x.shape[0], : x.shape[1]]
    diagonal = min(max(diagonal, -x.shape[0]), x.shape[1])
    return _keep(x, column >= row + diagonal if upper else column <= row + diagonal)


def define(call: Call, x: Any) -> list[Any]:
    import numpy as np

    upper, batch, rows, columns, diagonal = matrices_of(call)
    if x.size == 0:
        return [x]
    diagonal = min(max(diagonal, -rows), columns)
    return [(np.triu if upper else np.tril)(x.reshape(batch, rows, columns), diagonal)]
