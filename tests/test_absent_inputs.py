"""A call's dtypes are worked out once for each kind, also with absent inputs and lists."""

import pytest

from optiling import Call, Operand, Tensor, TilingRefused
from support import X, prototype

HALF = Tensor((8,), "float16")


def test_a_kind_that_was_seen_gives_the_same_call():
    declared = prototype(inputs=["x", Operand("a", optional=True), Operand("b", optional=True)])
    for _ in range(2):
        for given in ([X], [X, None], [X, X], [X, None, X], [X, None, None]):
            assert Call(declared, given).inputs == (*given, None, None)[:3]
        for given in ([], [None], [None, X], [X, None, HALF], [X, None, None, None]):
            with pytest.raises(TilingRefused):
                Call(declared, given)


def test_a_list_is_still_checked_after_one_of_its_dtype():
    declared = prototype(inputs=[Operand("x", dynamic=True)], infer_shapes=lambda call: None)
    for given in ([X], X, X):
        assert Call(declared, [given]).inputs == ((X,),)
    with pytest.raises(TilingRefused, match="one dtype for all"):
        Call(declared, [[X, HALF]])
