import json
from importlib.resources import files

import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

PR = "Ascend950PR_9589"
OPERATORS = list(json.loads((files("optiling_broadcast") / "operators.json").read_bytes()))


@pytest.mark.optiling_cases("cases.jsonl.gz")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.parametrize("op", OPERATORS)
def test_conforms(op):
    assert_conforms(op, cases=8)


@pytest.mark.optiling_cases("cases.jsonl.gz", status="ok")
def test_every_recorded_tiling_passes_the_check(optiling_case):
    assert optiling_case.check().findings == ()


@pytest.mark.parametrize("op", ["Mod", "FloorMod"])
def test_spreading_takes_only_the_room_of_a_buffer_that_no_kernel_has(op):
    inputs = [Tensor((2, 11425), "int64"), Tensor((2, 1), "int64")]
    report = optiling.check(op, inputs, soc="Ascend950PR_950z")
    tile, reserved = report.tiling.data.elem_num * 8, 32768
    assert 7 * tile + reserved > report.ub_limit
    assert (report.status, report.ub_bytes) == ("ok", 6 * tile + reserved)


@pytest.mark.parametrize(
    ("op", "shapes", "output", "message"),
    [
        ("BitwiseOr", [(2,), (3,)], None, "do not broadcast"),
        ("BitwiseOr", [(0,), (1,)], None, "empty"),
        ("Add", [(1, 1, 5), (1, 1, 1)], (4, 1, 5), "accepted: the inferred"),
        ("Add", [(2**40, 1), (2**40,)], None, "past int64"),
        ("ClipByValue", [(1,), (1,), (4,)], None, "clip_value_max has shape"),
    ],
)
def test_what_cann_lets_through_is_refused(op, shapes, output, message):
    inputs = [Tensor(shape, "int32") for shape in shapes]
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(op, inputs, output and [Tensor(output, "int32")], soc=PR)


def test_strides_of_other_operands_are_caught():
    ours, theirs = ([Tensor((6, 6), "int32"), Tensor(shape, "int32")] for shape in ((6, 1), (1, 6)))
    report = optiling.check("Add", ours, soc=PR, result=optiling.tile("Add", theirs, soc=PR))
    assert "inputBrcStrides" in report.faults[0].message
