"""Headers that lie elsewhere in a checkout."""

from pathlib import Path

import pytest

from host_support import B1, MATRIX, copy_of, registry_of, replace, write
from optiling.loading import BuildFailed, Source
from optiling_ascendc.headers import HeaderSearch
from optiling_ascendc.kernel.toolchain import missing_headers
from optiling_ascendc.project import find_project


def checkout(folder, *headers, cmake=""):
    """The project math/mine, among headers that each hold their own path."""
    write(folder / "common/inc/empty.h", "")
    write(folder / "math/mine/op_host/CMakeLists.txt", cmake)
    for header in headers:
        write(folder / header, f"// {header}")
    return find_project(Source(folder / "math/mine"))


@pytest.mark.parametrize(
    ("name", "taken", "rival"),
    [
        ("a.h", "nn/far/op_host/a.h", "nn/far/tests/ut/a.h"),
        ("a.h", "nn/far/op_host/a.h", "experimental/nn/far/op_host/a.h"),
        ("a.h", "nn/far/op_host/a.h", "nn/far/op_kernel/a.h"),
        ("a.h", "nn/far/op_host/arch35/a.h", "nn/far/op_host/arch22/a.h"),
        ("a.h", "common/inc/op_api/a.h", "nn/far/op_host/a.h"),
        ("a.h", "nn/needed/op_host/a.h", "common/inc/op_host/a.h"),
        ("a.h", "math/mine/op_host/deep/a.h", "nn/needed/op_host/a.h"),
        ("../sub/a.h", "nn/far/op_host/sub/a.h", "nn/needed/op_host/othersub/a.h"),
    ],
)
def test_the_likelier_of_two_headers_is_taken(tmp_path, name, taken, rival):
    cmake = "add_sources(OPTYPE mine DEPENDENCIES first\n  needed # far\n  MODE far)"
    project = checkout(tmp_path, taken, rival, cmake=cmake)
    assert HeaderSearch(project, "op_host", 3510).find(name) == tmp_path / taken


def test_copies_of_one_header_count_as_one(tmp_path):
    project = checkout(tmp_path)
    for op in ("one", "two"):
        write(tmp_path / f"nn/{op}/op_host/a.h", "int a;")
    assert isinstance(HeaderSearch(project, "op_host").find("a.h"), Path)
    assert HeaderSearch(project, "op_host").find("b.h") is None


def test_a_kernel_follows_a_found_header_to_the_next(tmp_path):
    project = checkout(tmp_path, "nn/two/op_kernel/second.h")
    write(entry := project.root / "op_kernel/mine.cpp", '#include "first.h"')
    write(tmp_path / "nn/one/op_kernel/first.h", '#include "second.h"')
    supplied = missing_headers(project, [entry])
    assert [path.name for path in supplied.read] == ["mine.cpp", "first.h", "second.h"]
    assert "nn/two/op_kernel/second.h" in (supplied.folder / "second.h").read_text()


def key_of(project, *includes):
    lines = "".join(f'#include "{name}"\n' for name in includes)
    source = project / "op_host/scale_rows.cpp"
    replace(source, "#define SCALE_ROWS_KEY 1", f"{lines}#define SCALE_ROWS_KEY KEY")
    return registry_of(project).tile("ScaleRows", [MATRIX], soc=B1).tiling_key


@pytest.mark.compiles
def test_a_checkouts_headers_come_before_ours_and_after_the_systems(tmp_path):
    project = copy_of("scale_rows", tmp_path / "ops")
    write(tmp_path / "utils/inc/log/ops_log.h", "#define TENS 20")
    write(tmp_path / "ops/other/op_host/error_util.h", "#define KEY (TENS + 3)")
    write(tmp_path / "ops/other/op_host/fenv.h", "#error")
    assert key_of(project, "log/ops_log.h", "error_util.h", "fenv.h") == 23


@pytest.mark.compiles
def test_headers_that_differ_are_listed_and_not_guessed(tmp_path):
    checkout(tmp_path, "nn/one/op_host/key.h", "nn/two/op_host/key.h")
    with pytest.raises(BuildFailed, match=r"key\.h is in several .*one/op_host, .*two/op_host; "):
        key_of(copy_of("scale_rows", tmp_path / "math"), "key.h")


@pytest.mark.compiles
def test_a_failure_says_that_our_header_stood_in(tmp_path):
    with pytest.raises(BuildFailed, match=r"optiling stood in for error/ops_error\.h\. .* -I"):
        key_of(copy_of("scale_rows", tmp_path), "error/ops_error.h")
