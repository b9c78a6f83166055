"""One window length; the kernel deals the windows round-robin to all cores."""

import attrs

from optiling import (
    BLOCK_BYTES,
    REGISTER_BYTES,
    Attr,
    DType,
    Prototype,
    Tiling,
    TilingContext,
    TilingParseContext,
    align_down,
    int64,
    tiling_data,
)

X_DTYPES = (
    *("float32", "float16", "bfloat16"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)
Y_DTYPES = (DType.INT32, DType.INT64)
PROTOTYPE = Prototype(
    "AdjacentDifference",
    inputs=["x"],
    outputs=["y"],
    attrs=[Attr("y_dtype", DType, DType.INT32, choices=Y_DTYPES)],
    dtypes=[(x, y) for x in X_DTYPES for y in Y_DTYPES],
    infer_dtypes=lambda call: [call.attrs["y_dtype"]],
)
KEY = 1
WORKSPACE_BYTES = 1  # CANN asks for one byte, which the kernel does not use


@tiling_data(macro=True)
class AdjacentDifferenceTilingData:
    total_size: int64
    tiling_num: int64
    core_num: int64


@attrs.frozen
class AdjacentDifferenceCompileInfo:
    cores: int
    ub_bytes: int


def prepare(context: TilingParseContext) -> AdjacentDifferenceCompileInfo:
    platform = context.platform
    return AdjacentDifferenceCompileInfo(platform.require_vector_cores(), platform.ub_bytes)


def tile(context: TilingContext[AdjacentDifferenceCompileInfo]) -> Tiling:
    x, info = context.input("x"), context.compile_info
    size = x.dtype.bytes
    share = max(x.elements // info.cores, REGISTER_BYTES // size)
    # CANN leaves no room here for the kernel's fixed buffers; `check` reports the overflow.
    capacity = info.ub_bytes // (size + context.attrs["y_dtype"].bytes)
    window = align_down(min(share, capacity), BLOCK_BYTES // size)
    data = AdjacentDifferenceTilingData(x.elements, window, info.cores)
    return Tiling(data, tiling_key=KEY, block_dim=info.cores, workspaces=[WORKSPACE_BYTES])
