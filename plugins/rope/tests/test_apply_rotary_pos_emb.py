import attrs
import numpy as np
import pytest
from ml_dtypes import bfloat16

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms
from optiling_rope.rotation import rotate

OP, B1, P3 = "ApplyRotaryPosEmb", "Ascend910B1", "Ascend310P3"


def operands(tokens, query_heads, key_heads, dtype="float16"):
    return [Tensor((1, tokens, heads, 128), dtype) for heads in (query_heads, key_heads, 1, 1)]


def rules(report):
    return {finding.rule for finding in report.findings}


@pytest.mark.optiling_cases("cases_apply.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases_apply.jsonl", status="ok")
def test_only_buffers_that_fill_the_whole_ub_fail_the_check(optiling_case):
    report = optiling_case.check()
    query, key = optiling_case.inputs[:2]
    heads = query["shape"][2] + key["shape"][2]
    if report.findings:
        assert (rules(report), report.ub_bytes) == ({"ub-overflow"}, 196608)
        assert heads in (4, 12, 76, 95 if query["dtype"] == "float16" else 47)


def test_conforms():
    assert_conforms(OP)


def test_sweep_reaches_every_key_and_finds_only_the_overflow():
    report = optiling.sweep(OP, cases=60)
    assert report.unreached_keys == ()
    assert {failure.rule for failure in report.failures} == {"ub-overflow"}


@pytest.mark.parametrize("dtype", ["float16", "float32", "bfloat16"])
def test_the_budget_takes_in_the_platforms_reserve(dtype):
    assert rules(optiling.check(OP, operands(4800, 8, 4, dtype), soc=B1)) == {"ub-overflow"}


def test_heads_that_decode_cannot_always_prefill():
    assert optiling.check(OP, operands(48, 145, 8), soc=B1).findings == ()
    with pytest.raises(TilingRefused, match="153 heads together"):
        optiling.tile(OP, operands(49, 145, 8), soc=B1)


def test_each_call_has_its_own_platform():
    socs = (B1, P3, "Ascend910B4", optiling.platform(B1).limit_cores(5))
    assert [optiling.tile(OP, operands(960, 8, 1), soc=s).block_dim for s in socs] == [48, 8, 40, 5]


@pytest.mark.parametrize(
    ("dtype", "given", "soc", "message"),
    [
        ("float16", {"rotary_mode": "interleave"}, B1, "accepted: half"),
        ("int32", {}, B1, "has dtype int32"),
        ("bfloat16", {}, P3, "has dtype bfloat16"),
    ],
)
def test_what_cann_lets_through_is_refused(dtype, given, soc, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(OP, operands(4, 8, 1, dtype), attrs=given, soc=soc)


@pytest.mark.parametrize(
    ("tokens", "heads", "dtype", "key"),
    [
        (7, 5, "bfloat16", 1),
        (130, 39, "float32", 3),
        (430, 31, "float16", 4),
        (230, 31, "bfloat16", 4),
    ],
)
def test_replay_agrees_with_the_definition(tokens, heads, dtype, key):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=each.shape).astype(dtype) for each in operands(tokens, heads, 2)]
    report = optiling.replay(OP, arrays, soc=B1)
    assert (report.findings, report.tiling.tiling_key) == ((), key)


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"product_bytes": 256}, "tile-over-buffer"),
        ({"tail_last_step": 9}, "operand-mismatch"),
        ({"k_core_offset": 256}, "output-written-twice"),
    ],
)
def test_a_wrong_field_is_caught(change, rule):
    inputs = operands(130, 39, 2, "float32")
    ours = optiling.tile(OP, inputs, soc=B1)
    wrong = Tiling(attrs.evolve(ours.data, **change), ours.tiling_key, ours.block_dim)
    assert rule in rules(optiling.check(OP, inputs, soc=B1, result=wrong))


def test_the_rotation_by_hand():
    x, cos, sin = np.float16([[1, 2, 3, 4], [1, 1, 2, 2], [10, 20, 30, 40]])
    assert rotate(x, cos, sin, 4).tolist() == [1 - 30, 2 - 80, 6 + 30, 8 + 80]


def test_bfloat16_rounds_ties_away_from_zero():
    x, cos, sin = np.array([[256, 1], [1, 0], [-1, 0]], bfloat16)
    assert rotate(x, cos, sin, 2)[0] == 258  # 257 lies between 256 and 258
