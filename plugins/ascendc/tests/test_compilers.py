"""Which compilers are accepted, and how their errors are shown."""

import shutil
import subprocess
import sys

import pytest

from host_support import B1, write
from optiling.loading import BuildFailed
from optiling_ascendc import cache, compiler, load_kernels

pytestmark = pytest.mark.compiles


def pretend(monkeypatch, *flags):
    monkeypatch.setenv("CXX", " ".join(["g++", *flags]))


def test_an_old_compiler_serves_tilers_and_not_kernels(monkeypatch, tmp_path):
    pretend(monkeypatch, "-U__GNUC__", "-D__GNUC__=7")
    assert (compiler.find().family, compiler.find().version[0]) == ("gcc", 7)
    compiler.require_for_tilers()
    write(tmp_path / "k.cpp", "__global__ void k() {}")
    with pytest.raises(BuildFailed, match=r"kernels need g\+\+ 10 .* is gcc 7\..*conda-forge gxx"):
        load_kernels(tmp_path / "k.cpp", soc=B1)


def test_clang_is_known_by_its_macros(monkeypatch):
    pretend(monkeypatch, "-D__clang_major__=14", "-D__clang_minor__=0", "-D__clang_patchlevel__=6")
    assert (compiler.find().family, compiler.find().version) == ("clang", (14, 0, 6))
    compiler.require_for_kernels()


def test_the_version_is_asked_once_for_all_processes(monkeypatch):
    version = compiler.find().version
    compiler._identify.cache_clear()
    monkeypatch.setattr(subprocess, "Popen", None)
    assert compiler.find().version == version


def test_what_is_no_compiler_or_no_linux(monkeypatch):
    monkeypatch.setenv("CXX", "true")
    with pytest.raises(BuildFailed, match=r"does not work as a C\+\+ compiler"):
        compiler.require_for_tilers()
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(BuildFailed, match="only on Linux"):
        compiler.find()


# It lies in the cache, and so counts as ours.
HEADER = """
namespace AscendC {
template <typename T> struct Tile {};
template <typename T> void Add(Tile<T>& z, Tile<T>& x, int count) {}
template <typename T> void Add(Tile<T>& z, Tile<T>& x, int mask, int repeats) {}
template <typename T> void Inner() { static_assert(sizeof(T) == 4, "only 4 bytes"); T::a(); }
template <typename T> void Exp(Tile<T>&) { Inner<T>(); }
}
#define LOAD(name) Absent name
"""


@pytest.fixture(params=["g++", "clang++"])
def errors_of(request, monkeypatch, tmp_path):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    monkeypatch.setenv("CXX", request.param)

    def errors(*lines):
        head = '#include "ours.h"\nusing namespace AscendC; Tile<float> a; Tile<short> b;'
        write(tmp_path / "k.cpp", "\n".join([head, *lines]))
        options = compiler.Options(include_dirs=(cache.written({"ours.h": HEADER}),))
        with pytest.raises(BuildFailed) as raised:
            compiler.compile_object(tmp_path / "k.cpp", options)
        return [line.strip().replace(f"{tmp_path}/", "") for line in str(raised.value).split("\n")]

    return errors


def test_the_first_few_errors_are_shown(errors_of):
    _, *errors, more, hint = errors_of("void f() { Qa1(); Qb22();", "Qc333(); Qd4444(); }")
    assert [line[:8] for line in errors] == ["k.cpp:3:", "k.cpp:3:", "k.cpp:4:"]
    assert ("Qb22" in errors[1], more, hint[:6]) == (True, "and 1 more", "If Qa1")


def test_a_call_that_matches_no_form_is_one_line_with_its_types(errors_of):
    _, line = errors_of("void f() { Add(a, b, 1); }")
    assert line.startswith("k.cpp:3: no matching function for call to 'Add(")
    assert ("float" in line, "short" in line, "AscendC" in line) == (True, True, False)


def test_an_error_in_our_header_is_shown_once_at_the_users_call(errors_of):
    _, in_macro, in_template, _ = errors_of(
        "void g() { LOAD(t); }",
        "template <typename T> void Step(T& t) {",
        "Exp(t); }",
        "void f() { Step(b); }",
    )
    assert (in_macro[:8], "Absent" in in_macro) == ("k.cpp:3:", True)
    assert (in_template[:8], "only 4 bytes" in in_template) == ("k.cpp:5:", True)
    assert in_template.endswith("in ours.h:6)")
