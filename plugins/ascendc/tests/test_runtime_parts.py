"""A kernel's program has only those parts of the runtime that it calls."""

import pytest

from optiling_ascendc import compiler
from optiling_ascendc.compiler import Options
from optiling_ascendc.kernel import runtime

pytestmark = pytest.mark.compiles


def part_of(built):
    return compiler.inputs_of(built)[0].stem


def parts_for(objects):
    steps = [lambda each=each: each for each in objects]
    return {part_of(each) for each in runtime.for_program(steps)[len(steps) :]}


def test_the_usual_parts_need_no_other():
    assert parts_for([]) == {"observers", "isa", "machine", "program", "dtype_rows"}


@pytest.mark.parametrize("part", ["library", "registers", "cube"])
def test_all_that_a_rare_part_defines_leads_to_it(part, tmp_path):
    (built,) = (each for each in runtime.for_library([]) if part_of(each) == part)
    rows = map(str.split, compiler.run_tool("nm", "--portability", built).splitlines())
    symbols = [name for name, kind, *_ in rows if kind in "TDRB"]
    names = [runtime._name_in(symbol) for symbol in symbols]
    assert set(names) <= runtime._words_in(part)
    (source := tmp_path / "calls.cpp").write_text(
        f'extern "C" char {symbols[0]};\nvoid* used = &{symbols[0]};\n'
    )
    assert part in parts_for([compiler.compile_object(source, Options())])
