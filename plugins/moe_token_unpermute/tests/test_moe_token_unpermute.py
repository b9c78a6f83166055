import attrs
import numpy as np
import pytest

import optiling
from optiling import Platform, Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms
from optiling_moe_token_unpermute.kernel import define

OP, B1, P3 = "MoeTokenUnpermute", "Ascend910B1", "Ascend310P3"


def operands(tokens, top_k, width, dtype="float16", probs="float16"):
    rows, indices = Tensor((tokens * top_k, width), dtype), Tensor((tokens * top_k,), "int32")
    return [rows, indices, probs and Tensor((tokens, top_k), probs)]


def faults(report):
    return {finding.rule for finding in report.faults}


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_the_check_finds_just_the_known_faults(optiling_case):
    report, older = optiling_case.check(), "310P" in optiling_case.soc
    rows, _, probs = (each and Tensor(**each) for each in optiling_case.inputs)
    tokens, width = optiling_case.outputs[0]["shape"]
    expected = set() if tokens else {"block-dim-zero"}
    if older and tokens > 1 and width * rows.dtype.bytes % 32:
        expected = {"output-written-twice"}
    if "ub-overflow" in faults(report):
        assert rows.dtype.bytes == probs.dtype.bytes == 2
        assert report.ub_bytes - report.ub_limit in (32, 64)
    assert faults(report) - {"ub-overflow"} == expected
    assert {f.rule for f in report.findings} - faults(report) <= {"padding-overrun" if older else 0}


def test_conforms():
    assert_conforms(OP)


def test_sweep_reaches_every_key_and_finds_only_the_known_faults():
    report = optiling.sweep(OP, socs=B1, cases=150)
    assert report.unreached_keys == ()
    assert {failure.rule for failure in report.failures} <= {"block-dim-zero", "ub-overflow"}


def test_rounded_buffers_overflow():
    assert faults(optiling.check(OP, operands(15256, 6, 8192), soc=P3)) == {"ub-overflow"}


def test_the_kernels_own_test_keeps_indices_below_the_rows():
    inputs = [Tensor((3, 64), "float16"), Tensor((4,), "int32"), None]
    ours = optiling.tile(OP, inputs, soc=B1)
    wrong = Tiling(attrs.evolve(ours.data, num_out_tokens=4), ours.tiling_key, ours.block_dim)
    assert "out-of-bounds" in faults(optiling.check(OP, inputs, soc=B1, result=wrong))
    for values, expected in (([0, 3, 2**31 - 1, 2], set()), ([0, -1, 1, 2], {"out-of-bounds"})):
        inputs[1] = Tensor((4,), "int32", values)
        assert faults(optiling.check(OP, inputs, soc=B1)) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({0: Tensor((4, 8, 64), "float16")}, "two axes"),
        ({1: Tensor((4, 8), "int32")}, "one axis"),
        ({1: Tensor((4,), "int32")}, r"accepted: \[32\]"),
        ({1: Tensor((32,), "int64")}, "has dtype int64"),
        ({2: Tensor((32,), "float16")}, "k from 1 to 512"),
        ({2: Tensor((4, 0), "float16")}, "k from 1 to 512"),
        ({2: Tensor((4, 513), "float16")}, "k from 1 to 512"),
        ({"attrs": {"padded_mode": True}}, "accepted: False"),
        ({"attrs": {"restore_shape": [4, 64]}}, "the empty list"),
        ({2: Tensor((4, 8), "bfloat16"), "soc": P3}, "has dtype bfloat16"),
        ({"soc": Platform(vector_cores=1, ub_bytes=8192, npu_arch=2201)}, "holds no piece"),
    ],
)
def test_what_cann_lets_through_is_refused(changes, message):
    inputs = [changes.get(at, each) for at, each in enumerate(operands(4, 8, 64))]
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(OP, inputs, attrs=changes.get("attrs"), soc=changes.get("soc", B1))


@pytest.mark.parametrize(
    ("inputs", "soc"),
    [
        (operands(100, 3, 77, "bfloat16", "float32"), B1),
        (operands(5, 2, 30000, "float32", "bfloat16"), B1),
        (operands(50, 1, 64, "float16", None), B1),
        (operands(64, 2, 64), P3),
    ],
)
def test_replay_agrees_with_the_definition(inputs, soc):
    assert optiling.replay(OP, inputs, soc=soc).findings == ()


def test_dropped_rows_and_zero_weights_are_left_out():
    rows, indices = np.float16([[1, 2], [np.inf, 4], [5, 6]]), np.int32([2, 0, 1, 2, 3, 7])
    inputs = [rows, indices, np.float32([[2, 3], [0, 1], [1, 1]])]
    call = optiling.load(OP, soc=B1).explain(inputs).context
    assert define(call, *inputs)[0].tolist() == [[13, 18], [5, 6], [0, 0]]
    assert optiling.replay(OP, inputs, soc=B1).findings == ()
