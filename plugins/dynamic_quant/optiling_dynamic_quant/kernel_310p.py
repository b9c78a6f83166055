"""What the kernels of Ascend310P do with a tiling, as far as it is known."""

from optiling.kernel import Index, Launch, Runs, Steps

from .ascend310p import SLICED, WHOLE_TILES
from .rows import DynamicQuantTilingData, rows_and_length


def describe(launch: Launch[DynamicQuantTilingData]) -> None:
    data, length, slices = launch.data, launch.data.size_h, Steps(1, launch.data.size_h)
    launch.unchecked("the copy instructions, and the UB's use")
    launch.expect("sizeH", length, lambda call: rows_and_length(call)[1])
    launch.expect("numHeadTimes", data.num_head_times, data.num_tail_times + 1)
    if launch.key == SLICED:
        slices = Steps.with_rest(data.inner_loop_times, data.inner_loop_ele, data.inner_loop_tail)

    def quantise(row: Index, rows: int) -> None:
        for piece in launch.loop(slices):
            start = row * length + piece.start
            launch.read("x", start, piece.length, None, rows=rows, pitch=length)
            launch.write("y", start, piece.length, None, rows=rows, pitch=length)
        launch.write("scale", row, rows, None)

    dealing = Runs(data.num_tail_times, longer=data.num_head_core, cores=data.core_num)
    for (tile,) in launch.deal(dealing, Steps(0, data.num_copy_row)):
        quantise(tile.start, tile.length)
    if launch.key != WHOLE_TILES:
        tiles = data.core_num * data.num_tail_times + data.num_head_core
        for _ in launch.cores(data.core_num - 1, data.core_num):
            quantise(tiles * data.num_copy_row, data.num_last_tail_row)
