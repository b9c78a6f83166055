"""Each rule on a small faulty kernel, and on its sound twin."""

import itertools

import numpy as np
import pytest
from attrs import evolve

import optiling
from host_support import B1
from kernel_support import cases_of, marked_line, source_of, with_tiler
from optiling import Attr, Operand, Tensor, Tiling, float32, tiling_data, uint32, uint64

pytestmark = pytest.mark.compiles
CASES = cases_of("faults")
WORKSPACE = 2**24 + 1024


@tiling_data
class FaultsData:
    which: uint32
    faulty: uint32
    length: uint64


def tile(context):
    data = FaultsData(
        CASES.index(context.attr("case")), context.attr("faulty"), context.input("x").elements
    )
    cores = 4 if context.platform.vector_cores == 48 else 2
    return Tiling(data, 1, cores, [WORKSPACE], schedule_mode=1)


def faults_registry(tile=tile):
    return with_tiler(
        "faults",
        "Faults",
        tile,
        inputs=["x", Operand("index", optional=True)],
        outputs=["y"],
        dtypes=[("float32", "int32", "float32")],
        attrs=[Attr("case", str), Attr("faulty", bool)],
        infer_shapes=lambda call: [call.input("x").shape],
    )


@pytest.fixture(scope="module")
def call():
    registry = faults_registry()

    def call(case, faulty, *more, length=8192, how=optiling.check, **options):
        inputs = [Tensor([length], "float32") if isinstance(length, int) else length, *more]
        attrs = {"case": case, "faulty": faulty}
        return how("Faults", inputs, attrs=attrs, soc=B1, registry=registry, **options)

    return call


@pytest.mark.parametrize(
    ("case", "rule", "severity", "words"),
    [
        ("dropped_tail", "output-unwritten", "error", "element 1984 of y"),
        ("past_end", "out-of-bounds", "error", "of x, which has 8192"),
        ("overlap", "output-written-twice", "error", "element 2048 of y"),
        ("rounded_down", "misaligned", "error", "leaves out the last 16"),
        ("rounded_down_and_mended", "misaligned", "warning", "leaves out the last 16"),
        ("too_many_bursts", "copy-limit", "error", "4096 bursts"),
        (
            "ub_overflow",
            "ub-overflow",
            "error",
            "queue_ 2 x 256, scratch_ 1 x 256, wide 1 x 200000",
        ),
        ("no_reset", "ub-overflow", "error", "240768 bytes"),
        ("small_pool", "ub-overflow", "error", "take 1056 bytes, but it has 1024"),
        ("copy_over_buffer", "tile-over-buffer", "error", "288 bytes"),
        ("count_over_buffer", "tile-over-buffer", "error", "Adds works on bytes 0 to 260"),
        ("compare_over_buffer", "tile-over-buffer", "warning", "bytes 0 to 256 of 'source'"),
        ("repeats_over_buffer", "tile-over-buffer", "error", "bytes 0 to 384 of 'scratch_'"),
        ("too_many_repeats", "integer-wrap", "error", "256 repeats, which wrap to 0"),
        ("float_steers", "output-unwritten", "error", "may follow from invented input values"),
        ("scalar_over_buffer", "tile-over-buffer", "error", "SetValue works on bytes 256 to 260"),
        ("off_block", "misaligned", "error", "Exp starts at byte 16"),
        ("never_freed", "queue-misuse", "error", "none of the 2 buffers of 'queue_'"),
        ("empty_queue", "queue-misuse", "error", "which is empty"),
        ("full_queue", "queue-misuse", "error", "its depth is 1"),
        ("freed_twice", "queue-misuse", "error", "freed twice"),
        ("used_after_free", "queue-misuse", "error", "after FreeTensor"),
        ("never_set", "event-misuse", "error", "WaitFlag(MTE2_V, id 0)"),
        ("never_awaited", "event-misuse", "warning", "SetFlag(V_S, id 1)"),
        ("no_buffer", "unbound-tensor", "error", "no InitBuffer"),
        ("no_global", "unbound-tensor", "error", "GlobalTensor"),
        ("deadlock", "deadlock", "error", "core 1 has ended"),
        ("no_barrier", "race", "error", "workspace"),
        ("small_workspace", "out-of-bounds", "error", "of workspace, which has 1024"),
        ("unfilled_atomic", "read-unwritten", "error", "of y"),
        ("zero_divisor", "no-progress", "error", "divides by zero"),
        ("zero_step", "no-progress", "error", "does not end"),
        ("endless_loop", "no-progress", "error", "does not end"),
        ("crash", "kernel-crash", "error", "null pointer"),
        ("select_scratch", "scratch-clobbered", "error", "lies in 'wide'; Abs then reads it"),
        ("own_scratch", "scratch-clobbered", "error", "lies in 'wide'; Select then reads it"),
        ("scattered", "output-unwritten", "error", "element 15 of y"),
        ("skipped", "unchecked", "warning", "narrower than a byte"),
        ("unwritten_ub", "read-unwritten", "error", "bytes of 'scratch_' that nothing has written"),
        ("raw_pointer", "out-of-bounds", "error", "of x, which has 8192"),
    ],
)
def test_a_fault_is_found_at_its_line_and_its_twin_passes(call, case, rule, severity, words):
    twin = call(case, False)
    assert (twin.status, twin.findings) == ("ok", ())
    report = call(case, True)
    found = [each for each in report.findings if each.rule == rule and words in each.message]
    assert [each.severity for each in found] == [severity], report.findings
    assert (report.status == "fault") == (severity == "error")
    if line := marked_line("faults", case):
        assert f"{source_of('faults').resolve()}:{line}" in str(found[0])


def test_a_wrap_shows_on_a_tensor_that_takes_no_memory(call):
    assert call("wrap", False, length=2**34).passes(strict=True)
    assert call("wrap", True, length=2**32).passes(strict=True)
    assert call("wrap", True, length=2**34).faults[0].rule == "output-written-twice"
    unfinished = call(
        "wrap", True, length=2**34, result=Tiling(FaultsData(CASES.index("wrap"), 1, 2**38), 1, 256)
    )
    assert "output-written-twice" in [finding.rule for finding in unfinished.faults]


def test_a_run_that_does_not_finish_is_never_ok(call):
    report = call("overlap", False, length=2**40)
    assert (report.status, [each.rule for each in report.findings]) == (
        "unchecked",
        ["not-finished"],
    )


def test_a_key_with_no_kernel(call):
    (finding,) = call("overlap", False, result=Tiling(FaultsData(0, 0, 0), 2, 1)).faults
    assert (finding.rule, finding.line) == ("key-without-kernel", marked_line("faults", "key"))


@tiling_data(name="FaultsData")
class Swapped:
    faulty: uint32
    which: uint32
    length: uint64


@tiling_data(name="FaultsData")
class Floated:
    which: uint32
    faulty: float32
    length: uint64


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (Swapped(0, 0, 64), "reads faulty as 4 bytes of integer at offset 4"),
        (Floated(0, 0, 64), "the tiler writes 4 bytes of float"),
        (bytes(8), "reads 16 bytes of tiling data, but the tiler gives 8"),
    ],
)
def test_a_struct_that_differs_from_the_hosts(call, data, words):
    (finding,) = call("overlap", False, result=Tiling(data, 1, 1)).faults
    assert (finding.rule, finding.line) == ("layout-mismatch", marked_line("faults", "layout"))
    assert words in finding.message


def test_given_indices_reach_the_kernel_and_invented_ones_are_named(call):
    ones = [1] * 128
    for index in (Tensor([128], "int32", ones), np.array(ones, "int32")):
        assert call("gather", True, index).findings == ()
    (fault,) = call("gather", False, Tensor([128], "int32", [*ones[1:], 200])).faults
    assert (fault.rule, fault.core, "invented" in fault.message) == ("out-of-bounds", 3, False)
    report = call("gather", True, Tensor([128], "int32"))
    (finding,) = (each for each in report.findings if each.rule == "out-of-bounds")
    assert (finding.severity, "invented" in finding.message) == ("warning", True)
    assert "give the values" in report.unchecked[0]
    # What the indices do not steer stays an error.
    report = call(
        "gather",
        False,
        Tensor([128], "int32"),
        result=Tiling(FaultsData(CASES.index("gather"), 0, 4096), 1, 4),
    )
    assert [(each.rule, each.element) for each in report.faults] == [("output-unwritten", 4096)]


def test_replay_needs_no_definition(call):
    assert call("core_in_result", True).findings == ()
    assert call("core_in_result", False, how=optiling.replay).passes(strict=True)
    (fault,) = call("core_in_result", True, how=optiling.replay).faults
    assert (fault.rule, "the tiling for 17 cores" in fault.message) == ("tiling-dependent", True)


def test_a_tiler_that_draws_numbers_is_not_compared_with_its_other_tilings():
    draws = itertools.count()
    registry = faults_registry(lambda c: evolve(tile(c), workspaces=[WORKSPACE + next(draws)]))
    inputs, attrs = [Tensor([8192], "float32")], {"case": "core_in_result", "faulty": True}
    report = optiling.replay("Faults", inputs, attrs=attrs, soc=B1, registry=registry)
    assert (report.faults, report.passes(strict=True)) == ([], False)


def test_an_output_that_comes_from_unwritten_bytes_fails_a_replay_and_a_run(call):
    faults = call("unwritten_ub", True, how=optiling.replay).faults
    assert "read-unwritten" in [each.rule for each in faults]
    with pytest.warns(optiling.OptilingWarning, match="reach y from element 56 on"):
        call("unwritten_ub", True, length=np.ones(8192, "float32"), how=optiling.run)


def test_unwritten_bytes_in_a_call_too_large_for_values_are_a_warning(call):
    report = call("unwritten_ub", True, length=2**22)
    (finding,) = (each for each in report.findings if each.rule == "read-unwritten")
    assert (finding.severity, finding.element) == ("warning", 56)


def test_run_gives_values_poison_or_the_reason_for_none(call):
    x = np.arange(8192, dtype="float32")

    def run(case, faulty):
        return call(case, faulty, length=x, how=optiling.run)["y"]

    assert (run("raw_pointer", False) == x).all()
    assert (run("unfilled_atomic", False) == 4 * x).all()
    with pytest.warns(optiling.OptilingWarning, match="output-unwritten"):
        assert np.isnan(run("dropped_tail", True)).sum() == 4 * 64
    for case, cause in (("skipped", "a byte .* cannot be computed"), ("crash", "null pointer")):
        with pytest.raises(optiling.TilingRefused, match=cause):
            run(case, True)
    assert call("skipped", True, how=optiling.replay).status == "unchecked"
