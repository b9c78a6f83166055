"""Sound C++ operators, in both styles of registration."""

import json
import struct
from importlib.metadata import entry_points

import pytest
from click.testing import CliRunner

import optiling
from host_support import B1, MATRIX, PR, PROJECTS, command, registry_of
from optiling import OptilingWarning, Tensor, TilingRefused
from optiling.cann import do_op_tiling
from optiling.loading import Source
from optiling.testing import assert_conforms
from optiling_ascendc.host.operators import host_operators
from optiling_ascendc.project import find_project

pytestmark = pytest.mark.compiles
SCALE_ROWS = ["ScaleRows", "--from", PROJECTS / "scale_rows", "--soc", B1]
# 1000 rows on 48 cores are 21 each, and 13 on the last. A nested class is aligned and padded to 8.
SCALE_ROWS_BYTES = struct.pack("<B7xIIH6x3H2xf4x", 2, 21, 13, 48, 1000, 333, 0, 0.5)
HALF, COUNT = Tensor((8,), "float16"), Tensor((1,), "int64", [7])


def cli(*words):
    main = entry_points(group="console_scripts")["optiling"].load()
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def pick():
    return registry_of("pick")


def test_macro_data_has_canns_layout_and_its_names():
    tiling = registry_of("scale_rows").tile("ScaleRows", [MATRIX], soc=B1)
    assert tiling == optiling.Tiling(SCALE_ROWS_BYTES, 1, 48, [2**24])
    assert tiling.fields == {
        "elementBytes": 2,
        "rows": {"perCore": 21, "lastCore": 13, "cores": 48},
        "extents": [1000, 333, 0],
        "factor": 0.5,
    }


def test_what_the_tiler_prints_stays_out_of_the_json():
    (line,) = command("tile", *SCALE_ROWS, "float16:1000x333", "-D", "SCALE_ROWS_KEY=7")
    assert (line["status"], line["tiling_key"], line["data"]) == ("ok", 7, SCALE_ROWS_BYTES.hex())


def test_a_refusal_has_the_tilers_words():
    with pytest.raises(TilingRefused, match=r"but has 1 axes \(scale_rows.cpp:\d+\)"):
        registry_of("scale_rows").tile("ScaleRows", [HALF], soc=B1)


def test_a_limit_on_the_cores_reaches_the_tiler():
    soc = optiling.platform(B1).limit_cores(10)
    assert registry_of("scale_rows").tile("ScaleRows", [MATRIX], soc=soc).block_dim == 10


def test_a_chip_that_the_definition_does_not_name_warns():
    with pytest.warns(OptilingWarning, match="no AddConfig for Ascend310P"):
        tiling = registry_of("scale_rows").tile("ScaleRows", [MATRIX], soc="Ascend310P3")
    assert (tiling.block_dim, tiling.workspaces) == (8, (2**21,))


def test_the_other_commands_work(tmp_path):
    case = {"op": "ScaleRows", "soc": B1, "inputs": [{"shape": [1000, 333], "dtype": "float16"}]}
    for block_dim, status in ((48, 0), (47, 1)):
        expect = {"status": "ok", "tiling_key": 1, "block_dim": block_dim, "workspaces": [2**24]}
        expect["data"] = SCALE_ROWS_BYTES.hex()
        (tmp_path / "cases.jsonl").write_text(json.dumps(case | {"expect": expect}))
        assert cli("verify", tmp_path / "cases.jsonl", *SCALE_ROWS[1:3]).exit_code == status
    assert "RowSplit rows;" in cli("header", *SCALE_ROWS[:3]).stdout
    assert "lastCore" in cli("decode", *SCALE_ROWS, "--key", 1, SCALE_ROWS_BYTES.hex()).stdout
    assert "factor" in cli("list", *SCALE_ROWS[:3]).stdout
    assert "unchecked" in cli("check", *SCALE_ROWS, "float16:1000x333", "--json").stdout
    assert cli("sweep", *SCALE_ROWS, "-n", 20).exit_code == 0
    assert_conforms("ScaleRows", registry=registry_of("scale_rows"))


def test_canns_entry_point_works(monkeypatch):
    monkeypatch.setattr("optiling.cann.default_registry", registry_of("scale_rows"))
    monkeypatch.setenv("SOC_VERSION", B1)
    tensor = {"shape": [1000, 333], "ori_shape": [1000, 333], "dtype": "float16"}
    result = do_op_tiling("ScaleRows", {}, [tensor], [tensor])
    assert (result["tiling_data"], result["block_dim"]) == (SCALE_ROWS_BYTES, 48)


def test_a_plain_struct_is_named_from_debug_information(pick):
    tiling = pick.tile("Pick", [None, [HALF] * 3, COUNT], soc=B1)
    assert tiling.fields == {
        "count": 7,
        "tensors": 3,
        "ubBytes": 196352,
        "axis": -1,
        "mode": 0,
        "hasMask": False,
        "lastFlag": True,
        "weight": 0.25,
        "sizes": [2, 3],
        "pads": [[1, 0], [4, 5]],
        "outputBytes": 14,
    }
    # float16 is 1, and 16 stands fifth among 1, 2, 3, 8, 16.
    assert (tiling.tiling_key, tiling.workspaces) == (1 + (4 << 8), ())


def test_every_kind_of_attribute_and_an_optional_input_arrive(pick):
    attrs = {"axis": 2**32 + 5, "widen": True, "mode": "最后", "sizes": [9, 8]}
    attrs |= {"weights": [1.5, 2], "flags": [True, False], "pads": [[], [6]]}
    inputs = [Tensor((8,), "bool"), [HALF], Tensor((), "int32", 5)]
    tiling = pick.tile("Pick", inputs, soc=B1, attrs=attrs)
    assert tiling.fields == {
        "count": 5,
        "tensors": 1,
        "ubBytes": 196352,
        "axis": 5,
        "mode": 1,
        "hasMask": True,
        "lastFlag": False,
        "weight": 1.5,
        "sizes": [9, 8],
        "pads": [[0, 0], [6, 0]],
        "outputBytes": 20,
    }
    assert tiling.tiling_key == 1 + (4 << 8) + (1 << 12)


def test_given_outputs_are_taken_as_they_are(pick):
    outputs = [[Tensor((100,), "float32")]]
    tiling = pick.tile("Pick", [None, [HALF], COUNT], soc=B1, outputs=outputs)
    assert tiling.fields["outputBytes"] == 400


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (Tensor((1,), "int32"), "input count: the tiling depends on its values"),
        (Tensor((1,), "int16", [1]), "accepted: int32, int64"),
        (Tensor((1,), "int32", [-2]), "invalid value of count: -2; accepted: 0 or more"),
    ],
)
def test_bad_counts(pick, count, message):
    with pytest.raises(TilingRefused, match=message):
        pick.tile("Pick", [None, [HALF], count], soc=B1, outputs=[[HALF]])


def test_an_architecture_has_its_own_dtypes_and_templates(pick):
    def tile(count, dtype="bfloat16"):
        return pick.tile("Pick", [None, [Tensor((8,), dtype)] * count, COUNT], soc=PR)

    assert [(tile(n).tiling_key, tile(n).fields) for n in (1, 2)] == [
        (1, {"count": 1}),
        (3, {"count": 2}),
    ]
    assert tile(1).block_dim == 64
    with pytest.raises(TilingRefused, match="none of the 2 tiling templates"):
        tile(4)
    with pytest.raises(TilingRefused, match="accepted: bfloat16"):
        tile(1, "float16")


def test_without_a_soc_each_configured_family_has_a_tiler():
    found = host_operators(find_project(Source(PROJECTS / "pick")), None)
    assert {each.tiler.name: each.entries for each in found} == {
        "ascend910b": {},
        "ascend950": {"opFile.value": "pick_apt"},
    }


def test_what_a_kernel_needs_of_the_host():
    (found,) = host_operators(find_project(Source(PROJECTS / "scale_rows")), None)
    assert found.init_values == {"y": 0}
    assert {key: layout.c_type for key, layout in found.classes.items()} == {
        None: "ScaleRowsTilingData"
    }
