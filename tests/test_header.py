"""Generated headers, compiled with g++ and made to read our bytes."""

import shutil
import subprocess

import pytest

import optiling
from optiling import Tensor, Tiling
from optiling._cli.cpp import header_text
from records import EVERYTHING, nested
from support import B1, PR

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
COMPILE = ["g++", "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror"]


def leaves(path, value):
    if isinstance(value, dict):
        return [leaf for name, each in value.items() for leaf in leaves(f"{path}.{name}", each)]
    if isinstance(value, list | bytes):
        return [leaf for at, each in enumerate(value) for leaf in leaves(f"{path}[{at}]", each)]
    return [(path, value)]


def assert_cpp_reads(tmp_path, header, tiling):
    paths, values = zip(*leaves("t", tiling.fields), strict=True)
    prints = "".join(f'printf("%.17g\\n", (double){path});' for path in paths)
    (tmp_path / "tiling.h").write_text(header)
    (tmp_path / "read.cpp").write_text(
        '#include "tiling.h"\n#include "tiling.h"\n#include <stdio.h>\n'
        f"int main() {{ {tiling.layout.c_type} t; if (fread(&t, sizeof t, 1, stdin) != 1) return 1;"
        f" {prints} return getchar() != EOF; }}"
    )
    subprocess.run([*COMPILE, "read.cpp", "-o", "read"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "read"], input=tiling.tiling_data)
    assert list(map(float, printed.split())) == list(map(float, values))


@pytest.mark.parametrize(
    "record",
    [nested("Macro", macro=True), nested("Plain"), nested("Packed", pack=1), EVERYTHING],
    ids=["macro", "plain", "packed", "arrays"],
)
def test_every_kind_of_layout(tmp_path, record):
    tiling = Tiling(record, 0, 1)
    assert_cpp_reads(tmp_path, header_text("Op", {0: tiling.layout}), tiling)


LIST = [Tensor((5000,), "float16"), Tensor((70,), "float16")]


@pytest.mark.parametrize(
    ("op", "soc", "inputs"),
    [
        ("Sigmoid", B1, LIST[:1]),
        ("Triu", PR, [Tensor((3, 3), "float32")]),
        ("ForeachAddList", B1, [LIST, LIST, Tensor((), "float16")]),
        ("Add", PR, [Tensor((9, 1), "int8"), Tensor((70,), "int8")]),
        ("Swish", PR, LIST[:1]),
    ],
)
def test_real_operators(cli, tmp_path, op, soc, inputs):
    tiling, header = optiling.tile(op, inputs, soc=soc), cli("header", op, "--soc", soc).stdout
    assert f"{tiling.tiling_key}ULL" in header
    assert_cpp_reads(tmp_path, header, tiling)


def test_every_operators_header_compiles(cli, tmp_path):
    for number, op in enumerate(optiling.default_registry.operators()):
        result = cli("header", op)
        if op in ("Sigmoid", "Equal", "ForeachAddList"):
            assert (result.exit_code, "give --soc or --tiler" in result.stderr) == (2, True)
            continue
        assert "static_assert" in result.stdout
        with (tmp_path / "all.cpp").open("a") as file:
            file.write("#include <stddef.h>\n#include <stdint.h>\n")
            file.write(f"namespace n{number} {{\n{result.stdout}}}\n")
    subprocess.run([*COMPILE, "-fsyntax-only", tmp_path / "all.cpp"], check=True)
