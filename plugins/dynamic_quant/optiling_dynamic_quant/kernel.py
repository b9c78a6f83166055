"""What the kernels do with a tiling, as far as it is known."""

from optiling import align_up
from optiling.kernel import Index, Launch, Runs, Steps, cut

from . import ascend310p, ascend910b
from .rows import DynamicQuantTilingData, group_count, rows_and_length

_Launch = Launch[DynamicQuantTilingData]


def _quantise(launch: _Launch, row: Index, rows: int, length: int, sliced: bool) -> None:
    data, slices = launch.data, Steps(1, length)
    if sliced:
        slices = Steps.with_rest(data.inner_loop_times, data.inner_loop_ele, data.inner_loop_tail)
    for piece in launch.loop(slices):
        start = row * length + piece.start
        launch.read("x", start, piece.length, None, rows=rows, pitch=length)
        launch.write("y", start, piece.length, None, rows=rows, pitch=length)
    launch.write("scale", row, rows, None)


def describe_910b(launch: _Launch) -> None:
    data, key = launch.data, launch.key
    sliced = key in (ascend910b.SLICED, ascend910b.SLICED_GROUPED)
    launch.unchecked("the copy instructions, and the reads of smooth_scales and group_index")
    launch.expect("rowLen", data.row_len, lambda call: rows_and_length(call)[1])
    launch.expect("hasSmooth", bool(data.has_smooth), launch.has("smooth_scales"))
    launch.expect("groupNum", data.group_num, group_count)
    grouped = key in (ascend910b.GROUPED, ascend910b.SLICED_GROUPED)
    launch.expect("'the key has groups'", grouped, launch.has("group_index"))
    if key < ascend910b.SLICED:
        launch.expect("the key's dtype", ("bfloat16", "float16")[key % 2], launch.dtype("x"))
    if launch.dtype("y") != "int8" or sliced or key == ascend910b.FIXED:
        launch.unchecked(f"the UB's use under key {key} with {launch.dtype('y')} output")
    else:
        launch.buffer("all buffers", _ub_bytes(data, key))

    head_rows, heads = data.row_per_head_core, data.head_core_num
    tail_rows = head_rows - 1 if key == ascend910b.MULTI_ROW else data.row_per_tail_core
    for first, stop, start, rows, tile_rows in (
        (0, min(heads, data.core_num), 0, head_rows, data.multi_row_num_head_core),
        (heads, data.core_num, heads * head_rows, tail_rows, data.multi_row_num_tail_core),
    ):
        if rows == 0 and key == ascend910b.MULTI_ROW:
            continue  # the other kernels divide by their rows in a tile even so
        for core in launch.cores(first, stop):
            for tile in launch.loop(cut(rows, 1 if sliced else tile_rows)):
                row = start + (core - first) * rows + tile.start
                _quantise(launch, row, tile.length, data.row_len, sliced)


def _ub_bytes(data: DynamicQuantTilingData, key: int) -> int:
    if key == ascend910b.MULTI_ROW:
        return data.ub_size - ascend910b.RESERVED_UB_BYTES
    padded = align_up(data.row_len, 16)
    rows = max(data.multi_row_num_head_core, data.multi_row_num_tail_core)
    input_queues = 2 if key // 2 * 2 == ascend910b.DOUBLE_BUFFERED else 1
    for_one_row = 4 * align_up(padded, 64) + (10 if data.has_smooth else 4) * padded
    for_each_row = 2 * padded * input_queues + align_up(data.row_len, 32)
    scales_and_groups = 4 * (align_up(rows, 8) + align_up(data.group_num, 8))
    return 512 + for_one_row + rows * for_each_row + scales_and_groups


def describe_310p(launch: _Launch) -> None:
    data, sliced = launch.data, launch.key == ascend310p.SLICED
    launch.unchecked("the copy instructions, and the UB's use")
    launch.expect("sizeH", data.size_h, lambda call: rows_and_length(call)[1])
    launch.expect("numHeadTimes", data.num_head_times, data.num_tail_times + 1)
    dealing = Runs(data.num_tail_times, longer=data.num_head_core, cores=data.core_num)
    for (tile,) in launch.deal(dealing, Steps(0, data.num_copy_row)):
        _quantise(launch, tile.start, tile.length, data.size_h, sliced)
    if launch.key != ascend310p.WHOLE_TILES:
        tiles = data.core_num * data.num_tail_times + data.num_head_core
        for _ in launch.cores(data.core_num - 1, data.core_num):
            _quantise(
                launch, tiles * data.num_copy_row, data.num_last_tail_row, data.size_h, sliced
            )
