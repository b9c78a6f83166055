"""The arithmetic of the elementwise rule."""

from optiling._model.integers import REGISTER_BYTES
from optiling.strategies._splits import former_tail, tiles_of
from optiling.strategies.elementwise._records import Full, Short
from optiling.strategies.elementwise._terms import Variant

BITS_WORTH_A_CORE = 4096 * 8
BLOCK_MULTIPLE = 512  # CANN calls it a cache line's bytes, but applies it to elements
SCHEDULE = 1


def tile_length(usable_ub_bytes: int, variant: Variant) -> int:
    """The elements that fit, in whole registers of the narrowest type."""
    register = REGISTER_BYTES * 8 // variant.min_bits
    return usable_ub_bytes * 8 // (variant.buffers * variant.buffer_bits * register) * register


def split(
    base: type, elements: int, min_bits: int, cores: int, tile: int
) -> tuple[int, tuple[int, ...]]:
    """The block dim, and the values of the fields of `base`."""
    aimed_cores = min(cores, -(-(elements * min_bits) // BITS_WORTH_A_CORE))
    blocks, block, last_block = former_tail(elements, aimed_cores, BLOCK_MULTIPLE)
    if base is Short:  # its kernel works out the rest
        return blocks, (elements, aimed_cores, tile)
    tiles, last_tile = tiles_of(block, tile)
    tail_tiles, tail_last_tile = tiles_of(last_block, tile)
    loops = tiles, tail_tiles, last_tile, tail_last_tile
    if base is Full:
        return blocks, (elements, aimed_cores, tile, block, blocks, *loops, tile, SCHEDULE)
    return blocks, (elements, block, tile, *loops, tile)
