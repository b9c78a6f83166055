import itertools

from hypothesis import given
from hypothesis import strategies as st

from optiling import align_down, align_up, ceil_div
from optiling.strategies import (
    aligned_count,
    big_small,
    elements_per_core,
    former_tail,
    power_below,
    tiles_of,
)

totals, small = st.integers(1, 2**62), st.integers(1, 300)


@given(st.integers(-(2**62), 2**62), small)
def test_rounding(value, multiple):
    low, high = align_down(value, multiple), align_up(value, multiple)
    assert low % multiple == high % multiple == 0
    assert value - multiple < low <= value <= high < value + multiple
    assert ceil_div(value, multiple) * multiple == high


@given(totals, small)
def test_tiles_cover_the_total(total, tile):
    count, last = tiles_of(total, tile)
    assert (count - 1) * tile + last == total
    assert 0 < last <= tile


@given(totals, small, small)
def test_former_shares_are_the_least_aligned_ones_that_suffice(total, cores, multiple):
    used, former, tail = former_tail(total, cores, multiple)
    assert (used - 1) * former + tail == total
    assert 0 < tail <= former
    assert used <= cores
    assert former % multiple == 0
    assert (former - multiple) * cores < total


@given(st.integers(0, 2**62), small)
def test_big_and_small_cores_all_have_work(units, cores):
    used, each, big = big_small(units, cores)
    assert used * each + big == units
    assert 0 <= big < used <= cores
    assert units == 0 or (each >= 1 and used == min(units, cores))


@given(small)
def test_aligned_count_is_the_least_that_fills_blocks(size):
    assert aligned_count(size) == next(n for n in itertools.count(1) if n * size % 32 == 0)


def test_power_below():
    assert [power_below(n) for n in (-3, 1, 2, 3, 4, 5, 2**40 + 1)] == [0, 0, 1, 2, 2, 4, 2**40]


def test_elements_per_core():
    assert elements_per_core(2**20, 64, 63488, 1024) == 16384
    assert elements_per_core(1000, 64, 63488, 24) == 264
    assert elements_per_core(16, 64, 63488, 72) == 16
    assert elements_per_core(2**30, 64, 63488, 1000) == 63000
    assert elements_per_core(15904, 64, 253952, 253984) == 0
