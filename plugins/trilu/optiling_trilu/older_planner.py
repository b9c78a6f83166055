"""The six-mode planner that CANN keeps beside the tiler. No tiler or kernel uses it."""

from optiling import BLOCK_BYTES, Tensor, TilingRefused, align_up, ceil_div, int64, tiling_data
from optiling.strategies import aligned_count, elements_per_core

from .matrices import matrices_in

ZEROS, COPY, SMALL_MATRIX, SMALL_ROW, NORMAL, BIG_ROW = range(6)
MASK_BITS = 64


@tiling_data
class TriluTilingParams:
    tiling_mode: int64
    matrix_num: int64
    row: int64
    col: int64
    diagonal: int64
    task_num: int64
    elt_num_per_core: int64
    mask: int64  # 1 where an element is zeroed
    used_core_num: int64 = 0  # never set


def plan(op: str, x: Tensor, diagonal: int, cores: int, ub_bytes: int) -> TriluTilingParams:
    """The older plan of `op`, which is `Triu` or `Tril`."""
    size = x.dtype.bytes
    if op not in ("Triu", "Tril") or x.rank < 2 or min(x.elements, size, cores) <= 0:
        raise TilingRefused(
            f"cannot plan {op} of {x} on {cores} cores; accepted: Triu or Tril of matrices that"
            " are not empty, with elements of whole bytes, on 1 core or more"
        )
    matrices = matrices_in(op, x.shape, diagonal)
    _, batch, rows, columns, _ = matrices
    area, mask = rows * columns, 0
    # A task is a whole number of pieces, and as many of them as fill whole blocks.
    if matrices.all_zeroed or matrices.all_kept:
        mode, piece = ZEROS if matrices.all_zeroed else COPY, 1
    elif area < MASK_BITS:
        mode, piece, mask = SMALL_MATRIX, area, 2**area - 1 - matrices.kept_bits()
    else:
        mode, piece = SMALL_ROW if columns * size <= BLOCK_BYTES else NORMAL, columns
    total = align_up(x.elements, aligned_count(size))
    share = elements_per_core(total, cores, ub_bytes // size, aligned_count(piece * size) * piece)
    if share:
        tasks = ceil_div(total, share)
    elif mode >= SMALL_ROW:
        mode, share, tasks = BIG_ROW, columns, batch * rows
    else:
        raise TilingRefused(f"a UB of {ub_bytes} bytes holds no task of {x}")
    return TriluTilingParams(mode, batch, rows, columns, diagonal, tasks, share, mask)
