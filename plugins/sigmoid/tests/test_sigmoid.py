import pytest

import optiling
from optiling import Platform, Tensor
from optiling.testing import assert_conforms

B1, PR = "Ascend910B1", "Ascend950PR_9589"


@pytest.mark.optiling_cases("cases.jsonl", "cases_950.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", "cases_950.jsonl", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().status == "ok"


def test_conforms():
    assert_conforms("Sigmoid")


def test_sweep_finds_no_fault_and_reaches_every_key():
    report = optiling.sweep("Sigmoid", cases=150)
    assert (report.ok, report.unreached_keys) == (True, ())


@pytest.mark.parametrize("soc", [B1, PR])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("shape", [(), (4097,), (1000, 1001)])
def test_replay_agrees_with_the_definition(soc, dtype, shape):
    assert optiling.replay("Sigmoid", [Tensor(shape, dtype)], soc=soc).findings == ()


def test_the_first_tiler_stays_selectable_on_ascend950():
    x = Tensor((8,), "float16")
    assert optiling.tile("Sigmoid", [x], soc=PR).tiling_key == 100000000000100
    assert optiling.tile("Sigmoid", [x], soc=PR, tiler="former_tail").tiling_key == 1


def test_a_ub_too_small_for_one_block_keeps_canns_bytes_and_fails_the_check():
    report = optiling.check(
        "Sigmoid", [Tensor((8,), "float32")], soc=Platform(vector_cores=1, ub_bytes=95)
    )
    assert report.tiling.data.tile_length == 8
    assert [finding.rule for finding in report.faults] == ["ub-overflow"]
