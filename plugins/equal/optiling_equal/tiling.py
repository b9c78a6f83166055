"""Big and small cores, one block apart. It has no TilingParse, and nothing broadcasts."""

from optiling import (
    REGISTER_BYTES,
    Prototype,
    Tiling,
    TilingContext,
    TilingRefused,
    align_up,
    ceil_div,
    tiling_data,
    uint32,
)
from optiling.strategies import big_small, tiles_of

DTYPES = ("float16", "bfloat16", "float32", "int8", "uint8", "int32", "uint32")
PROTOTYPE = Prototype(
    "Equal", inputs=["x1", "x2"], outputs=["y"], dtypes=[(each, each, "bool") for each in DTYPES]
)

BLOCK_ELEMENTS = 32  # whatever the dtype: they make 32 bytes of output
# By element size: the UB bytes for each element of a tile, and those set aside. The 4-byte path
# has a select's 8 KiB of scratch, and a spare register behind each of its seven buffers.
UB_BUDGETS = {1: (12, 0), 2: (12, 0), 4: (20, 8192 + 7 * REGISTER_BYTES)}
WORKSPACES = (0,)
BFLOAT16_FAMILIES = ("Ascend910B", "Ascend910_93", "Ascend310B")


@tiling_data(
    c_names={
        "big_compute_num": "bigprocessDataNum_computes",
        "small_compute_num": "smallprocessDataNum_computes",
        "big_tail_compute_num": "tailbigprocessDataNum_computes",
        "small_tail_compute_num": "tailsmallprocessDataNum_computes",
    }
)
class EqualTilingData:
    small_core_data_num: uint32
    big_core_data_num: uint32
    final_big_tile_num: uint32
    final_small_tile_num: uint32
    tile_data_num: uint32
    small_tail_data_num: uint32
    big_tail_data_num: uint32
    tail_block_num: uint32
    big_compute_num: uint32
    small_compute_num: uint32
    big_tail_compute_num: uint32
    small_tail_compute_num: uint32


def tile(context: TilingContext[None]) -> Tiling:
    x, platform = context.input("x1"), context.platform
    if x.dtype == "bfloat16" and platform.short_soc_version not in BFLOAT16_FAMILIES:
        raise TilingRefused(
            f"input x1 has dtype bfloat16, which this tiler takes only on the families"
            f" {', '.join(BFLOAT16_FAMILIES)}, and not on {platform.name}"
        )
    if x.elements == 0:
        raise TilingRefused(f"input x1 is {x}, which is empty; accepted: one element or more")
    element_bytes, reserved_bytes = UB_BUDGETS[x.dtype.bytes]
    tile_blocks = (platform.ub_bytes - reserved_bytes) // (element_bytes * BLOCK_ELEMENTS)
    if tile_blocks <= 0:
        raise TilingRefused(f"a UB of {platform.ub_bytes} bytes holds no tile of {x.dtype}")
    tile_length = tile_blocks * BLOCK_ELEMENTS
    available = 1 if x.elements <= tile_length else platform.vector_cores or platform.cube_cores
    if available == 0:
        raise TilingRefused(f"{platform.name} has no cores; accepted: 1 or more")

    cores, small_blocks, big_cores = big_small(ceil_div(x.elements, BLOCK_ELEMENTS), available)
    small_length = small_blocks * BLOCK_ELEMENTS
    big_length = small_length + BLOCK_ELEMENTS
    small_tiles, small_tail = tiles_of(small_length, tile_length)
    big_tiles, big_tail = tiles_of(big_length, tile_length)
    register = REGISTER_BYTES // x.dtype.bytes
    tile_compute = align_up(tile_length, register)
    computes = (
        tile_compute,
        tile_compute,
        align_up(big_tail, register),
        align_up(small_tail, register),
    )
    data = EqualTilingData(
        small_length,
        big_length,
        big_tiles,
        small_tiles,
        tile_length,
        small_tail,
        big_tail,
        big_cores,
        *computes,
    )
    return Tiling(data, 0, cores, WORKSPACES)
