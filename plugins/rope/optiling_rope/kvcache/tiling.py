"""Two blocks for each batch, on any chip: one for K, and one for Q and V."""

from optiling import Tiling, TilingContext, tiling_data, uint64

KEY = 0
BLOCKS_FOR_A_BATCH = 2
WORKSPACES = (16 * 2**20,)


@tiling_data(macro=True)
class RopeQuantKvcacheTilingData:
    q_head_num: uint64
    kv_head_num: uint64
    hidden_size: uint64
    cache_seqlen: uint64
    q_hidden_size: uint64
    k_hidden_size: uint64
    v_hidden_size: uint64


def tile(context: TilingContext[None]) -> Tiling:
    batch, room, kv_heads, width = context.input("k_cache").shape
    query_row, key_row, value_row = context.attrs["size_splits"]
    data = RopeQuantKvcacheTilingData(
        q_head_num=query_row // width,
        kv_head_num=kv_heads,
        hidden_size=width,
        cache_seqlen=room,
        q_hidden_size=query_row,
        k_hidden_size=key_row,
        v_hidden_size=value_row,
    )
    return Tiling(data, KEY, BLOCKS_FOR_A_BATCH * batch, WORKSPACES)
