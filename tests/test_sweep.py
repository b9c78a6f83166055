import contextlib
import multiprocessing
import os
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import optiling
from optiling import Platform, Tiling, TilingRefused, impl_op_optiling
from optiling._searching.engine import workers
from optiling.kernel import cut
from support import B1, PR, Count, prototype, registry_of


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
    assert "has no kernel" in result.stdout


def sweep_a_narrow_band(seed):
    """The kernel keeps up to 25,010 floats whole, but only 25,000 fit. No key shows the change."""

    def describe(launch):
        elements = launch.data.elements
        launch.buffer("all", 4 * elements if elements <= 25_010 else 1024)
        for share in launch.shares(cut(elements, 2**62)):
            launch.write("y", share.start, share.length, None)

    tiler = impl_op_optiling(prototype()).layout(Count).kernel(describe)
    tiler = tiler.tiling(lambda context: Tiling(Count(context.input(0).elements), 0, 1))
    chip = Platform(vector_cores=1, ub_bytes=100_000)
    return optiling.sweep("Op", registry=registry_of(tiler), socs=[chip], seed=seed)


@pytest.mark.parametrize("seed", [0, 1])
def test_margins_lead_to_an_overflow_in_a_narrow_band(seed):
    (failure,) = sweep_a_narrow_band(seed).failures
    assert failure.rule == "ub-overflow"
    assert 25_000 < failure.example.inputs[0].elements <= 25_010


def test_a_failure_on_ordinary_shapes_does_not_shrink_to_an_empty_one():
    (failure,) = sweep(lambda n: 0 // (n % 5)).failures
    assert (failure.shapes, smallest(failure)[0] % 5) == ("ordinary", 0)
    assert 0 not in smallest(failure)


STRIDED = """
import optiling
from optiling.kernel import cut

@optiling.tiling_data
class Count:
    elements: optiling.int64

def describe(launch):
    launch.buffer("all", 4096 * launch.data.elements // 2**20)
    for _ in launch.cores():
        for tile in launch.loop(cut(launch.data.elements, 4)):
            x = launch.read("x", tile.start * STEP, tile.length, None)
            launch.write("y", tile.start, tile.length, None, x)

def tiler(op):
    prototype = optiling.Prototype(op, inputs=["x"], outputs=["y"], dtypes=["float32"])
    def tile(context):
        return optiling.Tiling(Count(context.input(0).elements), 0, 1)
    tiler = optiling.impl_op_optiling(prototype).tiling(tile).layout(Count)
    return tiler.kernel(describe).definition(lambda call, x: [x]) if op == "Copy" else tiler

tilers = [tiler("Copy"), tiler("Bare")]
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "my ops.py").write_text(f"STEP = 0\n{STRIDED}")
    return ["--from", tmp_path / "my ops.py", "-I", tmp_path, "-D", "A=1"]


@pytest.mark.parametrize(
    "soc", [f"{B1},ub_bytes=4096,vector_cores=8", "vector_cores=4,ub_bytes=65536,npu_arch=2201"]
)
def test_all_of_a_path_is_swept_and_its_commands_repeat_on_any_platform(cli, source, soc):
    bare, copy = cli("sweep", *source, "--soc", soc, "-n", 20, "--json").lines()
    assert (bare["op"], bare["status"], copy["status"]) == ("Bare", "unchecked", "fault")
    words = {failure["rule"]: shlex.split(failure["command"])[1:] for failure in copy["failures"]}
    assert {rule: each[0] for rule, each in words.items()} == {
        "ub-overflow": "check",
        "wrong-value": "replay",
    }
    assert words["wrong-value"][2:8] == list(map(str, source))
    for failure in copy["failures"]:
        (line,) = cli(*words[failure["rule"]], "--json").lines()
        assert failure["message"] in [finding["message"] for finding in line["findings"]]


def test_strict_fails_on_what_went_unchecked_and_on_warnings(cli, source):
    for words in (["Bare", *source], ["Equal", "--soc", B1, "--cases", "-"]):
        equal = '{"op": "Equal", "inputs": [{"shape": [1], "dtype": "int8"}, {"shape": [1], "dtype": "int8"}]}'  # noqa: E501
        results = [cli("sweep", *words, "-n", 5, *more, stdin=equal) for more in ([], ["--strict"])]
        assert [result.exit_code for result in results] == [0, 1]
    assert "warnings: padding-overrun" in results[0].stdout.splitlines()[-1]
    assert cli("sweep", "Sigmoid", "-n", 5, "--strict").exit_code == 0


def test_the_truth_of_a_failing_report_draws_a_warning():
    with pytest.warns(optiling.OptilingWarning, match="test report.ok"):
        assert sweep(lambda n: 1 // 0, cases=1)


def test_one_platform_needs_no_list():
    chip = optiling.platform(PR).limit_cores(8)
    (failure,) = optiling.sweep("AdjacentDifference", cases=5, socs=chip).failures
    assert optiling.platform(failure.soc) == chip


def test_a_time_limit_ends_the_sweep_and_says_so():
    report = sweep(lambda n: 0, cases=10**9, time_limit=0.2)
    assert (report.status, "time limit" in report.gaps[-1].reason) == ("unchecked", True)
    with pytest.raises(TilingRefused, match="seconds above 0"):
        sweep(lambda n: 0, time_limit=-1)


@contextlib.contextmanager
def dask_executor():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Its small HTTP server for health and metrics would otherwise take a fixed, public port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, scheduler_kwargs=scheduler, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


def spawning_executor():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, spawning_executor, dask_executor])
def test_a_seed_gives_the_same_report_on_any_executor(executor):
    made_here = {"STEP": 0, "__name__": "made_here"}
    exec(STRIDED, made_here)
    registry = registry_of(*made_here["tilers"])
    with executor() as pool:
        for op, options in (("Copy", {"registry": registry, "socs": B1}), ("Softsign", {})):
            here = optiling.sweep(op, cases=30, **options)
            assert here.failures
            assert optiling.sweep(op, cases=30, executor=pool, **options) == here


def test_no_worker_outlives_a_search_that_is_terminated():
    script = """
import os, time, loky
from optiling._searching.engine import workers
workers._PATIENCE_SECONDS, loky.cpu_count = 0, lambda: 2
with workers.Workers(None, True) as pool:
    print(set(pool.map(os.getpid, [()] * 4)) != {os.getpid()}, flush=True)
    time.sleep(600)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as caller:
        has_spread = caller.stdout.readline()
        caller.terminate()
        caller.communicate(timeout=60)  # the pipe ends with the last process that it started
    assert has_spread == b"True\n"


def test_long_work_spreads_over_the_cores_by_itself(monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    for may_spread in (False, True):
        with workers.Workers(None, may_spread) as pool:
            assert (set(pool.map(os.getpid, [()] * 4)) != {os.getpid()}) == may_spread
