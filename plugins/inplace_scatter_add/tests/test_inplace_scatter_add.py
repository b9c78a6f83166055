import math

import pytest

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms

OP, B1 = "InplaceScatterAdd", "Ascend910B1"


def operands(rows, count, width, dtype="float32", index="int32"):
    return [Tensor((rows, width), dtype), Tensor((count,), index), Tensor((count, width), dtype)]


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_the_check_finds_just_the_known_faults(optiling_case):
    var, count, updates = (math.prod(each["shape"]) for each in optiling_case.inputs)
    expected = {"integer-wrap"} if max(var, updates) > 2**32 else set()
    found = {finding.rule for finding in optiling_case.check().findings}
    assert found == (expected if count else {"block-dim-zero"})


def test_conforms():
    assert_conforms(OP)


def test_sweep_reaches_every_key_and_finds_only_the_known_faults():
    report = optiling.sweep(OP, cases=60)
    assert report.unreached_keys == ()
    assert {failure.rule for failure in report.failures} - {"block-dim-zero"} == {"integer-wrap"}


@pytest.mark.parametrize(("tensor", "rows", "count"), [("var", 1, 0), ("updates", 0, 1)])
def test_addresses_wrap_from_2_to_the_32(tensor, rows, count):
    assert optiling.check(OP, operands(2**18, 2**18, 2**14), soc=B1).findings == ()
    fault = optiling.check(OP, operands(2**18 + rows, 2**18 + count, 2**14), soc=B1).faults[0]
    assert f"the start in {tensor} reaches 4294967296 and wraps" in fault.message


def test_twice_the_longest_row_wraps_to_a_divisor_of_0():
    report = optiling.check(OP, operands(1, 1, 2**31), soc=B1)
    assert {fault.rule for fault in report.faults} == {"integer-wrap", "no-progress"}


def test_an_index_that_no_core_takes_is_caught():
    inputs = operands(9, 100, 8)
    fewer = Tiling(optiling.tile(OP, inputs, soc=B1).data, 0, 47)
    (fault,) = optiling.check(OP, inputs, soc=B1, result=fewer).faults
    assert "indices is 98, but this call needs 100" in fault.message


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (operands(2**32, 1, 1), r"\.M \(uint32_t\)"),
        (operands(1, 2**32, 1), r"\.K \(uint32_t\)"),
        (operands(1, 1, 2**32 - 7), r"\.NAligned \(uint32_t\)"),
        (operands(0, 1, 8), "an index can name"),
        (operands(4, 4, 8, "float16"), "has dtype float16"),
        ([*operands(4, 4, 8)[:2], Tensor((2, 8), "float32")], r"accepted: \[4, 8\]"),
        ([Tensor((), "float32"), *operands(4, 4, 8)[1:]], "a first axis"),
        ([Tensor((4, 1), dtype) for dtype in ("float32", "int32", "float32")], "one axis"),
    ],
)
def test_what_cann_lets_through_is_refused(inputs, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(OP, inputs, soc=B1)


@pytest.mark.parametrize(("dtype", "index"), [("float32", "int64"), ("int32", "int32")])
@pytest.mark.parametrize("shape", [(7, 1700, 5), (7, 100, 128), (3, 500, 3001), (2, 3, 60000)])
def test_replay_agrees_with_the_definition(shape, dtype, index):
    assert optiling.replay(OP, operands(*shape, dtype, index), soc=B1).findings == ()
