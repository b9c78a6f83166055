import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

B1, PR = "Ascend910B1", "Ascend950PR_9589"


def tile(sizes, soc, others=None):
    lists = ([Tensor((size,), "float32") for size in each] for each in (sizes, others or sizes))
    return optiling.tile("ForeachAddList", [*lists, Tensor((), "float32")], soc=soc)


@pytest.mark.optiling_cases("cases.jsonl.gz")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl.gz", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().findings == ()


def test_conforms():
    assert_conforms("ForeachAddList")


@pytest.mark.parametrize(
    ("sizes", "soc", "others", "message"),
    [
        ([1] * 257, B1, None, "257 tensors; accepted: 256"),
        ([8 * 2**32], B1, None, "32-bit count wraps"),
        ([0] * 50, B1, None, "all empty"),
        ([4, 4], PR, [4], "x2 has 1 tensors"),
        ([4, 4], PR, [4, 5], r"x2\[1\] is float32 \[5\]"),
        ([4], "Ascend310P3", None, "served: 2201 .*, 3510"),
    ],
)
def test_what_cann_gets_wrong_is_refused(sizes, soc, others, message):
    with pytest.raises(TilingRefused, match=message):
        tile(sizes, soc, others)


def test_a_wrap_that_changes_nothing_is_tiled():
    assert tile([8 * (2**32 + 48)], B1).block_dim == 48
