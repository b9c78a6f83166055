"""The walk that every elementwise kernel makes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from optiling.kernel import Launch, Steps, cut
from optiling.strategies._splits import former_tail
from optiling.strategies.elementwise._records import Flat, Full
from optiling.strategies.elementwise._rule import BLOCK_MULTIPLE
from optiling.strategies.elementwise._terms import Variant


def walk(
    launch: Launch[Any],
    variant: Variant,
    inputs: Sequence[str],
    scalars: Collection[str],
    unused: Collection[str],
    outputs: Mapping[str, Callable[..., Any] | None],
) -> None:
    data, tile = launch.data, launch.data.ub_former
    if isinstance(data, Full | Flat):
        block, capacity = data.block_former, data.elem_num
        blocks = data.block_num if isinstance(data, Full) else launch.block_dim
        ordinary = Steps(data.ub_loop_of_former_block, tile, data.ub_tail_of_former_block)
        last = Steps(data.ub_loop_of_tail_block, tile, data.ub_tail_of_tail_block)
    else:
        blocks, block, last_block = former_tail(data.dim0, data.core_num, BLOCK_MULTIPLE)
        capacity, ordinary, last = tile, cut(block, tile), cut(last_block, tile)

    bits, copies = variant.buffer_bits, variant.buffers
    if variant.kernel_bits:
        bits = launch.dtype(inputs[0]).bits
        copies = variant.kernel_bits // bits
    buffers = launch.buffer("tiles", capacity * bits // 8, copies)
    for name in unused:
        launch.unused(name)

    for first, stop, tiles in (
        (0, blocks - 1, ordinary),
        (blocks - 1, blocks, last),
        (blocks, None, ordinary),
    ):
        for core in launch.cores(first, stop):
            for step in launch.loop(tiles):
                start = core * block + step.start
                loaded = [
                    launch.read(name, 0, 1, None)
                    if name in scalars
                    else launch.read(name, start, step.length, buffers)
                    for name in inputs
                    if name not in unused
                ]
                for name, compute in outputs.items():
                    values = compute and launch.compute(compute, *loaded)
                    launch.write(name, start, step.length, buffers, values)
