"""What both tilers share: the legal calls, the compile info and the layout."""

import math
from collections.abc import Sequence

import attrs

from optiling import (
    Attr,
    Call,
    DType,
    Operand,
    Prototype,
    Shape,
    Tensor,
    TilingParseContext,
    TilingRefused,
    int64,
    tiling_data,
    uint32,
)
from optiling.sampling import Example, Sampler

UINT32 = 2**32


def _infer_shapes(call: Call) -> list[Shape]:
    x, smooth = call.input("x"), call.optional_input("smooth_scales")
    groups = call.optional_input("group_index")
    if x.rank < 2 or x.shape[-1] == 0:
        raise TilingRefused(f"input x is {x}; accepted: rank 2 or more, with a last axis above 0")
    if call.attrs["dst_type"] == "int4" and x.shape[-1] % 2:
        raise TilingRefused(f"input x is {x}; accepted for int4: an even last axis")
    if groups and (smooth is None or groups.rank != 1 or groups.elements == 0):
        raise TilingRefused(
            f"input group_index is {groups}; accepted: one axis above 0, beside smooth_scales"
        )
    wanted = (*(groups.shape if groups else ()), x.shape[-1])
    if smooth and smooth.shape != wanted:
        raise TilingRefused(f"input smooth_scales is {smooth}; accepted: shape {list(wanted)}")
    return [x.shape, x.shape[:-1]]


def prototype(x_dtypes: Sequence[str], y_dtypes: Sequence[DType]) -> Prototype:
    return Prototype(
        "DynamicQuant",
        inputs=[
            "x",
            Operand("smooth_scales", optional=True),
            Operand("group_index", optional=True),
        ],
        outputs=["y", "scale"],
        attrs=[Attr("dst_type", DType, DType.INT8, choices=y_dtypes)],
        dtypes=[(x, x, "int32", y, "float32") for x in x_dtypes for y in y_dtypes],
        infer_shapes=_infer_shapes,
        infer_dtypes=lambda call: [call.attrs["dst_type"], DType.FLOAT32],
    )


def rows_and_length(call: Call) -> tuple[int, int]:
    *outer, length = call.input("x").shape
    return math.prod(outer), length


def group_count(call: Call) -> int:
    groups = call.optional_input("group_index")
    return groups.elements if groups else 0


def wraps(call: Call) -> TilingRefused:
    return TilingRefused(f"input x is {call.input('x')}, at which CANN's 32-bit arithmetic wraps")


def generate(sampler: Sampler) -> Example:
    dtype, outer = sampler.dtypes()[0], sampler.shape(1, 2, 2**24)
    length = sampler.extent(1, 2**15) * sampler.choice((32, 32, 8, 2, 1))
    length = sampler.choice((length, length, length, 4096, 5120))
    groups = sampler.choice(((), (), (1,), (9,), (1024,)))
    smooth = Tensor((*groups, length), dtype) if groups or sampler.integer(0, 1) else None
    inputs = [Tensor((*outer, length), dtype), smooth, Tensor(groups, "int32") if groups else None]
    return Example(inputs, sampler.attrs())


@attrs.frozen
class CompileInfo:
    cores: int
    ub_bytes: int


def prepare(context: TilingParseContext) -> CompileInfo:
    return CompileInfo(context.platform.require_vector_cores(), context.platform.ub_bytes)


@tiling_data(macro=True)
class DynamicQuantTilingData:
    core_num: uint32 = 0
    # Ascend910B; the three inner_loop fields serve both.
    row_len: uint32 = 0
    head_core_num: uint32 = 0
    row_per_head_core: uint32 = 0
    row_per_tail_core: uint32 = 0
    multi_row_num_head_core: uint32 = 0
    multi_row_num_tail_core: uint32 = 0
    inner_loop_ele: uint32 = 0
    inner_loop_times: uint32 = 0
    inner_loop_tail: uint32 = 0
    group_num: uint32 = 0
    align_group_num: uint32 = 0
    has_smooth: uint32 = 0
    unused: uint32 = 0
    ub_size: uint32 = 0
    # Ascend310P
    size_h: uint32 = 0
    size_x: uint32 = 0
    size_z_out: uint32 = 0
    size_copy_row: uint32 = 0
    num_copy_row: uint32 = 0
    num_head_core: uint32 = 0
    num_tail_core: uint32 = 0
    num_head_times: uint32 = 0
    num_tail_times: uint32 = 0
    num_last_tail_row: uint32 = 0
    align_type: uint32 = 0
    # Neither tiler sets these.
    total_batch_len: int64 = 0
    m_len: int64 = 0
    m_block_size: int64 = 0
    m_tail_block_size: int64 = 0
    m_block_num: int64 = 0
    n_len: int64 = 0
    n_block_size: int64 = 0
    n_tail_block_size: int64 = 0
    n_block_num: int64 = 0
    n_base_size: int64 = 0
    n_base_loop_num: int64 = 0
    block_per_head: int64 = 0
    block_per_tail: int64 = 0
    total_block_num: int64 = 0
    batch_block_size: int64 = 0
    batch_tail_block_size: int64 = 0
    batch_block_num: int64 = 0
