import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

B1, P3 = "Ascend910B1", "Ascend310P3"
X = Tensor((4, 64), "float16")


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_tiles_of_no_rows_fail_the_check(optiling_case):
    report = optiling_case.check()
    divides = 0 in optiling_case.inputs[0]["shape"] and report.tiling.tiling_key in (0, 1, 2, 3, 7)
    assert [finding.rule for finding in report.faults] == ["no-progress"] * divides
    assert "unchecked" in {finding.rule for finding in report.findings}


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
