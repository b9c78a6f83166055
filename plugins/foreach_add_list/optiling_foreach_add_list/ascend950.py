"""The tiler and kernel of Ascend950: equal shares, on which threads work in global memory."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from optiling import (
    Length,
    Tiling,
    TilingContext,
    TilingParseContext,
    TilingRefused,
    ceil_div,
    int32,
    int64,
    tiling_data,
    uint16,
)
from optiling.kernel import Launch
from optiling.strategies import former_tail

from .lists import MAX_TENSORS, Run, core_lists, pieces, prototype

KEYS = {"float16": 0, "float32": 1, "int32": 2, "bfloat16": 3}
PROTOTYPE = prototype(KEYS)
MAX_CORES = 80
DATA_CACHE_BYTES = 128 * 1024
ELEMENTS_WORTH_A_CORE = 1024
SHARE_MULTIPLE = 32


@tiling_data
class ForeachAddListTilingData:
    need_core_num: int32
    tensor_count: int32
    total_elements: int64
    tensor_data_count_list: Annotated[Sequence[int64], Length(MAX_TENSORS)]
    tensor_start_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_end_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_start_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]
    tensor_end_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]


@attrs.frozen
class CompileInfo:
    cores: int
    local_memory_bytes: int


def prepare(context: TilingParseContext) -> CompileInfo:
    platform = context.platform
    if platform.ub_bytes <= DATA_CACHE_BYTES:
        raise TilingRefused(
            f"the UB has {platform.ub_bytes} bytes; accepted: over {DATA_CACHE_BYTES}"
        )
    return CompileInfo(platform.require_vector_cores(), platform.ub_bytes - DATA_CACHE_BYTES)


def tile(context: TilingContext[CompileInfo]) -> Tiling:
    info, run = context.compile_info, Run(context)
    cores = share = 0
    if run.total:
        wanted = min(info.cores, ceil_div(run.total, ELEMENTS_WORTH_A_CORE))
        cores, share, _ = former_tail(run.total, wanted, SHARE_MULTIPLE)
    firsts = [run.at(core * share) for core in range(cores)]
    lasts = [run.at(min((core + 1) * share, run.total) - 1) for core in range(cores)]
    return Tiling(
        ForeachAddListTilingData(
            cores, len(run.counts), run.total, run.counts, **core_lists(firsts, lasts)
        ),
        tiling_key=KEYS[context.signature[0]],
        block_dim=max(cores, 1),
        workspaces=[0],
        local_memory_size=info.local_memory_bytes if run.total else 0,
    )


def describe(launch: Launch[ForeachAddListTilingData]) -> None:
    launch.expect("the tiling key", launch.key, KEYS[launch.dtype("x1")])
    for tensor, start, length in pieces(launch, launch.data.need_core_num):
        launch.read(("x1", tensor), start, length, None)
        launch.read(("x2", tensor), start, length, None)
        launch.write(("y", tensor), start, length, None)
