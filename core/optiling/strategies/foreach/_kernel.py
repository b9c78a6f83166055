"""What the kernels of the block rule do with a tiling."""

from collections.abc import Iterator, Mapping
from typing import Any

from optiling._model.integers import BLOCK_BYTES, ceil_div
from optiling.kernel import Launch, cut
from optiling.kernel._launch import How
from optiling.strategies.foreach._rule import MAX_TENSORS, ForeachCommonTilingData
from optiling.strategies.foreach._terms import Kind, Variant, Wrap


def pieces(
    launch: Launch[Any], cores: int, inputs: Mapping[str, Kind]
) -> Iterator[tuple[int, int, int]]:
    """On each core in turn, `(tensor, start, length)` for every tensor that it visits.

    It describes the reads of the `inputs` that are no lists. The record must have the five arrays
    of `ForeachCommonTilingData`, of any length.
    """
    data = launch.data
    room = len(data.tensor_start_list)
    launch.expect("the number of cores with a list entry", cores, min(cores, room))
    for core in range(min(cores, room)):
        first, last = data.tensor_start_list[core], data.tensor_end_list[core]
        for _ in launch.cores(core, core + 1):
            _read_scalars(launch, inputs, "one", 0)
            launch.expect("the last tensor", last, min(last, MAX_TENSORS - 1))
            for tensor in range(first, min(last + 1, MAX_TENSORS)):
                start = data.tensor_start_offset_list[core] if tensor == first else 0
                stop = data.tensor_data_count_list[tensor]
                stop = data.tensor_end_offset_list[core] + 1 if tensor == last else stop
                _read_scalars(launch, inputs, "per_tensor", tensor)
                yield tensor, start, stop - start


def _read_scalars(launch: Launch[Any], inputs: Mapping[str, Kind], kind: Kind, at: int) -> None:
    for name in inputs:
        if inputs[name] == kind:
            launch.read(name, at, 1, None)


def describe_tiles(
    launch: Launch[ForeachCommonTilingData],
    inputs: Mapping[str, Kind],
    output: str | None,
    variant: Variant,
    wrap: Wrap | None,
) -> None:
    """Each piece is cut into tiles from its own start. With no `output`, the list is filled."""
    lists = [name for name, kind in inputs.items() if kind == "list"]
    unit, target = launch.data.inputs_tensor_ub_size, output or lists[0]
    queue_bytes, depth = unit * variant.queue_parts, variant.depth
    queues = [launch.buffer(name, queue_bytes, depth, position="VECIN") for name in lists]
    result = queues[0]
    if variant.y_queue:
        result = launch.buffer(target, queue_bytes, depth, position="VECOUT")
    mask_bytes = variant.mask_per and ceil_div(unit, variant.mask_per) * BLOCK_BYTES
    for name, nbytes in (
        ("scratch", unit * variant.scratch_parts),
        ("constants", variant.fixed_bytes),
        ("mask", mask_bytes),
    ):
        if nbytes:
            launch.buffer(name, nbytes)
    if output is None:
        launch.overwritten(target)

    whole = queue_bytes // max(launch.dtype(lists[0]).bytes, launch.dtype(target).bytes)
    for tensor, start, length in pieces(launch, launch.block_dim, inputs):
        if length < 0:
            launch.held("the length of a piece", length, "uint32")
        for tile in launch.loop(cut(length, whole)):
            source = place = tile.start
            if wrap == "tile16":
                source = place = launch.held("the tile's number", tile.number, "uint16") * whole
            elif wrap:
                place = launch.held("the tile's start in its piece", tile.start, "uint32")
                source = place if wrap == "offset32" else source
            how: How = "blocks" if tile.length == whole else "exact"
            for name, queue in zip(lists, queues, strict=True) if output else ():
                launch.read((name, tensor), start + source, tile.length, queue, how=how)
            launch.write((target, tensor), start + place, tile.length, result, how=how)
