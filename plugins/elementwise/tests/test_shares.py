import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

import optiling
from optiling import Tensor, TilingRefused

B1, P3 = "Ascend910B1", "Ascend310P3"


@pytest.mark.optiling_cases("cases_shares.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases_shares.jsonl", status="ok")
def test_the_check_finds_just_the_known_faults(optiling_case):
    elements, is_inf = math.prod(optiling_case.inputs[0]["shape"]), optiling_case.op == "IsInf"
    found = {finding.rule for finding in optiling_case.check().findings}
    if is_inf and elements > 2**31:
        assert found == {"integer-wrap"}
    else:
        overruns = elements % 32 and (is_inf or "310P" in optiling_case.soc)
        assert found == ({"padding-overrun"} if overruns else set())


@pytest.mark.parametrize(
    ("op", "elements", "dtype", "soc", "message"),
    [
        ("IsFinite", 0, "float16", B1, "is empty"),
        ("IsFinite", 8, "int32", B1, "has dtype int32"),
        ("IsFinite", 8, "bfloat16", P3, "has dtype bfloat16"),
        ("IsFinite", 2**37 + 1, "float16", B1, "32-bit count wraps"),
        ("IsFinite", 2**37 + 47 * 32, "float16", B1, "32-bit count wraps"),
        ("IsInf", 0, "float16", B1, "is empty"),
        ("IsInf", 8, "int32", B1, "has dtype int32"),
        ("IsInf", 8, "bfloat16", P3, "has dtype bfloat16"),
        ("IsInf", 2**32 - 31, "float16", B1, "4294967264 at most"),
        ("IsInf", 2**32 + 4096, "float16", B1, "4294967264 at most"),
    ],
)
def test_what_cann_gets_wrong_is_refused(op, elements, dtype, soc, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(op, [Tensor([elements], dtype)], soc=soc)


@pytest.mark.parametrize("elements", [2**37, 2**37 + 47 * 32 + 1])
def test_is_finite_takes_all_cores_where_cann_crashes_or_its_wrap_is_harmless(elements):
    report = optiling.check("IsFinite", [Tensor([elements], "float16")], soc=B1)
    assert (report.findings, report.tiling.block_dim) == ((), 48)


@pytest.mark.parametrize("op", ["IsFinite", "IsInf"])
@pytest.mark.parametrize(("dtype", "soc"), [("float32", B1), (bfloat16, B1), ("float16", P3)])
def test_replay_agrees_with_the_definition(op, dtype, soc):
    x = np.resize([1, np.inf, np.nan, -np.inf, 0], 500_003).astype(dtype)
    assert optiling.replay(op, [x], soc=soc).status == "ok"


def test_is_inf_takes_two_nans_for_infinite():
    x = np.uint32([0x7F808000, 0xFF808000] * 16).view("float32")
    (fault,) = optiling.replay("IsInf", [x], soc=B1).faults
    assert "32 of 32 elements differ" in fault.message
