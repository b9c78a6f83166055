import shlex

import pytest

import optiling
from optiling import Platform, Tiling, TilingRefused, impl_op_optiling
from optiling.kernel import cut
from support import PR, Count, prototype, registry_of


def sweep(tile, keys=(0,), **options):
    def describe(launch):
        launch.buffer("all", 4 * launch.data.elements * (launch.key == 2))
        for share in launch.shares(cut(launch.data.elements, 2**62)):
            launch.write("y", share.start, share.length, None)

    tiler = impl_op_optiling(prototype()).layout(Count, keys).kernel(describe)
    tiler = tiler.tiling(lambda context: Tiling(Count(n := context.input(0).elements), tile(n), 1))
    return optiling.sweep("Op", registry=registry_of(tiler), **{"cases": 100} | options)


def smallest(failure):
    return failure.example.inputs[0].shape


def test_a_sound_operator_has_no_failures_and_its_unreached_keys_are_named():
    ticks = []
    report = sweep(lambda n: 0, keys=(0, 5), progress=lambda: ticks.append(1))
    assert (report.ok, report.failures, report.unreached_keys) == (True, (), (5,))
    assert len(ticks) == 100
    assert report.keys == {0: report.cases}


def test_a_fault_shrinks_to_its_threshold():
    (failure,) = sweep(
        lambda n: 2, keys=(2,), socs=[Platform(vector_cores=1, ub_bytes=4000 * 32)]
    ).failures
    assert (failure.kind, failure.rule, smallest(failure)) == ("fault", "ub-overflow", (32001,))


def test_a_narrow_crash_between_two_modes_is_found():
    report = sweep(lambda n: 1 // 0 if 77777 <= n < 77780 else int(n > 77777), keys=(0, 1))
    (failure,) = report.failures
    assert (report.ok, failure.kind) == (False, "crash")
    assert "ZeroDivisionError" in failure.message


def test_refusals_are_reported_once_each_and_are_no_failure_of_the_sweep():
    def tile(n):
        if n >= 2**32:
            raise TilingRefused(f"{n} is too many")
        return 0

    report = sweep(tile)
    assert [(f.kind, smallest(f)) for f in report.failures] == [("refused", (2**32,))]
    assert report.ok


def test_a_seed_repeats_a_sweep():
    first, again, other = (optiling.sweep("Triu", cases=30, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.keys != other.keys


def test_a_prototype_that_admits_no_generated_case_asks_for_a_generator():
    def never(call):
        raise TilingRefused("no")

    tiler = impl_op_optiling(prototype(infer_shapes=never)).tiling(lambda context: None)
    with pytest.raises(TilingRefused, match=r"\.cases"):
        optiling.sweep("Op", cases=5, registry=registry_of(tiler))


@pytest.mark.parametrize("op", ["AdjacentDifference", "AddRmsNorm", "DynamicQuant", "Softsign"])
def test_each_printed_command_repeats_its_failure(cli, op):
    result = cli("sweep", op, "-n", 150, "--json")
    (report,) = result.lines()
    assert result.exit_code == 1
    for failure in report["failures"]:
        (line,) = cli(*shlex.split(failure["command"])[1:], "--json").lines()
        assert line["status"] == failure["kind"]
        assert failure["message"] in [
            line.get("message"),
            *(f["message"] for f in line["findings"]),
        ]


def test_the_command_says_what_it_could_not_check(cli):
    result = cli("sweep", "ReduceSum", "-n", 20, "--soc", PR)
    assert result.exit_code == 0
    assert "has no kernel to be checked against" in result.stdout
