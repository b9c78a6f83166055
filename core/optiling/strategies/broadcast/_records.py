"""The modes, and their layouts."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any

from optiling._model.records import Length, int16, int32, int64, tiling_data

MAX_AXES = 8
SCALAR_BYTES = 16
KEY_HIGH_SHIFT = 16

# The low part of the key. Nested modes expand their inputs in the transfer (DMA) or in the UB.
DMA, DMA_LOOPED, UB_FIRST, UB_LAST, FLAT_FULL, FLAT_SHORT = 0, 1, 2, 6, 7, 8
MAX_DMA_AXES = 5


def nested_mode(in_ub: bool, tile_axes: int) -> int:
    """The mode for a tile that spans this many axes."""
    if in_ub:
        return min(UB_FIRST + tile_axes - 1, UB_LAST)
    return DMA if tile_axes <= MAX_DMA_AXES else DMA_LOOPED


@tiling_data(name="BroadcastOneDimShortTilingData")
class FlatShort:
    dim_len: int64
    tile_num: int32
    block_num: int16
    scalar_flag: int16


@tiling_data(name="BroadcastOneDimTilingData")
class FlatFull:
    scalar_flag: int32
    ub_split_axis: int32
    ub_former: int32
    ub_tail: int32
    block_num: int32
    block_former: int64
    block_tail: int64
    scalar_data: Annotated[bytes, Length(SCALAR_BYTES)]


@functools.cache
def nested_record(inputs: int, expanded: int) -> Any:
    """The nested modes' layout for a kernel that reads `inputs` and expands some of them."""

    @tiling_data(name=f"BroadcastTilingData{inputs}x{expanded}")
    class Nested:
        sche_mode: int32
        shape_len: int32
        ub_split_axis: int32
        ub_former: int32
        ub_tail: int32
        ub_outer: int64
        block_former: int64
        block_tail: int64
        dim_product_before_ub_inner: int64
        elem_num: int64
        block_num: int64
        output_dims: Annotated[Sequence[int64], Length(MAX_AXES)]
        output_strides: Annotated[Sequence[int64], Length(MAX_AXES)]
        input_dims: Annotated[Sequence[Sequence[int64]], Length(inputs, 2)]
        input_brc_dims: Annotated[Sequence[Sequence[int64]], Length(expanded, MAX_AXES)]
        input_vec_brc_dims: Annotated[Sequence[Sequence[int64]], Length(0, MAX_AXES)]
        input_strides: Annotated[Sequence[Sequence[int64]], Length(inputs, MAX_AXES)]
        input_brc_strides: Annotated[Sequence[Sequence[int64]], Length(expanded, MAX_AXES)]
        input_vec_brc_strides: Annotated[Sequence[Sequence[int64]], Length(0, MAX_AXES)]
        scalar_data: Annotated[bytes, Length(SCALAR_BYTES)]

    return Nested
