"""The calls that `sweep` makes for an operator with no generator: guessed, or from examples."""

import json
import math
import shlex

import pytest

import optiling
from optiling import Attr, DType, Operand, Tensor, Tiling, TilingRefused, impl_op_optiling
from optiling._model.notation import case_words, parse_operand
from optiling._model.tensor import as_tensor
from optiling.kernel import cut
from optiling.loading import TilerCrashed
from optiling.sampling import Example
from optiling.testing import assert_conforms
from support import B1, PR, Count, prototype, registry_of


def first_shape(call):
    return [call.input(0).shape]


def recording(calls, accepts=lambda call: True, **declared):
    """A tiler that refuses what it does not accept, and keeps the other calls."""

    def tile(context):
        if not accepts(context):
            raise TilingRefused("these do not go together")
        calls.append(context)
        return Tiling(Count(context.input(0).elements), 0, 1)

    declared = {"infer_shapes": first_shape} | declared
    return impl_op_optiling(prototype(**declared)).tiling(tile).layout(Count)


def sweep(tiler, **options):
    return optiling.sweep("Op", registry=registry_of(tiler), **{"cases": 40, "socs": B1} | options)


def shape(call, name):
    return call.input(name).shape


@pytest.mark.parametrize(
    ("declared", "accepts", "guessed"),
    [
        ({}, lambda c: c.input(0).rank == 4, "float32:2x16x24x32"),
        (
            {"inputs": ["x", "gamma", "epsilon"]},
            lambda c: shape(c, 1) == shape(c, 0)[-1:] and shape(c, 2) == (1,) and shape(c, 0)[1:],
            "float32:96x256 float32:256 float32:1",
        ),
        (
            {"inputs": ["x", "other"]},
            lambda c: c.input(0).rank > 1 and shape(c, 1) == shape(c, 0)[:-1],
            "float32:96x256 float32:96",
        ),
        (
            {"inputs": ["x", Operand("mask", optional=True)]},
            lambda c: c.optional_input(1),
            "float32:96x256 float32:96x256",
        ),
        (
            {"attrs": [Attr("axis", int, None)]},
            lambda c: c.attr("axis") is not None,
            "float32:96x256 --attr axis=1",
        ),
        (
            {"attrs": [Attr("begin", list[int]), Attr("end", list[int]), Attr("axis", int)]},
            lambda c: c.attr("end") == shape(c, 0),
            "float32:96x256 --attr 'begin=[0,0]' --attr 'end=[96,256]' --attr axis=1",
        ),
        (
            {
                "inputs": ["x", Operand("perm", may_read_values=True)],
                "dtypes": [("float32", "int64", "float32")],
            },
            lambda c: sorted(c.input(1).const_value or ()) == list(range(c.input(0).rank)),
            "float32:96x256 int64:2=1,0",
        ),
        (
            {"inputs": ["x", "y", "a"], "infer_shapes": lambda call: [shape(call, 2)]},
            lambda c: shape(c, 0) + shape(c, 1) == shape(c, 2),
            "float32:96 float32:256 float32:96x256",
        ),
        (
            {"inputs": [Operand("x", formats=["FRACTAL_Z"])]},
            lambda c: True,
            "float32:96x256@FRACTAL_Z",
        ),
    ],
)
def test_a_legal_call_is_guessed_and_stays_legal_as_it_is_varied(declared, accepts, guessed):
    calls = []
    report = sweep(recording(calls, accepts, **declared))
    assert report.guessed_call == guessed
    assert report.failures == ()
    assert len({shape(call, 0) for call in calls}) > 30


def test_outputs_are_not_guessed_to_get_past_an_inference_that_refuses():
    def infer(call):
        if call.given_outputs is None and call.input(1).rank != 1:
            raise TilingRefused("weight must have one axis")
        return None if call.given_outputs else first_shape(call)

    report = sweep(recording([], inputs=["x", "weight"], infer_shapes=infer))
    assert report.guessed_call == "float32:96x256 float32:256"


def test_an_attribute_that_names_the_outputs_dtype_follows_the_row():
    calls = []
    rows = [("float32", "int8"), ("float32", "float16")]
    agrees = lambda call: call.attr("dst_type") == call.signature[1].code  # noqa: E731
    report = sweep(recording(calls, agrees, attrs=[Attr("dst_type", int, 0)], dtypes=rows))
    assert report.failures == ()
    assert {call.signature[1] for call in calls} == {DType.INT8, DType.FLOAT16}


def test_an_output_that_only_an_attribute_sizes_is_varied_or_else_said_not_to_be():
    def sweep_of(infer):
        declared = {"attrs": [Attr("steps", int)], "infer_shapes": infer}
        tiler = impl_op_optiling(prototype(inputs=[], **declared))
        return sweep(tiler.tiling(lambda context: Tiling(Count(0), 0, 1)))

    assert set(sweep_of(lambda call: [(call.attr(0),)]).shapes) == {"ordinary", "empty", "huge"}
    assert "could not be varied" in str(sweep_of(lambda call: [(3,)]))


def test_inputs_broadcast_only_on_request():
    for broadcast in (False, True):
        calls = []
        sweep(recording(calls, inputs=["x1", "x2"]), broadcast=broadcast)
        assert any(shape(call, 0) != shape(call, 1) for call in calls) == broadcast


def writing(count):
    """An operator that infers no output, and whose kernel writes `count(shape)` elements."""

    def describe(launch):
        for share in launch.shares(cut(launch.data.elements, 2**62)):
            launch.read("x", 0, 1, None)
            launch.write("y", share.start, share.length, None)

    def tile(context):
        return Tiling(Count(count(shape(context, 0)) if context.input(0).elements else 0), 0, 1)

    tiler = impl_op_optiling(prototype(infer_shapes=lambda call: None))
    return tiler.tiling(tile).layout(Count).kernel(describe)


def test_an_output_that_is_not_inferred_is_guessed_from_a_clean_check():
    report = sweep(writing(lambda shape: math.prod(shape[:-1])))
    assert report.guessed_call == "float32:96x256 --output float32:96"
    assert [failure for failure in report.failures if failure.shapes == "ordinary"] == []
    (doubt,) = report.gaps
    assert doubt.command.endswith("float32:96x256 --output float32:96x256")


def test_an_output_that_cannot_be_guessed_is_unchecked_and_no_fault():
    report = sweep(writing(lambda shape: 7))
    assert (report.status, report.failures) == ("unchecked", ())
    assert "output y, whose shape is not inferred" in str(report)


def test_an_operator_that_refuses_every_guess_says_what_was_tried():
    with pytest.raises(TilingRefused, match=r"(?s)--cases FILE.*float32:96x256.*not go together"):
        sweep(recording([], lambda call: False))


@pytest.mark.parametrize("where", ["tiling", "inference"])
def test_a_crash_is_shrunk_and_has_its_place(where):
    def crash(call):
        if call.input(0).elements > 5000:
            raise TilerCrashed(f"{call.input(0)} divides by zero", "op_host/op.cpp", 41)
        return first_shape(call)

    tiler = recording([], crash) if where == "tiling" else recording([], infer_shapes=crash)
    report = sweep(tiler)
    (failure,) = report.failures
    assert (failure.kind, failure.file, failure.line) == ("crash", "op_host/op.cpp", 41)
    assert failure.example.inputs[0].elements == 5001
    assert "at op_host/op.cpp:41" in str(report)
    assert "Even the plain call fails" in str(report)


def test_a_tiler_that_hangs_on_large_cases_is_not_asked_for_many():
    hangs = []

    def accepts(call):
        if call.input(0).elements > 10**6:
            hangs.append(error := TilerCrashed("it did not finish in time"))
            error.hung = True
            raise error
        return True

    report = sweep(recording([], accepts), cases=500)
    assert "crash" in [failure.kind for failure in report.failures]
    assert "did not end" in report.gaps[-1].reason
    assert len(hangs) < 30


def tensors(*shapes):
    return [Tensor(each, "float32") for each in shapes]


@pytest.mark.parametrize(
    ("declared", "example", "holds"),
    [
        ({}, Example(tensors((6, 6))), lambda c: shape(c, 0)[0] == shape(c, 0)[1]),
        (
            {"inputs": ["a", "b"]},
            Example(tensors((5, 1, 12), (5, 1, 24))),
            lambda c: shape(c, 1) == (shape(c, 0)[0], 1, 2 * shape(c, 0)[2]),
        ),
        (
            {"inputs": ["a", "b"]},
            Example(tensors((3, 5, 8), (15,))),
            lambda c: shape(c, 1) == (shape(c, 0)[0] * shape(c, 0)[1],),
        ),
        (
            {"attrs": [Attr("groups", int), Attr("size", list[int])]},
            Example(tensors((7, 32)), {"groups": 32, "size": [7, 1]}),
            lambda c: shape(c, 0)[1] == 32 and c.attr("size") == (shape(c, 0)[0], 1),
        ),
        (
            {"infer_shapes": lambda call: None},
            Example(tensors((9, 10)), None, tensors((9, 11))),
            lambda c: c.output(0).shape == (shape(c, 0)[0], shape(c, 0)[1] + 1),
        ),
    ],
)
def test_an_example_is_varied_but_keeps_how_its_shapes_go_together(declared, example, holds):
    calls = []
    report = sweep(recording(calls, **declared), examples=[example])
    assert report.guessed_call is None
    assert len({shape(call, 0) for call in calls}) > 15
    assert all(map(holds, calls))


def write_cases(path, *cases):
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


def case(op, shape, dtype="float32", **more):
    return {"op": op, "inputs": [{"shape": shape, "dtype": dtype}], **more}


def test_a_file_of_examples_leads_to_a_fault_that_they_do_not_have(cli, tmp_path):
    cases = case("Sigmoid", [3], soc=B1), case("AdjacentDifference", [100], soc=PR)
    path = write_cases(tmp_path / "cases.jsonl", *cases)
    (report,) = cli("sweep", "adjacent_difference", "--cases", path, "-n", 20, "--json").lines()
    (failure,) = report["failures"]
    assert (failure["rule"], failure["soc"], failure["plain_command"]) == ("ub-overflow", PR, None)
    assert shlex.split(failure["command"])[-1].startswith("float32:")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (case("Abs", [3]), 2, "hold no legal call of Sigmoid"),
        (case("Sigmoid", [3], expect={"status": "refused"}), 2, "hold no legal call"),
        (case("Sigmoid", [3], "int8"), 1, "accepted: "),
        ({"op": "Sigmoid", "imputs": []}, 2, "line 1"),
    ],
)
def test_examples_that_are_of_no_use_are_refused(cli, tmp_path, line, status, message):
    path = write_cases(tmp_path / "cases.jsonl", line)
    result = cli("sweep", "Sigmoid", "--soc", B1, "--cases", path, "-n", 5)
    assert (result.exit_code, message in result.stderr) == (status, True)


def test_conformance_takes_a_guessed_call_and_a_layout_that_the_result_brings():
    tiler = impl_op_optiling(prototype(inputs=["x", "gamma"], infer_shapes=first_shape))

    def tile(context):
        if context.input(1).rank != 1 or context.input(0).rank != 3:
            raise TilingRefused("no")
        return Tiling(bytes(8), 0, 1, layout=optiling.layout_of(Count))

    assert_conforms("Op", registry=registry_of(tiler.tiling(tile).possible_layouts([Count])))


def test_a_tensors_original_shape_is_spelled_out():
    tensor = Tensor((1, 1, 16, 16), "fp16", format="FRACTAL_NZ", ori_shape=(3, 5), ori_format="ND")
    (word,) = case_words([tensor], None, None)
    assert (word, as_tensor(parse_operand(word))) == ("float16:1x1x16x16@FRACTAL_NZ~3x5@ND", tensor)


@pytest.mark.parametrize("word", ["fp16:1,024x4,096", "fp16:1,024", "fp16:2x12,288"])
def test_a_shape_with_commas_for_thousands_is_refused(word):
    with pytest.raises(TilingRefused, match="ambiguous"):
        parse_operand(word)


def test_a_sweep_that_tiled_only_empty_tensors_says_so():
    report = sweep(recording([], lambda call: not call.input(0).elements))
    assert any("ordinary shapes, as none was tiled" in gap.reason for gap in report.gaps)
