import gc
import itertools
import math
import struct
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optiling
from optiling import Attr, Operand, Tensor, Tiling, TilingRefused, hookimpl, impl_op_optiling
from support import B1, PR, X, answering, prototype, registry_of


def test_a_recent_call_is_answered_from_a_bounded_cache():
    operator = registry_of(answering(0)).load("Op", soc=B1)
    first = operator([X])
    assert operator([Tensor((8,), "fp32")]) is first
    assert operator([np.zeros(8, "float32")]) is first
    first = weakref.ref(first)
    for size in range(100, 5000):
        operator([Tensor((size,), "float32")])
    gc.collect()
    assert first() is None


def test_equal_values_of_other_types_are_other_calls():
    triu, x = optiling.load("Triu", soc=PR), [Tensor((4, 4), "int8")]
    triu(x, attrs={"diagonal": 1})
    for value in (1.0, True, [1], "1"):
        with pytest.raises(TilingRefused, match="diagonal"):
            triu(x, attrs={"diagonal": value})
    softmax = optiling.load("SoftmaxV2", soc=PR)
    softmax([X], attrs={"axes": [0]})
    with pytest.raises(TilingRefused, match="axes"):
        softmax([X], attrs={"axes": [False]})


def test_the_sign_of_zero_is_kept():
    muls = optiling.load("Muls", soc=PR)
    for value in (0.0, -0.0, np.float32(0.0), np.float32(-0.0)):
        assert math.copysign(1, muls([X], attrs={"value": value}).data.value) == math.copysign(
            1, value
        )

    def tile(context):
        return Tiling(struct.pack("<f", *context.input(0).const_value), 0, 1)

    reading = prototype(inputs=[Operand("x", value_dependent=True)])
    operator = registry_of(impl_op_optiling(reading).tiling(tile)).load("Op", soc=B1)
    for value in (0.0, -0.0, 1.0):
        for scalar in (Tensor((), "float32", value), np.float32(value)):
            assert operator([scalar]).tiling_data == struct.pack("<f", value)


def test_a_list_that_the_caller_changes_is_another_call():
    softmax, axes, x = optiling.load("SoftmaxV2", soc=PR), [1], [Tensor((30, 40), "float32")]
    assert softmax(x, attrs={"axes": axes}).tiling_key == 1000
    axes[0] = 0
    assert softmax(x, attrs={"axes": axes}).tiling_key == 10000


def test_outputs_origin_shapes_and_platforms_are_told_apart():
    div, whole = optiling.load("RealDiv", soc=PR), Tensor((2**24,), "int32")
    tiles = [
        div([whole, whole], [Tensor((2**24,), dtype)]).data.tile_num
        for dtype in ("int32", "float32")
    ]
    assert tiles == [253952 // buffers // 512 * 128 for buffers in (6, 8)]
    triu = optiling.load("Triu", soc=PR)
    assert [
        triu([Tensor((512, 512), "int8", ori_shape=s)]).data.row for s in (None, (256, 1024))
    ] == [512, 256]
    chip = optiling.platform(B1)
    for cores in (3, 5):
        assert (
            optiling.tile(
                "Sigmoid", [Tensor((2**24,), "fp16")], soc=chip.limit_cores(cores)
            ).block_dim
            == cores
        )


def test_an_extension_sees_every_call_even_of_an_earlier_handle():
    calls = []

    class Counter:
        @hookimpl(wrapper=True)
        def tiling(self, context):
            calls.append(context.op)
            return (yield)

    registry = registry_of(answering(0))
    operator = registry.load("Op", soc=B1)
    operator([X])
    registry.add_extension(Counter())
    operator([X])
    operator([X])
    assert calls == ["Op", "Op"]


def echo(context):
    """A tiler whose bytes spell out all that it saw."""
    seen = context.inputs, context.given_outputs, dict(context.attrs)
    return Tiling(repr(seen).encode(), 0, 1)


ECHOING = impl_op_optiling(
    prototype(
        inputs=[Operand("x", dynamic=True), Operand("values", optional=True, may_read_values=True)],
        dtypes=["float32", "int32"],
        attrs=[Attr("a", float, 0.0), Attr("b", float, 0.0), Attr("c", list[int], [])],
        infer_shapes=lambda call: None,
    )
).tiling(echo)
# Few choices, so that calls which nearly agree meet in one cache.
_SHAPES, _DTYPES = st.sampled_from([(), (1,), (1, 1)]), st.sampled_from(["float32", "int32"])
_TENSORS = st.one_of(
    st.builds(Tensor, _SHAPES, _DTYPES, st.sampled_from([None, 0, 1])),
    st.builds(Tensor, _SHAPES, _DTYPES, ori_shape=_SHAPES, format=st.sampled_from(["ND", "NC"])),
    st.builds(np.full, _SHAPES, st.sampled_from([0, 1]), _DTYPES),
    st.fixed_dictionaries({"shape": _SHAPES, "dtype": _DTYPES}),
)
_INPUTS = st.tuples(_TENSORS | st.lists(_TENSORS, max_size=2), st.none() | _TENSORS)
_OUTPUTS = st.none() | st.lists(_TENSORS, max_size=1)
_VALUES = st.sampled_from([0, 1, 1.0, True, 0.0, -0.0, [1], (1,), [True], "1", np.float32(1)])
_ATTRS = st.none() | st.dictionaries(st.sampled_from("abc"), _VALUES, max_size=2)


@given(*(st.lists(each, min_size=3, max_size=3) for each in (_INPUTS, _OUTPUTS, _ATTRS)))
def test_cached_calls_equal_uncached_ones(inputs, outputs, attrs):
    operator = registry_of(ECHOING).load("Op", soc=B1)

    def outcome(tile, call):
        try:
            return tile(*call)
        except TilingRefused:
            return None

    for call in [*itertools.product(inputs, outputs, attrs)] * 2:
        assert outcome(operator, call) == outcome(lambda *c: operator.explain(*c).tiling, call)


def test_an_attributes_name_and_an_arrays_values_are_in_the_key():
    operator = registry_of(ECHOING).load("Op", soc=B1)
    assert operator([X], None, {"a": 1}) != operator([X], None, {"b": 1})
    assert operator([X, np.zeros(1, "float32")]) != operator([X, np.ones(1, "float32")])
