"""The reduce rule: buffer sizes, then the tile, then the cores, and the result from these."""

import math
from collections.abc import Collection

from attrs import evolve

from optiling._model.integers import BLOCK_BYTES, REGISTER_BYTES, align_down, align_up, ceil_div
from optiling._model.layout import layout_of
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor
from optiling.strategies._family import WORKSPACE_BYTES, VectorCores, no_room
from optiling.strategies.reduce import _cuts
from optiling.strategies.reduce._axes import Axes, merge, strides_of
from optiling.strategies.reduce._terms import ReduceOpTilingData, Variant

LINE_BYTES = 256
PARTIAL_RESULT_BYTES = 16384  # of the UB
MIN_RESULT_BYTES, MAX_RESULT_BYTES = 512, 16384
CONTIGUOUS = 1  # bit 0 of the key, and all of it for an empty tensor
_PATTERN_BIT, _LOOPS_BIT, _INNER_LOOPS_BIT = 2, 10, 18
_PATTERN_CODES = {1: 100, 2: 11, 3: 20, 4: 31, 8: 71, 9: 80}


def plan(x: Tensor, reduced: Collection[int], variant: Variant, info: VectorCores) -> Tiling:
    dims, padding = merge(x.shape, reduced)
    size, cores, usable = x.dtype.bytes, info.cores, info.ub_bytes - PARTIAL_RESULT_BYTES
    if x.elements == 0:
        return _plan_empty(dims, padding, size, variant, info)
    last_is_kept = len(dims) % 2 == 1
    axes = Axes(
        dims, BLOCK_BYTES // (variant.narrow_bytes if last_is_kept else size), LINE_BYTES // size
    )
    reduced_elements = math.prod(axes.padded[1::2])
    widening = ceil_div(variant.wide_bytes, size)
    tile_bytes, result_bytes = _buffer_sizes(usable, len(dims), reduced_elements, widening, variant)
    if tile_bytes <= 0:
        raise no_room(info)
    capacity = tile_bytes * widening // variant.wide_bytes

    most_kept = MIN_RESULT_BYTES // variant.wide_bytes if len(dims) > 1 else None
    kept = _cuts.kept_cut(axes, most_kept, capacity, cores)
    cut = _cuts.reduced_cut(axes, kept, capacity, cores)
    if cut is _cuts.NO_CUT:
        room = min(result_bytes // variant.wide_bytes, capacity // reduced_elements)
        kept = _cuts.widened(axes, kept, room, REGISTER_BYTES // variant.narrow_bytes, cores)
    data = _record(axes, kept, cut, cores, padding, tile_bytes, result_bytes, size)

    kept_loops, reduced_loops = kept[0] // 2 + 1, (cut[0] + 1) // 2
    key = CONTIGUOUS | (_PATTERN_CODES[len(dims)] << _PATTERN_BIT)
    if data.group_r == 1:
        loops_code = 10 * kept_loops
        key |= (loops_code << _LOOPS_BIT) | (reduced_loops << _INNER_LOOPS_BIT)
        return Tiling(data, key, data.real_core_num, (WORKSPACE_BYTES,))
    # Groups of cores share a kept piece, and combine their partial results after a barrier.
    loops_code = 10 * kept_loops + (kept_loops + reduced_loops)
    key |= loops_code << _LOOPS_BIT
    partials = cores * align_up(data.out_size * variant.wide_bytes, LINE_BYTES)
    return Tiling(data, key, data.real_core_num, (WORKSPACE_BYTES + partials,), schedule_mode=1)


def _buffer_sizes(
    usable: int, axis_count: int, reduced_elements: int, widening: int, variant: Variant
) -> tuple[int, int]:
    """The bytes of an input buffer and of a result buffer."""
    tile_parts, results = (
        variant.load_buffers + variant.work_buffers * widening,
        variant.result_buffers,
    )
    if axis_count == 1:
        tile = align_down(usable // (tile_parts + results * widening), LINE_BYTES)
        return tile, tile * widening
    # In floating point and in this order, as CANN's rounding decides some sizes.
    share = usable / (tile_parts + results * widening / float(reduced_elements))
    result = align_down(int(share * widening / float(reduced_elements)), LINE_BYTES)
    result = min(max(result, MIN_RESULT_BYTES), MAX_RESULT_BYTES)
    return align_down((usable - results * result) // tile_parts, LINE_BYTES), result


def _share(kept_pieces: int, reduced_pieces: int, cores: int) -> tuple[int, int, int, int]:
    """The kept and reduced pieces for each core, the cores that share a kept one, and all used."""
    pieces = kept_pieces * reduced_pieces
    aimed = ceil_div(pieces, ceil_div(pieces, cores))
    if aimed > kept_pieces:
        whole = align_up(aimed, kept_pieces)
        aimed = whole if whole <= cores else align_down(aimed, kept_pieces)
    kept_each = ceil_div(kept_pieces, aimed)
    reduced_each = ceil_div(reduced_pieces, ceil_div(aimed, kept_pieces))
    groups = ceil_div(reduced_pieces, reduced_each)
    return kept_each, reduced_each, groups, ceil_div(kept_pieces, kept_each) * groups


def _uses_nddma(axes: Axes, kept: _cuts.Cut, cut: _cuts.Cut, block: int) -> bool:
    """Whether rows are so short that the multi-dimensional transfer is the better one."""
    dims = axes.dims
    if dims[-1] >= block:
        return False
    axis, step = kept if len(dims) % 2 else cut
    third_last = len(dims) - 3
    return (
        axes.line_axis < third_last
        or (axes.line_axis == third_last and axes.line_step != 1)
        or step * math.prod(dims[axis + 2 :: 2]) <= block
    )


def _record(
    axes: Axes,
    kept: _cuts.Cut,
    cut: _cuts.Cut,
    cores: int,
    padding: int,
    tile_bytes: int,
    result_bytes: int,
    size: int,
) -> ReduceOpTilingData:
    dims = axes.dims
    kept_pieces = axes.pieces(*kept)
    reduced_pieces = 1 if cut is _cuts.NO_CUT else axes.pieces(*cut)
    kept_each, reduced_each, groups, used = _share(kept_pieces, reduced_pieces, cores)
    kept_dims = dims.copy()
    kept_dims[1::2] = [1] * (len(dims) // 2)
    return ReduceOpTilingData(
        factor_a_cnt_per_core=kept_each,
        factor_a_total_cnt=kept_pieces,
        ub_factor_a=kept[1],
        factor_r_cnt_per_core=reduced_each,
        factor_r_total_cnt=reduced_pieces,
        ub_factor_r=cut[1],
        group_r=groups,
        out_size=math.prod(kept_dims),
        basic_block=tile_bytes,
        result_block=result_bytes,
        core_num=cores,
        real_core_num=used,
        use_nddma=_uses_nddma(axes, kept, cut, BLOCK_BYTES // size),
        mean_var=1 / float(math.prod(dims[1::2])),
        shape=dims,
        stride=axes.strides,
        dst_stride=strides_of(kept_dims),
        slice_num=[1] * len(dims),
        slice_shape=dims,
        slice_stride=_slice_strides(axes.strides, padding),
    )


def _slice_strides(strides: list[int], padding: int) -> list[int]:
    return [strides[padding]] * padding + strides[padding:]


def _plan_empty(
    dims: list[int], padding: int, size: int, variant: Variant, info: VectorCores
) -> Tiling:
    outputs = math.prod(dims[::2])
    if outputs == 0:
        layout = layout_of(ReduceOpTilingData)
        nothing = layout.unpack(bytes(layout.size))
        return Tiling(nothing, CONTIGUOUS, info.cores, (WORKSPACE_BYTES,))
    # Nothing is reduced, so the output is only filled, as one flat axis.
    tile_bytes = align_down((info.ub_bytes - PARTIAL_RESULT_BYTES) // 2, LINE_BYTES)
    if tile_bytes <= 0:
        raise no_room(info)
    line = LINE_BYTES // size
    axes = Axes([outputs], BLOCK_BYTES // variant.narrow_bytes, line)
    if dims[0] < line < outputs:
        axes.line_step = align_down(line, dims[0])
    capacity = tile_bytes * ceil_div(variant.wide_bytes, size) // variant.wide_bytes
    kept = _cuts.kept_cut(axes, None, capacity, info.cores)
    strides = strides_of(dims)
    data = evolve(  # type: ignore[misc]  # mypy does not see that records are attrs classes
        _record(axes, kept, _cuts.NO_CUT, info.cores, 0, tile_bytes, MAX_RESULT_BYTES, size),
        use_nddma=1,
        stride=strides,
        slice_num=[1] * len(dims),
        slice_shape=[outputs, *dims[1:]],
        slice_stride=_slice_strides(strides, padding),
    )
    return Tiling(data, CONTIGUOUS, data.real_core_num, (WORKSPACE_BYTES,))
