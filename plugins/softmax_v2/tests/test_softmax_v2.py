import pytest

import optiling
from optiling import Tensor
from optiling.testing import assert_conforms

PR = "Ascend950PR_9589"


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_passes_the_check_as_far_as_it_is_described(optiling_case):
    assert [finding.rule for finding in optiling_case.check().findings] == ["unchecked"]


def test_conforms():
    assert_conforms("SoftmaxV2")


def test_sweep_finds_no_fault_and_reaches_every_key():
    report = optiling.sweep("SoftmaxV2", cases=150)
    assert (report.ok, report.unreached_keys) == (True, ())


def test_the_tilers_decline_in_turn():
    explanation = optiling.load("SoftmaxV2", soc=PR).explain([Tensor((2, 12617), "float32")])
    assert [each.tiler for each in explanation.passed_over] == ["short_rows", "whole_rows"]
    assert explanation.tiler.name == "sliced_rows"


@pytest.mark.parametrize(
    ("shape", "axis", "keys"), [((4, 8), 1, (500, 1000)), ((4, 100, 1), 1, (1000, 10000))]
)
def test_the_batch_invariant_level_rules_tilers_out(shape, axis, keys):
    operators = (optiling.load("SoftmaxV2", soc=PR, deterministic_level=level) for level in (0, 3))
    x = [Tensor(shape, "float32")]
    assert tuple(operator(x, attrs={"axes": [axis]}).tiling_key for operator in operators) == keys
