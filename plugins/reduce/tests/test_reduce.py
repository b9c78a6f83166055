import json
from importlib.resources import files

import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms

PR = "Ascend950PR_9589"
OPERATORS = list(json.loads((files("optiling_reduce") / "operators.json").read_bytes()))


@pytest.mark.optiling_cases("cases.jsonl.gz")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.parametrize("op", OPERATORS)
def test_conforms(op):
    assert_conforms(op, cases=8)


def operands(shape, axes):
    return [Tensor(shape, "float16"), Tensor([len(axes)], "int32", axes)]


def test_the_kernel_is_unchecked():
    assert optiling.check("ReduceSum", operands((4, 4), [0]), soc=PR).status == "unchecked"


@pytest.mark.parametrize(
    ("shape", "axes", "message"),
    [
        ((1, 4, 5), [1, 1], "axis 1 twice"),
        ((4, 5), [1, -1], "axis 1 twice"),
        ((5,), [7], "accepted: -1 to 0"),
        ((2**56,), [0], r"fewer than 2\*\*56"),
    ],
)
def test_what_cann_lets_through_is_refused(shape, axes, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile("ReduceMax", operands(shape, axes), soc=PR)


def test_empty_axes_reduce_nothing_where_cann_would_crash():
    assert optiling.tile("ReduceLogSum", operands((4, 5), []), soc=PR).data.out_size == 20


def test_an_output_that_only_needs_filling():
    result = optiling.tile("ReduceSum", operands((10**7, 0), [1]), soc=PR)
    data = result.data
    assert (result.tiling_key, data.basic_block, data.result_block) == (1, 118784, 16384)
    assert (data.shape[:2], data.stride[:2], data.slice_shape[:2]) == (
        (10**7, 0),
        (0, 1),
        (10**7, 0),
    )
    assert data.factor_a_total_cnt == -(-(10**7) // data.ub_factor_a)


def test_the_batch_invariant_mode_is_refused_where_cann_has_one():
    inputs = operands((4, 4), [0])
    assert optiling.load("ReduceMax", soc=PR, deterministic_level=3)(inputs).block_dim == 1
    with pytest.raises(TilingRefused, match="level 3 is not covered"):
        optiling.load("ReduceSum", soc=PR, deterministic_level=3)(inputs)
