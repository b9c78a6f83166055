"""What the kernel does with a tiling."""

from typing import Any, Literal

from optiling import BLOCK_BYTES, Call, align_up
from optiling.kernel import Index, Launch, Steps

from .tiling import COLUMN_MULTIPLE, KEYS, SUM_PADDING_BYTES, MoeTokenUnpermuteTilingData

ASCEND310P = 2002
INDEX_STOP = 2**31
TOKENS, INDICES, OUTPUT = "permuted_tokens", "sorted_indices", "unpermuted_tokens"


def describe(launch: Launch[MoeTokenUnpermuteTilingData]) -> None:
    data, dtype = launch.data, launch.dtype(TOKENS)
    probs_dtype = launch.dtype("probs") if launch.has("probs") else None
    width, top_k, rows = data.hidden_size, data.top_k, data.num_out_tokens
    launch.expect("the tiling key", launch.key, KEYS[dtype][probs_dtype])
    launch.expect("the shape of the rows", (rows, width), lambda call: call.input(TOKENS).shape)
    launch.expect("top_k", top_k, lambda call: call.input("probs").shape[1] if probs_dtype else 1)
    launch.expect("buffer_num", data.buffer_num, max(data.buffer_num, 1))
    if rows <= 0:
        launch.unused(TOKENS)

    columns = align_up(data.hidden_splited_length, COLUMN_MULTIPLE)
    terms = data.tokens_splited_length * top_k
    depth = max(data.buffer_num, 1)
    row_in = launch.buffer("row in", columns * dtype.bytes, depth, position="VECIN")
    row_out = launch.buffer("row out", columns * dtype.bytes, position="VECOUT")
    indices = launch.buffer("indices", terms * 4, position="VECIN")
    if dtype != "float32":
        launch.buffer("sum", columns * 4 + SUM_PADDING_BYTES)
        launch.buffer("widened row", columns * 4)
    if probs_dtype:
        probs = launch.buffer("weights", terms * probs_dtype.bytes, position="VECIN")
        if probs_dtype != "float32":
            launch.buffer("widened weights", terms * 4)

    ragged: Literal["exact", "padded"] = "exact"
    if launch.arch == ASCEND310P:
        ragged = "padded"
        launch.rewritten(OUTPUT)  # a core's next row repairs what the one before spilt
    pieces = Steps.with_rest(
        data.hidden_splited_num, data.hidden_splited_length, data.hidden_splited_remain
    )

    def sum_piece(group: Index, token: Index, column: Index, length: int, weights: Any) -> None:
        how: Any = ragged if length * dtype.bytes % BLOCK_BYTES else "blocks"
        total = launch.compute(_zeros, length)
        for term in launch.loop(Steps(top_k)):
            at = token * top_k + term.number
            row = launch.index(
                INDICES, group * top_k + at, min(rows, INDEX_STOP), skips=lambda row: row >= rows
            )
            if row is not None:
                values = launch.read(TOKENS, row * width + column, length, row_in, how=how)
                weight = launch.compute(_weight, weights, at) if probs_dtype else 1
                total = launch.compute(_plus, total, values, weight)
        launch.write(OUTPUT, (group + token) * width + column, length, row_out, total, how=how)

    def process(first_token: Index, last_tokens: int) -> None:
        groups = Steps.with_rest(data.tokens_splited_num, data.tokens_splited_length, last_tokens)
        for group in launch.loop(groups):
            start, weights = first_token + group.start, None
            launch.read(INDICES, start * top_k, group.length * top_k, indices, how=ragged)
            if probs_dtype:
                weights = launch.read(
                    "probs", start * top_k, group.length * top_k, probs, how=ragged
                )
            for token in launch.loop(Steps(group.length)):
                for piece in launch.loop(pieces):
                    sum_piece(start, token.number, piece.start, piece.length, weights)

    share, longer = data.tokens_core_length, data.tokens_core_remain
    for core in launch.cores(0, longer):
        process(core * (share + 1), data.tokens_splited_remain + 1)
    for core in launch.cores(longer):
        process(core * share + longer, data.tokens_splited_remain)


def _zeros(shape: Any) -> Any:
    import numpy as np

    return np.zeros(shape, "float32")


def _weight(weights: Any, at: int) -> Any:
    return weights[0, at].astype("float32")


def _plus(total: Any, row: Any, weight: Any) -> Any:
    """A term of weight 0 is left out, so that a row of infinities does no harm."""
    return total + row.astype("float32") * weight if weight else total


def define(call: Call, rows: Any, indices: Any, probs: Any) -> list[Any]:
    import numpy as np

    weights = np.ones((len(indices), 1), "float32") if probs is None else probs.astype("float32")
    total = _zeros(call.output_shape(0))
    for named, weight in zip(indices.reshape(weights.shape).T, weights.T, strict=True):
        kept = (named < len(rows)) & (weight != 0)
        total[kept] += rows[named[kept]].astype("float32") * weight[kept, None]
    return [total]
