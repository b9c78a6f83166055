"""Groups of whole rows where a row fits the UB (small mode), and otherwise pieces of one (big)."""

import attrs

from optiling import (
    BLOCK_BYTES,
    KeyParam,
    TemplateKey,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    align_up,
    ceil_div,
    int64,
    tiling_data,
)
from optiling.strategies import former_tail

from .prototype import DTYPES, grid

KEY = TemplateKey(dtype=KeyParam.datatype(DTYPES), big=KeyParam.uint(8, [0, 1]))
RESERVED_UB_BYTES = 8192
FLOAT32_UB_BYTES = 40  # for each element: five queues of two buffers
HALF_PAIR_UB_BYTES = 56  # for two 16-bit elements: the queues, and scratch that is never allocated
WORKSPACES = (0,)
BATCH_MODE = 1


@tiling_data
class GluGradTilingData:
    group: int64
    loop_num: int64
    tail_loop_num: int64
    n_last_tail_group: int64
    last_tail_group: int64
    split_size: int64
    real_core_num: int64
    num_per_core: int64
    block_size: int64
    ny: int64


@attrs.frozen
class GluGradCompileInfo:
    cores: int
    capacities: dict[int, int]  # the elements in a buffer, by element size


def prepare(context: TilingParseContext) -> GluGradCompileInfo:
    usable = context.platform.ub_bytes - RESERVED_UB_BYTES
    capacities = {4: usable // FLOAT32_UB_BYTES, 2: usable // HALF_PAIR_UB_BYTES * 2}
    return GluGradCompileInfo(context.platform.require_vector_cores(), capacities)


def tile(context: TilingContext[GluGradCompileInfo]) -> Tiling:
    x, info = context.input("self"), context.compile_info
    if x.elements == 0:
        raise TilingRefused(f"input self is {x}, which is empty; accepted: one element or more")
    capacity, block = info.capacities[x.dtype.bytes], BLOCK_BYTES // x.dtype.bytes
    if capacity <= 0:
        raise TilingRefused(f"a UB of {context.platform.ub_bytes} bytes holds no tile of {x.dtype}")
    rows, columns = grid(context)
    # CANN asks only whether the unpadded row fits, and divides by zero where the padded does not.
    group = capacity // align_up(columns, block)
    if group:
        data = _whole_rows(rows, columns, group, block, info.cores)
    else:
        data = _pieces_of_rows(rows, columns, capacity, block, info.cores)
    key = KEY.encode(x.dtype, not group)
    return Tiling(data, key, data.real_core_num, WORKSPACES, BATCH_MODE)


def _whole_rows(rows: int, columns: int, group: int, block: int, cores: int) -> GluGradTilingData:
    used, core_rows, _ = former_tail(rows, cores)
    loops, rest = divmod(core_rows, group)
    short_loops, short_rest = divmod(rows % core_rows, group)  # 0 where the last core is full
    return GluGradTilingData(
        group, loops, short_loops, rest, short_rest, columns, used, core_rows, block, columns
    )


def _pieces_of_rows(
    rows: int, columns: int, piece: int, block: int, cores: int
) -> GluGradTilingData:
    # Here `group` counts a row's full pieces, and `tail_loop_num` the elements left after them.
    full, rest = divmod(columns, piece)
    tiles = rows * ceil_div(columns, piece)
    return GluGradTilingData(full, tiles, rest, 0, 0, piece, cores, 0, block, columns)
