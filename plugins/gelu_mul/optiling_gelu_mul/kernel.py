"""What the kernel does with a tiling."""

import math
from typing import Any

from optiling import BLOCK_BYTES, Call, align_up
from optiling.kernel import Index, Launch, RoundRobin, Steps, cut

from .tiling import ERF, KEYS, MODES, GeluMulTilingData

PHYSICAL_UB_BYTES = 196608
RESERVED_UB_BYTES = 256  # for messages between cube and vector cores


def describe(launch: Launch[GeluMulTilingData]) -> None:
    data, dtype = launch.data, launch.dtype("input")
    width, half, capacity = data.last_dim_size, data.last_dim_size // 2, data.pp_max_cal_num
    mode, cores = data.approximate_mode, data.need_core_num
    launch.expect("the key", launch.key, KEYS[dtype])
    launch.expect("lastDimSize", width, lambda call: call.input("input").ori_shape[-1])
    launch.expect("approximateMode", mode, lambda call: MODES[call.attrs["approximate"]])
    launch.expect(f"'the chip has {PHYSICAL_UB_BYTES} bytes of UB'", True, _has_the_whole_ub)
    launch.waive(
        "ub-overflow",
        f"the kernel always takes the whole physical UB, and needs none of the {RESERVED_UB_BYTES}"
        " bytes that the platform keeps for messages",
    )
    # Tiles use the two halves in turn. Each has slots of float32 for a, b and scratch.
    halves, slot = launch.buffer("half of the UB", PHYSICAL_UB_BYTES // 2, copies=2), 4 * capacity
    launch.vector(halves, slot * (4 if mode == ERF else 3))
    inset = slot - capacity * dtype.bytes  # 16-bit values are widened towards the slot's start
    a_room, b_room = halves[inset:slot], halves[slot + inset : 2 * slot]

    def process(row: Index, rows: int, column: Index, length: int) -> None:
        a_start = row * width + column
        b_start = launch.held("an offset in the input", a_start + half, "int32")
        a = launch.read("input", a_start, length, a_room, rows=rows, pitch=2 * half)
        b = launch.read("input", b_start, length, b_room, rows=rows, pitch=2 * half)
        values = launch.compute(_gated, a, b, mode)
        start = row * half + column
        launch.write("output", start, length, halves[:slot], values, rows=rows, pitch=half)

    if half > capacity:  # only another tiler gives this
        for (row,) in launch.deal(RoundRobin(data.batch_size, cores), Steps()):
            for piece in launch.loop(cut(half, capacity)):
                process(row.number, 1, piece.start, piece.length)
        return
    tile_rows = capacity // align_up(half, BLOCK_BYTES // dtype.bytes)
    each, longer = divmod(data.batch_size, cores)
    for first, stop, rows, skipped in ((0, longer, each + 1, 0), (longer, cores, each, longer)):
        for core in launch.cores(first, stop):
            for tile in launch.loop(cut(rows, tile_rows)):
                process(core * rows + skipped + tile.start, tile.length, 0, half)


def _has_the_whole_ub(call: Call) -> bool:
    return call.platform is None or call.platform.ub_bytes + RESERVED_UB_BYTES >= PHYSICAL_UB_BYTES


def _gated(a: Any, b: Any, mode: int) -> Any:
    import numpy as np

    a, b = a.astype("float64"), b.astype("float64")
    if mode == ERF:
        return a * np.vectorize(math.erfc, otypes=["float64"])(-a / math.sqrt(2)) / 2 * b
    return a / (1 + np.exp(-1.5957691 * (a + 0.044715 * a**3))) * b


def define(call: Call, x: Any) -> list[Any]:
    import numpy as np

    a, b = np.split(x.reshape(call.input("input").ori_shape), 2, axis=-1)
    return [_gated(a, b, MODES[call.attrs["approximate"]])]
