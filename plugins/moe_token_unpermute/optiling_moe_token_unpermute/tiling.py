"""Shares of tokens, taken in groups whose indices fit the UB. A long row is cut into pieces."""

import attrs

from optiling import (
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    align_down,
    align_up,
    int64,
    tiling_data,
)

# By the dtypes of the tokens and of the weights.
KEYS: dict[str, dict[str | None, int]] = {
    "bfloat16": {None: 0, "bfloat16": 1, "float16": 17, "float32": 25},
    "float16": {None: 2, "bfloat16": 11, "float16": 3, "float32": 27},
    "float32": {None: 4, "bfloat16": 13, "float16": 21, "float32": 5},
}
COLUMN_MULTIPLE = 512
LEAST_INDEX_BYTES = 5120  # what is kept for indices and weights, however long a row is
SUM_PADDING_BYTES = 256
FEWEST_BUFFERS, MOST_BUFFERS = 2, 4
# By the size of a weight: an index, its weight, and that weight widened to float32.
INDEX_BYTES = {0: 4, 2: 10, 4: 8}


@tiling_data(macro=True, camel_case=False)
class MoeTokenUnpermuteTilingData:
    hidden_size: int64
    top_k: int64
    num_out_tokens: int64
    hidden_splited_length: int64
    hidden_splited_num: int64
    hidden_splited_remain: int64
    tokens_core_length: int64
    tokens_core_remain: int64
    tokens_splited_length: int64
    tokens_splited_num: int64
    tokens_splited_remain: int64
    buffer_num: int64


@attrs.frozen
class CompileInfo:
    cores: int
    widest: dict[tuple[int, int], int]  # a piece's columns, by element size and input buffers


def keys_of(dtypes: list[str]) -> list[int]:
    return [KEYS[rows][probs] for rows in dtypes for probs in (None, *dtypes)]


def _column_bytes(size: int, buffers: int) -> int:
    """The input buffers and the output's; for 16-bit tokens, also a float32 row and sum."""
    return size * (buffers + 1) + (8 if size == 2 else 0)


def prepare(context: TilingParseContext) -> CompileInfo:
    usable = context.platform.ub_bytes - LEAST_INDEX_BYTES
    widest = {
        (size, buffers): align_down(usable // _column_bytes(size, buffers) - 1, COLUMN_MULTIPLE)
        for size in (2, 4)
        for buffers in range(FEWEST_BUFFERS, MOST_BUFFERS + 1)
    }
    return CompileInfo(context.platform.require_vector_cores(), widest)


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    info, platform = context.compile_info, context.platform
    permuted, probs = context.input("permuted_tokens"), context.optional_input("probs")
    tokens, width = context.output_shape(0)
    size, top_k = permuted.dtype.bytes, probs.shape[1] if probs else 1

    widest = info.widest[size, FEWEST_BUFFERS]
    if widest <= 0:
        raise TilingRefused(f"a UB of {platform.ub_bytes} bytes holds no piece of a row")
    piece = min(width, widest)
    pieces, last_columns = (1, 0) if width == piece else divmod(width, piece)
    buffers = MOST_BUFFERS
    while piece > info.widest[size, buffers]:
        buffers -= 1

    cores = min(tokens, info.cores)
    share, longer_shares = divmod(tokens, cores) if cores else (0, 0)
    rows_bytes = align_up(piece, COLUMN_MULTIPLE) * _column_bytes(size, buffers)
    free_bytes = platform.ub_bytes - SUM_PADDING_BYTES - rows_bytes
    fitting = free_bytes // (top_k * INDEX_BYTES[probs.dtype.bytes if probs else 0])
    if tokens and not fitting:
        raise TilingRefused(f"a UB of {platform.ub_bytes} bytes holds no {top_k} indices")
    group = min(share, fitting)
    groups, last_tokens = (1, 0) if share == group else divmod(share, group)

    data = MoeTokenUnpermuteTilingData(
        hidden_size=width,
        top_k=top_k,
        num_out_tokens=permuted.shape[0],
        hidden_splited_length=piece,
        hidden_splited_num=pieces,
        hidden_splited_remain=last_columns,
        tokens_core_length=share,
        tokens_core_remain=longer_shares,
        tokens_splited_length=group,
        tokens_splited_num=groups,
        tokens_splited_remain=last_tokens,
        buffer_num=buffers,
    )
    key = KEYS[permuted.dtype][probs.dtype if probs else None]
    return Tiling(data, key, cores, (platform.lib_api_workspace_bytes,))
