"""Schedules that are built by hand or traced, waivers, figures, and what a report says."""

import json
import pickle
import warnings

import pytest

import optiling
from optiling import (
    Finding,
    OptilingWarning,
    PluginError,
    Prototype,
    Tensor,
    Tiling,
    TilingRefused,
    impl_op_optiling,
)
from optiling.kernel import Kernel, cut
from optiling.schedule import (
    Allocation,
    Family,
    Loop,
    Region,
    Schedule,
    Site,
    Thresholds,
    VectorUse,
    Waiver,
    judge,
    regions_of,
    user_workspace_bytes,
)
from support import B1, PR, Count, X, answering, check_kernel, prototype, registry_of, rules

CHIP, LAUNCH = optiling.platform(B1), Tiling(b"", 0, 2, schedule_mode=1)
Y = Region("y", "output", 1000)
WHOLE = Family(Y, True, 0, 1000, site=Site("kernel.cpp", 7))


def severities(*families, regions=(Y,), traced=True, **schedule):
    report = judge(Schedule(regions, families, traced=traced, **schedule), LAUNCH, CHIP)
    return {finding.rule: finding.severity for finding in report.findings}


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        (100, {}),
        (128, {"padding-overrun": "note"}),
        (129, {"padding-overrun": "warning"}),
        (512, {"padding-overrun": "warning"}),
        (513, {"out-of-bounds": "error"}),
    ],
)
def test_a_trace_may_run_a_little_past_an_operand(length, expected):
    y = Region("y", "output", 100)
    assert severities(Family(y, True, 0, length), regions=[y]) == expected
    described = severities(Family(y, True, 0, length), regions=[y], traced=False)
    assert described == ({"out-of-bounds": "error"} if expected else {})


def test_a_wider_input_may_be_read_further_but_the_workspace_may_not():
    x, space = Region("x", "input", 10, optiling.DType.FLOAT32), Region("w", "workspace", 0)

    def reading(region, first, length):
        return severities(WHOLE, Family(region, False, first, length), regions=[x, Y, space])

    assert reading(x, 0, 2048) == {"padding-overrun": "warning"}
    assert reading(x, 0, 2049) == reading(x, -1, 8) == {"out-of-bounds": "error"}
    assert reading(space, 0, 1) == {"out-of-bounds": "error"}
    assert user_workspace_bytes(Tiling(b"", 0, 1, [2**24 + 5, 9]), CHIP) == 5
    assert user_workspace_bytes(LAUNCH, CHIP) == 0


def test_a_trace_may_write_twice_but_two_cores_may_not():
    twice = {"output-written-twice": "error"}
    assert severities(WHOLE, WHOLE) == severities(WHOLE, WHOLE._replace(core=1, phase=1)) == {}
    assert severities(WHOLE, WHOLE, traced=False) == twice
    assert severities(WHOLE, WHOLE._replace(core=1)) == twice
    late = WHOLE._replace(core=1, first=8, length=8, site=Site("kernel.cpp", 9))
    (fault,) = judge(Schedule([Y], [WHOLE, late]), LAUNCH, CHIP).faults
    assert (fault.core, fault.line, fault.element) == (1, 9, 8)
    padded = Family(Y, True, 0, 512, loops=(Loop(2, 500, 1),), kind="blocks")
    assert severities(padded) == twice | {"padding-overrun": "note"}


def test_cores_that_use_an_input_as_scratch_can_race():
    x = Region("x", "input", 64)
    for stride, expected in ((32, {}), (31, {"race": "error"})):
        scratch = Family(x, True, 0, 32, loops=(Loop(2, stride, 1),))
        found = severities(WHOLE, scratch, regions=[x, Y])
        assert found == expected | {"input-overwritten": "warning"}


@pytest.mark.parametrize(
    ("allocated", "touched", "severity"),
    [
        (196352, 196352, None),
        (300_000, 196608, "warning"),
        (300_000, 196609, "error"),
        (300_000, None, "error"),
        (32, 196609, "error"),
    ],
)
def test_ub_that_is_allocated_but_not_touched(allocated, touched, severity):
    buffers = [Allocation("b", allocated)]
    assert severities(WHOLE, buffers=buffers, ub_touched=touched).get("ub-overflow") == severity


def test_buffers_with_addresses_and_stages():
    buffers = [
        Allocation("a", 1024, 2),
        Allocation("b", 512, address=1024),
        Allocation("c", 1024, address=4096, stage=1),
        Allocation("d", 32, stage=1),
    ]
    use = VectorUse(buffers[1], 256, 257, "Add", core=1, site=Site("kernel.cpp", 9))
    schedule = Schedule([Y], [WHOLE], buffers, vector_uses=[use])
    report = judge(schedule, LAUNCH, CHIP)
    assert (report.ub_bytes, report.margins["UB"]) == (5152, 5152 / 196352)
    assert [str(finding) for finding in report.findings] == [
        "error tile-over-buffer: core 1: Add works on bytes 256 to 513 of 'b', which has 512"
        " (kernel.cpp:9)"
    ]


def test_an_unfinished_schedule_has_bounds_but_no_coverage():
    half = Schedule([Y], [WHOLE._replace(length=500)], finished=False)
    report = judge(half, LAUNCH, CHIP)
    assert (report.status, [f.rule for f in report.findings]) == ("unchecked", ["not-finished"])
    assert (report.traffic, len(report.unchecked)) == (None, 1)
    assert severities(WHOLE._replace(first=600), finished=False) == {"out-of-bounds": "error"}


def test_an_output_of_unknown_size_is_unchecked():
    unknown = Region("y", "output", None)
    assert severities(Family(unknown, True, 5, 8), regions=[unknown]) == {"unchecked": "warning"}


def test_a_pattern_too_irregular_to_judge_is_never_ok():
    y = Region("y", "output", 2**60, partial=True)
    families = [Family(y, True, 0, 1, loops=(Loop(2**28, s),)) for s in (2**30 + 1, 2**30 + 3)]
    report = judge(Schedule([y], [families[0], families[1]._replace(first=1)]), LAUNCH, CHIP)
    assert (report.status, [f.rule for f in report.findings]) == ("unchecked", ["unchecked"])


@pytest.mark.parametrize(("invented", "severity"), [("floats", "error"), ("integers", "warning")])
def test_findings_that_may_follow_from_invented_values(invented, severity):
    schedule = Schedule([Y], [WHOLE._replace(length=9)], invented=invented)
    first, second = judge(schedule, Tiling(b"", 0, 1, local_memory_size=10**6), CHIP).findings
    assert (first.rule, first.severity) == ("local-memory-limit", "error")
    assert (second.severity, "invented" in second.message) == (severity, True)


def test_a_makers_finding_can_be_lowered_but_not_raised():
    findings = [
        Finding("queue-misuse", "freed elsewhere", lowered_to="note"),
        Finding("padding-overrun", "a little", lowered_to="error"),
    ]
    expected = {"queue-misuse": "note", "padding-overrun": "warning"}
    assert severities(WHOLE, findings=findings) == expected
    noted = judge(Schedule([Y], [WHOLE], findings=findings[:1]), LAUNCH, CHIP)
    assert noted.passes(strict=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"regions": []}, "not among the regions"),
        ({"regions": [Y, Y]}, "same name"),
        ({"regions": [Y, Region("z", "output", 1, in_place_of="x")]}, "in_place_of is 'x'"),
        ({"families": [WHOLE._replace(kind="block")]}, "kind is 'block'"),
        ({"families": [WHOLE._replace(loops=(Loop(0, 1),))]}, "too low"),
        ({"findings": [Finding("oops", "")]}, "rule is 'oops'"),
        ({"barrier": True}, "barrier is True"),
    ],
)
def test_a_schedule_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(PluginError, match=message):
        Schedule(**{"regions": [Y], "families": [WHOLE]} | changes)


def test_a_waiver_covers_one_rule_of_one_tensor_and_hides_no_other():
    members = [Region(f"y[{at}]", "output", 64) for at in range(2)]
    families = [Family(each, True, 8, 56, loops=(Loop(2, 0, 1),)) for each in members]

    def left(*waivers):
        report = judge(Schedule(members, families), LAUNCH, CHIP, waivers=waivers)
        assert report.waivers == waivers
        return {(fault.rule, fault.tensor) for fault in report.faults}

    gap, twice = "output-unwritten", "output-written-twice"
    assert left(Waiver(gap, "a header", "z")) == {(gap, "y[0]"), (gap, "y[1]")}
    assert left(Waiver(gap, "a header", "y[0]")) == {(twice, "y[0]"), (gap, "y[1]")}
    assert left(Waiver(gap, "a header", "y"), Waiver(twice, "equal values")) == set()


def test_a_kernel_gives_waivers_and_the_report_repeats_the_reason():
    waivers = [Waiver("output-unwritten", "it is a placeholder", "y")]
    tiler = answering(0).layout(Count).kernel(lambda launch: None, waivers=waivers)
    report = optiling.check("Op", [X], soc=B1, registry=registry_of(tiler))
    assert report.passes(strict=True)
    assert str(report.findings[0]).endswith("waived: it is a placeholder")


def test_a_traced_kernel_sees_the_call_under_its_own_names_and_is_named():
    def trace(subject):
        source, target = regions_of(subject.call)
        assert (source.name, target.name, subject.values) == ("from", "to", [X])
        families = [Family(source, False, 0, 32), Family(target, True, 0, 16)]
        return Schedule([source, target], families, traced=True)

    theirs = Prototype("Op", inputs=["from"], outputs=["to"], dtypes=["float32"])
    kernel = Kernel("Op", trace=trace, name="real", prototype=theirs)
    report = optiling.check("Op", [X], soc=B1, registry=registry_of(answering(0), kernel))
    assert [(f.rule, f.tensor, f.element) for f in report.findings] == [
        ("output-unwritten", "to", 4)
    ]
    assert "kernel 'real'" in report.kernel
    own = impl_op_optiling(prototype()).layout(Count).kernel(lambda launch: None)
    result = Tiling(bytes(8), 0, 1)
    assert (
        optiling.check("Op", [X], soc=B1, result=result, registry=registry_of(own)).kernel is None
    )


def copying(elements, cores, tile):
    def describe(launch):
        for share in launch.shares(cut(elements, elements // cores)):
            for step in launch.loop(cut(share.length, tile)):
                launch.held("the offset", share.start + step.start, "uint64")
                launch.read("x", share.start + step.start, step.length, None)
                launch.read("x", 0, step.length, None)
                launch.write("y", share.start + step.start, step.length, None)

    return check_kernel(describe, (elements,), block_dim=cores)


def test_figures_tell_tiny_tiles_and_idle_cores_at_any_size():
    elements = 48 * 2**40
    tiny, lonely = copying(elements, 48, 8), copying(elements, 1, 8192).traffic
    assert tiny.traffic.as_dict() == {
        "read_bytes": 8 * elements,
        "written_bytes": 4 * elements,
        "moved_bytes": 12 * elements,
        "least_bytes": 8 * elements,
        "traffic_ratio": 1.5,
        "copies": 3 * elements // 8,
        "bursts": 3 * elements // 8,
        "tiles": elements // 8,
        "mean_burst_bytes": 32,
        "cores": 48,
        "idle_cores": 0,
        "busiest_core_bytes": 12 * 2**40,
        "load_ratio": 1,
    }
    assert tiny.margins == {"the offset": pytest.approx(elements / 2**64)}
    assert (lonely.idle_cores, lonely.load_ratio, lonely.mean_burst_bytes) == (47, 48, 32768)
    # Of 49 equal blocks, the first core takes two.
    assert copying(49 * 64, 49, 64).traffic.load_ratio == pytest.approx(2 * 48 / 49)


SIGMOID = ["Sigmoid", "--soc", B1, "fp16:4x4096"]  # two cores, with a tile of 16 KiB each


@pytest.mark.parametrize(
    ("option", "passing", "failing"),
    [
        ("--max-traffic-ratio", 1, 0.99),
        ("--max-copies", 4, 3),
        ("--min-mean-burst-bytes", 16384, 16385),
        ("--max-idle-cores", 46, 45),
        ("--max-load-ratio", 24, 23.9),
    ],
)
def test_thresholds(cli, option, passing, failing):
    assert cli("check", *SIGMOID, option, str(passing)).exit_code == 0
    result = cli("check", *SIGMOID, option, str(failing), "--json")
    assert (result.exit_code, json.loads(result.stdout)["findings"][0]["rule"]) == (1, "threshold")


def test_a_threshold_that_cannot_be_tested_does_not_pass(cli):
    registry, limit = registry_of(answering(0)), Thresholds(max_copies=10)
    report = optiling.check("Op", [X], soc=B1, registry=registry, thresholds=limit)
    assert rules(report) == {"threshold"}
    with pytest.raises(TilingRefused, match="max_load_ratio is nan"):
        Thresholds(max_load_ratio=float("nan"))
    result = cli("check", *SIGMOID, "--max-copies", "-1")
    assert (result.exit_code, "from 0 up" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["check", *SIGMOID], 0, "no fault found"),
        (["replay", *SIGMOID], 0, "the values agree"),
        (["check", "Equal", "--soc", B1, "fp16:5", "fp16:5"], 1, "padding-overrun"),
        (["check", "SoftmaxV2", "--soc", PR, "fp16:8x8"], 1, "partly unchecked"),
        (["check", "ReduceSum", "--soc", PR, "fp16:8", "int32:1=0"], 1, "has no kernel"),
        (["replay", "Abs", "--soc", PR, "fp16:8"], 1, "no definition"),
    ],
)
def test_strict_fails_on_warnings_and_on_what_is_unchecked(cli, words, status, said):
    lenient, strict = cli(*words), cli(*words, "--strict")
    assert (lenient.exit_code, said in lenient.stdout, strict.exit_code) == (0, True, status)
    assert cli(*words, "--strict", "--json").exit_code == status


def test_json_has_the_site_the_waivers_and_the_figures(cli):
    words = ["AddRmsNorm", "--soc", "Ascend310P3", "fp16:8x64", "fp16:8x64", "fp16:64", "--json"]
    line = json.loads(cli("check", *words).stdout)
    (waiver,) = line["waivers"]
    assert line["findings"][-1]["waived"] == waiver["reason"]
    assert (line["unchecked"], line["traffic"]["written_bytes"]) == ([], 2 * 8 * 64 * 2)
    words[2] = "Ascend950PR_9589"
    assert len(json.loads(cli("check", *words).stdout)["unchecked"]) == 1
    line = json.loads(cli("check", "Equal", "--soc", B1, "fp16:5", "fp16:5", "--json").stdout)
    with open(line["findings"][0]["file"], encoding="utf-8") as source:
        assert 'launch.read("x1"' in source.readlines()[line["findings"][0]["line"] - 1]


def test_a_report_with_a_fault_is_still_true_but_warns():
    with pytest.warns(OptilingWarning, match="always true.*output-unwritten"):
        assert check_kernel(lambda launch: None)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert optiling.check("Sigmoid", [X], soc=B1)


def test_reports_and_schedules_are_values():
    x = Tensor((5, 3), "float16")
    for report in optiling.check("Equal", [x, x], soc=B1), optiling.check("Add", [x, x], soc=PR):
        copy = pickle.loads(pickle.dumps(report))
        assert (copy, hash(copy)) == (report, hash(report))
    schedule = Schedule([Y], [WHOLE])
    assert len({schedule, pickle.loads(pickle.dumps(schedule))}) == 1


def test_a_report_in_a_notebook_stays_text():
    shown = check_kernel(lambda launch: launch.unchecked("<b>"), (0,))._repr_html_()
    assert "&lt;b&gt;" in shown


@pytest.mark.parametrize(
    ("touched", "severity"), [(None, "error"), (1056, "error"), (1024, "warning")]
)
def test_buffers_in_the_threads_cache_only_warn_if_that_part_is_never_touched(touched, severity):
    buffers = [Allocation("tile", 2048)]
    schedule = Schedule([Y], [WHOLE], buffers, simt=True, ub_touched=touched)
    (finding,) = judge(schedule, Tiling(b"", 0, 1, local_memory_size=1024), CHIP).findings
    assert (finding.rule, finding.severity) == ("local-memory-limit", severity)
