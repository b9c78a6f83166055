"""The pytest plugin and the conformance check."""

import itertools
import json
import subprocess
import sys

import pytest

from optiling import Tiling, impl_op_optiling
from optiling.testing import assert_conforms
from support import B1, Count, answering, prototype, registry_of

TEST = """
import pytest

@pytest.mark.optiling_cases("cases.jsonl")
def test_case(optiling_case):
    optiling_case.verify()
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_it.py").write_text(TEST)

    def run_pytest(*options):
        command = [sys.executable, "-m", "pytest", "-q", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    return run_pytest


def case(dtype, **more):
    return {"op": "Sigmoid", "soc": B1, "inputs": [{"shape": [1], "dtype": dtype}], **more}


def test_cases_are_reported_apart_and_recording_keeps_all_else(run, tmp_path):
    path = tmp_path / "cases.jsonl"
    wrong = {"status": "ok", "tiling_key": 0, "block_dim": 1, "data": "00" * 32}
    agreeing = json.dumps(case("int8", expect={"status": "crash"}), separators=(",", ":"))
    named = json.dumps(case("float32", name="small", memo="备注", expect=wrong))
    path.write_text("\n".join([named, "", agreeing, json.dumps(case("bool"))]))
    output = run()
    for part in ("cases.jsonl:1-small", "formerLength: expected 0, got 128", "2 failed, 1 passed"):
        assert part in output
    assert "3 passed" in run("--optiling-record")
    first, blank, second, third = path.read_text("utf-8").splitlines()
    assert (json.loads(first)["memo"], json.loads(first)["expect"]["workspaces"]) == (
        "备注",
        [2**24],
    )
    assert (blank, second, json.loads(third)["expect"]) == ("", agreeing, {"status": "refused"})


def test_recording_leaves_a_file_with_a_bad_line_alone(run, tmp_path):
    text = json.dumps(case("float32")) + "\noops\n"
    (tmp_path / "cases.jsonl").write_text(text)
    assert "left as it was: line 2" in run("--optiling-record")
    assert (tmp_path / "cases.jsonl").read_text() == text


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def save(path, *cases):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in cases))


@pytest.mark.parametrize("paths", ['"a/c.jsonl", "b/c.jsonl"', '"a/c.jsonl")\n@mark("b/c.jsonl"'])
def test_files_of_one_name_and_stacked_markers_all_run(run, tmp_path, paths):
    for folder, block_dim in (("a", 2), ("b", 1)):
        save(tmp_path / folder / "c.jsonl", case("float32", expect={"block_dim": block_dim}))
    test = TEST.replace('"cases.jsonl"', paths).replace("@mark", "@pytest.mark.optiling_cases")
    (tmp_path / "test_it.py").write_text(test)
    output = run()
    assert "1 failed, 1 passed" in output
    assert "FAILED test_it.py::test_case[a/c.jsonl:1" in output


def test_recording_touches_only_what_ran_and_keeps_links_and_notes(run, tmp_path):
    real, link = tmp_path / "real.jsonl", tmp_path / "cases.jsonl"
    expect = {"block_dim": 9, "words": "1", "why": "a note"}
    cases = [case("float32", name=name, expect=expect) for name in ("one", "two")]
    save(real, *cases)
    link.symlink_to(real)
    run("--optiling-record", "--collect-only")
    assert lines_of(real) == cases
    real.chmod(0o444)
    assert "it is read-only" in run("--optiling-record")
    assert lines_of(real) == cases
    real.chmod(0o640)
    assert "1 passed" in run("--optiling-record", "-k", "two")
    recorded = {"status": "ok", "block_dim": 1, "words": "0 128 1 16360 ", "why": "a note"}
    assert [each["expect"] for each in lines_of(real)] == [expect, recorded]
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_a_typing_mistake_is_not_recorded_as_a_refusal(run, tmp_path):
    mistyped = case("flaot16", expect={"block_dim": 1})
    save(tmp_path / "cases.jsonl", mistyped)
    assert "left as it was: line 1: unknown dtype 'flaot16'" in run("--optiling-record")
    assert lines_of(tmp_path / "cases.jsonl") == [mistyped]


def test_the_plugin_loads_in_a_pytest_that_lacks_its_types():
    code = (
        "import pytest; del pytest.Parser, pytest.Config, pytest.Metafunc; import optiling.testing"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def tiler(key):
    def tile(context):
        return Tiling(Count(0), key(context.input(0)), 1)

    return impl_op_optiling(prototype()).tiling(tile).layout(Count)


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (tiler(lambda x, turns=itertools.count(): next(turns)), "two different results"),  # noqa: B008
        (tiler(lambda x: x.shape[0]), "must tile or refuse.*IndexError"),
        (tiler(lambda x: -1), "none of 20 generated cases was tiled"),
        (answering(0), "declares no .layout"),
        (answering(0).layout(Count).tiling(lambda context: Tiling(b"1", 0, 1)), "takes 8 bytes"),
    ],
)
def test_conformance_fails_where_it_should(broken, message):
    with pytest.raises(AssertionError, match=message):
        assert_conforms("Op", registry=registry_of(broken))


def test_conformance_needs_the_entry_point():
    with pytest.raises(AssertionError, match="unknown operator"):
        assert_conforms("NotInstalled")


def test_the_plugin_is_cheap_to_import():
    code = "import sys, optiling.testing; print([m for m in sys.modules if m.startswith(%r)])"
    heavy = ("numpy", "rich", "click", "optiling_", "optiling._checking", "optiling._cases")
    assert subprocess.check_output([sys.executable, "-c", code % (heavy,)]).strip() == b"[]"
