import csv
import io
import math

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
    def run(text, encoding="utf-8", *options):
        (tmp_path / "用例.CSV").write_bytes(text.encode(encoding))
        return cli("tile", "--cases", tmp_path / "用例.CSV", "--soc", PR, "--json", *options)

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
        (2, "((len('ab'), 3),)", "input_shapes: \"((len('ab'), 3),)\" is no literal"),
        (2, "((9 ** 9 ** 9, 3),)", "is no literal"),
        (2, "(((1,) * 4096,) * 4096,) * 4096", "is no literal"),
        (2, "((1 // 0, 3),)", "is no literal"),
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
    assert "--encoding" in lines[1]["message"]
    (line,) = tile(text_of(HEADER, GLU), "gbk", "--encoding", "GBK").lines()
    assert (line["name"], line["status"]) == ("一号", "ok")
    assert "unknown encoding" in tile("", "gbk", "--encoding", "rot13").stderr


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


@pytest.fixture
def one(tile):
    """Tiles a file of one row, which is given by column."""

    def run(op, shapes, dtypes, **columns):
        row = {"op_name": op, "input_shapes": shapes, "input_dtypes": dtypes} | columns
        return tile(text_of(row, row.values()))

    return run


def test_attribute_columns_merge_and_the_later_wins(one):
    columns = {"attributes1": "{'axes': [0]}", "attributes": "{'axes': [1]}"}
    (line,) = one("softmax_v2", "((64, 1024),)", "fp32", **columns).lines()
    assert (line["tiling_key"], line["block_dim"]) == (10000, 16)


@pytest.mark.parametrize("column", ["attribute", "attrs", "Atributes", "attributes_1"])
def test_a_misnamed_column_of_attributes_is_named_and_read(one, column):
    result = one("triu", "((2, 100, 100),)", "fp32", **{column: "{'diagonal': 100}"})
    assert result.lines()[0]["tiling_key"] == 4  # all zeros
    assert repr(column.lower()) in result.stderr


def test_another_misnamed_column_is_named(one):
    result = one("abs", "((4,),)", "fp32", output_dtype="fp16")
    assert "'output_dtype' is skipped; did you mean 'output_dtypes'" in result.stderr


def test_an_open_quote_costs_only_its_own_row(tile):
    header, row = "op_name,input_shapes,input_dtypes,remark\n", 'abs,"((4, 4),)",fp16,'
    first, *others = tile(f'{header}{row}"oops\n{row}\n{row}"two\nlines" \n{row}\n').lines()
    assert first["message"] == "line 2: a quote is opened and not closed"
    assert [line["status"] for line in others] == ["ok"] * 3
    bare = 'abs,[[4]],fp16,"oops\nabs,[[4]],fp16,\n'
    assert [line["status"] for line in tile(header + bare).lines()] == ["refused", "ok"]


def test_undeclared_attributes_are_dropped_with_one_warning(tile):
    rows = [["asin", "((4,),)", "fp16", f"{{'{name}': 1}}"] for name in ("is_contiguous", "#x")]
    result = tile(text_of(["op_name", "input_shapes", "input_dtypes", "attributes"], *rows * 2))
    assert [line["status"] for line in result.lines()] == ["ok"] * 4
    (warning,) = result.stderr.splitlines()
    assert "'is_contiguous' of Asin (line 2), '#x' of Asin (line 3)" in warning


@pytest.mark.parametrize(
    ("column", "cell", "runs"),
    [
        ("soc_series", "('-Ascend950',)", False),
        ("soc_series", "-Ascend950", False),
        ("soc_series", "('Ascend910B', '-Ascend310P')", False),
        ("soc_series", "('Ascend910B', 'Ascend950')", True),
        ("soc_series", "'-Ascend910B'", True),
        ("soc_series", "None", True),
        ("is_enabled", "None", False),
        ("is_enabled", "2", True),
    ],
)
def test_which_rows_run(one, column, cell, runs):
    assert len(one("abs", "((4,),)", "fp16", **{column: cell}).lines()) == runs


AXIS = Tensor([1], "int32", [1])
SUM = "ReduceSum", [X, AXIS], None
ADD = "Add", [X, X], None
FIVE = "((4, 64), (4, 64), (1,), (4, 64), (1,))"
ONE = Tensor([1], "float16")


@pytest.mark.parametrize(
    ("shapes", "dtypes", "columns", "call"),
    [
        ("((2*2, 2**6),) * 2", "f16", {}, ADD),
        ("((4, 64), (4, 64))", "F16", {"input_ori_shapes": "((-1, -1), (-2,))"}, ADD),
        ("((4, 64), (4, 64))", "fp16", {"output_shapes": "ELEWISE(1, None)"}, ADD),
        (
            "((4, 64), (4, 64))",
            "fp16",
            {"output_shapes": "ELEWISE", "output_ori_shapes": "ELEWISE"},
            ADD,
        ),
        ("((4, 64), (4, 64))", "fp16", {"input_formats": "FRACTAL_NZ"}, ADD),
        ("((4, 64), (1,))", "('f16', 's32')", {"attributes": "{'axis': 1}"}, SUM),
        ("((4, 64), (7,))", "('f16', None)", {"attributes": "{'axes_in__': [1]}"}, SUM),
        (
            "((4, 64), ())",
            "('f16',)",
            {"attributes": "{'axes': 1}", "output_shapes": "REDUCE"},
            SUM,
        ),
        ("((4, 64),)", "f16", {"attributes": "{'axes': 1, 'keepdims': True}"}, SUM),
        (
            "((4, 64),)",
            "f16",
            {"attributes": "{'nan_in__': 2.5, 'posinf': float('inf'), 'neginf': -float('inf')}"},
            ("NanToNum", [X], {"nan": 2.5, "posinf": math.inf, "neginf": -math.inf}),
        ),
        (
            FIVE,
            "f16",
            {"attributes": "{'use_locking': True}", "input_formats": "('NCHW', 'NHWC')"},
            ("ApplyMomentum", [X, X, ONE, X, ONE], None),
        ),
        (
            "(((3,), (2, 2)), ((3,), (2, 2)), ())",
            "f16",
            {"output_shapes": "ELEWISE"},
            ("ForeachAddList", LISTS, None),
        ),
    ],
)
def test_ttks_short_forms(one, shapes, dtypes, columns, call):
    op, inputs, attrs = call
    (line,) = one(op, shapes, dtypes, output_dtypes="f16", **columns).lines()
    assert line.get("data") == optiling.tile(op, inputs, None, attrs, soc=PR).tiling_data.hex()


def test_a_table_on_standard_input(cli):
    text = text_of(["My cases"], HEADER, GLU)
    (line,) = cli("tile", "--cases", "-", "--soc", PR, "--json", stdin=text).lines()
    assert line["fields"]["ny"] == 12
    result = cli("tile", "--cases", "-", stdin="a,b\n1,2\n")
    assert (result.exit_code, result.stdout, "no JSON Lines" in result.stderr) == (2, "", True)
