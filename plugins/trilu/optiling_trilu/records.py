"""The five modes, with their keys and layouts."""

from collections.abc import Sequence
from typing import Annotated

from optiling import BLOCK_BYTES, REGISTER_BYTES, Length, align_up, int64, tiling_data, uint64

ZERO, COPY, NORMAL, TINY, MEDIUM = range(5)
MASK_WORDS = 4


def key_of(mode: int, element_bytes: int) -> int:
    return 10 * mode + element_bytes


def keys_of(mode: int) -> list[int]:
    return [key_of(mode, size) for size in (1, 2, 4, 8)]


def medium_pitch(columns: int, size: int) -> int:
    """The elements from one row to the next in the UB."""
    register = REGISTER_BYTES // size
    return align_up(columns, BLOCK_BYTES // size if columns <= register else register)


@tiling_data
class TriluFlatTilingData:
    buffer_size: int64
    used_core_num: int64
    normal_core_process_num: int64
    tail_core_process_num: int64  # the last core's elements; elsewhere the cores with a unit more


@tiling_data
class TriluNormalTilingData:
    buffer_size: int64
    row: int64
    col: int64
    diag_offset: int64
    used_core_num: int64
    normal_core_process_num: int64
    tail_core_process_num: int64
    row_inner: int64
    col_inner: int64


@tiling_data
class TriluTinyTilingData:
    buffer_size: int64
    plane_area: int64
    used_core_num: int64
    normal_core_process_num: int64
    tail_core_process_num: int64
    high_inner: int64
    high_outer: int64
    high_tail: int64
    high_mask: Annotated[Sequence[uint64], Length(MASK_WORDS)]


@tiling_data
class TriluMediumTilingData:
    buffer_size: int64
    row: int64
    col: int64
    copy_cols: int64
    used_core_num: int64
    normal_core_process_num: int64
    tail_core_process_num: int64
    high_inner: int64
    high_outer: int64
    high_tail: int64
    head_rows: int64
    mid_rows: int64
    tail_rows: int64


LAYOUTS = {
    ZERO: TriluFlatTilingData,
    COPY: TriluFlatTilingData,
    NORMAL: TriluNormalTilingData,
    TINY: TriluTinyTilingData,
    MEDIUM: TriluMediumTilingData,
}
