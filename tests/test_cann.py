import copy
import struct

import pytest

import optiling
from optiling import cann
from optiling.cann import decode, do_op_tiling, set_current_compile_soc_info
from support import B1, CASE_FILES, PR

X = {"shape": [1024, 4096], "dtype": "float16", "format": "ND", "name": "x", "range": []}


@pytest.fixture(autouse=True)
def _no_soc_left_behind(monkeypatch):
    monkeypatch.setattr(cann, "_current_platform", None)


def attr(value, dtype="int", name="any"):
    return {"name": name, "dtype": dtype, "value": value}


def test_the_result_is_canns_dict_and_the_arguments_are_left_alone():
    set_current_compile_soc_info(B1)
    timer, arguments = [7], ({"device_id": "0"}, [X], [X])
    before = copy.deepcopy(arguments)
    result = do_op_tiling(
        "Sigmoid", *arguments, None, timer, [attr(2**21, name="ascendc_op_para_size")]
    )
    assert result == {
        "block_dim": 48,
        "tiling_key": 1,
        "tiling_data": struct.pack("<4q", 47, 87552, 79360, 16352),
        "workspaces": [16777216],
        "clear_atomic": True,
        "tiling_cond": 0,
        "schedule_mode": 0,
        "local_memory_size": 0,
        "aicpu_block_dim": 0,
    }
    assert arguments == before
    assert [type(each) for each in timer] == [int] * 4


@pytest.mark.parametrize(
    "path", CASE_FILES, ids=lambda path: f"{path.parent.parent.name}-{path.name}"
)
def test_recorded_cases_agree_through_the_adapter(path):
    kinds = {int: "int", float: "float", bool: "bool", str: "str", list: "list_int"}
    for case in list(optiling.read_cases(path))[::13]:
        declared = optiling.default_registry.tilers(case.op, soc=case.soc)[0].prototype.attrs
        values = [(case.attrs or {}).get(each.name, each.default) for each in declared]
        attrs = [attr(value, kinds[type(value)]) for value in values]
        set_current_compile_soc_info(case.soc)
        if case.expect["status"] == "ok":
            result = do_op_tiling(case.op, {}, case.inputs, case.outputs, attrs=attrs)
            assert result["tiling_data"].hex() == case.expect["data"]
        elif case.expect["status"] == "refused":
            with pytest.raises(RuntimeError):
                do_op_tiling(case.op, {}, case.inputs, case.outputs, attrs=attrs)


def test_infinities_pass_as_they_are_or_as_cann_describes_them():
    set_current_compile_soc_info(PR)
    for given in (attr(float("-inf"), "float"), attr(None, "float") | {"value_null_desc": "-inf"}):
        data = do_op_tiling("Muls", {}, [X], [X], attrs=[given])["tiling_data"]
        assert data[80:84] == struct.pack("<f", float("-inf"))


@pytest.mark.parametrize(
    ("limits", "cores"),
    [((), 48), (("AiCore", 4), 8), (("AiCore", "4"), 8), (("VectorCore", 5), 5)],
)
def test_core_limits(limits, cores):
    set_current_compile_soc_info(B1, *limits)
    assert do_op_tiling("Sigmoid", {}, [X], [X])["block_dim"] == cores


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "cause"),
    [
        ("Nope", [X], None, "unknown operator"),
        ("Triu", [X | {"dtype": "float17"}], None, "unknown dtype 'float17'"),
        ("Triu", [X], [attr(1, "long")], "attribute 0: unknown dtype 'long'"),
        ("Triu", [X], [{"name": "diagonal", "dtype": "int"}], "'value' is missing"),
        ("Triu", [X], {"diagonal": 1}, "a list of dicts"),
        ("Triu", [X], [attr(64, name="op_para_size")], "72 bytes, but op_para_size is 64"),
    ],
)
def test_a_failure_is_a_runtime_error_with_a_tuple_of_dicts(op, inputs, attrs, cause):
    set_current_compile_soc_info(PR)
    with pytest.raises(RuntimeError) as caught:
        do_op_tiling(op, {}, inputs, [X], attrs=attrs)
    (errors,) = caught.value.args
    assert isinstance(errors, tuple)
    assert cause in errors[0]["detailed_cause"]
    assert (errors[-1]["type"], errors[-1]["errCode"]) == (1, "E90003")
    assert op in errors[-1]["detailed_cause"]


def test_there_is_no_silent_soc():
    with pytest.raises(RuntimeError, match="no SoC given"):
        do_op_tiling("Sigmoid", {}, [X], [X])
    with pytest.raises(RuntimeError, match="is a family"):
        set_current_compile_soc_info("Ascend950")


def test_decode_reads_without_alignment():
    data = struct.pack("<bq2Hi2dc", -1, 2, 3, 4, 2, 0.5, 1.5, b"x")
    fmt = {
        "a": "int8",
        "b": "int64",
        "c": [2, "uint16"],
        "d": [0, "int"],
        "e": [-1, "double"],
        "f": "char",
    }
    assert decode(data, fmt) == {"a": -1, "b": 2, "c": (3, 4), "d": [], "e": (0.5, 1.5), "f": b"x"}
    for bad in ({"a": "quad"}, {"a": [9, "int64"]}):
        with pytest.raises(struct.error):
            decode(data, bad)
