"""The tiler and kernel of Ascend950: equal shares, on which threads work in global memory."""

import bisect
import itertools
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
from optiling.strategies.foreach import Foreach, pieces

from .ascend910b import BFLOAT16, INPUTS, NATIVE

KEYS = {"float16": 0, "float32": 1, "int32": 2, "bfloat16": 3}
# Only for its prototype and cases: the rule is another.
CALLS = Foreach("ForeachAddList", inputs=INPUTS, variants=[NATIVE, BFLOAT16])
MAX_TENSORS = 256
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
    info, counts = context.compile_info, [each.elements for each in context.dynamic_input("x1")]
    *starts, total = itertools.accumulate(counts, initial=0)
    cores = share = 0
    if total:
        wanted = min(info.cores, ceil_div(total, ELEMENTS_WORTH_A_CORE))
        cores, share, _ = former_tail(total, wanted, SHARE_MULTIPLE)
    if cores > MAX_CORES:
        raise TilingRefused(f"the list would take {cores} cores; accepted: {MAX_CORES} at most")

    def locate(elements: list[int]) -> tuple[list[int], list[int]]:
        """The tensor of each element, which is never an empty one, and its offset there."""
        tensors = [bisect.bisect_right(starts, element) - 1 for element in elements]
        return tensors, [at - starts[tensor] for at, tensor in zip(elements, tensors, strict=True)]

    firsts, first_offsets = locate([core * share for core in range(cores)])
    lasts, last_offsets = locate([min((core + 1) * share, total) - 1 for core in range(cores)])
    data = ForeachAddListTilingData(
        need_core_num=cores,
        tensor_count=len(counts),
        total_elements=total,
        tensor_data_count_list=counts,
        tensor_start_list=firsts,
        tensor_end_list=lasts,
        tensor_start_offset_list=first_offsets,
        tensor_end_offset_list=last_offsets,
    )
    return Tiling(
        data,
        tiling_key=KEYS[context.signature[0]],
        block_dim=max(cores, 1),
        workspaces=[0],
        local_memory_size=info.local_memory_bytes if total else 0,
    )


def describe(launch: Launch[ForeachAddListTilingData]) -> None:
    launch.expect("the tiling key", launch.key, KEYS[launch.dtype("x1")])
    for tensor, start, length in pieces(launch, launch.data.need_core_num, INPUTS):
        launch.read(("x1", tensor), start, length, None)
        launch.read(("x2", tensor), start, length, None)
        launch.write(("y", tensor), start, length, None)
