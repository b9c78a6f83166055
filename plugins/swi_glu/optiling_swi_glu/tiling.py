"""A search for the tile of rows by columns that keeps the most cores busy with the fewest tiles."""

from optiling import (
    BLOCK_BYTES,
    Tiling,
    TilingContext,
    TilingRefused,
    align_down,
    tiling_data,
    uint32,
    uint64,
)

from .prototype import ARCH_310P, grid

WORKSPACES = (16 * 2**20,)
LINE_BYTES = 512  # a tile that is narrower than a row is a whole number of these wide
ROW_MULTIPLE_BYTES_310P = 64
QUEUES = 3  # for a, b and y
# A copy's limits. Its lengths and gaps count blocks where rows are aligned, and otherwise bytes.
MAX_BURSTS = 4095
MAX_UINT16 = 65535


@tiling_data(macro=True, c_names={"is_32b_aligned": "is32BAligned"})
class SwiGluTilingData:
    is_32b_aligned: uint32
    is_double_buffer: uint32
    row_len: uint64
    col_len: uint64
    base_row_len: uint32
    base_col_len: uint32
    # The rest is for other operators.
    activate_left: uint32 = 0
    bias_is_empty: uint32 = 0
    quant_scale_is_empty: uint32 = 0
    activate_scale_is_empty: uint32 = 0
    swi_col_len: uint64 = 0
    per_row_len: uint64 = 0
    mod_row_len: uint64 = 0
    used_core_num: uint32 = 0


def tile(context: TilingContext[None]) -> Tiling:
    dtype, platform = context.input("x").dtype, context.platform
    size, cores, ub_bytes = dtype.bytes, platform.require_vector_cores(), platform.ub_bytes
    rows, columns = grid(context)
    if platform.npu_arch == ARCH_310P and columns * size % ROW_MULTIPLE_BYTES_310P:
        raise TilingRefused(
            f"each half of x has {columns * size} bytes from axis dim on;"
            f" accepted on Ascend310P: a multiple of {ROW_MULTIPLE_BYTES_310P}"
        )
    tiles, height, width = _best_tile(rows, columns, size, _capacity(ub_bytes, size, 2), cores)
    if tiles == 0:
        raise TilingRefused(f"a UB of {ub_bytes} bytes holds no tile of {dtype}")
    is_double_buffered = True
    if cores < tiles <= 2 * cores:
        # Single buffers are larger, and may give each core just one tile.
        larger = _best_tile(rows, columns, size, _capacity(ub_bytes, size, 1), cores)
        if larger[0] == cores:
            tiles, height, width = larger
            is_double_buffered = False
    data = SwiGluTilingData(
        is_32b_aligned=1 if columns * size % BLOCK_BYTES == 0 else 0,
        is_double_buffer=1 if is_double_buffered else 0,
        row_len=rows,
        col_len=columns,
        base_row_len=height,
        base_col_len=width,
    )
    return Tiling(data, dtype.code, min(tiles, cores), WORKSPACES)


def _capacity(ub_bytes: int, size: int, copies: int) -> int:
    """The elements of a tile, with so many buffers in each queue."""
    scratch_bytes = 8 if size == 2 else 4  # two float32 values, or one
    return align_down(ub_bytes // (QUEUES * copies * size + scratch_bytes), BLOCK_BYTES // size)


def _best_tile(
    rows: int, columns: int, size: int, capacity: int, cores: int
) -> tuple[int, int, int]:
    """The count of tiles, and a tile's height and width. All are 0 if no tile fits.

    CANN tries each width, from the widest down, with as many rows as fit. Most of them cannot win,
    and are skipped here.
    """
    block, line = BLOCK_BYTES // size, LINE_BYTES // size
    is_aligned = columns % block == 0
    # Between the rows of a narrower tile, the gap in x is too long for one copy.
    narrowest = 2 * columns - (MAX_UINT16 * block if is_aligned else MAX_UINT16 // size)
    width = min(columns, capacity, MAX_UINT16 if is_aligned else MAX_UINT16 // size)
    if line < width < columns:
        width = align_down(width, line)
    if width == 0:
        return 0, 0, 0
    most_rows = 1 if width < narrowest else min(rows, MAX_BURSTS)

    best_tiles, best_height, best_width, best_merit = 0, 0, 0, (0, 0, 0, 0)
    # This loop is most of a call's time, so it rounds with `//` and not with the helpers.
    while width > 0:
        height = capacity // ((width + block - 1) // block * block)
        if height > most_rows:
            height = most_rows
        if height > 1 and width < narrowest:
            break
        if height > 1 and columns % width < narrowest:  # CANN asks this even of a rest of 0
            next_width = width - 1
        else:
            tiles_across = (columns + width - 1) // width
            tiles = (rows + height - 1) // height * tiles_across
            if tiles <= best_tiles or best_tiles < cores:
                whole_tiles = (rows // height) * (columns // width)
                merit = (tiles if tiles < cores else cores, -tiles, height * width, whole_tiles)
                if merit > best_merit:
                    best_tiles, best_height, best_width, best_merit = tiles, height, width, merit
            # A narrower tile is better only if it is higher, or gives work to an idle core.
            next_width = capacity // (height + 1)
            if tiles < cores:
                next_width = max(next_width, (columns - 1) // tiles_across)
        if height == most_rows:
            break
        width = next_width // line * line
    return best_tiles, best_height, best_width
