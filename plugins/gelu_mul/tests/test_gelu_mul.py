import attrs
import numpy as np
import pytest

import optiling
from optiling import Call, Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms
from optiling_gelu_mul import tiler
from optiling_gelu_mul.tiling import GeluMulTilingData

B1 = "Ascend910B1"
X = Tensor((1000, 1024), "float16")


def faults(report):
    return {finding.rule for finding in report.faults}


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_passes_the_check_with_a_note_on_the_ub(optiling_case):
    report = optiling_case.check()
    assert [(each.rule, each.severity) for each in report.findings] == [("ub-overflow", "note")]
    assert report.passes(strict=True)


def test_the_kernel_is_held_to_the_physical_ub():
    smaller = attrs.evolve(optiling.platform(B1), ub_bytes=196352 - 32)
    assert faults(optiling.check("GeluMul", [X], soc=smaller)) == {"operand-mismatch"}
    too_large = Tiling(GeluMulTilingData(1024, 1000, 0, 6144 + 16, 48), 1, 48)
    assert faults(optiling.check("GeluMul", [X], soc=B1, result=too_large)) == {"tile-over-buffer"}


def test_conforms():
    assert_conforms("GeluMul")


def test_sweep_finds_no_fault_and_reaches_every_key():
    report = optiling.sweep("GeluMul", cases=100)
    assert (report.ok, report.unreached_keys) == (True, ())


@pytest.mark.parametrize("approximate", ["none", "tanh"])
@pytest.mark.parametrize("x", [Tensor((20001, 6), "bfloat16"), Tensor((3, 33, 1022), "float32")])
def test_replay_agrees_with_the_definition(x, approximate):
    assert (
        optiling.replay("GeluMul", [x], attrs={"approximate": approximate}, soc=B1).status == "ok"
    )


@pytest.mark.parametrize(("approximate", "gelu_of_1"), [("none", 0.841345), ("tanh", 0.841192)])
def test_the_definition_is_gelu(approximate, gelu_of_1):
    x = np.array([[1, -1, 2, 3]], "float32")
    call = Call(tiler.prototype, [x], attrs={"approximate": approximate})
    (y,) = tiler.reference.compute(call, x)
    assert y[0] == pytest.approx([2 * gelu_of_1, 3 * (gelu_of_1 - 1)], abs=1e-5)


def test_another_tiler_may_give_rows_that_are_longer_than_a_tile():
    x, theirs = Tensor((5, 2000), "float16"), Tiling(GeluMulTilingData(2000, 5, 0, 384, 3), 1, 3)
    assert optiling.replay("GeluMul", [x], soc=B1, result=theirs).status == "ok"


@pytest.mark.parametrize(
    ("x", "soc", "message"),
    [
        (Tensor((4, 1), "float16"), B1, "an even last axis"),
        (Tensor((4, 8), "int32"), B1, "dtype int32"),
        (Tensor((4194305, 1024), "float16"), B1, "4194305 rows; accepted: 200000"),
        (Tensor((2097152, 1024), "float16"), B1, "2097152 rows; accepted: 200000"),
        (Tensor((1, 2**32 + 2), "float16"), B1, "accepted: 1024 at most"),
        (Tensor((4, 4), "float16", ori_shape=(4, 8)), B1, "an ori_shape of 16 elements"),
        (X, "Ascend310P3", "no tiler serves"),
    ],
)
def test_what_cann_lets_through_is_refused(x, soc, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile("GeluMul", [x], soc=soc)


def test_an_output_of_another_shape_is_refused():
    with pytest.raises(TilingRefused, match=r"accepted: the inferred \[1000, 512\]"):
        optiling.tile("GeluMul", [X], [X], soc=B1)
