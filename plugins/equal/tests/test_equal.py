import attrs
import numpy as np
import pytest

import optiling
from optiling import Platform, Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms

B1, PR = "Ascend910B1", "Ascend950PR_9589"


def pair(size, dtype="int8"):
    return [Tensor((size,), dtype)] * 2


@pytest.mark.optiling_cases("cases.jsonl", "cases_950.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", "cases_950.jsonl", status="ok")
def test_passes_the_check(optiling_case):
    assert optiling_case.check().status == "ok"


def test_conforms():
    assert_conforms("Equal")


def test_a_ragged_end_is_a_warning_for_each_tensor():
    report = optiling.check("Equal", pair(33, "float32"), soc=B1)
    assert [(f.rule, f.tensor) for f in report.findings] == [
        ("padding-overrun", name) for name in ("x1", "x2", "y")
    ]
    assert optiling.check("Equal", pair(64), soc=B1).findings == ()


@pytest.mark.parametrize(
    ("soc", "size", "core"), [(B1, 4386349537, 47), ("Ascend910B4", 4405094625, 39)]
)
def test_the_last_cores_start_wraps(soc, size, core):
    (fault,) = optiling.check("Equal", pair(size), soc=soc).faults
    assert (fault.rule, fault.core) == ("integer-wrap", core)
    assert optiling.check("Equal", pair(size - 1), soc=soc).status == "ok"


def test_a_share_past_32_bits_is_refused():
    assert optiling.tile("Equal", pair(206158428640), soc=B1).data.big_core_data_num == 2**32 - 32
    with pytest.raises(TilingRefused, match="bigCoreDataNum"):
        optiling.tile("Equal", pair(206158428641), soc=B1)


def test_odd_platforms():
    only_cubes = Platform(vector_cores=0, cube_cores=6, ub_bytes=196608)
    assert optiling.tile("Equal", pair(10**6), soc=only_cubes).block_dim == 6
    with pytest.raises(TilingRefused, match="holds no tile"):
        optiling.tile("Equal", pair(1, "int32"), soc=Platform(vector_cores=1, ub_bytes=10623))


@pytest.mark.parametrize(("dtype", "status"), [("float32", "fault"), ("float16", "ok")])
def test_vector_lengths_matter_only_to_the_4_byte_path(dtype, status):
    data = attrs.evolve(
        optiling.tile("Equal", pair(64, dtype), soc=B1).data, small_tail_compute_num=32
    )
    assert (
        optiling.check("Equal", pair(64, dtype), soc=B1, result=Tiling(data, 1, 1)).status == status
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "uint8", "int32"])
@pytest.mark.parametrize("size", [1, 16353, 10**6])
def test_replay_agrees_with_the_definition(dtype, size):
    assert optiling.replay("Equal", pair(size, dtype), soc=B1).status == "ok"


@pytest.mark.parametrize(
    "shapes",
    [((70000,), ()), ((30, 1, 7), (5000, 7)), ((3, 1), (3, 40000)), ((2, 1) * 4, (1, 3) * 4)],
)
def test_replay_of_broadcasting_agrees_with_the_definition(shapes):
    inputs = [Tensor(shape, "float16") for shape in shapes]
    assert optiling.replay("Equal", inputs, soc=PR).findings == ()


def test_replay_shows_that_infinity_differs_from_itself():
    x = np.array([1, np.inf], "float16")
    (fault,) = optiling.replay("Equal", [x, x], soc=B1).faults
    assert (fault.rule, fault.element) == ("wrong-value", 1)
