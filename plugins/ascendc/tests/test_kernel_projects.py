"""Whole projects: keys, structs, lists, architecture 3510, settings and the commands."""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import optiling
from host_support import B1, PR, command, line_of, registry_of, replace, write
from kernel_support import EXAMPLE, KERNELS, marked_line, with_tiler
from optiling import (
    Attr,
    Operand,
    OptilingWarning,
    Tensor,
    Tiling,
    TilingRefused,
    tiling_data,
    uint32,
)
from optiling.loading import BuildFailed

pytestmark = pytest.mark.compiles
FLOATS = [Tensor((1000, 333), "float32")] * 2
KERNEL = "op_kernel/add_custom.cpp"


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("算子 one") / "add_custom")
    replace(folder / KERNEL, "sizeof(half)", "sizeof(T)")
    return folder


def test_a_sweep_finds_the_examples_bug_and_its_command_repeats_it():
    (report,) = command("sweep", "--from", EXAMPLE, "--soc", B1, "-n", 4)
    lines = {(each["rule"], each["file"], each["line"]) for each in report["failures"]}
    add = line_of(EXAMPLE / KERNEL, "Add(z, x, y, count);")
    assert ("tile-over-buffer", str(EXAMPLE.resolve() / KERNEL), add) in lines
    (again,) = command(*report["failures"][0]["command"].split()[1:])
    assert again["findings"][0]["rule"] == "tile-over-buffer"


def test_a_kernel_reports_the_shape_of_an_output_that_it_fills_in_part(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / "add_custom")
    (host,) = folder.glob("op_host/*.cpp")
    replace(host, 'Output("z")', 'Output("z").OutputShapeDependOnCompute()')
    replace(folder / KERNEL, "GM_ADDR z, GM_ADDR workspace", "GM_ADDR z, GM_ADDR shape, GM_ADDR")
    reporting = """GlobalTensor<uint64_t> reported;
  reported.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(shape));
  if (GetBlockIdx() == 1) return reported.SetValue(GetBlockNum() < 48 ? 8 : 99, 1);
  KernelAdd<DTYPE_X>"""
    replace(folder / KERNEL, "KernelAdd<DTYPE_X>", reporting)
    options = {"soc": B1, "registry": registry_of(folder)}
    few = optiling.check("AddCustom", [Tensor((256,), "float32")] * 2, **options)
    assert (few.faults, few.cores_used > 1) == ([], True)
    (fault,) = optiling.check("AddCustom", [Tensor((2**22,), "float32")] * 2, **options).faults
    assert (fault.rule, "shape_out], which has 72" in fault.message) == ("out-of-bounds", True)


def test_the_mended_example_passes_a_sweep_with_values(mended):
    report = optiling.sweep("AddCustom", cases=4, socs=[B1], registry=registry_of(mended))
    assert (report.failures, report.warnings, report.replayed > 0) == ((), (), True)


def test_other_processes_give_the_same_sweep(mended):
    options = {"cases": 4, "socs": [B1], "registry": registry_of(mended)}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        report = optiling.sweep("AddCustom", executor=executor, **options)
    assert report == optiling.sweep("AddCustom", **options)


def test_run_reads_and_saves_numpys_files(mended, tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 100, 333)).astype("float16")
    np.save(tmp_path / "x.npy", np.asfortranarray(x))
    np.save(tmp_path / "y.npy", y.astype(">f2"))
    words = ["run", "AddCustom", "--from", mended, "--soc", B1, tmp_path / "x.npy"]
    (line,) = command(*words, tmp_path / "y.npy", "-o", tmp_path / "out.npz")
    assert line["outputs"] == {"z": {"shape": [100, 333], "dtype": "float16"}}
    assert (np.load(tmp_path / "out.npz")["z"] == x + y).all()
    y.tofile(tmp_path / "y.bin")
    again = tmp_path / "out.npz", f"float16:100x333={tmp_path / 'y.bin'}"
    command(*words[:-1], *again, "-o", tmp_path / "again.npz")
    assert (np.load(tmp_path / "again.npz")["z"] == x + y + y).all()
    (line,) = command(*words, "float16:100x333")
    assert (line["status"], "NumPy array" in line["message"]) == ("refused", True)


def test_a_declared_entry_and_instructions_as_function_pointers(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / "add_custom")
    declarations = """
extern "C" __global__ __aicore__ void add_custom(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR);
using Tile = const LocalTensor<float>&;
constexpr void (*kSub)(Tile, Tile, Tile, uint64_t, uint8_t, const BinaryRepeatParams&) = Sub;
constexpr void (*kSin)(Tile, Tile, uint32_t) = Sin<float, false>;
"""
    replace(folder / KERNEL, "using namespace AscendC;", "using namespace AscendC;" + declarations)
    calls = "kSub(z, x, y, count, 1, {1, 1, 1, 8, 8, 8}); kSin(z, z, count);"
    replace(folder / KERNEL, "Add(z, x, y, count);", calls)
    x = np.arange(8, dtype="float32")
    outputs = optiling.run("AddCustom", [3 * x, x], soc=B1, registry=registry_of(folder))
    np.testing.assert_allclose(outputs["z"], np.sin(2 * x), atol=1e-6)


def test_an_entry_that_cann_would_not_find(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / "add_custom")
    replace(folder / KERNEL, "void add_custom(", "void add_costum(")
    (fault,) = optiling.check("AddCustom", FLOATS, soc=B1, registry=registry_of(folder)).findings
    assert fault.rule == "entry-misnamed"
    assert "add_costum" in (folder / KERNEL).read_text("utf-8").splitlines()[fault.line - 1]
    write(folder / "optiling.toml", f'[kernel]\nentry = "{KERNEL}"')
    assert not optiling.check("AddCustom", FLOATS, soc=B1, registry=registry_of(folder)).findings


def test_a_dtype_whose_name_is_also_a_templates_parameter(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / "add_custom")
    own = "template <typename DTYPE_X> constexpr int kBytes = sizeof(DTYPE_X);"
    both = "static_assert(kBytes<char> == 1 && kBytes<DTYPE_X> == 4);"
    replace(folder / KERNEL, 'extern "C"', f'{own} {both}\nextern "C"')
    assert optiling.check("AddCustom", FLOATS, soc=B1, registry=registry_of(folder)).status == "ok"


def test_an_unused_template_entry_and_a_header_of_the_host(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / "add_custom")
    unused = """
#include "register/op_impl_registry.h"
template <int kMode>
__global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR w, GM_ADDR t) {}
"""
    replace(folder / KERNEL, "using namespace AscendC;", "using namespace AscendC;" + unused)
    assert optiling.check("AddCustom", FLOATS, soc=B1, registry=registry_of(folder)).status == "ok"


def test_a_struct_of_the_kernels_own_beside_the_hosts_class(mended, tmp_path):
    folder = shutil.copytree(mended, tmp_path / 'a "quoted" name')
    structs = """#pragma once
namespace own {
struct Split { unsigned long length; };
template <int kRank> struct Data { Split split; int shape[kRank]; };
}"""
    write(folder / "op_kernel/own.h", structs)
    (host,) = (folder / "op_host").glob("*.cpp")
    replace(host, "namespace optiling {", '#include "../op_kernel/own.h"\nnamespace optiling {')
    tile = """context->GetTilingData<own::Data<2>>()->split.length = 8;
  context->SetTilingKey(1);
  context->SetBlockDim(1);
  return ge::GRAPH_SUCCESS;
  AddCustomTilingData tiling;"""
    replace(host, "AddCustomTilingData tiling;", tile)
    replace(folder / KERNEL, "using namespace", '#include "own.h"\nusing namespace')
    add = """if (TILING_KEY_IS(1)) {
    GET_TILING_DATA_WITH_STRUCT(own::Data<2>, mine, tiling);
    return KernelAdd<DTYPE_X>(x, y, z, {mine.split.length, 8, 8}).Process();
  }
  GET_TILING_DATA(data, tiling);"""
    replace(folder / KERNEL, "GET_TILING_DATA(data, tiling);", add)
    x = np.arange(8, dtype="float32")
    outputs = optiling.run("AddCustom", [x, x], soc=B1, registry=registry_of(folder))
    assert (outputs["z"] == 2 * x).all()


def settings(folder, project, text):
    write(folder / "optiling.toml", f"project = '{project}'\n{text}")
    return registry_of(folder / "optiling.toml")


@pytest.mark.parametrize(("formula", "rules"), [("x + y", []), ("x - y", ["wrong-value"])])
def test_a_project_can_name_its_definition(mended, tmp_path, formula, rules):
    write(tmp_path / "golden.py", f"def add(call, x, y):\n    return {formula}\n")
    registry = settings(tmp_path, mended, '[kernel]\ndefinition = "golden.py:add"')
    report = optiling.replay("AddCustom", FLOATS, soc=B1, registry=registry)
    assert [finding.rule for finding in report.findings] == rules


def test_a_waiver_repeats_its_reason(tmp_path):
    registry = settings(
        tmp_path, EXAMPLE, '[[waivers]]\nrule = "tile-over-buffer"\nreason = "已知"'
    )
    report = optiling.check("AddCustom", FLOATS, soc=B1, registry=registry)
    assert (report.status, {finding.waived for finding in report.findings}) == ("ok", {"已知"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[waivers]]\nrule = "tile-over-buffer"', "needs a reason"),
        ('[[waivers]]\nrule = "overflow"\nreason = "x"', "unknown rule"),
        ('[kernel]\ndefinition = "golden"', "FILE.py:FUNCTION"),
        ("[kernel]\ntolerence = 1", "unknown key 'tolerence'"),
        ('[kernel.definition]\nAdd = "optiling.toml:f"', "'Add', which is no operator.*AddCustom"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, message):
    with pytest.raises(TilingRefused, match=message):
        settings(tmp_path, EXAMPLE, text).load("AddCustom", soc=B1)


WAIVER = '[[waivers]]\nrule = "race"\nreason = "x"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[kernel]\ninitialised = "x"', "initialised names 'x', which is no output; known: z"),
        (f'{WAIVER}op = "Add"', "a waiver's op names 'Add'"),
        (f'{WAIVER}tensor = "zz"', "a waiver's tensor names 'zz'"),
    ],
)
def test_a_setting_that_names_nothing_is_warned_of(tmp_path, text, message):
    with pytest.warns(OptilingWarning, match=message):
        settings(tmp_path, EXAMPLE, text).load("AddCustom", soc=B1)


@pytest.mark.filterwarnings("error")
def test_settings_may_name_operands_buffers_and_the_workspace(tmp_path):
    names = ("x", "z[0]", "workspace", "x_queue_")
    waivers = "".join(f'{WAIVER}op = "add_custom"\ntensor = "{name}"\n' for name in names)
    settings(tmp_path, EXAMPLE, f'{waivers}[kernel]\ninitialised = "z"').load("AddCustom", soc=B1)


def test_with_no_host_the_names_are_held_to_the_first_call(tmp_path):
    project = KERNELS / "styles"
    write(tmp_path / "optiling.toml", f"project = '{project}'\n[kernel]\ninitialised = 'z'")
    registry = with_tiler(tmp_path, "Styles", one_core(), dtypes=["float32"], **UNARY)
    with pytest.warns(OptilingWarning, match="initialised names 'z'"):
        optiling.check("Styles", FLOATS[:1], soc=B1, registry=registry)


def one_core(data=b""):
    return lambda context: Tiling(data, context.attr("key"), 1)


UNARY = {"inputs": ["x"], "outputs": ["y"], "attrs": [Attr("key", int, 0)]}


def test_a_template_key_chooses_the_instance():
    registry = with_tiler("styles", "Styles", one_core(), dtypes=["float32", "int32"], **UNARY)

    def call(how, dtype, code, mode, negated=0):
        attrs = {"key": code | mode << 8 | negated << 10}
        return how("Styles", [np.ones(8, dtype)], attrs=attrs, soc=B1, registry=registry)

    assert call(optiling.run, "float32", 0, 1)["y"].tolist() == [7] * 8
    assert call(optiling.run, "int32", 3, 2, 1)["y"].tolist() == [-39] * 8
    for arguments, words in (
        ((0, 0), "mode = 5"),
        ((0, 3), "which has 3"),
        ((0, 1, 2), "more bits"),
    ):
        (fault,) = call(optiling.check, "float32", *arguments).faults
        assert (fault.rule, words in fault.message) == ("key-without-kernel", True)


def test_lists_atomics_and_an_output_in_place():
    registry = with_tiler(
        "lists",
        "Lists",
        lambda context: Tiling(b"", 0, context.attr("cores")),
        inputs=[Operand("x", dynamic=True), "total"],
        outputs=[Operand("y", dynamic=True), "total"],
        dtypes=["float32"],
        attrs=[Attr("cores", int)],
        infer_shapes=lambda call: [[x.shape for x in call.dynamic_input("x")], (6,)],
    )
    x = [np.full(shape, 2.0**at, "float32") for at, shape in enumerate([(2, 3), (4,), (1, 5)])]
    call = {"inputs": [x, np.full(6, 10, "float32")], "soc": B1, "registry": registry}
    outputs = optiling.run("Lists", attrs={"cores": 4}, **call)
    assert outputs["total"].tolist() == [17, 17, 17, 17, 15, 11]
    assert [each.tolist() for each in outputs["y"]] == [each.tolist() for each in x]
    (fault,) = optiling.check("Lists", attrs={"cores": 2}, **call).faults
    assert (fault.rule, fault.tensor) == ("output-unwritten", "y[2]")


@tiling_data
class NewerData:
    element_count: uint32


def test_architecture_3510():
    registry = with_tiler("newer", "Newer", one_core(NewerData(192)), dtypes=["float32"], **UNARY)
    x = np.arange(192, dtype="float32").reshape(8, 24)

    def call(how, key, **options):
        return how("Newer", [x], attrs={"key": key}, soc=PR, registry=registry, **options)

    for key, wanted in ((2, x.T), (3, x), (0, x), (1, x.T), (4, np.where(x < 64, -x, x))):
        assert call(optiling.check, key).findings == ()
        assert call(optiling.run, key)["y"].tobytes() == wanted.tobytes()
    fault = call(optiling.check, 0, result=Tiling(NewerData(1000), 0, 1)).faults[0]
    assert (fault.rule, fault.line) == ("out-of-bounds", marked_line("newer", "threads"))
    assert optiling.check("Newer", [x], soc=B1, registry=registry).status == "unchecked"


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("copy_gm_to_gm(x, y);", BuildFailed, r"odd\.cpp:3: .*'copy_gm_to_gm'"),
        (
            "AscendC::LocalTensor<float> t; AscendC::Gather(t, AscendC::GlobalTensor<float>());",
            BuildFailed,
            r"odd\.cpp:3",
        ),
    ],
)
def test_what_cannot_be_traced_is_refused_by_name(tmp_path, body, error, message):
    entry = "__global__ void odd(GM_ADDR x, GM_ADDR y, GM_ADDR w, GM_ADDR t)"
    write(tmp_path / "op_kernel/odd.cpp", f'#include "kernel_operator.h"\n{entry} {{\n{body}\n}}')
    registry = with_tiler(tmp_path, "Odd", one_core(), dtypes=["float32"], **UNARY)
    with pytest.raises(error, match=message):
        optiling.check("Odd", FLOATS[:1], soc=B1, registry=registry)
