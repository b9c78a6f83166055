"""The indices are shared out evenly. The kernel itself divides the UB."""

import math

from optiling import BLOCK_BYTES, Tiling, TilingContext, align_up, tiling_data, uint32

KEYS = SHORT_ROWS, LONG_ROWS = 0, 1
LONGEST_SHORT_ROW = 128
WORD_BYTES = 4
WORKSPACES = (16 * 2**20,)


@tiling_data(
    macro=True, c_names={"rows": "M", "width": "N", "indices": "K", "aligned_width": "NAligned"}
)
class InplaceScatterAddTilingData:
    rows: uint32
    width: uint32
    indices: uint32
    aligned_width: uint32
    front_core_num: uint32
    tail_core_num: uint32
    front_core_indices_num: uint32
    tail_core_indices_num: uint32
    ub_size: uint32  # in words


def tile(context: TilingContext[None]) -> Tiling:
    shape, count = context.input("var").shape, context.input("indices").elements
    platform, width = context.platform, math.prod(shape[1:])
    cores = platform.require_vector_cores()
    share, longer_shares = divmod(count, cores)
    data = InplaceScatterAddTilingData(
        rows=shape[0],
        width=width,
        indices=count,
        aligned_width=align_up(width, BLOCK_BYTES // WORD_BYTES),
        front_core_num=longer_shares,
        tail_core_num=cores - longer_shares if share else 0,
        front_core_indices_num=share + 1,
        tail_core_indices_num=share,
        ub_size=platform.ub_bytes // WORD_BYTES,
    )
    key = SHORT_ROWS if width <= LONGEST_SHORT_ROW else LONG_ROWS
    return Tiling(data, key, min(count, cores), WORKSPACES)
