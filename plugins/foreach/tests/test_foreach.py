import json
from pathlib import Path

import pytest

import optiling
from optiling import Platform, Tensor, TilingRefused
from optiling.testing import assert_conforms

B1, B4, PR = "Ascend910B1", "Ascend910B4", "Ascend950PR_9589"
# For each row of dtypes, on Ascend910B: the key, the unit, a tile's elements and the UB's use.
FIGURES = json.loads(Path(__file__).with_name("figures.json").read_bytes())


def tensors(sizes, dtype="float32"):
    return [Tensor((size,), dtype) for size in sizes]


def with_ub(nbytes):
    return Platform(vector_cores=1, ub_bytes=nbytes, npu_arch=2201)


@pytest.mark.optiling_cases("cases.jsonl.gz")
def test_agrees_with_cann_and_only_the_known_faults_fail_the_check(optiling_case):
    optiling_case.verify()
    if optiling_case.expect["status"] == "ok":
        found = [finding.rule for finding in optiling_case.check().findings]
        if optiling_case.name == "fault: lost elements":
            assert set(found) in ({"output-unwritten"}, {"integer-wrap"})
        else:
            assert found == (["integer-wrap"] if optiling_case.name else [])


@pytest.mark.parametrize("op", FIGURES)
def test_every_combination_of_dtypes_has_its_figures(op):
    (tiler,) = optiling.default_registry.tilers(op, soc=B1)
    prototype, count = tiler.prototype, len(tiler.prototype.inputs)
    assert [*map(list, sorted(prototype.dtypes))] == sorted(row[0] for row in FIGURES[op])
    for dtypes, key, unit, tile, ub_bytes in FIGURES[op]:
        for elements, tiles in ((tile, 1), (tile + 1, 2)):
            slots = [
                tensors([elements], dtype) if operand.dynamic else Tensor((1,), dtype)
                for operand, dtype in zip(prototype.inputs + prototype.outputs, dtypes, strict=True)
            ]
            report = optiling.check(op, slots[:count], slots[count:], soc=with_ub(196352))
            tiling = report.tiling
            assert (tiling.tiling_key, tiling.data.inputs_tensor_ub_size) == (key, unit)
            assert (report.findings, report.ub_bytes, report.traffic.tiles) == ((), ub_bytes, tiles)


@pytest.mark.parametrize("op", FIGURES)
def test_conforms(op):
    assert_conforms(op, socs=B1, cases=2)


def test_fifty_cores_lose_elements_before_empty_tensors():
    (fault,) = optiling.check("ForeachCopy", [tensors([800, 0, 0])], soc=PR).faults
    assert (fault.rule, fault.tensor, fault.element) == ("output-unwritten", "y[0]", 0)


@pytest.mark.parametrize(
    ("sizes", "dtype", "key"),
    [
        ([1] * 50, "int8", 17),
        ([60, 4], "int8", 17),
        ([1] * 51, "int8", 7),
        ([60, 5], "int8", 7),
        ([3, 0], "int8", 7),
        ([60, 4], "uint8", 8),
    ],
)
def test_tiny_int8_lists_take_a_block_for_each_tensor(sizes, dtype, key):
    report = optiling.check("ForeachMulList", [tensors(sizes, dtype)] * 2, soc=B4)
    assert (report.findings, report.tiling.tiling_key) == ((), key)
    assert key != 17 or report.tiling.block_dim == len(sizes)


def test_a_reserve_that_fills_the_ub_is_halved():
    tiling = optiling.tile("ForeachTan", [tensors([8])], soc=with_ub(3056 + 131072))
    assert tiling.data.inputs_tensor_ub_size == (131072 - 65536) // 4


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "message"),
    [
        ("ForeachAbs", [[]], None, "no tensor was given"),
        ("ForeachAbs", [tensors([1] * 257)], None, "257 tensors; accepted: 256"),
        ("ForeachAbs", [tensors([0] * 50)], None, "all empty"),
        ("ForeachAbs", [tensors([8 * 2**32])], None, "32-bit count wraps"),
        ("ForeachAbs", [tensors([8], "int8")], None, "has dtype int8"),
        ("ForeachAbs", [tensors([8])], [tensors([9])], "accepted: the inferred"),
        ("ForeachAbs", [tensors([8])], [tensors([8, 8])], "accepted: the inferred"),
        ("ForeachCopy", [tensors([8, 8])], [tensors([8])], "accepted: the inferred"),
        ("ForeachAddScalar", [tensors([8]), Tensor((), "int8")], None, "scalar has dtype int8"),
        ("ForeachAddScalarList", [tensors([1] * 300), Tensor([256], "fp32")], None, "300 tensors"),
    ],
)
def test_what_cann_gets_wrong_is_refused(op, inputs, outputs, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(op, inputs, outputs, soc=B1)


@pytest.mark.parametrize(
    ("op", "ub_bytes"),
    [("ForeachTan", 3056), ("ForeachAbs", 3056 + 2047), ("ForeachNeg", 3056 + 63)],
)
def test_a_ub_on_which_cann_wraps_is_refused(op, ub_bytes):
    with pytest.raises(TilingRefused, match="holds no tile"):
        optiling.tile(op, [tensors([8])], soc=with_ub(ub_bytes))
