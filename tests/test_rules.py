"""Each rule, on either side of its limit."""

import pytest

import optiling
from optiling import PluginError, Tensor, Tiling, TilingRefused, impl_op_optiling
from optiling.kernel import RoundRobin, Runs, Steps, cut
from support import B1, PR, Count, X, answering, check_kernel, prototype, registry_of, rules


def reading(length, buffer_bytes=2**40, **copy):
    """The rules that one read breaks, apart from those about its huge buffer and the output."""

    def describe(launch):
        buffer = launch.buffer("b", buffer_bytes)
        for _ in launch.cores():
            launch.read("x", 0, length, buffer, **copy)

    return rules(check_kernel(describe, (2**40,), "int8")) - {"ub-overflow", "output-unwritten"}


BLOCKS = {"how": "blocks"}


@pytest.mark.parametrize(
    ("rule", "passing", "failing"),
    [
        ("copy-limit", {"length": 1, "rows": 4095}, {"rows": 4096}),
        ("copy-limit", {"length": 2097151}, {"length": 2097152}),
        ("copy-limit", {"length": 65535 * 32, **BLOCKS}, {"length": 65536 * 32}),
        ("copy-limit", {"length": 1, "rows": 2, "pitch": 2**32}, {"pitch": 2**32 + 1}),
        ("copy-limit", {"length": 1, "rows": 1, "pitch": 2**33}, {"rows": 2}),
        ("copy-limit", {"length": 8, "rows": 2, "pitch": 8}, {"pitch": 7}),
        ("copy-limit", {"length": 32, "rows": 2, "pitch": 2**21, **BLOCKS}, {"pitch": 2**21 + 32}),
        ("copy-limit", {"length": 32, "rows": 2, "ub_pitch": 2**21}, {"ub_pitch": 2**21 + 32}),
        ("copy-limit", {"length": 64, "rows": 2, "ub_pitch": 64}, {"ub_pitch": 32}),
        ("copy-limit", {"length": 0}, {"length": -1}),
        ("misaligned", {"length": 64, **BLOCKS}, {"length": 63}),
        ("misaligned", {"length": 32, "rows": 2, "pitch": 64, **BLOCKS}, {"pitch": 48}),
        ("misaligned", {"length": 33, "how": "backstep"}, {"length": 31}),
        ("tile-over-buffer", {"length": 64, "buffer_bytes": 33}, {"length": 65}),
        ("tile-over-buffer", {"length": 1, "rows": 2, "buffer_bytes": 64}, {"rows": 3}),
        ("out-of-bounds", {"length": 1, "rows": 257, "pitch": 2**32 - 1}, {"pitch": 2**32}),
    ],
)
def test_limits_of_a_copy(rule, passing, failing):
    assert reading(**passing) == set()
    assert reading(**passing | failing) == {rule}


def writing(total, size=16, **copy):
    def describe(launch):
        buffer = launch.buffer("b", 1024)
        for share in launch.shares(cut(total, size)):
            launch.write("y", share.start, share.length, buffer, **copy)

    return describe


def test_findings_name_the_core_tile_tensor_and_numbers():
    def describe(launch):
        for core in launch.cores():
            for tile in launch.loop(cut(24, 8)):
                launch.write("y", core * 20 + tile.start, tile.length, None)

    (finding,) = check_kernel(describe, (64,), block_dim=3).findings
    assert (finding.rule, finding.tensor, finding.element) == ("output-written-twice", "y", 20)
    assert finding.message.endswith("is written 2 times: by core 0, tile 2 and core 1, tile 0")
    first, _ = check_kernel(describe, (60,), block_dim=3).findings
    assert (first.rule, first.core, first.tile, first.element) == ("out-of-bounds", 2, "2", 60)


def test_filling_the_last_block_is_a_warning_and_one_more_is_a_fault():
    report = check_kernel(writing(64, **BLOCKS), (57,), block_dim=4)
    assert (report.status, [f.rule for f in report.findings]) == ("ok", ["padding-overrun"])
    assert "7 more" in report.findings[0].message
    assert rules(check_kernel(writing(64, **BLOCKS), (56,), block_dim=4)) == {"out-of-bounds"}
    assert rules(check_kernel(writing(64), (63,), block_dim=4)) == {"out-of-bounds"}


def test_sub_byte_elements_must_start_on_a_byte():
    assert rules(check_kernel(writing(64, 16), dtype="uint1", block_dim=4)) == set()
    assert rules(check_kernel(writing(64, 20), dtype="uint1", block_dim=4)) == {"misaligned"}


@pytest.mark.parametrize(
    ("block_dim", "expected"),
    [
        (0, {"block-dim-zero"}),
        (3, {"output-unwritten"}),
        (49, set()),
        (65535, set()),
        (65536, {"block-dim-limit"}),
    ],
)
def test_block_dim(block_dim, expected):
    assert rules(check_kernel(writing(64), block_dim=block_dim)) == expected


@pytest.mark.parametrize(("block_dim", "expected"), [(48, set()), (49, {"block-dim-over-cores"})])
def test_a_barrier_needs_a_core_for_each_block(block_dim, expected):
    def describe(launch):
        launch.barrier()
        writing(64)(launch)

    assert rules(check_kernel(describe, block_dim=block_dim, schedule_mode=1)) == expected


def test_workspace_regions_are_sized_and_bounded():
    def describe(launch):
        launch.workspace("scratch", 100)
        launch.workspace("partials", 3, "float32")
        for core in launch.cores():
            launch.write("partials", core, 1, None)

    def broken(**launch):
        return rules(check_kernel(describe, (0,), **launch))

    assert broken(workspaces=[2**24 + 112], block_dim=3) == set()
    assert broken(workspaces=[2**24 + 111]) == {"workspace-too-small"}
    assert broken(workspaces=[2**24 + 112], block_dim=4) == {"out-of-bounds"}


def test_use_of_cores_and_ub():
    report = check_kernel(writing(40), (40,), block_dim=8)
    assert (report.cores_used, report.ub_bytes, report.ub_limit) == (3, 1024, 196352)
    assert report.balance == pytest.approx(40 / 3 / 16, abs=1e-3)
    for dealing in (Runs(2, longer=2), RoundRobin(8, 3)):

        def describe(launch, dealing=dealing):
            for (tile,) in launch.deal(dealing, Steps(0, 8)):
                launch.write("y", tile.start, tile.length, None)

        assert check_kernel(describe, block_dim=3).balance == pytest.approx(8 / 9, abs=1e-3)


def test_what_is_not_described_is_said_to_be_unchecked():
    assert (
        optiling.check("Op", [X], soc=B1, registry=registry_of(answering(0))).status == "unchecked"
    )
    (finding,) = check_kernel(lambda launch: launch.unchecked("the UB"), (0,)).findings
    assert (finding.rule, finding.severity) == ("unchecked", "warning")


def test_a_kernel_without_a_tiler_checks_results_but_does_not_tile():
    registry = registry_of(impl_op_optiling(prototype()).layout(Count).kernel(writing(8)))
    result = Tiling(bytes(8), 0, 1)
    assert optiling.check("Op", [X], soc=B1, result=result, registry=registry).status == "ok"
    with pytest.raises(TilingRefused, match="only describes a kernel"):
        registry.load("Op", soc=B1)


def test_a_key_finds_its_sibling_kernel_but_not_another_architectures():
    x = Tensor((30, 40), "float32")
    ours = optiling.tile("SoftmaxV2", [x], attrs={"axes": [0]}, soc=PR)
    report = optiling.check("SoftmaxV2", [x], attrs={"axes": [0]}, soc=PR, result=ours)
    assert (report.status, report.tiler) == ("ok", "whole_columns")
    older = optiling.tile("Sigmoid", [x], soc=PR, tiler="former_tail")
    assert rules(optiling.check("Sigmoid", [x], soc=PR, result=older)) == {"key-without-kernel"}
    report = optiling.check("Sigmoid", [x], soc=PR, result=older, tiler="former_tail")
    assert (report.status, [f.rule for f in report.findings]) == ("ok", ["soc-not-built"])


def branching(launch):
    for core in launch.cores():
        if core == 0:
            launch.write("y", 0, 64, None)


def leaving(launch):
    for _ in launch.cores():
        break


@pytest.mark.parametrize(
    ("describe", "message"),
    [
        (branching, "To branch on it, split the loop"),
        (leaving, "leaves a loop early"),
        (lambda launch: launch.write("y", 0, 1, None), "must stand inside"),
        (lambda launch: list(launch.loop(Steps(1))), "outermost loop"),
        (lambda launch: launch.dtype("z"), "no input or output named 'z'"),
    ],
)
def test_a_description_that_cannot_be_summarised_is_an_error_and_never_a_pass(describe, message):
    with pytest.raises(PluginError, match=f"kernel description of Op's tiler.*{message}"):
        check_kernel(describe)
