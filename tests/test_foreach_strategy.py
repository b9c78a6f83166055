"""The foreach strategy as a plugin's author uses it. The bundled operators test its rule."""

import pytest

import optiling
from optiling import PluginError, Tensor
from optiling.strategies.foreach import Foreach, Variant
from support import B1, X, check_kernel, registry_of

VARIANTS = [Variant(["float32"], parts=4)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inputs": {"x": "one"}}, "inputs needs a list"),
        ({"inputs": {"x": "list", "s": "scalar"}}, "kinds of list, one, per_tensor"),
        ({"wrap": "tile8"}, "accepted: tile16"),
        ({"variants": [Variant([("int8", "int32")], parts=4)]}, "no key for int8 to int32"),
    ],
)
def test_a_wrong_declaration_is_named(changes, message):
    with pytest.raises(PluginError, match=message):
        Foreach("Op", **{"inputs": {"x": "list"}, "variants": VARIANTS} | changes)


def test_too_few_parts_for_the_buffers_fail_the_check():
    tiler = Foreach("Op", inputs={"x1": "list", "x2": "list"}, variants=VARIANTS).tiler()
    report = optiling.check("Op", [[X], [X]], soc=B1, registry=registry_of(tiler))
    assert [fault.rule for fault in report.faults] == ["ub-overflow"]


def test_an_overwritten_input_is_held_to_coverage_but_not_replayed():
    tiler = Foreach("Op", inputs={"x": "list"}, variants=VARIANTS, output=None).tiler()
    case = {"op": "Op", "inputs": [[Tensor([16], "float32")]], "soc": B1}
    case["registry"] = registry_of(tiler.definition(lambda call, x: []))
    report = optiling.replay(**case)
    assert (report.status, report.faults) == ("unchecked", [])
    one_core = optiling.Tiling(report.tiling.data, report.tiling.tiling_key, 1)
    (fault,) = optiling.check(**case, result=one_core).faults
    assert (fault.rule, fault.tensor, fault.element) == ("output-unwritten", "x[0]", 8)


def test_only_an_input_can_be_overwritten():
    with pytest.raises(PluginError, match="no input named 'y'"):
        check_kernel(lambda launch: launch.overwritten("y"))
