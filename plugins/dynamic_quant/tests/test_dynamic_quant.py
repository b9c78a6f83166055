import attrs
import numpy as np
import pytest

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms

B1, P3 = "Ascend910B1", "Ascend310P3"
X = Tensor((4, 64), "float16")


def faults(report):
    return [finding.rule for finding in report.faults]


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_the_known_faults_fail_the_check(optiling_case):
    report, shape = optiling_case.check(), optiling_case.inputs[0]["shape"]
    data, key, expected = report.tiling.data, report.tiling.tiling_key, []
    if 0 in shape and key in (0, 1, 2, 3, 7):
        expected = ["no-progress"]
    elif key in (0, 1) and shape[-1] >= 16448:
        expected = ["operand-mismatch"]
    elif key == 10 and data.row_per_head_core * data.row_len > 2**32:
        expected = ["integer-wrap"]
    assert faults(report) == expected
    assert bool(report.unchecked) == ("310P" in optiling_case.soc)


def grouped(rows, length, last=None):
    groups = Tensor((2,), "int32", last and [1, last])
    return [Tensor((rows, length), "float16"), Tensor((2, length), "float16"), groups]


@pytest.mark.parametrize(
    ("inputs", "key", "expected"),
    [
        ([Tensor((2, 16447), "float16")], 1, []),
        ([Tensor((2, 16448), "float16")], 1, ["operand-mismatch"]),
        ([Tensor((48 * 2**17, 2**15), "float16")], 6, []),
        ([Tensor((48 * 2**17 + 1, 2**15), "float16")], 6, ["integer-wrap"]),
        ([Tensor((0, 20000), "float16")], 6, ["out-of-bounds"]),
        (grouped(2**31 - 1, 16), 7, []),
        (grouped(2**31, 16), 7, ["integer-wrap"]),
        (grouped(10, 16, last=10), 7, []),
        (grouped(10, 16, last=9), 7, ["operand-mismatch"]),
        (grouped(10, 20000, last=9), 8, ["operand-mismatch"]),
    ],
)
def test_each_fault_of_the_kernels_starts_where_it_should(inputs, key, expected):
    report = optiling.check("DynamicQuant", inputs, soc=B1)
    assert (report.tiling.tiling_key, faults(report)) == (key, expected)


@pytest.mark.parametrize(
    ("shape", "change", "rule"),
    [
        ((1000, 1001), {"multi_row_num_tail_core": 40}, "ub-overflow"),
        ((1000, 1024), {"multi_row_num_head_core": 20}, "tile-over-buffer"),
        ((100, 4096), {"row_per_tail_core": 1}, "output-unwritten"),
        ((10, 20000), {"inner_loop_tail": 9761}, "out-of-bounds"),
    ],
)
def test_a_wrong_field_is_found(shape, change, rule):
    inputs = [Tensor(shape, "float16")]
    right = optiling.tile("DynamicQuant", inputs, soc=B1)
    wrong = Tiling(attrs.evolve(right.data, **change), right.tiling_key, right.block_dim)
    assert rule in faults(optiling.check("DynamicQuant", inputs, soc=B1, result=wrong))


def test_the_values_of_group_index_choose_the_rows_of_smooth_scales():
    x, smooth = Tensor((6, 20000), "float16"), Tensor((4, 20000), "float16")
    chip = optiling.platform(B1).limit_cores(2)

    def read_bytes(*ends):
        inputs = [x, smooth, np.array(ends, "int32")]
        return optiling.check("DynamicQuant", inputs, soc=chip).traffic.read_bytes

    # Each core then meets a second group; the empty one is skipped.
    assert read_bytes(2, 2, 4, 6) - read_bytes(6, 6, 6, 6) == 2 * 40000


def test_conforms():
    assert_conforms("DynamicQuant")


@pytest.mark.parametrize(
    ("inputs", "soc", "message"),
    [
        ([Tensor((1, 390451584), "float16")], B1, "wraps"),
        ([Tensor((2**32, 128), "float16")], B1, "wraps"),
        ([Tensor((2**32 - 1, 32), "float16")], P3, "wraps"),
        ([X, None, Tensor((2,), "int32")], B1, "beside smooth_scales"),
        ([X, Tensor((64,), "float16"), Tensor((0,), "int32")], B1, "one axis above 0"),
        ([Tensor((64,), "float16")], P3, "rank 2 or more"),
        ([X], "Ascend950PR_9589", "no tiler serves"),
    ],
)
def test_what_cann_gets_wrong_is_refused(inputs, soc, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile("DynamicQuant", inputs, soc=soc)


def test_a_negative_count_of_tail_cores_is_stored_as_cann_stores_it():
    nine_tiles = Tensor((72, 32), "float16")
    assert (
        optiling.tile("DynamicQuant", [nine_tiles], soc="Ascend310P1").data.num_tail_core
        == 2**32 - 1
    )
