"""The figures of one reduce kernel, and the layout that all share."""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from optiling._model.records import Length, float32, int32, int64, tiling_data, uint64

MAX_MERGED_AXES = 9


@frozen(kw_only=True)
class Variant:
    """The kernel that reduces dtype `x` to dtype `y`.

    `wide_bytes` and `narrow_bytes` are the widest and narrowest type in the computation. It holds
    `load_buffers` of a tile in `x`'s type, `work_buffers` of one in the widest, and
    `result_buffers`.
    """

    x: str = field(kw_only=False)
    y: str = field(kw_only=False)
    wide_bytes: int
    narrow_bytes: int
    load_buffers: int
    work_buffers: int
    result_buffers: int


@tiling_data
class ReduceOpTilingData:
    factor_a_cnt_per_core: uint64
    factor_a_total_cnt: uint64
    ub_factor_a: uint64
    factor_r_cnt_per_core: uint64
    factor_r_total_cnt: uint64
    ub_factor_r: uint64
    group_r: uint64
    out_size: uint64
    basic_block: uint64
    result_block: uint64
    core_num: int32
    real_core_num: int32
    use_nddma: int32
    mean_var: float32
    shape: Annotated[Sequence[uint64], Length(MAX_MERGED_AXES)]
    stride: Annotated[Sequence[int64], Length(MAX_MERGED_AXES)]
    dst_stride: Annotated[Sequence[int64], Length(MAX_MERGED_AXES)]
    slice_num: Annotated[Sequence[uint64], Length(MAX_MERGED_AXES)]
    slice_shape: Annotated[Sequence[uint64], Length(MAX_MERGED_AXES)]
    slice_stride: Annotated[Sequence[uint64], Length(MAX_MERGED_AXES)]
