import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

B1, PR = "Ascend910B1", "Ascend950PR_9589"


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_the_three_known_faults_fail_the_check(optiling_case):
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
    elif arch == 2201 and report.tiling.tiling_key == 21 and report.tiling.data.ub_factor == 9696:
        expected = {"ub-overflow"}
    assert {finding.rule for finding in report.faults} == expected


@pytest.mark.parametrize(("length", "faults"), [(15, {"output-written-twice"}), (17, set())])
def test_on_310p_a_row_shorter_than_a_block_spills_into_the_next_cores(length, faults):
    x = Tensor((64, length), "float16")
    report = optiling.check("AddRmsNorm", [x, x, Tensor((length,), "float16")], soc="Ascend310P3")
    assert {finding.rule for finding in report.faults} == faults


def test_conforms():
    assert_conforms("AddRmsNorm")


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
