import json
from pathlib import Path

import attrs
import pytest

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms
from optiling_trilu.older_planner import plan

PR = "Ascend950PR_9589"
both = pytest.mark.parametrize("op", ["Triu", "Tril"])


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().status == "ok"


@pytest.mark.optiling_cases("cases.jsonl", status="crash")
def test_the_empty_tensors_that_crash_cann_are_refused(optiling_case):
    with pytest.raises(TilingRefused, match="empty"):
        optiling_case.tile()


@pytest.mark.parametrize(
    "case", json.loads(Path(__file__).with_name("older_plans.json").read_bytes())
)
def test_the_older_planner_agrees_with_cann(case):
    x = Tensor(case["shape"], case["dtype"])
    planned = plan(case["op"], x, case["diagonal"], case["cores"], case["ub_bytes"])
    assert optiling.layout_of(planned).by_c_name(planned) == case["plan"] | {"usedCoreNum": 0}


@both
def test_conforms(op):
    assert_conforms(op)


@both
@pytest.mark.parametrize(("dtype", "columns"), [("int8", 4294978561), ("int64", 536872321)])
def test_the_gap_between_rows_wraps(op, dtype, columns):
    (fault,) = optiling.check(op, [Tensor((2, columns), dtype)], soc=PR).faults[:1]
    assert fault.rule == "integer-wrap"
    assert optiling.check(op, [Tensor((2, columns - 1), dtype)], soc=PR).status == "ok"


@both
@pytest.mark.parametrize("diagonal", [-(2**63), -70, -2, 0, 1, 90, 2**63 - 1])
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((700, 3, 5), "bool"),
        ((70, 9, 40), "bfloat16"),
        ((2, 75, 100), "complex32"),
        ((2, 300, 700), "int64"),
        ((128, 900), "float32"),
        ((3000, 5), "complex64"),
    ],
)
def test_replay_agrees_with_the_definition(op, diagonal, shape, dtype):
    report = optiling.replay(op, [Tensor(shape, dtype)], attrs={"diagonal": diagonal}, soc=PR)
    assert report.findings == ()


@pytest.mark.parametrize(
    ("shape", "field"),
    [((300, 700), "diag_offset"), ((64, 64), "copy_cols"), ((64, 64), "head_rows")],
)
def test_a_field_that_moves_the_diagonal_is_caught(shape, field):
    x = [Tensor(shape, "float16")]
    good = optiling.tile("Triu", x, soc=PR)
    bad = Tiling(attrs.evolve(good.data, **{field: 1}), good.tiling_key, good.block_dim)
    assert [f.rule for f in optiling.check("Triu", x, soc=PR, result=bad).findings] == [
        "operand-mismatch"
    ]


def test_a_copy_where_zeros_are_due_is_caught():
    x, attributes = [Tensor((4, 4), "int8")], {"diagonal": 4}
    as_copy = Tiling(optiling.tile("Triu", x, attrs=attributes, soc=PR).data, 11, 1)
    assert optiling.check("Triu", x, attrs=attributes, soc=PR, result=as_copy).status == "fault"


def test_a_ub_too_small_for_a_unit_is_refused():
    with pytest.raises(TilingRefused, match="hold no tile"):
        optiling.tile("Triu", [Tensor((128, 5000), "float32")], soc="Ascend035")
