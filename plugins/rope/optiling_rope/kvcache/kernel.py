"""What the kernel does with a tiling."""

from typing import Any

from optiling import Call
from optiling.kernel import Buffer, Index, Launch, Steps

from ..rotation import rotate
from .tiling import BLOCKS_FOR_A_BATCH, RopeQuantKvcacheTilingData

HALF_BYTES = 2
PARAMETER_BYTES = 12  # for each element of a head: cos and sin of 2, scale and offset of 4
WIDEST_REPEATED_HEAD = 128


def describe(launch: Launch[RopeQuantKvcacheTilingData]) -> None:
    data, width = launch.data, launch.data.hidden_size
    query_row, kv_row = data.q_head_num * width, data.kv_head_num * width
    row = data.q_hidden_size + data.k_hidden_size + data.v_hidden_size
    stated = [data.cache_seqlen, data.kv_head_num, width]
    launch.expect("a batch's cache", stated, lambda call: list(call.input("k_cache").shape[1:]))
    stated = [data.q_hidden_size, data.k_hidden_size, data.v_hidden_size]
    launch.expect("the split of a row", stated, lambda call: list(call.attrs["size_splits"]))
    for name in ("k_cache", "v_cache"):
        launch.partly_written(name)
    for name in ("k", "v"):  # the kernel never writes them
        launch.partly_written(name, unless=lambda call: call.attrs["kv_output"])

    def buffers(query_bytes: int) -> tuple[Buffer, Buffer, Buffer]:
        heads_bytes = query_bytes + kv_row * HALF_BYTES
        inputs = launch.buffer("in", heads_bytes + width * PARAMETER_BYTES, position="VECIN")
        outputs = launch.buffer("out", query_bytes + kv_row * 4, position="VECOUT")
        return inputs, inputs[heads_bytes:], outputs

    def load_parameters(batch: Index, room: Buffer) -> tuple[list[Any], list[Any]]:
        angles = [
            launch.read("cos", batch * width, width, room, how="blocks"),
            launch.read("sin", batch * width, width, room[2 * width :], how="blocks"),
        ]
        return angles, [
            launch.read("quant_scale", 0, width, room[4 * width :], how="blocks"),
            launch.read("quant_offset", 0, width, room[8 * width :], how="blocks"),
        ]

    def rotated(start: Index, heads: int, room: Buffer, angles: list[Any]) -> Any:
        values = launch.read("qkv", start, heads * width, room, how="blocks")
        half_head_bytes = width // 2 * HALF_BYTES
        launch.vector(room[half_head_bytes:], half_head_bytes)
        if width <= WIDEST_REPEATED_HEAD:
            launch.held("the number of heads, as a repeat count,", heads, "uint8")
        return launch.compute(rotate, values, *angles, width)

    def store(cache: str, batch: Index, room: Buffer, values: Any, scaling: list[Any]) -> None:
        launch.read("indice", batch, 1, None)
        position = launch.index("indice", batch, lambda call: call.input("k_cache").shape[1])
        start = (batch * data.cache_seqlen + position) * kv_row
        quantised = launch.compute(quantise, values, *scaling)
        launch.write(cache, start, kv_row, room, quantised, how="blocks")

    batches = Steps(launch.block_dim)
    inputs, parameters, outputs = buffers(0)
    for batch in launch.shares(batches, every=BLOCKS_FOR_A_BATCH):
        angles, scaling = load_parameters(batch.number, parameters)
        keys = rotated(batch.number * row + data.q_hidden_size, data.kv_head_num, inputs, angles)
        store("k_cache", batch.number, outputs, keys, scaling)

    launch.reset()
    query_bytes = query_row * HALF_BYTES
    inputs, parameters, outputs = buffers(query_bytes)
    for batch in launch.shares(batches, first=1, every=BLOCKS_FOR_A_BATCH):
        angles, scaling = load_parameters(batch.number, parameters)
        queries = rotated(batch.number * row, data.q_head_num, inputs, angles)
        launch.write("q", batch.number * query_row, query_row, outputs, queries, how="blocks")
        start = batch.number * row + data.q_hidden_size + data.k_hidden_size
        values = launch.read("qkv", start, kv_row, inputs[query_bytes:], how="blocks")
        store("v_cache", batch.number, outputs[query_bytes:], values, scaling)


def quantise(heads: Any, scale: Any, offset: Any) -> Any:
    import numpy as np

    scaled = heads.reshape(-1, scale.size).astype("float32") / scale + offset.astype("float32")
    return np.rint(scaled).clip(-128, 127).astype("int8").reshape(heads.shape)


def define(call: Call, *arrays: Any) -> list[Any]:
    import numpy as np

    qkv, cos, sin, scale, offset, k_cache, v_cache, indice = arrays
    batch, room, _, width = k_cache.shape
    parts = np.split(qkv, np.cumsum(call.attrs["size_splits"][:2]), axis=-1)
    q, k, v = (part.reshape(batch, qkv.shape[1], -1, width) for part in parts)
    q, k = (rotate(heads, cos, sin, width) for heads in (q, k))
    caches = [k_cache.copy(), v_cache.copy()]
    for cache, heads in zip(caches, (k, v), strict=True):
        for at, position in enumerate(indice.ravel()):
            tokens = heads[at, : room - position]
            cache[at, position : position + len(tokens)] = quantise(tokens, scale, offset)
    return [q, *((k, v) if call.attrs["kv_output"] else (None, None)), *caches]
