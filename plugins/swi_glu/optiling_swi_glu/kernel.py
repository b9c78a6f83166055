"""What the kernel does with a tiling."""

from typing import Any

from optiling import BLOCK_BYTES, Call, align_up
from optiling.kernel import Launch, RoundRobin, cut

from .prototype import ARCH_310P, grid
from .tiling import SwiGluTilingData


def describe(launch: Launch[SwiGluTilingData]) -> None:
    data, dtype = launch.data, launch.dtype("x")
    size, half, is_aligned = dtype.bytes, data.col_len, data.is_32b_aligned == 1
    launch.expect("the key", launch.key, dtype.code)
    launch.expect("colLen", half, lambda call: grid(call)[1])
    if launch.arch == ARCH_310P and not is_aligned:
        return  # it has no exact copy, and does nothing

    width = data.base_col_len if is_aligned else align_up(data.base_col_len, BLOCK_BYTES // size)
    elements, copies = data.base_row_len * width, 2 if data.is_double_buffer == 1 else 1
    launch.held("the elements of a tile", elements, "uint32")
    a_queue = launch.buffer("a", elements * size, copies, position="VECIN")
    b_queue = launch.buffer("b", elements * size, copies, position="VECIN")
    y_queue = launch.buffer("y", elements * size, copies, position="VECOUT")
    launch.buffer("float32 scratch", 4 * elements, 2 if size == 2 else 1)

    unit, unit_bytes = ("blocks", BLOCK_BYTES) if is_aligned else ("bytes", 1)
    down, across = cut(data.row_len, data.base_row_len), cut(half, data.base_col_len)
    dealing = RoundRobin(down.count * across.count, launch.block_dim)
    for rows, columns in launch.deal(dealing, down, across):
        length = columns.length
        gap = 2 * half - length if rows.length > 1 else 0
        launch.held(f"a burst, in {unit},", length * size // unit_bytes, "uint16")
        launch.held(f"the gap between rows of x, in {unit},", gap * size // unit_bytes, "uint16")
        copy: dict[str, Any] = {"rows": rows.length, "how": "blocks" if is_aligned else "exact"}
        a_start = rows.start * 2 * half + columns.start
        a = launch.read("x", a_start, length, a_queue, pitch=2 * half, **copy)
        b = launch.read("x", a_start + half, length, b_queue, pitch=2 * half, **copy)
        y = launch.compute(_gated, a, b, "float32")
        launch.write("y", rows.start * half + columns.start, length, y_queue, y, pitch=half, **copy)


def _gated(a: Any, b: Any, precision: str) -> Any:
    import numpy as np

    a = a.astype(precision)
    return a / (1 + np.exp(-a)) * b.astype(precision)


def define(call: Call, x: Any) -> list[Any]:
    import numpy as np

    a, b = np.split(x.reshape(call.input("x").ori_shape), 2, axis=call.attrs["dim"])
    return [_gated(a, b, "float64")]
