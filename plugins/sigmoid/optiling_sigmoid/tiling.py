"""Equal shares of whole cache lines, with a shorter one on the last core."""

import attrs

from optiling import (
    BLOCK_BYTES,
    KeyParam,
    Prototype,
    TemplateKey,
    Tiling,
    TilingContext,
    TilingParseContext,
    align_down,
    ceil_div,
    int64,
    tiling_data,
)
from optiling.strategies import former_tail

DTYPES = ("float32", "float16", "bfloat16")
PROTOTYPE = Prototype("Sigmoid", inputs=["x"], outputs=["y"], dtypes=DTYPES)
KEY = TemplateKey(dtype=KeyParam.datatype(DTYPES))

BYTES_WORTH_A_CORE = 16384
CACHE_LINE_BYTES = 512
# Two queue buffers and the float32 ones, plus a float32 working copy for the 16-bit dtypes.
UB_BYTES_PER_ELEMENT = 12


@tiling_data
class SigmoidTilingData:
    former_num: int64
    former_length: int64
    tail_length: int64
    tile_length: int64


@attrs.frozen
class SigmoidCompileInfo:
    cores: int
    ub_elements: int
    workspaces: tuple[int]


def prepare(context: TilingParseContext) -> SigmoidCompileInfo:
    platform = context.platform
    return SigmoidCompileInfo(
        cores=platform.require_vector_cores(),
        ub_elements=platform.ub_bytes // UB_BYTES_PER_ELEMENT,
        workspaces=(platform.lib_api_workspace_bytes,),
    )


def tile(context: TilingContext[SigmoidCompileInfo]) -> Tiling:
    x, info = context.input("x"), context.compile_info
    key, size = KEY.encode(x.dtype), x.dtype.bytes
    if x.elements == 0:
        return Tiling(SigmoidTilingData(0, 0, 0, 1), key, 1, info.workspaces)
    wanted = min(info.cores, ceil_div(x.elements * size, BYTES_WORTH_A_CORE))
    cores, former_length, tail_length = former_tail(x.elements, wanted, CACHE_LINE_BYTES // size)
    # CANN keeps one block even where the UB is too small for it; `check` reports that.
    block = BLOCK_BYTES // size
    tile_length = align_down(info.ub_elements, block) or block
    data = SigmoidTilingData(cores - 1, former_length, tail_length, tile_length)
    return Tiling(data, key, cores, info.workspaces)
