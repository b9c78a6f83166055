"""What a chip can run: `list --soc`, and the warning of `tile`."""

import json

import pytest

from support import B1, PR, ROOT


def runs_on(cli, soc, *options):
    return {line["op"] for line in cli("list", "--soc", soc, "--json", *options).lines()}


def test_an_operator_needs_a_tiler_and_a_kernel_for_the_chip(cli):
    older, newer = runs_on(cli, B1), runs_on(cli, PR)
    assert {"Sigmoid", "IsInf", "ForeachCopy"} <= older & newer
    assert {"ForeachAbs", "RopeQuantKvcache"} <= older - newer  # the second tiles on any chip
    assert {"Abs", "Triu", "ReduceSum"} <= newer - older  # so does Triu; ReduceSum describes none
    assert runs_on(cli, "Ascend310B1") == set()


def test_an_unknown_soc_is_refused(cli):
    result = cli("list", "--soc", "Ascend911")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Ascend911" in result.stderr


def test_a_path_is_filtered_too(cli, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "import optiling\n"
        "tilers = optiling.Registry().tilers('Triu') + optiling.Registry().tilers('ForeachAbs')\n"
    )
    assert [runs_on(cli, soc, "--from", path) for soc in (B1, PR)] == [{"ForeachAbs"}, {"Triu"}]


def test_tile_warns_once_on_standard_error(cli):
    case = {"op": "Triu", "soc": B1, "inputs": [{"shape": [4, 4], "dtype": "float16"}]}
    result = cli("tile", "--cases", "-", "--json", stdin=f"{json.dumps(case)}\n" * 3)
    assert (result.exit_code, [line["status"] for line in result.lines()]) == (0, ["ok"] * 3)
    (warning,) = result.stderr.splitlines()
    assert warning.startswith("warning: Ascend910B1 cannot run this tiling of Triu")
    assert "3510" in warning


@pytest.mark.parametrize(
    "words", [["Triu", "fp16:4x4"], ["ReduceSum", "fp16:4x4", "int32:1=0"]], ids=str
)
def test_tile_is_silent_where_the_kernel_is_built(cli, words):
    result = cli("tile", *words, "--soc", PR)
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.compiles
def test_tile_builds_no_kernel_for_the_warning(cli, monkeypatch):
    monkeypatch.delattr("optiling_ascendc.kernel.tracer.Tracer")
    project = ROOT / "docs/examples/add_custom"
    result = cli("tile", "AddCustom", "--from", project, "--soc", B1, "fp16:8x2048", "fp16:8x2048")
    assert (result.exit_code, result.stderr) == (0, "")
