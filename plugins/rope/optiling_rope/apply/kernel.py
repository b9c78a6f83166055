"""What the kernel does with a tiling."""

from typing import Any

from optiling import BLOCK_BYTES, Call
from optiling.kernel import Index, Launch, Steps

from ..rotation import rotate
from .prototype import HEAD
from .tiling import AT_ONCE, IN_STEPS, ONE_TOKEN, ApplyRotaryPosEmbTilingData, work_bytes


def describe(launch: Launch[ApplyRotaryPosEmbTilingData]) -> None:
    data, dtype = launch.data, launch.dtype("query")
    work, block = work_bytes(dtype), BLOCK_BYTES // dtype.bytes
    _expect_the_calls_figures(launch)

    depth = 1 if launch.key == ONE_TOKEN else 2
    heads_in = launch.buffer("heads in", data.heads_bytes, depth, position="VECIN")
    heads_out = launch.buffer("heads out", data.heads_bytes, position="VECOUT")
    angles = launch.buffer("cos and sin", data.cos_bytes, 2 * depth, position="VECIN")
    products = launch.buffer("two products", data.product_bytes, 2)
    widened = None
    if dtype == "bfloat16":
        widened = launch.buffer("widened cos and sin", data.widened_cos_bytes, 2)

    if launch.key == ONE_TOKEN:
        query_burst, key_burst = data.query_elements, data.key_elements
    else:
        query_burst, key_burst = data.block_len_q * block, data.src_stride_k * block
        launch.expect("blockLenQ in elements", query_burst, data.query_elements)
        launch.expect("srcStrideK in elements", key_burst, data.key_elements)

    def compute_at_once(tokens: int) -> None:
        launch.vector(products, tokens * data.heads * data.last_dim * work)
        if widened:
            launch.vector(widened, tokens * data.last_dim * work)
        launch.held("the tokens, as a repeat count,", tokens, "uint8")
        launch.held("qkcNum, as a repeat count,", data.heads, "uint8")
        launch.held("dstRepSBr, as a repeat stride,", data.head_blocks, "uint8")
        if data.heads < tokens:
            launch.held("mulNum, as a repeat stride,", data.mul_num, "uint8")

    def process(core: Index, token: Index, tokens: int) -> None:
        start = core * data.cos_core_offset + token * data.cos_elements
        cos = launch.read("cos", start, tokens * data.cos_elements, angles, how="blocks")
        sin = launch.read("sin", start, tokens * data.cos_elements, angles, how="blocks")
        # In the UB, each token's query heads are followed by its key heads.
        copy: dict[str, Any] = {"rows": tokens, "ub_pitch": query_burst + key_burst}
        for name, start, burst, place in (
            ("query", core * data.q_core_offset + token * data.query_elements, query_burst, 0),
            (
                "key",
                core * data.k_core_offset + token * data.key_elements,
                key_burst,
                data.query_elements * dtype.bytes,
            ),
        ):
            heads = launch.read(name, start, burst, heads_in[place:], how="blocks", **copy)
            rotated = launch.compute(rotate, heads, cos, sin, HEAD)
            launch.write(name, start, burst, heads_out[place:], rotated, how="blocks", **copy)

    def compute_tile(tokens: int, full_steps: int, last_step: int) -> None:
        if launch.key == AT_ONCE:
            compute_at_once(tokens)
            return
        launch.expect(
            "the sum of a tile's steps", full_steps * data.step_tokens + last_step, tokens
        )
        if full_steps:
            compute_at_once(data.step_tokens)
        compute_at_once(last_step)

    def process_cores(first: int, stop: int, full_tiles: int, tail: int, *steps: int) -> None:
        for core in launch.cores(first, stop):
            if full_tiles:
                compute_tile(data.tile_tokens, data.tile_full_steps, data.tile_last_step)
            compute_tile(tail, *steps)
            for tile in launch.loop(Steps(full_tiles + 1, data.tile_tokens, tail)):
                process(core, tile.start, tile.length)

    if launch.key == ONE_TOKEN:
        for core in launch.cores(0, data.use_core_num):
            compute_at_once(1)
            process(core, 0, 1)
    else:
        last = data.use_core_num - 1
        steps = data.tail_full_steps, data.tail_last_step
        process_cores(0, last, data.full_tiles, data.tail_tokens, *steps)
        steps = data.last_tail_full_steps, data.last_tail_last_step
        process_cores(last, last + 1, data.last_full_tiles, data.last_tail_tokens, *steps)


def _expect_the_calls_figures(launch: Launch[ApplyRotaryPosEmbTilingData]) -> None:
    data = launch.data
    if launch.dtype("query") == "bfloat16" and launch.key == IN_STEPS:
        launch.expect("the tiling key", launch.key, AT_ONCE)  # bfloat16 has no kernel in steps
    launch.expect("lastDim", data.last_dim, HEAD)
    launch.expect("halfNum", data.half_num, HEAD // 2)
    launch.expect("coscdNum", data.cos_elements, HEAD)
    launch.expect("qcdNum", data.query_elements, lambda call: call.input("query").shape[2] * HEAD)
    launch.expect("kcdNum", data.key_elements, lambda call: call.input("key").shape[2] * HEAD)
    launch.expect("qkcNum", data.heads, (data.query_elements + data.key_elements) // HEAD)


def define(call: Call, query: Any, key: Any, cos: Any, sin: Any) -> list[Any]:
    return [rotate(heads, cos, sin, HEAD) for heads in (query, key)]
