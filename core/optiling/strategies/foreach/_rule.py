"""The block rule: the tensors lie end to end, and big and small cores share their blocks."""

import bisect
from collections.abc import Sequence
from typing import Annotated

from optiling._model.errors import TilingRefused
from optiling._model.integers import ceil_div
from optiling._model.records import Length, int64, tiling_data, uint16, uint64
from optiling.strategies._splits import big_small

MAX_TENSORS = 256
MAX_CORES = 50


@tiling_data(macro=True)
class ForeachCommonTilingData:
    """The unit of the buffers, the tensors' sizes, and each core's first and last element."""

    inputs_tensor_ub_size: uint64
    tensor_data_count_list: Annotated[Sequence[int64], Length(MAX_TENSORS)]
    tensor_start_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_end_list: Annotated[Sequence[uint16], Length(MAX_CORES)]
    tensor_start_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]
    tensor_end_offset_list: Annotated[Sequence[int64], Length(MAX_CORES)]


def deal(
    counts: list[int], block: int, cores: int, unit: int
) -> tuple[ForeachCommonTilingData, int]:
    """The record and the block dim, for tensors of `counts` elements in blocks of `block`."""
    total = sum(counts)
    if not total:
        return _of_nothing(counts, unit), 1
    blocks, most = ceil_div(total, block), min(cores, MAX_CORES)
    cores, small, big_cores = big_small(blocks, most)
    if blocks >= 2**32 and big_small(blocks % 2**32, most)[0] != cores:
        raise TilingRefused(f"the list has {blocks} blocks, at which CANN's 32-bit count wraps")
    small_share, big_share = small * block, (small + 1) * block
    last_big = big_cores * big_share - 1
    # The last element of each core that ends on a whole block, counted through the list.
    ends = [
        *range(big_share - 1, last_big + 1, big_share),
        *range(last_big + small_share, blocks * block - 1, small_share),
    ]
    if total % block == 0:
        ends.append(total - 1)

    first_tensors, first_offsets = [0], [0]
    last_tensors: list[int] = []
    last_offsets: list[int] = []
    start = placed = 0
    for tensor, count in enumerate(counts):
        reached = bisect.bisect_left(ends, start + count, placed)
        if reached > placed:
            offsets = [end - start for end in ends[placed:reached]]
            tensors = [tensor] * len(offsets)
            last_tensors += tensors
            last_offsets += offsets
            first_tensors += tensors
            first_offsets += [offset + 1 for offset in offsets]
            if first_offsets[-1] == count:  # the next core starts on the next tensor, even if empty
                first_tensors[-1], first_offsets[-1] = tensor + 1, 0
        start, placed = start + count, reached

    # With a partial block, this ends the last core. Otherwise it is a stray entry of CANN's.
    if total % block or not counts[-1]:
        if len(last_tensors) < MAX_CORES:
            last_tensors.append(len(counts) - 1)
            last_offsets.append(counts[-1] - 1)
        else:  # it runs over into the next array, and core 0 then skips elements
            first_offsets[0] = len(counts) - 1
    data = ForeachCommonTilingData(
        inputs_tensor_ub_size=unit,
        tensor_data_count_list=counts,
        tensor_start_list=first_tensors[:cores],
        tensor_end_list=last_tensors,
        tensor_start_offset_list=first_offsets[:cores],
        tensor_end_offset_list=last_offsets,
    )
    return data, cores


def _of_nothing(counts: list[int], unit: int) -> ForeachCommonTilingData:
    """CANN's stray entries where every tensor is empty. Only core 0 reads its own."""
    tensors = len(counts)
    if tensors >= MAX_CORES:
        raise TilingRefused(
            f"the list has {tensors} tensors, all empty; accepted: {MAX_CORES - 1} such at most"
        )
    return ForeachCommonTilingData(
        inputs_tensor_ub_size=unit,
        tensor_data_count_list=counts,
        tensor_start_list=[0, 0, *range(2, tensors + 1)],
        tensor_end_list=range(tensors),
        tensor_start_offset_list=[],
        tensor_end_offset_list=[-1] * tensors,
    )
