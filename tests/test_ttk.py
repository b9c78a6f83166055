import csv
import io

import pytest

import optiling
from optiling import Tensor
from support import PR

HEADER = ["testcase_name", "op_name", "input_shapes", "input_dtypes", "output_shapes"]
HEADER += ["output_dtypes", "attributes", "is_enabled", "input_as_list_distribution", "remark"]
GLU = [
    "一号",
    "glu_grad",
    "((4, 3), (8, 3))",
    "('fp16',)",
    "((8, 3),)",
    "('fp16',)",
    "{'dim': 0}",
    "TRUE",
    "",
    "a, b",
]


def text_of(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def tile(cli, tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "用例.CSV").write_bytes(text.encode(encoding))
        return cli("tile", "--cases", tmp_path / "用例.CSV", "--soc", PR, "--json")

    return run


@pytest.mark.parametrize(
    "text",
    [
        text_of(HEADER, GLU),
        "\ufeff" + text_of(HEADER, GLU, delimiter=";", quoting=csv.QUOTE_ALL),
        text_of(HEADER, GLU, delimiter="\t", lineterminator="\n"),
        text_of(["Cases for op_name tests"], [], HEADER, [""] * 10, GLU, [], HEADER),
        text_of(HEADER[::-1], GLU[::-1]),
        text_of(
            [f" {name.title().replace('_', ' ')} " for name in HEADER],
            [f" {cell.upper()} " for cell in GLU],
        ),
        text_of(HEADER, GLU[:7], [*GLU[:7], "0"], [*GLU[:7], "false"]),
    ],
)
def test_files_as_people_save_them(tile, text):
    (line,) = tile(text).lines()
    assert (line["name"], line["tiling_key"], line["fields"]["ny"]) == ("一号", 1, 12)


def tensors(dtype, *shapes):
    return [Tensor(shape, dtype) for shape in shapes]


LISTS = [tensors("float16", (3,), (2, 2))] * 2 + tensors("float16", ())
X = Tensor((4, 64), "float16")


@pytest.mark.parametrize(
    ("row", "op", "inputs", "outputs", "attrs"),
    [
        (
            ["add", "[[3, 1], [5]]", "bf16", "ELEWISE", "['bf16']", "{'dynamic_shape': '[[-2]]'}"],
            "Add",
            tensors("bf16", (3, 1), (5,)),
            None,
            None,
        ),
        (
            ["real_div", "((99999,), ())", "'int32'", "ELEWISE", "('float',)"],
            "RealDiv",
            tensors("int32", (99999,), ()),
            tensors("float32", (99999,)),
            None,
        ),
        (["abs", "((4, 64))", "(fp16)"], "Abs", [X], None, None),
        (
            [
                "nan_to_num",
                "((4, 64),)",
                "fp16",
                "",
                "",
                "{'nan': nan, 'posinf': inf, 'neginf': -inf}",
            ],
            "NanToNum",
            [X],
            None,
            {"nan": float("nan"), "posinf": float("inf"), "neginf": float("-inf")},
        ),
        (
            [
                "reduce_max",
                "((4, 64), (1,))",
                "('fp16', 'int64')",
                "",
                "",
                "{'axes': -1, 'keep_dims': True}",
            ],
            "ReduceMax",
            [X, Tensor((1,), "int64", [1])],
            None,
            None,
        ),
        (
            ["mish_grad", "((4, 64), (4, 64), None)", "('fp16', 'fp16', None)"],
            "MishGrad",
            [X, X],
            None,
            None,
        ),
        (
            [
                "foreach_add_list",
                "(((3,), (2, 2)), ((3,), (2, 2)), ())",
                "(('fp16', 'fp16'), 'half', 'fp16')",
            ],
            "ForeachAddList",
            LISTS,
            None,
            None,
        ),
        (
            [
                "foreach_add_list",
                "((3,), (2, 2), (3,), (2, 2), ())",
                "('fp16',)",
                "",
                "",
                "",
                "",
                "(2, 2, 0)",
            ],
            "ForeachAddList",
            LISTS,
            None,
            None,
        ),
    ],
)
def test_a_row_means_the_call_that_it_spells(tile, row, op, inputs, outputs, attrs):
    (line,) = tile(text_of(HEADER, ["", *row])).lines()
    assert line.get("data") == optiling.tile(op, inputs, outputs, attrs, soc=PR).tiling_data.hex()


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (2, "((2 ** 2, 3), (8, 3))", "input_shapes: '((2 ** 2, 3), (8, 3))' is no literal"),
        (6, "{'dim': int('0')}", "is no literal"),
        (6, "[0]", "accepted: a dict"),
        (2, "(" * 999, "nested deeper"),
        (2, "-" * 100_000 + "1", "is no literal"),
        (2, "1" * 200_000, "field limit"),
        (2, "", "no input_shapes"),
        (3, "('fp16', 'fp32', 'int8')", "3 entries for 2 tensors"),
        (7, "maybe", "is_enabled is 'maybe'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_numbered_and_the_others_go_on(tile, column, cell, message):
    bad = [cell if at == column else each for at, each in enumerate(GLU)]
    first, second = tile(text_of(["title"], HEADER, bad, GLU)).lines()
    assert (first["status"], second["status"]) == ("refused", "ok")
    assert first["message"].startswith("line 3: ")
    assert message in first["message"]


def test_another_encoding_matters_only_in_the_cells_that_are_read(tile):
    lines = tile(text_of(HEADER, ["plain", *GLU[1:9], "备注"], GLU), "gbk").lines()
    assert lines[0]["status"] == "ok"
    assert "save the file as UTF-8" in lines[1]["message"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("testcase_name,api_name,tensor_view_shapes", "aclnn cases"),
        ("op_name,stc_inputs", "legacy format"),
        ("op_name,input_shapes,input_dtypes,Input_Shapes", "input_shapes twice"),
        ("a,b", "no TTK file"),
    ],
)
def test_other_files_are_told_apart(tile, header, message):
    result = tile(header + "\n1,2\n")
    assert (result.exit_code, message in result.stderr) == (2, True)
