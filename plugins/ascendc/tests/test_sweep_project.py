"""Sweeps of a C++ project: its settings, and the lines that are reached."""

import json
import subprocess
import sys

import pytest

from host_support import copy_of, line_of, write

pytestmark = pytest.mark.compiles

CALLS = """
[[calls]]
extents = { rows = [1, 1000], width = [1, 4096], picks = [1, 200] }
inputs.table = { shape = ["rows", "width"] }
inputs.index = { shape = ["picks"], range = [0, "rows - 1"] }
attrs.mode = { choices = ["once", "twice"] }
"""
GENERATOR = """
from optiling import Tensor
from optiling.sampling import Example

def generate(sampler):
    rows = sampler.extent(1, 50)
    return Example([Tensor((rows, 8), "float32"), Tensor((1,), "int32", [rows - 1])])
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return copy_of("take_rows", tmp_path_factory.mktemp("sweep"))


def run(project, *words):
    words = ["sweep", "--from", project, "--soc", "Ascend910B1", "-n", 5, *words]
    command = [sys.executable, "-m", "optiling", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def sweep(project, settings, *words):
    write(project / "optiling.toml", settings)
    result = run(project, "--json", *words)
    return result, json.loads(result.stdout)


def is_reached(report, project, mark):
    line = line_of(project / "op_kernel/take_rows.cpp", mark)
    return not any(
        each["first"] <= line <= each["last"] for each in report["coverage"]["unreached"]
    )


def test_stated_calls_pass_strictly_and_what_they_leave_out_is_named(project):
    result, report = sweep(project, CALLS, "--strict")
    assert (result.returncode, report["status"], report["calls_from"]) == (0, "ok", "settings")
    marks = ("// doubles", "// negates", "// loads the bias")
    assert [is_reached(report, project, mark) for mark in marks] == [True, False, False]
    coverage = report["coverage"]
    assert coverage.keys() == {"reached", "lines", "unreached"}
    assert {each["file"] for each in coverage["unreached"]} == {
        str(project / "op_kernel/take_rows.cpp")
    }
    share = 100 * coverage["reached"] // coverage["lines"]
    result, again = sweep(project, CALLS, "--min-coverage", str(share + 1))
    assert (result.returncode, again) == (1, report)
    assert f"reached {share}% of the kernel's" in result.stderr


def test_a_guess_finds_the_optional_input_the_text_and_the_number_that_reach_all_lines(project):
    result, report = sweep(project, "", "--min-coverage", "100")
    assert (result.returncode, report["calls_from"], report["coverage"]["unreached"]) == (
        0,
        "guess",
        [],
    )


def test_a_fault_behind_an_optional_input_is_found_with_no_help(project):
    _, report = sweep(project, "", "-D", "FAULT")
    line = line_of(project / "op_kernel/take_rows.cpp", "// loads the bias")
    faults = [(each["rule"], each["line"]) for each in report["failures"]]
    assert ("tile-over-buffer", line) in faults


def test_the_settings_may_name_a_generator(project):
    write(project / "calls.py", GENERATOR)
    _, report = sweep(project, 'generator = "calls.py:generate"')
    assert (report["status"], report["calls_from"], report["refused"]) == ("ok", "generator", 0)


def test_a_case_file_whose_rows_are_all_for_another_chip_is_refused(project, tmp_path):
    table = "op_name,input_shapes,input_dtypes,soc_series\n"
    write(
        tmp_path / "calls.csv",
        table + "take_rows,\"((4,8),(2,))\",\"('float32','int32')\",Ascend950\n",
    )
    write(project / "optiling.toml", "")
    result = run(project, "--cases", tmp_path / "calls.csv")
    assert result.returncode == 2
    assert "every row was skipped: 1 for another soc_series" in result.stderr
    assert "has no call of TakeRows" in result.stderr
