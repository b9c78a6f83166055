"""Equal shares of tokens. A tile holds all the query and key heads of its tokens."""

import attrs

from optiling import (
    BLOCK_BYTES,
    REGISTER_BYTES,
    DType,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    int64,
    tiling_data,
)
from optiling.strategies import former_tail, tiles_of

from .prototype import HEAD

KEYS = ONE_TOKEN, IN_STEPS, AT_ONCE = 1, 3, 4
WORKSPACES = (16 * 2**20,)
# CANN budgets with the whole UB, of which the platform keeps this much for itself.
PLATFORM_RESERVE_BYTES = {2201: 256}


@tiling_data(
    macro=True,
    c_names={
        "tile_tokens": "preCBatchB",
        "tail_tokens": "preCBatchL",
        "last_tail_tokens": "lastCBatchL",
        "step_tokens": "comBatchBB",
        "tile_last_step": "comBatchBBL",
        "tail_last_step": "comBatchBLL",
        "last_tail_last_step": "comBatchLLL",
        "heads_bytes": "qPart1Ub",
        "product_bytes": "q2q1Part1Ub",
        "cos_bytes": "cosPart1Ub",
        "widened_cos_bytes": "sin1UbSize",
        "full_tiles": "preCLTimes",
        "last_full_tiles": "lastCLTimes",
        "tile_full_steps": "preCBBTimes",
        "tail_full_steps": "preCBLTimes",
        "last_tail_full_steps": "preCLLTimes",
        "query_elements": "qcdNum",
        "key_elements": "kcdNum",
        "cos_elements": "coscdNum",
        "heads": "qkcNum",
        "head_blocks": "dstRepSBr",
        "src_stride_k": "srcStrideK",
        "block_len_q2q1": "blockLenq2q1",
    },
)
class ApplyRotaryPosEmbTilingData:
    """A tail is a core's last tile, and `last_` marks the figures of the last core."""

    use_core_num: int64
    last_dim: int64
    half_num: int64
    tile_tokens: int64
    tail_tokens: int64
    last_tail_tokens: int64
    step_tokens: int64
    tile_last_step: int64
    tail_last_step: int64
    last_tail_last_step: int64
    heads_bytes: int64
    product_bytes: int64
    cos_bytes: int64
    widened_cos_bytes: int64
    full_tiles: int64
    last_full_tiles: int64
    tile_full_steps: int64
    tail_full_steps: int64
    last_tail_full_steps: int64
    q_core_offset: int64
    k_core_offset: int64
    cos_core_offset: int64
    query_elements: int64
    key_elements: int64
    cos_elements: int64
    heads: int64
    mul_num: int64
    qcd_half_num: int64
    head_blocks: int64
    block_len_q: int64
    src_stride_k: int64
    block_len_q2q1: int64
    mask: int64


@attrs.frozen
class CompileInfo:
    cores: int
    ub_bytes: int


def prepare(context: TilingParseContext) -> CompileInfo:
    platform = context.platform
    reserve = PLATFORM_RESERVE_BYTES.get(platform.npu_arch or 0, 0)
    return CompileInfo(platform.require_vector_cores(), platform.ub_bytes + reserve)


def work_bytes(dtype: DType) -> int:
    """The size of the type that the kernel computes in."""
    return 4 if dtype == "bfloat16" else dtype.bytes


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    info, query = context.compile_info, context.input("query")
    batch, length, query_heads, _ = query.shape
    key_heads = context.input("key").shape[2]
    heads, size, work = query_heads + key_heads, query.dtype.bytes, work_bytes(query.dtype)
    cores, share, last_share = former_tail(batch * length, info.cores)

    # The bytes of one token: its heads, a row of cos, and that row in the type of the work.
    heads_bytes, cos_bytes, wide_bytes = HEAD * heads * work, HEAD * size, HEAD * work
    widened = 2 * wide_bytes if work != size else 0
    head_blocks = wide_bytes // BLOCK_BYTES
    if share == 1 and 4 * heads_bytes + 2 * cos_bytes + widened <= info.ub_bytes:
        key, in_tile, in_step = ONE_TOKEN, 1, 1
        tile_tokens = step_tokens = tail = last_tail = full_tiles = last_full_tiles = 0
        tile_steps = tail_steps = last_tail_steps = 1, 0
        mul_num, half_num = HEAD * heads, work // 2
        query_blocks, key_blocks, half_blocks = head_blocks // 2, 0, 0
    else:
        held = 3 * heads_bytes + 4 * cos_bytes  # the queues
        computed = held + 2 * heads_bytes + widened  # and two products
        step_tokens, spare = divmod(info.ub_bytes, computed)
        if not step_tokens:
            raise TilingRefused(
                f"query and key have {heads} heads together, which take {computed} bytes of UB"
                f" for one token; accepted: {info.ub_bytes} bytes at most"
            )
        holds_one_more = spare >= held and not widened and step_tokens <= share
        key = IN_STEPS if holds_one_more else AT_ONCE
        in_step = step_tokens = min(step_tokens, share)
        in_tile = tile_tokens = step_tokens + holds_one_more
        tiles, tail = tiles_of(share, tile_tokens)
        last_tiles, last_tail = tiles_of(last_share, tile_tokens)
        full_tiles, last_full_tiles = tiles - 1, last_tiles - 1
        tile_steps = tiles_of(tile_tokens, step_tokens)
        tail_steps = tiles_of(tail, step_tokens)
        last_tail_steps = tiles_of(last_tail, step_tokens)
        mul_num, half_num = head_blocks * heads, HEAD // 2 * query_heads
        query_blocks = cos_bytes // BLOCK_BYTES * query_heads
        key_blocks, half_blocks = cos_bytes // BLOCK_BYTES * key_heads, head_blocks // 2

    data = ApplyRotaryPosEmbTilingData(
        use_core_num=cores,
        last_dim=HEAD,
        half_num=HEAD // 2,
        tile_tokens=tile_tokens,
        tail_tokens=tail,
        last_tail_tokens=last_tail,
        step_tokens=step_tokens,
        tile_last_step=tile_steps[1],
        tail_last_step=tail_steps[1],
        last_tail_last_step=last_tail_steps[1],
        heads_bytes=in_tile * heads_bytes,
        product_bytes=in_step * heads_bytes,
        cos_bytes=in_tile * cos_bytes,
        widened_cos_bytes=in_step * wide_bytes,
        full_tiles=full_tiles,
        last_full_tiles=last_full_tiles,
        tile_full_steps=tile_steps[0] - 1,
        tail_full_steps=tail_steps[0] - 1,
        last_tail_full_steps=last_tail_steps[0] - 1,
        q_core_offset=share * HEAD * query_heads,
        k_core_offset=share * HEAD * key_heads,
        cos_core_offset=share * HEAD,
        query_elements=HEAD * query_heads,
        key_elements=HEAD * key_heads,
        cos_elements=HEAD,
        heads=heads,
        mul_num=mul_num,
        qcd_half_num=half_num,
        head_blocks=head_blocks,
        block_len_q=query_blocks,
        src_stride_k=key_blocks,
        block_len_q2q1=half_blocks,
        mask=REGISTER_BYTES // work,
    )
    return Tiling(data, key, cores, WORKSPACES)
