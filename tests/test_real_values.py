"""The values of a real kernel against a definition. NumPy functions stand in for the kernels."""

import re
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e8m0fnu

import optiling
from optiling import Attr, DType, OptilingError, PluginError, Tensor, Tiling, impl_op_optiling
from optiling.kernel import Definition, Execution, Kernel, Tolerance
from optiling.sampling import Example
from optiling.schedule import Family, Schedule, Site, regions_of
from support import B1, Count, prototype, registry_of

FLOATS = ("bfloat16", "float16", "float32")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTILING_CACHE_DIR", str(tmp_path / "cache"))


def parts_of(compute, dtype="float32", result=None, **kernel):
    """An operator whose kernel gives `compute(x)`, as a `result` if that dtype is another."""
    narrow = {"bfloat16": bfloat16, "float8_e8m0": float8_e8m0fnu}
    stored = [narrow.get(each, each) for each in (dtype, result or dtype)]

    def trace(subject):
        x, y = regions_of(subject.call)
        copies = [Family(x, False, 0, x.nbytes), Family(y, True, 0, y.nbytes)]
        return Schedule([x, y], copies if x.elements else [], traced=True)

    def run(subject, inputs, poison):
        x = np.frombuffer(inputs[0][0], stored[0]).reshape(subject.call.inputs[0].shape)
        with np.errstate(all="ignore"):
            y = np.asarray(compute(x) if x.size else x).astype(stored[1])
        return Execution(trace(subject), [y.tobytes()])

    tiler = impl_op_optiling(prototype(dtypes=[(dtype, result or dtype)]))
    tiler = tiler.tiling(lambda context: Tiling(Count(context.platform.vector_cores), 0, 1))
    return [tiler, Kernel("Op", trace=trace, run=run, **kernel)]


def replay(compute, define, dtype="float32", result=None, tensor=None, **kernel):
    registry = registry_of(*parts_of(compute, dtype, result, **kernel))
    x = Tensor(**{"shape": (16, 300), "dtype": dtype} | (tensor or {}))
    definition = define if isinstance(define, str) else lambda call, x: define(x)
    return optiling.replay("Op", [x], soc=B1, registry=registry, definition=definition)


def sweep(compute, define, dtype="float32", **kernel):
    registry = registry_of(*parts_of(compute, dtype, **kernel))
    return optiling.sweep(
        "Op",
        examples=[Example([Tensor((16, 300), dtype)])],
        socs=B1,
        cases=3,
        registry=registry,
        definition=define and (lambda call, x: define(x)),
    )


def tile_small(context):
    if not 0 < context.input(0).elements < 2**15 or context.input(0).rank != 2:
        raise optiling.TilingRefused("it would take long")
    return Tiling(Count(0), 0, 1)


def rules(report):
    return [finding.rule for finding in report.findings]


def same(x):
    return x


def single(x):
    return x.astype("float32")


def softmax(x, shifts=True):
    powers = np.exp(x - x.max(-1, keepdims=True) if shifts else x)
    return powers / powers.sum(-1, keepdims=True)


def exactly(function):
    return lambda x: function(x.astype("float64"))


def drawn(dtype, **tensor):
    seen = []
    replay(lambda x: seen.append(x) or x, same, dtype, tensor=tensor)
    return seen[0]


def test_inputs_have_full_mantissas_and_some_ties():
    x = drawn("float32")
    assert (x.astype("float16") != x).mean() > 0.7
    assert 0 < (x == 0.25).sum() < 100
    assert rules(replay(lambda x: x.astype("float16"), same)) == ["wrong-value"]


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_keep_to_their_range(dtype):
    x = drawn(dtype, value_range=(0.1, 0.9)).astype("float64")
    assert 0.1 <= x.min() < 0.11
    assert 0.89 < x.max() <= 0.9


def test_integers_reach_both_ends_of_their_range():
    x = drawn("int64", value_range=(-5, 2**40))
    assert (x.min(), x.max()) == (-5, 2**40)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("function", [same, np.tanh, softmax])
def test_three_per_cent_is_wrong_and_rounding_is_not(dtype, function):
    assert replay(lambda x: function(single(x)), exactly(function), dtype).status == "ok"
    report = replay(lambda x: 1.03 * function(single(x)), exactly(function), dtype)
    assert rules(report) == ["wrong-value"]


@pytest.mark.parametrize(
    "function",
    [
        softmax,
        lambda x: np.cumsum(x, -1),
        lambda x: (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True),
        lambda x: np.tan(3 * x),
        lambda x: np.floor(x * 10 / 3),
    ],
)
def test_float32_passes_where_terms_cancel_at_poles_and_at_steps(function):
    assert replay(function, exactly(function), tensor={"shape": (4, 70001)}).status == "ok"


def test_a_kernel_may_round_to_half_after_each_instruction():
    def gelu(x):
        return x / (1 + np.exp(-1.5957691 * (x + 0.044715 * x * x * x)))

    assert replay(gelu, exactly(gelu), "float16").status == "ok"


def test_a_quantised_value_may_fall_to_either_side_of_a_tie_only():
    def define(x):
        return np.rint(x * 30)

    assert replay(lambda x: np.floor(x * 30 + 0.5), define, result="int8").status == "ok"
    assert rules(replay(lambda x: np.trunc(x * 30), define, result="int8")) == ["wrong-value"]


def test_a_threshold_is_met_exactly():
    assert rules(replay(lambda x: x * (x > 0.5), lambda x: x * (x >= 0.5))) == ["wrong-value"]


@pytest.mark.parametrize(
    ("tolerances", "status"),
    [
        ([], "fault"),
        ([Tolerance(absolute=0.011)], "ok"),
        ([Tolerance(absolute=0.009)], "fault"),
        ([Tolerance(relative=0.01)], "ok"),
        ([Tolerance(relative=0.01, absolute=0)], "fault"),
        ([Tolerance(absolute=1, dtype=DType.FLOAT16)], "fault"),
        ([Tolerance(absolute=1, output="z")], "fault"),
        ([Tolerance(absolute=1, dtype=DType.FLOAT32), Tolerance(0)], "ok"),
        ([Tolerance(0, output="y"), Tolerance(absolute=1, dtype=DType.FLOAT32)], "fault"),
    ],
)
def test_stated_tolerances(tolerances, status):
    assert replay(lambda x: x + 0.01, same, tolerances=tolerances).status == status


def test_integers_are_exact_unless_a_tolerance_is_stated():
    large = {"value_range": (2**60, 2**61)}
    assert replay(lambda x: x + 1, same, "int64", tensor=large).status == "fault"
    assert replay(lambda x: x + 1, same, "int8", tolerances=[Tolerance(None, 1)]).status == "ok"
    assert replay(lambda x: x + 2, same, "int8", tolerances=[Tolerance(None, 1)]).status == "fault"


def test_a_pass_prints_the_largest_error():
    report = replay(lambda x: x + 2**-14, same, tensor={"shape": (2,), "const_value": [2, 2]})
    assert (report.largest_error.absolute, report.largest_error.relative) == (2**-14, 2**-15)
    assert "largest error 6.1e-05 in y, relative 3.1e-05" in report._repr_html_()
    assert "largest error 0" in str(sweep(same, same))


def test_a_wrong_value_saves_its_arrays():
    (finding,) = replay(np.negative, same).findings
    arrays = np.load(re.search(r"The arrays are in (.*)", finding.message)[1])
    assert arrays["x"].shape == (16, 300)
    assert (arrays["y.got"] == -arrays["x"]).all()
    assert (arrays["y.wanted"] == arrays["x"]).all()


def test_a_cache_that_cannot_be_written_does_not_hide_a_wrong_value(tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert "could not be saved" in replay(np.negative, same).faults[0].message


@pytest.mark.parametrize(
    ("compute", "define", "dtype", "kind"),
    [
        (lambda x: np.fmax(x, 0), lambda x: np.maximum(x, 0), "float32", "nan"),
        (lambda x: np.clip(x, -3e38, 3e38), same, "float32", "inf"),
        (lambda x: x * x / x, same, "float32", "zero"),
        (lambda x: softmax(x, shifts=False), softmax, "float32", "large"),
        (single, same, "int32", "large"),
    ],
)
def test_special_values_are_reported_apart(compute, define, dtype, kind):
    report = sweep(compute, define, dtype)
    assert {(each.rule, each.shapes) for each in report.failures} == {("wrong-value", "special")}
    assert any(f"=with-{kind}" in each.command for each in report.failures)
    assert "FAILED only on special values" in str(report)


@pytest.mark.parametrize(
    ("attr", "compute", "define", "verdict"),
    [
        (Attr("alpha", float, 1.0), np.multiply, np.multiply, ("ok", 0)),
        (Attr("alpha", float, 1.0), lambda x, a: x, np.multiply, ("fault", 0)),
        (Attr("alpha", float), lambda x, a: x * a * a, np.multiply, ("fault", 0)),
        (Attr("offset", float, 0.0), np.subtract, np.add, ("fault", 0)),
        (Attr("negates", bool, False), lambda x, a: x, lambda x, a: x - 2 * a * x, ("fault", 0)),
        # Only one side is wrong, and may be illegal.
        (Attr("p", float, 1.0), lambda x, p: x * min(p, 1), np.multiply, ("ok", 1)),
        (Attr("times", int, 1), lambda x, n: x, np.multiply, ("ok", 1)),
        # The definition raises an error.
        (Attr("mode", int, 0), lambda x, n: x, lambda x, n: [x][n], ("ok", 0)),
    ],
)
def test_a_neutral_attribute_does_not_hide_a_wrong_formula(attr, compute, define, verdict):
    _, kernel = parts_of(same)

    def run(subject, inputs, poison):
        y = compute(np.frombuffer(inputs[0][0], "float32"), subject.call.attr(0))
        return Execution(kernel.trace(subject), [y.astype("float32").tobytes()])

    tiler = impl_op_optiling(prototype(attrs=[attr])).tiling(tile_small)
    report = optiling.sweep(
        "Op",
        socs=B1,
        cases=0,
        registry=registry_of(tiler, Kernel("Op", trace=kernel.trace, run=run, special_values=())),
        definition=lambda call, x: define(x, call.attr(0)),
    )
    assert (report.status, len(report.warnings)) == verdict
    assert {each.rule for each in (*report.failures, *report.warnings)} <= {"wrong-value", ""}


def test_a_wrong_value_in_a_guessed_variant_only_warns():
    lines = Site("op.h", 1), Site("op.h", 2)

    def trace(subject):
        x1, x2, _ = regions = regions_of(subject.call)
        copies = [Family(each, each.role == "output", 0, each.nbytes) for each in regions]
        reached = lines[: 1 + (x1.elements != x2.elements)]
        return Schedule(regions, copies, traced=True, lines=lines, reached=reached)

    def run(subject, inputs, poison):
        x1, x2 = (np.frombuffer(each[0], "float32") for each in inputs)
        return Execution(trace(subject), [(x1 + x2 if x1.size == x2.size else x1).tobytes()])

    declared = prototype(inputs=["x1", "x2"], infer_shapes=lambda call: [call.input(0).shape])
    kernel = Kernel("Op", trace=trace, run=run, special_values=())
    registry = registry_of(impl_op_optiling(declared).tiling(tile_small), kernel)
    report = optiling.sweep(
        "Op", socs=B1, cases=0, registry=registry, definition=lambda call, x1, x2: x1 + x2
    )
    assert report.ok
    assert [each.remark for each in report.warnings] == ["that x2 may broadcast is a guess"]


def test_a_kernel_may_take_fewer_special_values():
    kinds = ("inf", "zero", "large")
    assert sweep(lambda x: np.fmin(x, np.inf), same, special_values=kinds).strictly_ok


@pytest.mark.parametrize(("value_range", "status"), [(None, "unchecked"), ((1, 2), "fault")])
def test_a_kernel_in_place_may_decline_a_scalar_that_was_drawn(value_range, status):
    def schedule(subject, writes):
        x, y = regions_of(subject.call)
        y = y._replace(in_place_of="x", partial=True)
        return Schedule([x, y], [Family(y, True, 0, 4)] * writes, traced=True)

    def run(subject, inputs, poison):
        return Execution(schedule(subject, False), [bytes(inputs[0][0])])

    kernel = Kernel("Op", trace=lambda subject: schedule(subject, True), run=run)
    report = optiling.replay(
        "Op",
        [Tensor((1,), "float32", value_range=value_range)],
        soc=B1,
        registry=registry_of(parts_of(same)[0], kernel),
        definition=lambda call, x: x + 1,
    )
    assert report.status == status


def test_values_are_compared_though_the_search_has_used_up_the_time_limit():
    report = optiling.sweep(
        "Op",
        examples=[Example([Tensor((16, 300), "float32")])],
        socs=B1,
        registry=registry_of(*parts_of(np.negative)),
        definition=lambda call, x: x,
        time_limit=1,
        progress=lambda: time.sleep(0.11),
        cases=10,
    )
    assert (report.complete, report.failures[0].rule) == (False, "wrong-value")


def test_a_definition_need_not_cover_special_values_or_empty_tensors():
    def define(x):
        assert np.isfinite(x).all()
        return x + 0 * x.max()

    report = sweep(same, define)
    assert (report.strictly_ok, report.shapes["empty"] > 0) == (True, True)


def test_an_index_that_the_definition_rejects_is_not_given_to_the_kernel():
    table, largest = np.arange(8), []

    def look_up(x):
        largest.append(abs(x).max())
        return table[x]

    assert sweep(look_up, table.__getitem__, "int32").strictly_ok
    assert max(largest) == 7


@pytest.mark.parametrize("axis", [0, 1])
def test_each_axis_is_tried_past_16_bits(axis):
    def ladder(dtype):
        return lambda x: x + np.indices(x.shape)[axis].astype(dtype)

    (failure,) = sweep(ladder("uint16"), ladder("uint32")).failures
    assert (failure.shapes, failure.example.inputs[0].shape[axis] > 2**16) == ("ordinary", True)


def test_without_a_definition_a_sweep_says_that_the_kernel_only_agreed_with_itself():
    report = sweep(np.negative, None)
    assert (report.compared_with, "special" in report.shapes) == ("itself", False)
    assert "only agreed with itself" in str(report)


def test_a_definition_that_leaves_nothing_to_compare_is_no_pass():
    report = replay(same, lambda x: x * np.nan, tensor={"special": "zero"})
    assert report.status == "unchecked"


def test_a_description_takes_a_definition_too():
    arguments = {"op": "Sigmoid", "inputs": [Tensor((3, 17), "float32")], "soc": B1}
    sound = optiling.replay(**arguments, definition=lambda call, x: 1 / (1 + np.exp(-x)))
    wrong = optiling.replay(**arguments, definition=lambda call, x: np.tanh(x))
    assert (sound.status, wrong.status) == ("ok", "fault")


def test_the_flag_goes_before_the_kernels_own_and_the_printed_command_repeats_it(cli, tmp_path):
    plugin, reference = tmp_path / "plugin.py", tmp_path / "my reference.py"
    plugin.write_text(
        "from test_real_values import Definition, parts_of, same\n"
        "tiler, kernel = parts_of(same, definition=Definition(lambda call, x: x))\n"
    )
    reference.write_text("def cut(call, x):\n    print('noise')\n    return x * (x == x)\n")
    words = ["sweep", "--from", plugin, "--soc", B1, "-n", 2, "--json"]
    assert cli(*words, "--definition", f"{reference}:cut").exit_code == 0
    reference.write_text("import numpy\ndef cut(call, x):\n    return numpy.fmin(x, numpy.inf)\n")
    (report,) = cli(*words, "--definition", f"{reference}:cut").lines()
    (failure,) = report["failures"]
    (again,) = cli(*shlex.split(failure["command"])[1:], "--json").lines()
    assert again["findings"][0]["message"] == failure["message"]


def test_what_a_definition_prints_goes_to_standard_error(tmp_path, capsys):
    (tmp_path / "ref.py").write_text("print('a')\ndef f(call, x):\n    print('b')\n    return x")
    assert replay(same, f"{tmp_path}/ref.py:f").status == "ok"
    assert capsys.readouterr() == ("", "a\nb\n")


def test_each_definition_has_its_own_neighbours(tmp_path):
    for name, sign in (("a", 1), ("b", -1)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "signs.py").write_text(f"SIGN = {sign}")
        (tmp_path / name / "ref.py").write_text("import signs\nf = lambda call, x: signs.SIGN * x")
    assert [replay(same, f"{tmp_path}/{name}/ref.py:f").status for name in "ab"] == ["ok", "fault"]


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_definition_may_use_pytorch(dtype):
    torch = pytest.importorskip("torch")

    def define(x):
        return torch.softmax(torch.from_numpy(x), -1)

    assert replay(lambda x: softmax(single(x)), define, dtype).status == "ok"
    assert replay(lambda x: 1.03 * softmax(single(x)), define, dtype).status == "fault"
    with pytest.raises(PluginError, match=r"torch\.from_numpy"):
        replay(same, torch.relu, dtype)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(x): return x", r"gets the Call first.*f\(call, x\)"),
        ("def g(call, x): return x", "unknown function 'f'"),
        ("import no_such_package", "needs no_such_package, which is not installed"),
        ("def f(call, x) return x", "SyntaxError"),
        ("def f(call, x): return x, x", "gives 2 arrays; the call has 1: y"),
        ("def f(call, x): return x[0]", r"shape \[300\] for y, which has \[16, 300\]"),
        ("def f(call, x): return 'x'", "an array of numbers"),
        ("def f(call, x): pass", "gives None for y"),
    ],
)
def test_a_bad_definition_is_named(tmp_path, text, message):
    (tmp_path / "ref.py").write_text(text)
    with pytest.raises(PluginError, match=message):
        replay(same, f"{tmp_path}/ref.py:f")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"definition": "ref.py"}, "FILE.py:FUNCTION"),
        ({"definition": "absent.py:f"}, "no file absent.py"),
        ({"definition": Definition(same), "golden": True}, "not both"),
        ({"golden": True}, "golden script"),
    ],
)
def test_a_bad_choice_is_named(choice, message):
    with pytest.raises(OptilingError, match=message):
        optiling.sweep("Op", socs=B1, registry=registry_of(*parts_of(same)), **choice)


def test_a_power_of_two_must_be_equal():
    def scales(x):
        return 2.0 ** np.floor(np.log2(np.abs(x)))

    assert rules(replay(scales, scales, result="float8_e8m0")) == []
    assert rules(replay(lambda x: 2 * scales(x), scales, result="float8_e8m0")) == ["wrong-value"]


def test_ml_dtypes_is_imported_only_for_its_own_types():
    script = (
        "import sys; from optiling import DType; from optiling._checking import extras, values\n"
        "extras.require_for_values()\n"
        "for dtype in (DType.FLOAT16, DType.BFLOAT16):\n"
        "    print(values.numpy_dtype(dtype), 'ml_dtypes' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["float16", "False", "bfloat16", "True"]
