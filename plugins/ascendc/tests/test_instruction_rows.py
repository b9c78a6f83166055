"""What every row of the instruction set must have."""

import runpy
from pathlib import Path

import instruction_table
from optiling_ascendc.kernel import dtypes

ROWS = list(instruction_table.rows())


def test_each_row_that_computes_has_a_test_of_its_values():
    files = [path for path in Path(__file__).parent.glob("test_*.py") if path != Path(__file__)]
    listing = (path for path in files if "\nTESTED = " in path.read_text("utf-8"))
    tested = {row for path in listing for row in runpy.run_path(str(path))["TESTED"]}
    assert tested == {f"{row.name}_{row.form}" for row in ROWS if row.computes}


def test_each_row_names_types_that_the_table_has():
    assert {row.dtypes for row in ROWS} - {row.instruction for row in dtypes.rows()} == {""}


def test_the_page_is_current():
    written = instruction_table.PAGE.read_text("utf-8")
    assert written == instruction_table.page(), "run python tests/instruction_table.py"
