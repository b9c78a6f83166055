import attrs
import pytest

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms

B1, PR = "Ascend910B1", "Ascend950PR_9589"


def operands(rows, length, dtype="float16"):
    return [Tensor((rows, length), dtype)] * 2 + [Tensor((length,), dtype)]


def faults(report):
    return {finding.rule for finding in report.faults}


def faults_of_size(tiling, arch):
    """Before Ascend950: a core's start wraps, and the widest float32 slice overflows."""
    data, expected = tiling.data, set()
    if (tiling.block_dim - 1) * data.block_factor * data.num_col >= 2**32:
        expected.add("integer-wrap")
    if arch == 2201 and tiling.tiling_key == 21 and data.ub_factor == 9696:
        expected.add("ub-overflow")
    return expected


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_the_known_faults_fail_the_check(optiling_case):
    report, x = optiling_case.check(), optiling_case.inputs[0]
    dropped, arch = (
        0 in optiling_case.outputs[1]["shape"],
        optiling.platform(optiling_case.soc).npu_arch,
    )
    expected = set()
    if dropped and arch == 3510 and x["shape"][-2] > 1:
        expected = {"output-unwritten"}
    elif dropped and arch != 3510 and x["dtype"] == "float32":
        expected = {"key-without-kernel"}
    elif arch != 3510:
        expected = faults_of_size(report.tiling, arch)
    assert faults(report) == expected
    assert bool(report.unchecked) == (arch == 3510)


@pytest.mark.optiling_cases("cases_in_place.jsonl")
def test_in_place_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases_in_place.jsonl", status="ok")
def test_in_place_only_the_known_faults_fail_the_check(optiling_case):
    report, arch = optiling_case.check(), optiling.platform(optiling_case.soc).npu_arch
    expected = faults_of_size(report.tiling, arch)
    size = 4 if optiling_case.inputs[0]["dtype"] == "float32" else 2
    if arch == 2002 and report.tiling.data.num_col * size < 32:
        expected = {"output-written-twice", "operand-mismatch"}
    assert (faults(report), report.unchecked) == (expected, [])


def test_in_place_on_310p_short_rows_spoil_the_input_even_on_one_core():
    one_core = optiling.platform("Ascend310P3").limit_cores(1)
    assert faults(optiling.check("AddRmsNorm", operands(16, 8), soc=one_core)) == set()
    assert faults(optiling.check("InplaceAddRmsNorm", operands(1, 8), soc=one_core)) == set()
    report = optiling.check("InplaceAddRmsNorm", operands(16, 8), soc=one_core)
    assert faults(report) == {"operand-mismatch"}


def test_in_place_has_only_the_plain_variant():
    x, empty = Tensor((8, 64), "float16"), Tensor((0,), "float32")
    inputs = [x, x, Tensor((1, 64), "float16")]
    with pytest.raises(TilingRefused, match="gamma is float16"):
        optiling.tile("InplaceAddRmsNorm", inputs, [x, empty, x], soc=B1)
    with pytest.raises(TilingRefused, match=r"rstd has shape \[0\]"):
        optiling.tile("InplaceAddRmsNorm", operands(8, 64), [x, empty, x], soc=B1)
    with pytest.raises(TilingRefused, match="no tiler serves"):
        optiling.tile("InplaceAddRmsNorm", operands(8, 64), soc=PR)


@pytest.mark.parametrize(
    ("rows", "length", "change", "rule"),
    [
        (100, 4097, {"ub_factor": 4096}, "tile-over-buffer"),
        (4800, 20000, {"row_factor": 65}, "tile-over-buffer"),
        (100, 64, {"mul_tail_fp16": 0}, "operand-mismatch"),
        (100, 64, {"last_block_row_loop": 0}, "integer-wrap"),
        (8, 4096, {"ub_factor": 16320}, "tile-over-buffer"),
        (100, 4096, {"last_block_row_tail": 2}, "out-of-bounds"),
    ],
)
def test_a_wrong_field_is_found(rows, length, change, rule):
    right = optiling.tile("AddRmsNorm", operands(rows, length), soc=B1)
    wrong = Tiling(attrs.evolve(right.data, **change), right.tiling_key, right.block_dim)
    assert rule in faults(
        optiling.check("AddRmsNorm", operands(rows, length), soc=B1, result=wrong)
    )


@pytest.mark.parametrize(("length", "rules"), [(15, {"output-written-twice"}), (17, set())])
def test_on_310p_a_row_shorter_than_a_block_spills_into_the_next_cores(length, rules):
    x = Tensor((64, length), "float16")
    report = optiling.check("AddRmsNorm", [x, x, Tensor((length,), "float16")], soc="Ascend310P3")
    assert faults(report) == rules


@pytest.mark.parametrize("op", ["AddRmsNorm", "InplaceAddRmsNorm"])
def test_conforms(op):
    assert_conforms(op)


def test_dropped_outputs_choose_the_variant():
    x, empty = Tensor((8, 4096), "float16"), Tensor((0,), "float32")
    inputs = [x, x, Tensor((1, 4096), "float16")]
    for outputs, key in (([x, None, x], 113), ([x, empty, x], 113), ([x], 1013)):
        assert optiling.tile("AddRmsNorm", inputs, outputs, soc=B1).tiling_key == key


def test_what_cann_gets_wrong_is_refused():
    row = Tensor((64,), "float16")
    with pytest.raises(TilingRefused, match="rank 2 or more"):
        optiling.tile("AddRmsNorm", [row, row, Tensor((1, 64), "float16")], [row], soc=PR)
    rows = Tensor((2**32, 64), "float16")
    with pytest.raises(TilingRefused, match="num_row"):
        optiling.tile("AddRmsNorm", [rows, rows, row], soc=B1)
