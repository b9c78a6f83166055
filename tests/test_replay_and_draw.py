import sys
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest

import optiling
from optiling import Tensor, Tiling, TilingRefused
from optiling._checking.check import judge
from optiling._checking.subject import subject_of
from optiling._drawing.owners import TWICE, UNWRITTEN, owner_map
from optiling.kernel import cut
from support import B1, PR, Count, X, answering, registry_of, rules


def copying(shift):
    """An operator that should copy x to y, and reads `shift` elements off."""

    def describe(launch):
        for _ in launch.cores():
            for tile in launch.loop(cut(launch.data.elements, 4)):
                x = launch.read("x", tile.start * (1 - shift), tile.length, None)
                launch.write("y", tile.start, tile.length, None, x)

    tiler = answering(0).layout(Count).kernel(describe).definition(lambda call, x: [x])
    return registry_of(tiler)


def test_replay_sees_a_wrong_read_that_check_cannot():
    x = [np.arange(8, dtype="float32")]
    assert optiling.replay("Op", x, soc=B1, registry=copying(0)).status == "ok"
    assert optiling.check("Op", x, soc=B1, registry=copying(1)).status == "ok"
    (finding,) = optiling.replay("Op", x, soc=B1, registry=copying(1)).findings
    assert (finding.rule, finding.element, finding.core, finding.tile) == ("wrong-value", 4, 0, "1")
    assert "gets 0.0 from core 0, tile 1, but the definition gives 4.0; 4 of 8" in finding.message


def test_replay_of_an_altered_result_shows_the_wrong_values():
    x = Tensor((3, 3), "float32")
    good = optiling.tile("Triu", [x], soc=PR)
    bad = Tiling(attrs.evolve(good.data, high_mask=[311 ^ 8]), good.tiling_key, 1)
    report = optiling.replay("Triu", [x], soc=PR, result=bad)
    assert rules(report) == {"wrong-value", "operand-mismatch"}
    assert report.findings[0].element == 3


def test_replay_keeps_to_its_limits_and_says_what_it_cannot_do():
    with pytest.raises(TilingRefused, match="past the limit of 2147483648"):
        optiling.replay("Sigmoid", [Tensor((2**40,), "float16")], soc=B1)
    x = Tensor((2**22,), "float32")
    slow = Tiling(attrs.evolve(optiling.tile("Sigmoid", [x], soc=B1).data, tile_length=1), 0, 48)
    with pytest.raises(TilingRefused, match="8388608 copies"):
        optiling.replay("Sigmoid", [x], soc=B1, result=slow)
    assert optiling.replay("Abs", [X], soc=PR).status == "unchecked"


def owners(op, inputs, soc, result=None):
    subject = subject_of(op, inputs, None, None, soc, None, result, None)
    return owner_map(subject.call, judge(subject)[1])


def test_the_picture_shows_each_cores_part():
    x = Tensor((4, 4096), "float32")  # 64 KiB: four cores, a row each
    assert [set(row) for row in owners("Sigmoid", [x], B1).cells] == [{0}, {1}, {2}, {3}]
    data = optiling.tile("Sigmoid", [x], soc=B1).tiling_data
    for block_dim, last in ((3, UNWRITTEN), (5, TWICE)):
        assert set(owners("Sigmoid", [x], B1, Tiling(data, 0, block_dim)).cells[3]) == {last}


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["Triu", "--soc", PR, "int8:128x4096"], 0),
        (["Sigmoid", "--soc", B1, "float16:0"], 0),
        (["ForeachAddList", "--soc", B1, "fp16:900+fp16:7x9", "fp16:900+fp16:7x9", "fp16:1"], 0),
        (["Equal", "--soc", B1, "int8:4386349537", "int8:4386349537"], 1),
        (["Softsign", "--soc", PR, "float16:0"], 1),
    ],
)
def test_draw_writes_an_svg(cli, tmp_path, words, status):
    assert cli("draw", *words, "-o", tmp_path / "a.svg").exit_code == status
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_names_in_a_picture_are_text_and_not_markup(tmp_path):
    chip = attrs.evolve(optiling.platform(B1), name=r"$\frac{$ <b>")
    optiling.draw("Sigmoid", [X], soc=chip, path=tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_draw_refuses_what_it_cannot_do(cli, tmp_path):
    case = ["Sigmoid", "--soc", B1, "fp16:8"]
    for path, message in (
        (tmp_path / "a.gif", ".png or .svg"),
        (tmp_path / "no/a.png", "cannot write"),
    ):
        result = cli("draw", *case, "-o", path)
        assert (result.exit_code, message in result.stderr) == (2, True)
    result = cli("draw", "ReduceSum", "--soc", PR, "fp16:8", "int32:1=0", "-o", tmp_path / "a.png")
    assert "has no kernel" in result.stderr


@pytest.mark.parametrize(
    ("command", "package"), [(["replay"], "numpy"), (["draw", "-o", "a.png"], "matplotlib")]
)
def test_a_missing_extra_is_named_with_its_install_command(cli, monkeypatch, command, package):
    monkeypatch.setitem(sys.modules, package, None)
    result = cli(*command, "Sigmoid", "--soc", B1, "fp16:8")
    assert result.exit_code == 2
    assert f"pip install {package}" in result.stderr
