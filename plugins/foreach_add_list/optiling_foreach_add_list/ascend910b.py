"""The tiler and kernel of Ascend910B and Ascend910_93: big and small cores, in 32-byte blocks."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from optiling import (
    BLOCK_BYTES,
    Length,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    align_down,
    ceil_div,
    int64,
    layout_of,
    tiling_data,
    uint16,
    uint64,
)
from optiling.kernel import Launch, cut
from optiling.strategies import big_small

from .lists import MAX_TENSORS, Position, Run, core_lists, pieces, prototype

KEYS = {"float16": 1, "float32": 2, "int32": 3, "bfloat16": 4, "int16": 5, "int8": 7, "uint8": 8}
PROTOTYPE = prototype(KEYS)
MAX_CORES = 50
MAX_RANK = 8
WORKSPACE_BYTES = 32
NATIVE_DTYPES = ("float16", "float32", "int32")  # the others are computed in a wider type
QUEUE_BUFFERS = 6
# For the others, the UB is cut into 60 parts: 9 for each queue buffer, 2 of scratch and 4 unused.
WIDENED_PARTS, WIDENED_QUEUE_PARTS, WIDENED_SCRATCH_PARTS = 60, 9, 2


@tiling_data(macro=True)
class ForeachCommonTilingData:
    inputs_tensor_ub_size: uint64
    tensor_data_count_list: Annotated[Sequence[int64], Length(MAX_TENSORS)]
    tensor_start_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_end_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_start_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]
    tensor_end_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]


@attrs.frozen
class CompileInfo:
    cores: int
    usable_bytes: int


def prepare(context: TilingParseContext) -> CompileInfo:
    platform = context.platform
    usable = max(platform.ub_bytes - layout_of(ForeachCommonTilingData).size, 0)
    return CompileInfo(min(platform.require_vector_cores(), MAX_CORES), usable)


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    info, run, dtype = context.compile_info, Run(context), context.signature[0]
    for name, tensors in (("x1", context.dynamic_input("x1")), ("alpha", [context.input("alpha")])):
        if (rank := max(tensor.rank for tensor in tensors)) > MAX_RANK:
            raise TilingRefused(f"input {name} has rank {rank}; accepted: {MAX_RANK} at most")
    if dtype in NATIVE_DTYPES:
        buffer_bytes = align_down(info.usable_bytes // QUEUE_BUFFERS, BLOCK_BYTES)
    else:  # whole blocks once widened to four bytes
        buffer_bytes = align_down(
            info.usable_bytes // WIDENED_PARTS, BLOCK_BYTES * 4 // dtype.bytes
        )
    block = BLOCK_BYTES // dtype.bytes
    blocks = ceil_div(run.total, block)
    cores, small, big_cores = big_small(blocks, info.cores)
    if big_small(blocks % 2**32, info.cores)[0] != cores:
        raise TilingRefused(f"input x1 has {blocks} blocks, at which CANN's 32-bit count wraps")
    starts = [block * (core * small + min(core, big_cores)) for core in range(cores + 1)]
    positions = _positions(run, starts) if run.total else _positions_of_nothing(len(run.counts))
    data = ForeachCommonTilingData(buffer_bytes, run.counts, **core_lists(*positions))
    return Tiling(data, KEYS[dtype], cores, [WORKSPACE_BYTES])


def _positions(run: Run, starts: list[int]) -> tuple[list[Position], list[Position]]:
    the_end = len(run.counts) - 1, run.counts[-1] - 1
    lasts = [run.at(stop - 1) if stop <= run.total else the_end for stop in starts[1:]]
    firsts = [(0, 0)] + [
        (tensor + 1, 0) if offset + 1 == run.counts[tensor] else (tensor, offset + 1)
        for tensor, offset in lasts[:-1]
    ]
    if starts[-1] == run.total and run.counts[-1] == 0:
        lasts.append(the_end)  # a stray entry of CANN's, which no core reads
    return firsts, lasts


def _positions_of_nothing(tensors: int) -> tuple[list[Position], list[Position]]:
    """CANN's stray entries where every tensor is empty. Only core 0 reads its own."""
    if tensors >= MAX_CORES:
        raise TilingRefused(
            f"input x1 has {tensors} tensors, all empty; accepted: {MAX_CORES - 1} such at most"
        )
    firsts = [(0, 0), (0, 0), *((tensor, 0) for tensor in range(2, tensors + 1))]
    return firsts, [(tensor, -1) for tensor in range(tensors)]


def describe(launch: Launch[ForeachCommonTilingData]) -> None:
    dtype, unit = launch.dtype("x1"), launch.data.inputs_tensor_ub_size
    launch.expect("the tiling key", launch.key, KEYS[dtype])
    tile_bytes = unit if dtype in NATIVE_DTYPES else unit * WIDENED_QUEUE_PARTS
    queues = launch.buffer("three queues", tile_bytes, QUEUE_BUFFERS)
    if dtype not in NATIVE_DTYPES:
        launch.buffer("scratch", unit * WIDENED_SCRATCH_PARTS)
    for tensor, start, length in pieces(launch, launch.block_dim):
        for tile in launch.loop(cut(length, tile_bytes // dtype.bytes)):
            launch.read(("x1", tensor), start + tile.start, tile.length, queues)
            launch.read(("x2", tensor), start + tile.start, tile.length, queues)
            launch.write(("y", tensor), start + tile.start, tile.length, queues)
