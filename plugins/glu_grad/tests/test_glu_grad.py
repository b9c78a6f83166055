import pytest

import optiling
from optiling import Platform, Tensor, TilingRefused
from optiling.testing import assert_conforms

PR = "Ascend950PR_9589"


def operands(rows, half, dtype="float16"):
    return [Tensor((rows, half), dtype), Tensor((rows, 2 * half), dtype)]


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().status == "ok"


@pytest.mark.optiling_cases("cases.jsonl", status="crash")
def test_what_crashes_cann_passes_check_and_replay(optiling_case):
    assert optiling.replay(**optiling_case.arguments()).status == "ok"


@pytest.mark.parametrize("half", range(8768, 8778))
def test_a_row_that_fits_only_unpadded_takes_big_mode(half):
    report = optiling.replay("GLUGrad", operands(1, half), soc=PR)
    assert (report.findings, report.tiling.tiling_key) == ((), 1 if half == 8768 else 257)


def test_conforms():
    assert_conforms("GLUGrad")


def test_sweep_finds_no_fault_and_reaches_every_key():
    report = optiling.sweep("GLUGrad", cases=150)
    assert (report.ok, report.unreached_keys) == (True, ())


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(("rows", "half"), [(1000, 3), (130, 1280), (500, 1001), (3, 40960)])
def test_replay_agrees_with_the_definition(dtype, rows, half):
    assert optiling.replay("GLUGrad", operands(rows, half, dtype), soc=PR).findings == ()


def test_what_cann_lets_through_is_refused():
    with pytest.raises(TilingRefused, match=r"grad_out has shape \[1\]; accepted: \[2\]"):
        optiling.tile("GLUGrad", [Tensor((1,), "float16"), Tensor((4,), "float16")], soc=PR)
    with pytest.raises(TilingRefused, match="holds no tile"):
        optiling.tile("GLUGrad", operands(1, 1), soc=Platform(vector_cores=1, ub_bytes=8247))
