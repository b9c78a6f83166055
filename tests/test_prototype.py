import numpy as np
import pytest

import optiling
from optiling import Attr, Call, DType, Operand, PluginError, Tensor, TilingRefused
from support import B1, PR, X, prototype

MIXED = prototype(
    inputs=["x", Operand("bias", optional=True), Operand("ys", dynamic=True, optional=True)],
    outputs=["y", Operand("extra", optional=True)],
    dtypes=["float32", ("float32",) * 3 + ("int32",) * 2],
    attrs=[
        Attr("n", int),
        Attr("eps", float, 0.1),
        Attr("axes", list[int], []),
        Attr("to", DType, 3),
        Attr("on", bool, False),
    ],
    infer_shapes=lambda call: [call.input("x").shape, (2,)],
)


def test_operands_and_attributes_by_name_or_position():
    call = Call(MIXED, [X, None, [X, X]], attrs={"N": np.int64(3), "axes": 1, "to": "int64"})
    assert call.input(0) is call.input("x") is X
    assert (call.optional_input("bias"), call.dynamic_input(2)) == (None, (X, X))
    assert call.attr(0) == call.attr("n") == 3
    assert dict(call.attrs) == {
        "n": 3,
        "eps": 13421773 / 2**27,
        "axes": (1,),
        "to": "int64",
        "on": False,
    }
    assert call.outputs == (X, Tensor((2,), "float32"))
    with pytest.raises(PluginError, match="no input 'z'; it has x, bias, ys"):
        call.input("z")


def test_a_caller_chooses_among_the_outputs_that_are_offered():
    y = Tensor((8,), "int32")
    for outputs in ([y], [y, None], [y, Tensor((0,), "int8")]):
        call = Call(MIXED, [X], outputs, {"n": 0})
        assert (call.signature[3], call.wants("y"), call.wants("extra")) == ("int32", True, False)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({}, "attribute n is required"),
        ({"n": 1.0}, "n is 1.0; accepted: an integer"),
        ({"n": True}, "n is True"),
        ({"n": 2**63}, "n is 9223372036854775808"),
        ({"n": 0, "eps": "x"}, "eps is 'x'; accepted: a number"),
        ({"n": 0, "eps": 1e39}, "eps: .* beyond the range of float32"),
        ({"n": 0, "on": 1}, "on is 1; accepted: true or false"),
        ({"n": 0, "axes": [[0]]}, "an entry of attribute axes"),
        ({"n": 0, "axes": [0] * 4097}, "4096 at most"),
        ({"n": 0, "to": 5}, "unknown dtype code 5"),
        ({"n": 0, "epss": 1}, "unknown attribute 'epss' .did you mean eps"),
        ([1], "values by name"),
    ],
)
def test_bad_attributes(attrs, message):
    with pytest.raises(TilingRefused, match=message):
        Call(MIXED, [X], attrs=attrs)


HALF = Tensor((8,), "float16")


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "message"),
    [
        ("Sigmod", [X], None, "unknown operator 'Sigmod' .did you mean Sigmoid"),
        (["Sigmoid"], [X], None, "unknown operator"),
        ("Sigmoid", [X, X], None, r"Sigmoid: got 2 input\(s\); accepted: 1 \(x\)"),
        ("Sigmoid", [], None, "Sigmoid: got 0 input"),
        ("Sigmoid", X, None, "Sigmoid: inputs is .*; accepted: a list"),
        ("Sigmoid", np.zeros((1, 8), "f4"), None, "accepted: a list"),
        ("Sigmoid", [None], None, "Sigmoid: input x: it is required"),
        ("Sigmoid", [[X]], None, "input x: got the list"),
        ("Sigmoid", [3], None, "input x: 3 is no tensor"),
        ("Sigmoid", [{"shape": [-1], "dtype": "fp16"}], None, "Sigmoid: input x: dim 0 .* is -1"),
        (
            "Sigmoid",
            [np.zeros(2, "i4")],
            None,
            "input x has dtype int32; accepted: float32, float16",
        ),
        ("Sigmoid", [Tensor((8,), "fp16", format="FRACTAL_NZ")], None, "FRACTAL_NZ; accepted: ND"),
        ("Sigmoid", [X], [HALF], "output y has dtype float16; accepted with .*: float32"),
        (
            "Sigmoid",
            [X],
            [Tensor((4,), "float32")],
            r"y has shape \[4\]; accepted: the inferred \[8\]",
        ),
        ("Equal", [X, HALF], None, "Equal: input x2 has dtype float16; accepted with .*: float32"),
        ("Equal", [X, Tensor((1,), "float32")], None, r"x2 has shape \[1\]; accepted: that of x1"),
        ("ForeachAddList", [[X, HALF], [X, X], X], None, "input x1: .* one dtype for all"),
        (
            "Abs",
            [X],
            None,
            r"Abs: no tiler serves Ascend910B1 .* served: 3510 \(Ascend350, Ascend950\)",
        ),
    ],
)
def test_bad_calls_get_one_clear_message(op, inputs, outputs, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(op, inputs, outputs, soc=B1)


def test_plain_formats_pass_as_nd():
    as_nhwc = optiling.tile("Sigmoid", [Tensor((8,), "float32", format="NHWC")], soc=B1)
    assert as_nhwc.fields["tailLength"] == 8


def test_a_value_dependent_input_needs_its_values():
    with pytest.raises(TilingRefused, match=r"input axes: .* const_value"):
        optiling.tile("ReduceSum", [X, Tensor((1,), "int32")], soc=PR)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"op": "a b"}, "not an identifier"),
        ({"inputs": ["x", "x"]}, "twice"),
        ({"dtypes": [("int8",)]}, "one entry for each"),
    ],
)
def test_bad_prototypes(changes, message):
    with pytest.raises(PluginError, match=message):
        prototype(**changes)
