import pytest

import optiling
from optiling import DType, Tensor, Tiling
from optiling.testing import assert_conforms

OP, PR = "AdjacentDifference", "Ascend950PR_9589"


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_the_forgotten_fixed_buffers_fail_the_check(optiling_case):
    report = optiling_case.check()
    window, size = (
        report.tiling.data.tiling_num,
        DType.parse(optiling_case.inputs[0]["dtype"]).bytes,
    )
    flags = 8 * window + 64 if optiling_case.attrs["y_dtype"] == 9 else -(-window // 8) * 32
    overflows = window * size + flags + 32 > optiling.platform(optiling_case.soc).ub_bytes
    assert [finding.rule for finding in report.faults] == ["ub-overflow"] * overflows


def test_conforms():
    assert_conforms(OP)


def test_the_first_overflow_is_32_bytes():
    report = optiling.check(OP, [Tensor((2031616,), "float32")], soc=PR)
    assert (report.status, report.ub_bytes - report.ub_limit) == ("fault", 32)
    assert optiling.check(OP, [Tensor((2031615,), "float32")], soc=PR).status == "ok"


def test_sweep_finds_the_overflow_unaided_and_shrinks_it():
    (failure,) = optiling.sweep(OP, cases=100).failures
    assert failure.rule == "ub-overflow"
    assert failure.example.inputs[0].shape in [(2031616,), (1354240,)]


@pytest.mark.parametrize(
    ("block_dim", "rule"), [(63, "output-unwritten"), (65, "output-written-twice")]
)
def test_the_block_dim_must_be_the_round_robins_stride(block_dim, rule):
    x = [Tensor((10**6,), "float32")]
    altered = Tiling(optiling.tile(OP, x, soc=PR).tiling_data, 1, block_dim)
    assert [f.rule for f in optiling.check(OP, x, soc=PR, result=altered).findings] == [rule]


@pytest.mark.parametrize(("dtype", "y_dtype"), [("bfloat16", 3), ("int8", 9), ("uint64", "int32")])
@pytest.mark.parametrize("shape", [(0,), (), (2,), (129, 3), (1000, 1000)])
def test_replay_agrees_with_the_definition(dtype, y_dtype, shape):
    report = optiling.replay(OP, [Tensor(shape, dtype)], attrs={"y_dtype": y_dtype}, soc=PR)
    assert report.findings == ()
