"""Cutting a count across cores, and a core's share into tiles."""

import math

from optiling._model.integers import BLOCK_BYTES, align_down, align_up


def tiles_of(total: int, tile: int) -> tuple[int, int]:
    """`(count, last)`: the tiles that cover `total`, and the length of the last one.

    The last tile is full where the division is exact, and also where there are no tiles.
    """
    return -(-total // tile), (total - 1) % tile + 1


def former_tail(total: int, cores: int, multiple: int = 1) -> tuple[int, int, int]:
    """`(used, former, tail)`: equal shares, except a shorter one on the last core in use.

    `former` is the even share, rounded up to `multiple`, so fewer than `cores` may be used.
    `total` must be positive.
    """
    former = -(-total // (cores * multiple)) * multiple
    used = -(-total // former)
    return used, former, total - (used - 1) * former


def big_small(units: int, cores: int) -> tuple[int, int, int]:
    """`(used, small, big_cores)`: shares that differ by one unit at most.

    Each core in use takes `small` units, and the first `big_cores` of them take one more.
    """
    used = (cores if units > cores else units) or 1
    return used, units // used, units % used


def power_below(value: int) -> int:
    """The largest power of two below `value`, at which a pairwise sum folds; 0 if there is none."""
    return 1 << max(value - 1, 0).bit_length() >> 1


def aligned_count(item_bytes: int) -> int:
    """The fewest items of this size that fill whole 32-byte blocks: CANN's `GetAlignedSize`."""
    return BLOCK_BYTES // math.gcd(item_bytes, BLOCK_BYTES)


def elements_per_core(total: int, cores: int, capacity: int, granule: int) -> int:
    """An even share in whole granules, of at least 256 elements: CANN's `GetEltNumPerCore`.

    It exceeds neither `total` nor `capacity`, and is 0 if not one granule fits the capacity.
    """
    return min(total, align_down(capacity, granule), align_up(max(total // cores, 256), granule))
