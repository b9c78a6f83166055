"""What we lack of CANN is `unchecked`, and what we have of its host side is exact."""

import json
from pathlib import Path

import pytest

import optiling
from host_support import (
    B1,
    MATRIX,
    PROJECTS,
    copy_of,
    line_of,
    process,
    registry_of,
    replace,
    write,
)
from optiling import Tensor, TilingRefused
from optiling.loading import Source, TilerCrashed, Unsupported
from optiling_ascendc import gaps, syntax
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.host.finder import operator_names
from optiling_ascendc.kernel.task_types import explained
from optiling_ascendc.project import find_project

PACKAGE = Path(gaps.__file__).parent


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("host", ["host/cpp/optiling_host", "cpp"]),
        ("kernel", ["kernel/cpp/api", "kernel/cpp/isa/rows"]),
        ("kernel_3510", ["kernel/cpp/api", "kernel/cpp/isa/rows"]),
    ],
)
def test_no_name_that_we_have_is_listed_as_lacking(name, folders):
    """Otherwise its wrong use, such as without its namespace, would not fail."""
    files = [path for folder in folders for path in (PACKAGE / folder).rglob("*.*")]
    parts = [part for path in files for part in syntax.read(path).with_directives()]
    assert {word for part in parts for word in part.words} & gaps.lacking(name) == set()


def test_a_crash_of_the_compiler_is_no_fault_of_the_kernel():
    output = "op.cpp:3:6: internal compiler error: Segmentation fault"
    assert isinstance(explained(CompileError("op.cpp", output), 3510), Unsupported)
    wrong = CompileError("op.cpp", "op.cpp:3:6: error: expected ';'")
    assert not isinstance(explained(wrong, 3510), Unsupported)


def test_a_missing_json_library_is_named_with_its_package():
    error = CompileError("op.cpp", "op.cpp:3:6: error: 'nlohmann' has not been declared")
    gap = gaps.for_host(error)
    assert isinstance(gap, Unsupported)
    assert "nlohmann-json3-dev" in str(gap)


def with_code(folder, code):
    source = copy_of("scale_rows", folder) / "op_host/scale_rows.cpp"
    replace(source, "#define SCALE_ROWS_KEY 1", f"{code}\n#define SCALE_ROWS_KEY 1")
    return source


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('#include "op_cache_tiling.h"', "op_cache_tiling.h belongs to CANN's matmul library"),
        ("Mc2InitTiling init;", "Mc2InitTiling belongs to CANN's communication library"),
        ("BroadcastBaseTiling base;", "BroadcastBaseTiling belongs to CANN's atvoss"),
        ("OpHostCPUDef definition;", "OpHostCPUDef is CANN's, and optiling lacks it"),
    ],
)
def test_a_host_that_needs_what_we_lack_is_unsupported(tmp_path, code, message):
    source = with_code(tmp_path, code)
    with pytest.raises(Unsupported, match=f"{source}:{line_of(source, code)}: {message}"):
        registry_of(source.parent).tile("ScaleRows", [MATRIX], soc=B1)


@pytest.mark.compiles
def test_a_host_may_use_or_define_the_limits_of_c(tmp_path):
    source = with_code(tmp_path, "constexpr long INT_MAX = 5; static_assert(INT_MIN < INT_MAX);")
    assert registry_of(source.parent).tile("ScaleRows", [MATRIX], soc=B1).block_dim > 0


@pytest.mark.compiles
def test_a_function_that_the_checkout_loads_from_a_library_is_unsupported(tmp_path):
    code = 'int Tuned();\nstatic int tuned = [] { D_OP_LOGD("op", "asked"); return Tuned(); }();'
    source = with_code(tmp_path, f'#include "log/log.h"\n{code}')
    lookup = '#include <dlfcn.h>\ninline void* Find() { return dlsym(nullptr, "Tuned"); }'
    write(tmp_path / "common/inc/loading.h", lookup)
    write(
        tmp_path / "common/src/tuned.cpp", '#include "loading.h"\nint Tuned() { return !Find(); }'
    )
    with pytest.raises(Unsupported, match=r"tuned\.cpp: Tuned comes from a library"):
        registry_of(source.parent).tile("ScaleRows", [MATRIX], soc=B1)


@pytest.mark.compiles
def test_a_project_that_does_not_build_leaves_other_operators_usable(tmp_path):
    registry = registry_of(with_code(tmp_path, "Mc2InitTiling init;").parent)
    registry.register(Source(PROJECTS / "scale_rows"))
    registry.register(Source(PROJECTS / "answers"))
    assert registry.tile("Answers", [MATRIX], soc=B1).fields["is_350"] == 0
    # The second path must not answer in place of the first.
    for op in ("scale_rows", "Unknown"):
        with pytest.raises(Unsupported, match="Mc2InitTiling"):
            registry.load(op, soc=B1)


def test_operators_that_a_macro_may_define_are_not_named(tmp_path):
    source = with_code(tmp_path, "")
    project = find_project(Source(source.parent))
    assert operator_names(project) == ("ScaleRows",)
    replace(source, "OP_ADD(ScaleRows);", "OP_ADD(ScaleRows);\n#define ADD(op) OP_ADD(op)")
    assert operator_names(project) == ()


def outcome(*words):
    result = process(*words, "--soc", B1, "--json")
    lines = [line for line in result.stdout.splitlines() if line.startswith("{")]
    return [json.loads(line)["status"] for line in lines], result.returncode


@pytest.mark.compiles
def test_commands_that_give_verdicts_call_a_gap_unchecked(tmp_path):
    path = with_code(tmp_path, "Mc2InitTiling init;").parent
    case = ["ScaleRows", "float16:8x8", "--from", path]
    assert outcome("check", *case) == (["unchecked"], 0)
    assert outcome("check", *case, "--strict") == (["unchecked"], 1)
    assert outcome("sweep", "--from", path) == (["unchecked"], 0)
    assert outcome("sweep", "ScaleRows", "--from", path, "--strict") == (["unchecked"], 1)
    assert outcome("tile", *case) == (["error"], 1)
    replace(path / "scale_rows.cpp", "Mc2InitTiling", "Mc2InitTilling")
    assert outcome("check", *case) == (["error"], 1)


@pytest.mark.compiles
class TestTheAnswersProject:
    @pytest.fixture
    def registry(self):
        return registry_of("answers")

    def test_the_helpers_answer_as_in_cann(self, registry):
        fields = registry.tile("Answers", [MATRIX], soc="Ascend350_354f").fields
        assert fields["is_350"] == 1
        assert fields["infinities"] == 0b011  # with itself, with 1, and with its negative
        assert (fields["one_factor"], fields["one_tail"], fields["many_factor"]) == (0, 100, 30)
        assert [*fields["broadcast"]] == [5, -1, 7, -2]

    def test_an_unused_struct_of_the_library_keeps_its_room(self, registry):
        data = registry.tile("Answers", [MATRIX], soc=B1).tiling_data
        assert len(data) == 9 * 8 + 64 + 48 + 8
        assert data[-8:] == (77).to_bytes(8, "little")

    def test_the_library_fills_a_nested_struct(self, registry):
        data = registry.tile("Answers", [Tensor((50, 100), "float32")], soc=B1).tiling_data
        # 8192 bytes hold 11 rows of 8 + 100 + 64 floats, which is rounded down to 8.
        wanted = [50, 100, 5000, 50, 8, 400, 8, 100, 800, 8, 8, 64, 6, 2, 200, 16]
        assert [*memoryview(data[72:136]).cast("I")] == wanted

    def test_a_division_by_zero_in_the_library_has_the_tilers_line(self, registry):
        with pytest.raises(TilerCrashed, match=r"divided by zero at \S*answers.cpp:65"):
            registry.tile("Answers", [Tensor((50, 4096), "float32")], soc=B1)

    def test_a_refusal_has_the_last_printed_lines(self, registry):
        with pytest.raises(TilingRefused) as raised:
            registry.tile("Answers", [Tensor((3,), "float16")], soc=B1)
        ending = "GRAPH_PARAM_OUT_OF_RANGE, after printing: step 99998 | step 99999 | rank 1 is low"
        assert str(raised.value).endswith(ending)

    def test_a_formula_that_one_dtype_needs_leaves_a_sweep_unchecked(self, registry):
        examples = [optiling.sampling.Example([Tensor((8, 8), t)]) for t in ("float16", "int64")]
        report = optiling.sweep("Answers", registry=registry, socs=B1, cases=4, examples=examples)
        assert [each.kind for each in report.failures if each.kind != "refused"] == []
        assert any("SoftMaxFlashV3TilingFunc" in gap.reason for gap in report.gaps)
        report = optiling.sweep(
            "Answers", registry=registry, socs=B1, cases=4, examples=examples[1:]
        )
        assert report.status == "unchecked"
