"""The calls that a project ships: its unit tests, TTK files, binaries and aclnn layer."""

import json

import pytest

import optiling
from host_support import B1, PR, PROJECTS, copy_of, process, registry_of, replace, write
from optiling import Operand, OptilingWarning, Prototype
from optiling.loading import Source
from optiling_ascendc.project import find_project
from optiling_ascendc.shipped import aclnn, binaries, files
from optiling_ascendc.shipped.arguments import example_of

WINDOW = PROJECTS / "window"


def cases_of(soc):
    """The cases by the ends of their names, and the warnings."""
    result = process("cases", "--from", WINDOW, "--soc", soc)
    assert result.returncode == 0, result.stderr
    cases = map(json.loads, result.stdout.splitlines())
    return [(case["name"].partition(": ")[2], case) for case in cases], result.stderr


@pytest.fixture(scope="module")
def found():
    return cases_of(B1)


@pytest.mark.compiles
class TestTheWindowProject:
    def test_each_call_has_what_its_test_expects(self, found):
        assert [(name, *case["expect"].values()) for name, case in found[0]] == [
            ("Chained.TwoCalls", "ok", 114),
            ("Chained.TwoCalls", "ok", 14),
            ("Chained.Refused", "refused"),
            ("Stated.Tiled", "ok", 23),
            ("Stated.Refused", "refused"),
            ("Stated.OutsideTheDefinition, in the definition's dtypes", "ok"),
            ("Rows.Examined/0", "ok", 23),
            ("Rows.Examined/1", "ok", 23),
            ("line 2", "ok"),
        ]

    def test_a_stated_call_is_recorded_whole(self, found):
        case = dict(found[0])["Stated.Tiled"]
        x, part = {"shape": [4, 6], "dtype": "float32"}, {"shape": [5], "dtype": "int64"}
        size = {"shape": [1], "dtype": "int32", "const_value": [3]}
        assert (case["inputs"], case["outputs"]) == ([x, None, [part, part], size], [x])
        assert case["attrs"] == {"mode": "mean", "pads": [1, 2]}
        chip = optiling.platform(case["soc"])
        assert (chip.vector_cores, chip.ub_bytes) == (20, 131072)

    def test_a_chained_call_is_recorded_whole(self, found):
        case = found[0][0][1]
        assert case["inputs"] == [
            {"shape": [3, 6], "dtype": "float16"},
            {"shape": [6], "dtype": "float32"},
            [{"shape": [2], "dtype": "int64"}],
            {"shape": [1], "dtype": "int32", "const_value": [4]},
        ]
        chip = optiling.platform(case["soc"])
        assert (chip.vector_cores, chip.ub_bytes) == (8, 65536)

    def test_a_ttk_row_keeps_its_ranges(self, found):
        x, _, (part,), _ = dict(found[0])["line 2"]["inputs"]
        assert (x["value_range"], part["value_range"]) == ([-1, 1], [0, 9])

    def test_what_is_left_out_is_named(self, found):
        assert "Stated.Crashes crashed (Aborted)" in found[1]
        for left_out in ("Stated.RefusedInEachDtype", "Chained.ExpectsNothing", "line 3"):
            assert left_out in found[1]
        assert "test_unbuilt.cpp" not in found[1]

    def test_another_chip_has_its_own_calls_and_a_broken_file_is_a_gap(self):
        cases, warnings = cases_of(PR)
        shapes = [case["inputs"][0]["shape"] for _, case in cases]
        assert shapes == [[9, 5], [2, 3], [11, 3]]
        assert "test_unbuilt.cpp:5" in warnings
        assert "NoSuchFunction" in warnings

    def test_verify_runs_the_file_and_sees_a_changed_tiler(self, tmp_path):
        file = tmp_path / "calls.jsonl"
        assert "wrote 9 cases" in process("cases", "--from", WINDOW, "--soc", B1, "-o", file).stdout
        assert "9 of 9 cases agree" in process("verify", file, "--from", WINDOW).stdout
        changed = copy_of("window", tmp_path)
        replace(changed / "op_host/window.cpp", "? 100 : 0", "? 200 : 0")
        result = process("verify", file, "--from", changed)
        assert (result.returncode, "8 of 9 cases agree" in result.stdout) == (1, True)

    def test_a_search_gets_no_call_that_should_be_refused(self):
        source = registry_of("window").tilers("Window", soc=B1)[0].call_source
        calls = source.shipped(optiling.platform(B1)).calls
        assert [len(call.example.inputs[0].shape) for call in calls] == [2] * 8
        rows = source.dtype_rows(optiling.platform(B1))
        assert [row[0] for row in rows] == ["float16", "float32"]
        assert source.dtype_rows(optiling.platform(PR)) is None

    def test_a_project_that_ships_no_calls_is_an_error(self, tmp_path):
        result = process(
            "cases", "--from", PROJECTS / "scale_rows", "--soc", B1, "-o", tmp_path / "a"
        )
        assert result.returncode == 2
        assert "found no calls for Ascend910B1" in result.stderr
        assert not (tmp_path / "a").exists()


def project_with(folder, texts):
    (folder / "op_host").mkdir()
    for name, text in texts.items():
        write(folder / name, text)
    return find_project(Source(folder))


def test_tests_are_known_by_their_text_and_ttk_files_by_their_name(tmp_path):
    faker = "gert::TilingContextFaker faker;"
    texts = {
        "tests/ut/ophost/tilling.cpp": faker,
        "tests/ut/ophost/by_header.cpp": '#include "helper.h"',
        "tests/ut/ophost/helper.h": faker,
        "tests/ut/ophost/test_infershape.cpp": "gert::InferShapeContextFaker faker;",
        "tests/ut/ophost/arch35/newer.cpp": faker,
        "tests/ut/op_kernel/test_kernel.cpp": faker,
        "tests/st/ttk_kernel_a.csv": "",
        "tests/st/ttk_aclnn_a.csv": "",
    }
    project = project_with(tmp_path, texts)
    names = [path.name for path in files.unit_tests(project, 2201)]
    assert names == ["by_header.cpp", "tilling.cpp"]
    assert [path.name for path in files.ttk_files(project, 2201)] == ["ttk_kernel_a.csv"]


@pytest.mark.parametrize(("shape", "format"), [([2, 3, 4, 5], "NCHW"), ([2, 3], "ND")])
def test_a_tests_nd_stands_for_the_operands_format_of_that_rank(shape, format):
    prototype = Prototype(
        "Pad", inputs=[Operand("x", formats=["NC1HWC0", "NCHW"])], outputs=[], dtypes=["float32"]
    )
    nd = 2
    x = {"shape": shape, "ori_shape": [], "dtype": 0, "format": nd, "ori_format": nd, "bytes": None}
    inputs, outputs = ({"tensors": tensors, "counts": []} for tensors in ([x], []))
    example = example_of({"inputs": inputs, "outputs": outputs, "attrs": []}, prototype)
    assert (example.inputs[0].format, example.inputs[0].ori_format) == (format, format)


def test_an_input_that_is_updated_in_place_may_be_given_as_the_output():
    prototype = Prototype("AddTo", inputs=["x", "sum"], outputs=["sum"], dtypes=["float32"])
    x = {"shape": [2], "ori_shape": [], "dtype": 0, "format": 2, "ori_format": 2, "bytes": None}
    inputs, outputs = ({"tensors": [each], "counts": []} for each in (x, x | {"shape": [3]}))
    example = example_of({"inputs": inputs, "outputs": outputs, "attrs": []}, prototype)
    assert [each.shape for each in example.inputs] == [(2,), (3,)]


def rows_of(folder, text):
    project = project_with(folder, {"op_host/config/ascend910b/copy_binary.json": text})
    prototype = Prototype("Copy", inputs=["x"], outputs=["y"], dtypes=["int8", "int16", "float16"])
    return binaries.dtype_rows(project, prototype, optiling.platform(B1))


def test_a_binary_that_only_moves_bytes_serves_all_dtypes_of_its_size(tmp_path):
    operand = {"dtype": "int16", "dtype_match_mode": "DtypeByte"}
    listing = {"op_type": "Copy", "op_list": [{"inputs": [operand], "outputs": [operand]}]}
    assert [row[0] for row in rows_of(tmp_path, json.dumps(listing))] == ["int16", "float16"]


@pytest.mark.parametrize("text", ["", "[]", '{"op_type": "Copy", "op_list": [3]}'])
def test_a_broken_list_of_binaries_narrows_nothing(tmp_path, text):
    with pytest.warns(OptilingWarning, match=r"copy_binary\.json is not used"):
        assert rows_of(tmp_path, text) is None


def test_a_layer_that_makes_zeros_may_prepare_the_outputs(tmp_path):
    assert not aclnn.prepares_outputs(find_project(Source(WINDOW)))
    texts = {"op_api/aclnn_a.cpp": "auto y = l0op::ZerosLike(x, executor);", "op_host/a.cpp": ""}
    assert aclnn.prepares_outputs(project_with(tmp_path, texts))


def test_only_code_of_the_aclnn_layer_guards_against_empty_tensors(tmp_path):
    assert aclnn.guards_empty(find_project(Source(WINDOW)))
    texts = {"op_api/aclnn_a.cpp": "// x->IsEmpty()", "op_host/a.cpp": "bool a = x.IsEmpty();"}
    assert not aclnn.guards_empty(project_with(tmp_path, texts))


@pytest.mark.compiles
def test_integer_ranges_are_not_legal_ones_if_a_script_rewrites_the_inputs(tmp_path):
    folder = copy_of("window", tmp_path)
    write(folder / "optiling.toml", 'exclude = ["tests/ut"]')
    write(folder / "tests/assets/inputs.py", "__input__ = {}")
    (line,) = process("cases", "--from", folder, "--soc", B1).stdout.splitlines()
    x, _, (part,), _ = json.loads(line)["inputs"]
    assert (x["value_range"], "value_range" in part) == ([-1, 1], False)
