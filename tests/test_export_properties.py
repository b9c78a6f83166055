"""Random functions give the same in Python and in C++, under the undefined-behaviour sanitizer."""

import ast
import collections
import os
import sys

import pytest

import random_tilers
from exported import Program, from_text, in_python
from optiling import Tensor, Tiling, to_float32
from optiling.export import NotExportable
from support import B1

pytestmark = pytest.mark.compiles
FUNCTIONS, CALLS = 40, 40


class Watch:
    """Runs a module whose expressions each report their value, to see if one passes a limit."""

    def __init__(self, text):
        self.is_past, self.names = False, {"watch": self.see}
        tree = _Reporting().visit(ast.parse(text.partition("def tile")[0]))
        exec(compile(ast.fix_missing_locations(tree), "", "exec"), self.names)

    def see(self, value):
        items = value if isinstance(value, tuple | list) else [value]
        self.is_past |= len(items) > 256
        self.is_past |= any(isinstance(n, int) and not -(2**63) <= n < 2**64 for n in items)
        return value

    def passes_a_limit(self, shape, a, b, c, r, which):
        def helper(frame, event, result):
            for value in (*frame.f_locals.values(), result):
                self.see(value)
            return helper

        self.is_past, before = False, sys.gettrace()
        sys.settrace(helper)
        try:
            self.names[f"f{which}"](a, b, c, to_float32(r), tuple(shape))
        finally:
            sys.settrace(before)
        return self.is_past


class _Reporting(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return ast.Call(ast.Name("watch", ast.Load()), [node], [])
        return node


def is_exportable(folder, at, function):
    (folder / str(at)).mkdir()
    try:
        return bool(from_text(folder / str(at), random_tilers.module({at: function})).header())
    except NotExportable as error:
        print(error)
        return False


# More seeds: OPTILING_EXPORT_SEEDS=50
@pytest.mark.parametrize("seed", range(int(os.environ.get("OPTILING_EXPORT_SEEDS", 1))))
def test_random_functions(tmp_path, seed):
    writer = random_tilers.Writer(seed)
    functions = {at: writer.function(f"f{at}") for at in range(FUNCTIONS)}
    functions = {at: text for at, text in functions.items() if is_exportable(tmp_path, at, text)}
    target = from_text(tmp_path, text := random_tilers.module(functions))
    assert len(functions) > 0.8 * FUNCTIONS
    program, watch = Program(tmp_path, [target]), Watch(text)
    calls = [(which, *writer.call()) for which in functions for _ in range(CALLS)]
    calls = [(shape, attrs | {"which": which}) for which, shape, attrs in calls]
    arguments = [(B1, [Tensor(shape, "int8")], None, attrs) for shape, attrs in calls]
    answers = program.run([program.line(target, *each) for each in arguments])
    outcomes = collections.Counter()
    for (shape, attrs), each, answer in zip(calls, arguments, answers, strict=True):
        wanted, case = in_python(target, *each), (functions[attrs["which"]], shape, attrs)
        if not isinstance(wanted, Tiling):
            assert isinstance(answer, str), (wanted, *case)
            outcomes["both refuse"] += 1
        elif isinstance(answer, str):
            assert watch.passes_a_limit(shape, **attrs), (answer, *case)
            outcomes["past a limit"] += 1
        else:
            assert wanted.layout.unpack(answer.tiling_data) == wanted.data, case
            assert answer == wanted, case
            outcomes["same"] += 1
    print(outcomes)
    assert outcomes["same"] > len(calls) / 2
    assert outcomes["both refuse"] > 20
