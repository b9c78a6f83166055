"""The legal calls, and the tiler: it uses as many cores as there are tiles of whole rows."""

import math

from optiling import (
    BLOCK_BYTES,
    Attr,
    Call,
    Prototype,
    Shape,
    Tensor,
    Tiling,
    TilingContext,
    TilingRefused,
    align_up,
    ceil_div,
    int32,
    tiling_data,
    uint32,
)
from optiling.sampling import Example, Sampler

KEYS = {"float16": 1, "float32": 2, "bfloat16": 3}
ERF, TANH = 0, 1
MODES = {"none": ERF, "tanh": TANH}
# Half of the UB holds four float32 tiles for erf, and three for tanh.
TILE_ELEMENTS = {ERF: 6144, TANH: 8192}
MAX_WIDTH, MAX_ROWS = 1024, 200_000
WORKSPACES = (16 * 2**20,)


@tiling_data(macro=True, c_names={"pp_max_cal_num": "PPMaxCalNum"})
class GeluMulTilingData:
    last_dim_size: int32
    batch_size: int32
    approximate_mode: int32
    pp_max_cal_num: int32
    need_core_num: uint32


def _infer_shapes(call: Call) -> list[Shape]:
    x = call.input("input")
    shape = x.ori_shape
    if len(shape) < 2 or shape[-1] == 0 or shape[-1] % 2:
        raise TilingRefused(
            f"input has shape {list(shape)}; accepted: rank 2 or more, an even last axis above 0"
        )
    if math.prod(shape) != x.elements:
        raise TilingRefused(f"input is {x}; accepted: an ori_shape of {x.elements} elements")
    return [(*shape[:-1], shape[-1] // 2)]


PROTOTYPE = Prototype(
    "GeluMul",
    inputs=["input"],
    outputs=["output"],
    attrs=[Attr("approximate", str, "none", choices=list(MODES))],
    dtypes=KEYS,
    infer_shapes=_infer_shapes,
)


def generate(sampler: Sampler) -> Example:
    dtype, outer = sampler.dtypes()[0], sampler.shape(1, 2, MAX_ROWS)
    width = 2 * sampler.extent(1, MAX_WIDTH // 2)
    return Example([Tensor((*outer, width), dtype)], sampler.attrs())


def tile(context: TilingContext[None]) -> Tiling:
    x, mode = context.input("input"), MODES[context.attrs["approximate"]]
    width = x.ori_shape[-1]
    rows = x.elements // width
    if width > MAX_WIDTH:
        raise TilingRefused(f"input has a last axis of {width}; accepted: {MAX_WIDTH} at most")
    if rows > MAX_ROWS:
        raise TilingRefused(f"input has {rows} rows; accepted: {MAX_ROWS} at most")
    tile_rows = TILE_ELEMENTS[mode] // align_up(width // 2, BLOCK_BYTES // x.dtype.bytes)
    cores = max(min(ceil_div(rows, tile_rows), context.platform.require_vector_cores()), 1)
    data = GeluMulTilingData(
        last_dim_size=width,
        batch_size=rows,
        approximate_mode=mode,
        pp_max_cal_num=TILE_ELEMENTS[mode],
        need_core_num=cores,
    )
    return Tiling(data, KEYS[x.dtype], cores, WORKSPACES)
