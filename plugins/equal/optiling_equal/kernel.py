"""What the kernel does with a tiling."""

from typing import Any

from optiling import REGISTER_BYTES, Call
from optiling.kernel import Index, Launch, Steps

from .tiling import BLOCK_ELEMENTS, EqualTilingData

SELECT_SCRATCH_BYTES = 8192


def describe(launch: Launch[EqualTilingData]) -> None:
    data, size = launch.data, launch.dtype("x1").bytes
    length, spare = data.tile_data_num, REGISTER_BYTES if size == 4 else 0
    launch.whole_units(BLOCK_ELEMENTS)
    x1_queue = launch.buffer("x1 queue", length * size + spare, copies=2)
    x2_queue = launch.buffer("x2 queue", length * size + spare, copies=2)
    y_queue = launch.buffer("y queue", length + spare, copies=2)
    launch.buffer("float16 scratch", length * 2 + spare, copies=3 if size == 1 else 1)
    if size == 4:
        launch.buffer("select scratch", SELECT_SCRATCH_BYTES)

    def walk(core_start: Index, tiles: Steps, computed: int, tail_computed: int) -> None:
        core_start = launch.held("the core's start", core_start, "uint32")
        if size == 4:  # only this path reads the lengths of its vector operations
            whole = [(computed, tiles.size)] if tiles.count > 1 else []
            for stated, loaded in [*whole, (tail_computed, tiles.last)]:
                fitting = min(max(stated, loaded), x1_queue.nbytes // size)
                launch.expect("a vector operation's length", stated, fitting)
        for tile in launch.loop(tiles):
            start = core_start + launch.held("the tile's offset", tile.start, "uint32")
            x1 = launch.read("x1", start, tile.length, x1_queue, how="blocks")
            x2 = launch.read("x2", start, tile.length, x2_queue, how="blocks")
            y = launch.compute(_compare, x1, x2)
            launch.write("y", start, tile.length, y_queue, y, how="blocks")

    for core in launch.cores(0, data.tail_block_num):
        tiles = Steps(data.final_big_tile_num, length, data.big_tail_data_num)
        walk(core * data.big_core_data_num, tiles, data.big_compute_num, data.big_tail_compute_num)
    for core in launch.cores(data.tail_block_num):
        start = core * data.small_core_data_num + BLOCK_ELEMENTS * data.tail_block_num
        tiles = Steps(data.final_small_tile_num, length, data.small_tail_data_num)
        walk(start, tiles, data.small_compute_num, data.small_tail_compute_num)


def _compare(x1: Any, x2: Any) -> Any:
    if x1.itemsize == 2:  # bfloat16 too is subtracted as if its bits were float16
        return x1.view("float16") - x2.view("float16") == 0
    return x1 == x2


def define(call: Call, x1: Any, x2: Any) -> list[Any]:
    return [x1 == x2]
