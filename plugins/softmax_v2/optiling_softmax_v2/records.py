"""The five keys, and the layout of each. CANN's A axes are kept, and its R axis is reduced."""

from optiling import int64, tiling_data, uint16, uint32

SHORT_ROWS, WHOLE_ROWS, SLICED_ROWS, WHOLE_COLUMNS, SLICED_COLUMNS = 500, 1000, 2000, 10000, 20000


@tiling_data(macro=True, name="SoftmaxV2ArSmallRTilingData")
class ShortRows:
    total_a0_len: int64
    total_r_len: int64
    total_tiles: int64
    tiles_per_core: int64
    tile_a0_len: int64
    tile_a0_tail: int64
    r_tile_base: int64
    r_aligned: int64


@tiling_data(macro=True, name="SoftmaxV2ARTilingData")
class WholeRows:
    a: int64
    r: int64
    r_aligned: int64
    ub_factor: int64
    a_block_factor: int64
    r_loop_count: int64
    binary_tmp_size: int64


@tiling_data(macro=True, name="SoftmaxV2ArRecomputeTilingData")
class SlicedRows:
    a: int64
    r: int64
    ub_factor: int64
    ub_factor_tail: int64
    a_block_factor: int64
    a_loop_count_ceil: int64
    basic_block_loop: int64
    main_fold_count: int64


@tiling_data(macro=True, name="SoftmaxV2ARATilingData")
class WholeColumns:
    total_a1_len: int64
    total_r_len: int64
    total_a0_len: int64
    total_tiles: int64
    tiles_per_core: int64
    used_core_nums: int64
    a1_outer: int64
    tile_a1_len: int64
    tile_a1_tail: int64
    a0_outer: int64
    tile_a0_len: int64
    tile_a0_tail: int64
    # The pairwise sum, for an axis of more than eight.
    binary_add_k: uint16 = 0
    binary_add_last: uint16 = 0
    binary_add_inner_loop: uint16 = 0
    remainder_loop_count: uint16 = 0
    quotient_loop_count: uint16 = 0
    remainder_tail_count: uint16 = 0
    remainder_offset: uint32 = 0
    base_line_offset: uint32 = 0
    valid_num_in_x_ub: uint32 = 0
    quotient_tail_offset: uint32 = 0
    remainder_tail_offset: uint32 = 0
    remainder_tail_offset0: uint32 = 0
    remainder_tail_offset1: uint32 = 0
    remainder_tail_offset2: uint32 = 0
    remainder_tail_offset3: uint32 = 0
    remainder_tail_offset4: uint32 = 0
    remainder_tail_offset5: uint32 = 0
    remainder_tail_offset6: uint32 = 0
    remainder_tail_offset7: uint32 = 0


@tiling_data(
    macro=True,
    name="SoftmaxV2ARARecomputeTilingData",
    c_names={"bin_add_result_cache_id": "binAddResultCacheID"},
)
class SlicedColumns:
    total_r_len: int64
    total_a0_len: int64
    total_tiles: int64
    tiles_per_core: int64
    used_core_nums: int64
    tile_a0_outer: int64
    tile_a0_len: int64
    tile_a0_tail: int64
    bin_add_r_factor: int64
    bin_add_r_loop: int64
    bin_add_r_total_loop: int64
    bin_add_r_tail: int64
    bin_add_basic_block_loop: int64
    bin_add_main_fold_count: int64
    bin_add_cache_buffer_count: int64
    bin_add_result_cache_id: int64


LAYOUTS = {
    SHORT_ROWS: ShortRows,
    WHOLE_ROWS: WholeRows,
    SLICED_ROWS: SlicedRows,
    WHOLE_COLUMNS: WholeColumns,
    SLICED_COLUMNS: SlicedColumns,
}
