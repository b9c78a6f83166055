import json
from importlib.resources import files

import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

PR = "Ascend950PR_9589"
OPERATORS = list(json.loads((files("optiling_elementwise") / "operators.json").read_bytes()))


@pytest.mark.optiling_cases("cases.jsonl.gz")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.parametrize("op", OPERATORS)
def test_conforms(op):
    assert_conforms(op, cases=8)


@pytest.mark.optiling_cases("cases.jsonl.gz", status="ok")
def test_only_a_launch_without_data_fails_the_check(optiling_case):
    empty = not optiling_case.expect["data"]
    assert [f.rule for f in optiling_case.check().findings] == ["layout-mismatch"] * empty


@pytest.mark.parametrize("shapes", [((64,), (1,)), ((), (64,))])
def test_one_element_beside_a_large_tensor_is_refused(shapes):
    with pytest.raises(TilingRefused, match="does not broadcast"):
        optiling.tile("AbsGrad", [Tensor(shape, "float32") for shape in shapes], soc=PR)


def test_an_undeclared_dtype_is_refused():
    with pytest.raises(TilingRefused, match="accepted: bool"):
        optiling.tile("LogicalNot", [Tensor((8,), "int8")], soc=PR)


def test_a_field_that_is_not_the_attribute_is_caught():
    x = [Tensor((8,), "float32")]
    for value, status in ((float("nan"), "ok"), (1.0, "fault")):
        result = optiling.tile("Muls", x, attrs={"value": value}, soc=PR)
        assert (
            optiling.check("Muls", x, attrs={"value": float("nan")}, soc=PR, result=result).status
            == status
        )


@pytest.mark.parametrize(
    ("op", "sizes", "moved"),
    [
        ("OnesLike", [1000], 1000),  # only y
        ("SwishGrad", [1000] * 3, 2000 + 1000),  # grad and x, but not y, then grad_x
        ("ApplyMomentum", [1000, 1000, 1, 1000, 1], 3002 + 2000),  # all inputs, then var and accum
    ],
)
def test_moves_what_the_real_kernel_moves(op, sizes, moved):
    report = optiling.check(op, [Tensor((size,), "float32") for size in sizes], soc=PR)
    assert (report.findings, report.traffic.moved_bytes) == ((), 4 * moved)
