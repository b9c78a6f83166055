import random

import attrs
import pytest

import optiling
from optiling import Platform, Tensor, Tiling, TilingRefused, align_down, align_up, ceil_div
from optiling.testing import assert_conforms

B1, P3 = "Ascend910B1", "Ascend310P3"


def operands(rows, half, dtype="float16"):
    return [Tensor((rows, 2 * half), dtype)]


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().findings == ()


def every_tile(rows, half, size, capacity):
    """All the heights and widths that CANN tries."""
    block, line = 32 // size, 512 // size
    aligned = half % block == 0

    def is_far(width):
        gap = 2 * half - width
        return gap > 65535 * block if aligned else gap * size > 65535

    width = min(half, capacity, 65535 if aligned else 65535 // size)
    if line < width < half:
        width = align_down(width, line)
    if is_far(width):
        yield 1, width
        return
    while True:
        height = min(capacity // align_up(width, block), rows, 4095)
        if height > 1 and is_far(width):
            return
        if height == 1 or not is_far(half % width):
            yield height, width
        if width <= line or height == min(rows, 4095):
            return
        width = align_down(width - 1, line)


def plain_search(rows, half, size, chip, copies):
    capacity = chip.ub_bytes // (6 * copies + 8 if size == 2 else 12 * copies + 4)

    def merit(tile):
        height, width = tile
        count = ceil_div(rows, height) * ceil_div(half, width)
        whole = (rows // height) * (half // width)
        return min(count, chip.vector_cores), -count, height * width, whole

    best = max(every_tile(rows, half, size, align_down(capacity, 32 // size)), key=merit)
    return merit(best)[0], -merit(best)[1], *best


def test_the_search_skips_no_tile_that_could_win():
    rng = random.Random(0)
    for _ in range(3000):
        chip = optiling.platform(B1).limit_cores(rng.choice((48, 40, 7, 1)))
        rows = int(2 ** rng.uniform(0, rng.choice((6, 14))))
        half = int(2 ** rng.uniform(0, 17)) * rng.choice((1, 16))
        dtype, size = rng.choice((("float16", 2), ("float32", 4)))
        best, is_double = plain_search(rows, half, size, chip, 2), 1
        single = plain_search(rows, half, size, chip, 1)
        if ceil_div(best[1], best[0]) == 2 and best[0] <= single[1] <= chip.vector_cores:
            best, is_double = single, 0
        tiling = optiling.tile("SwiGlu", operands(rows, half, dtype), soc=chip)
        data = tiling.data
        found = tiling.block_dim, data.base_row_len, data.base_col_len, data.is_double_buffer
        assert found == (best[0], *best[2:], is_double), (rows, half, dtype, chip.vector_cores)


def test_conforms():
    assert_conforms("SwiGlu")


def test_sweep_finds_no_fault_and_reaches_every_key():
    report = optiling.sweep("SwiGlu", cases=150)
    assert (report.ok, report.unreached_keys) == (True, ())


@pytest.mark.parametrize(
    ("soc", "x", "dim"),
    [
        (B1, Tensor((8, 22016), "float16"), -1),
        (B1, Tensor((5000, 6), "bfloat16"), -1),
        (B1, Tensor((3, 80002), "float32"), 1),
        (B1, Tensor((70, 6, 333), "float32"), -2),
        (B1, Tensor((600,), "float16", ori_shape=(4, 150)), 0),
        (P3, Tensor((130, 2560), "float16"), -1),
    ],
)
def test_replay_agrees_with_the_definition(soc, x, dim):
    assert optiling.replay("SwiGlu", [x], attrs={"dim": dim}, soc=soc).findings == ()


@pytest.mark.parametrize(
    ("half", "change", "rule"),
    [
        (40001, {"base_row_len": 2, "base_col_len": 256}, "integer-wrap"),
        (1001, {"is_32b_aligned": 1}, "misaligned"),
        (4096, {"base_row_len": 3, "base_col_len": 4096}, "ub-overflow"),
        (4096, {"base_col_len": 0}, "no-progress"),
        (4096, {"row_len": 7}, "output-unwritten"),
    ],
)
def test_a_wrong_field_is_found(half, change, rule):
    right = optiling.tile("SwiGlu", operands(8, half), soc=B1)
    wrong = Tiling(attrs.evolve(right.data, **change), right.tiling_key, right.block_dim)
    report = optiling.check("SwiGlu", operands(8, half), soc=B1, result=wrong)
    assert rule in {finding.rule for finding in report.faults}


@pytest.mark.parametrize(
    ("soc", "x", "dim", "message"),
    [
        (B1, Tensor((4, 0), "float16"), -1, "empty"),
        (B1, Tensor((0, 2097152), "float16"), -1, "empty"),
        (B1, Tensor((3, 4), "float16"), 0, "length 3 on axis 0"),
        (B1, Tensor((4, 4), "float16"), 2**32, "names axis 4294967296"),
        (B1, Tensor((4, 4), "int32"), -1, "dtype int32"),
        (B1, Tensor((4, 4), "float16", ori_shape=(4, 8)), -1, "an ori_shape of 16 elements"),
        (P3, Tensor((4, 64), "bfloat16"), -1, "dtype bfloat16"),
        ("Ascend950PR_9589", Tensor((4, 4), "float16"), -1, "no tiler serves"),
        (Platform(npu_arch=2201, vector_cores=1, ub_bytes=319), Tensor((4,), "float16"), 0, "UB"),
    ],
)
def test_what_cann_lets_through_is_refused(soc, x, dim, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile("SwiGlu", [x], attrs={"dim": dim}, soc=soc)


def test_an_output_of_another_shape_is_refused():
    with pytest.raises(TilingRefused, match=r"y has shape \[4, 8\]"):
        optiling.tile("SwiGlu", operands(4, 4), operands(4, 4), soc=B1)
