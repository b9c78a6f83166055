"""What real kernels do: each fault is caught, and its sound twin passes."""

import numpy as np
import pytest

import optiling
from optiling import Operand, Tensor, Tiling, align_up
from optiling.kernel import RoundRobin, Runs, Steps, cut
from support import B1, PR, Count, answering, case_of, check_kernel, registry_of, rules

MIB = 2**20
SYNCED = {"block_dim": 4, "workspaces": [17 * MIB], "schedule_mode": 1}


def found(report):
    return {finding.rule for finding in report.findings}


def copy_shares(launch, buffer=None, **copy):
    for share in launch.shares(cut(64, 16)):
        launch.read("x", share.start, 16, buffer, **copy)
        launch.write("y", share.start, 16, buffer, **copy)


def on(soc, describe, dtype="float32", **launch):
    return found(check_kernel(describe, dtype=dtype, soc=soc, **SYNCED | launch))


def two_phases(slot=1, written=1, barrier=True, inside=False):
    """Each core leaves a sum in the workspace, and then reads those of all four."""

    def describe(launch):
        launch.workspace("sums", 4, "float32")
        wait = launch.barrier if barrier else lambda: None
        for core in launch.cores(0, 4 * written or 3):
            launch.write("sums", core * slot, 1, None)
            if inside:
                wait()
                launch.read("sums", 0, 4, None)
        if not inside:
            wait()
            for _ in launch.cores():
                launch.read("sums", 0, 4, None)
        copy_shares(launch)

    return describe


@pytest.mark.parametrize("inside", [False, True])
def test_ownership_of_the_workspace(inside):
    assert on(B1, two_phases(inside=inside)) == set()
    assert on(B1, two_phases(slot=0, inside=inside)) == {"race"}
    assert on(B1, two_phases(barrier=False, inside=inside)) == {"race"}
    idle = {"deadlock"} if inside else set()
    assert on(B1, two_phases(written=0, inside=inside)) == {"read-unwritten", *idle}


@pytest.mark.parametrize(("order", "expected"), [(1, set()), (-1, {"read-unwritten"})])
def test_a_core_must_write_its_own_workspace_before_it_reads_it(order, expected):
    def describe(launch):
        launch.workspace("own", 4, "float32")
        for core in launch.cores():
            for _ in launch.loop(Steps(2**30)):
                for copy in [launch.write, launch.read][::order]:
                    copy("own", core, 1, None)
        copy_shares(launch)

    assert on(B1, describe) == expected


def test_a_tile_may_read_what_the_tile_before_it_wrote():
    def describe(launch):
        launch.workspace("chain", 101, "float32")
        for _ in launch.cores(0, 1):
            launch.write("chain", 0, 1, None)
            for tile in launch.loop(Steps(100)):
                launch.read("chain", tile.start, 1, None)
                launch.write("chain", tile.start + 1, 1, None)
        copy_shares(launch)

    assert on(B1, describe) == set()


@pytest.mark.parametrize(
    ("rounds", "barriers", "expected"),
    [(3, 2, set()), (3, 1, {"race"}), (2**30, 2, {"unchecked"})],
)
def test_barriers_in_a_loop_over_tiles(rounds, barriers, expected):
    def describe(launch):
        launch.workspace("sums", 4, "float32")
        for core in launch.cores():
            for _ in launch.loop(Steps(rounds)):
                launch.write("sums", core, 1, None)
                launch.barrier()
                launch.read("sums", 0, 4, None)
                if barriers == 2:
                    launch.barrier()
        copy_shares(launch)

    assert on(B1, describe) == expected


@pytest.mark.parametrize(
    ("workspaces", "fits"),
    [
        ([17 * MIB], True),
        ([17 * MIB - 1], False),
        ([MIB], False),
        ([MIB // 2, MIB // 2], False),
        ([16 * MIB], False),
        ([16 * MIB, MIB], False),
        ([], False),
    ],
)
@pytest.mark.parametrize("names_the_systems_part", [False, True])
def test_the_workspace_starts_after_the_systems_part(workspaces, fits, names_the_systems_part):
    def describe(launch):
        if names_the_systems_part:
            launch.workspace("library", 16 * MIB)
        launch.workspace("own", MIB)
        copy_shares(launch)

    assert on(B1, describe, workspaces=workspaces) == (set() if fits else {"workspace-too-small"})


def test_a_direct_launch_and_older_chips_skip_less_workspace():
    def describe(launch):
        launch.workspace("own", MIB)
        if launch.arch == 2201:
            launch.direct_launch()
        copy_shares(launch)

    assert on(B1, describe, workspaces=[MIB]) == set()
    assert on("Ascend310P3", describe, workspaces=[3 * MIB]) == set()
    assert on("Ascend310P3", describe, workspaces=[3 * MIB - 1]) == {"workspace-too-small"}


def test_what_a_chip_does_not_have():
    def copying(how):
        return lambda launch: copy_shares(launch, launch.buffer("b", 128), how=how)

    def waiting(launch):
        launch.barrier()
        copy_shares(launch)

    missing = {"unsupported-instruction"}
    assert on("Ascend310P3", copying("exact")) == missing
    assert on("Ascend310P3", copying("blocks")) == set()
    assert on("Ascend310B1", copying("exact")) == set()
    assert on("Ascend310B1", copying("exact"), "int64") == missing
    assert missing <= on("Ascend310B1", waiting)
    assert on("Ascend310P3", waiting, schedule_mode=0) == set()
    assert on("Ascend310P3", waiting, workspaces=[2 * MIB + 127]) == {"workspace-too-small"}


@pytest.mark.parametrize(
    ("passing", "failing"), [({"copies": 64}, 71), ({"copies": 8, "position": "VECIN"}, 9)]
)
def test_the_number_of_buffers(passing, failing):
    def having(**buffer):
        return on(B1, lambda launch: copy_shares(launch, launch.buffer("b", 64, **buffer)))

    assert having(**passing) == set()
    assert having(**passing | {"copies": failing}) == {"buffer-limit"}


def test_a_sweep_fails_for_a_missing_instruction_only_on_a_chip_that_was_named():
    def describe(launch):
        buffer = launch.buffer("b", 256)
        for _ in launch.cores():
            for tile in launch.loop(cut(launch.data.elements, 64)):
                launch.write("y", tile.start, tile.length, buffer)

    def passes(archs=None, **options):
        tiler = answering(0).layout(Count).kernel(describe, archs=archs)
        return optiling.sweep("Op", cases=20, registry=registry_of(tiler), **options).ok

    assert (passes(), passes(socs=["Ascend310P3"]), passes(archs=[2002])) == (True, False, False)


def test_local_memory():
    def with_threads(launch):
        launch.simt()
        copy_shares(launch, launch.buffer("b", 4096))

    too_much = {"local-memory-limit"}
    assert on(PR, copy_shares, local_memory_size=2**18) == set()
    assert on(PR, copy_shares, local_memory_size=10**6) == too_much
    assert on(PR, with_threads, local_memory_size=224 * 1024) == set()
    assert on(PR, with_threads, local_memory_size=224 * 1024 + 1) == too_much
    assert on(PR, with_threads, local_memory_size=4064) == too_much


@pytest.mark.parametrize(
    ("copy", "on_910b"),
    [
        ({"pitch": 2**33 + 8}, "copy-limit"),
        ({"pitch": 0}, "copy-limit"),
        ({"ub_pitch": 8}, "misaligned"),
    ],
)
def test_copies_that_only_3510_has(copy, on_910b):
    def describe(launch):
        launch.partly_written("y")
        buffer = launch.buffer("b", 32 if "ub_pitch" in copy else 96)
        for _ in launch.cores():
            launch.read("x", 0, 8, buffer, rows=3, **copy)

    assert found(check_kernel(describe, (2**36,), "int8", soc=PR)) == set()
    assert on_910b in rules(check_kernel(describe, (2**36,), "int8", soc=B1))


def test_a_write_may_not_step_back_even_on_3510():
    def describe(launch):
        buffer = launch.buffer("b", 1024)
        for _ in launch.cores():
            launch.write("y", 0, 64, buffer, rows=2, pitch=0)

    assert rules(check_kernel(describe, soc=PR)) == {"copy-limit", "output-written-twice"}


@pytest.mark.parametrize(("reads_bias", "expected"), [(True, set()), (False, {"input-unread"})])
def test_a_required_input_must_be_read(reads_bias, expected):
    def describe(launch):
        copy_shares(launch)
        for _ in launch.cores(0, reads_bias):
            launch.read("bias", 0, 64, None)

    x = Tensor((64,), "float32")
    names = ["x", "bias", Operand("extra", optional=True)]
    report = optiling.check(**case_of(describe, dict.fromkeys(names, x), {"y": x}, block_dim=4))
    assert (report.status, found(report)) == ("ok", expected)


def in_the_ub(use):
    def describe(launch):
        use(launch, launch.buffer("queue", 1024, copies=2))
        copy_shares(launch)

    return on(B1, describe)


def reading_into(part):
    def use(launch, queue):
        for _ in launch.cores():
            for row in launch.loop(Steps(4)):
                launch.read("x", 0, 16, part(queue, row.number))

    return use


OVER = {"tile-over-buffer"}


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (lambda queue, row: queue[512:], set()),
        (lambda queue, row: queue[960:], set()),
        (lambda queue, row: queue[992:], OVER),
        (lambda queue, row: queue[512:][480:], OVER),
        (lambda queue, row: queue[512:576], set()),
        (lambda queue, row: queue[512:544], OVER),
        (lambda queue, row: queue[:64][32:], OVER),
        (lambda queue, row: queue[:64][:96][32:], OVER),
        (lambda queue, row: queue[992:2048], OVER),
        (lambda queue, row: queue[-32:], OVER),
        (lambda queue, row: queue[16:], {"misaligned"}),
        (lambda queue, row: queue[row * 320 :], set()),
        (lambda queue, row: queue[row * 320 + 32 :], OVER),
        (lambda queue, row: queue[row * 64 : row * 64 + 64], set()),
        (lambda queue, row: queue[row * 64 : row * 64 + 32], OVER),
        (lambda queue, row: queue[row * 80 :], {"misaligned"}),
    ],
)
def test_places_within_a_buffer(part, expected):
    assert in_the_ub(reading_into(part)) == expected


def test_the_extent_of_a_vector_instruction():
    assert in_the_ub(lambda k, queue: k.vector(queue[32:], 992)) == set()
    assert in_the_ub(lambda k, queue: k.vector(queue[32:], 993)) == OVER
    assert in_the_ub(lambda k, queue: k.vector(queue[32:], 768, whole_registers=True)) == set()
    assert in_the_ub(lambda k, queue: k.vector(queue[32:], 772, whole_registers=True)) == OVER
    assert in_the_ub(lambda k, queue: k.vector(queue[4:], 32)) == {"misaligned"}


def test_select_needs_the_top_of_the_ub():
    def selecting(nbytes):
        return lambda k, queue: k.vector(k.buffer("rest", nbytes - 2048), 256, scratch=True)

    assert in_the_ub(selecting(184 * 1024)) == set()
    assert in_the_ub(selecting(184 * 1024 + 32)) == {"scratch-clobbered"}


@pytest.mark.parametrize(
    ("resets", "uses", "expected"),
    [(True, 1, set()), (False, 1, {"ub-overflow"}), (True, 0, {"unbound-tensor"})],
)
def test_a_reset_releases_the_buffers(resets, uses, expected):
    def describe(launch):
        buffers = [launch.buffer("first", 150_016)]
        if resets:
            launch.reset()
        buffers.append(launch.buffer("second", 100_000))
        copy_shares(launch, buffers[uses])

    report = check_kernel(describe, block_dim=4)
    assert (found(report), report.ub_bytes) == (expected, 150_016 if resets else 250_016)


def test_an_undescribed_ub_is_not_an_empty_one():
    assert check_kernel(copy_shares, block_dim=4).ub_bytes is None


@pytest.mark.parametrize(
    ("start", "atomic", "expected"),
    [
        ("fill and wait", "add", set()),
        ("initialised", "max", set()),
        ("in place", "add", set()),
        ("nothing", "add", {"read-unwritten"}),
        ("fill", "add", {"output-written-twice"}),
        ("fill and wait", None, {"output-written-twice"}),
    ],
)
def test_atomic_writes_need_a_start(start, atomic, expected):
    def describe(launch):
        if start == "initialised":
            launch.initialised("y")
        if start == "in place":
            launch.in_place("y", "x")
        for share in launch.shares(cut(64 * ("fill" in start), 16)):
            launch.fill("y", share.start, share.length)
        if "wait" in start:
            launch.barrier()
        for _ in launch.cores():
            launch.write("y", 0, 64, None, atomic=atomic)

    assert on(B1, describe) == expected


@pytest.mark.parametrize(
    ("halo", "shares", "expected"),
    [(0, 4, set()), (1, 4, {"race", "out-of-bounds"}), (0, 3, {"output-unwritten"})],
)
def test_in_place(halo, shares, expected):
    def describe(launch):
        launch.in_place("y", "x")
        for share in launch.shares(Steps(shares, 16)):
            launch.read("x", share.start, 16 + halo, None)
            launch.write("y", share.start, 16, None)

    assert on(B1, describe) == expected


@pytest.mark.parametrize(("cores", "expected"), [(1, set()), (4, {"output-written-twice"})])
def test_tiles_in_runs_may_overlap_only_within_a_core(cores, expected):
    def describe(launch):
        launch.rewritten("y")
        for (tile,) in launch.deal(Runs(4000 // cores), Steps(0, 4)):
            launch.write("y", tile.start, 5, None)

    assert found(check_kernel(describe, (16001,), block_dim=cores)) == expected


@pytest.mark.parametrize(("cores", "expected"), [(1, set()), (4, {"output-written-twice"})])
def test_the_padding_of_a_write_may_spill_only_into_the_cores_own_rows(cores, expected):
    def describe(launch):
        buffer = launch.buffer("b", 32)
        for share in launch.shares(cut(16, 16 // cores)):
            for row in launch.loop(Steps(share.length)):
                launch.write("y", (share.start + row.start) * 4, 4, buffer, how="padded")

    assert on("Ascend310P3", describe) == {"padding-overrun", *expected}


def scattering(indices, row_of, stop=8, **index):
    """Four cores each write one row of 8 elements to a matrix of 8 rows."""

    def describe(launch):
        launch.partly_written("y")
        for core in launch.cores():
            if (at := launch.index("at", core, stop, **index)) is not None:
                launch.write("y", row_of(core, at) * 8, 8, None)

    given = Tensor((4,), "int32") if indices is None else indices
    case = case_of(describe, {"at": given}, {"y": Tensor((8, 8), "float32")}, block_dim=4)
    return found(optiling.check(**case))


def test_an_index_is_judged_over_its_legal_range():
    assert scattering(None, lambda core, at: core * 2 + at, 2) == set()
    assert scattering(None, lambda core, at: core + at, 2) == {"output-written-twice"}
    assert scattering(None, lambda core, at: core * 2 + at + 1, 2) == {"out-of-bounds"}
    assert scattering(None, lambda core, at: at) == {"output-written-twice"}
    assert scattering(None, lambda core, at: at, unique=True) == set()
    assert scattering(None, lambda core, at: at, 9, unique=True) == {"out-of-bounds"}
    assert scattering(None, lambda core, at: at, first=-1, unique=True) == {"out-of-bounds"}


@pytest.mark.parametrize("give", [np.int32, lambda v: Tensor((4,), "int32", const_value=v)])
def test_an_index_is_judged_on_its_values_where_they_are_given(give):
    assert scattering(give([7, 0, 3, 2]), lambda core, at: at) == set()
    assert scattering(give([7, 0, 3, 7]), lambda core, at: at) == {"output-written-twice"}
    assert scattering(give([7, 0, 3, 8]), lambda core, at: at) == {"out-of-bounds"}
    assert scattering(give([7, 0, 3, 8]), lambda core, at: at, skips=lambda at: at > 7) == set()


def test_cores_may_share_an_index_and_must_read_it_inside_its_tensor():
    def updating(position):
        def describe(launch):
            launch.partly_written("y")
            for core in launch.cores():
                launch.write("y", launch.index("at", position, 48) + core * 4, 4, None)

        tensors = {"at": Tensor((1,), "int32")}, {"y": Tensor((64,), "float32")}
        return found(optiling.check(**case_of(describe, *tensors, block_dim=4)))

    assert (updating(0), updating(1)) == (set(), {"out-of-bounds"})


@pytest.mark.parametrize(("last", "expected"), [(0, set()), (4, {"output-written-twice"})])
def test_a_misdealt_tile_matters_only_if_it_writes(last, expected):
    def describe(launch):
        for (tile,) in launch.deal(RoundRobin(5, 4), Steps(5, 16, last)):
            launch.write("y", tile.start, tile.length, None)

    assert found(check_kernel(describe, (64 + last,), block_dim=5)) == expected


def test_rules_that_need_no_kernel_run_without_one():
    inputs = [Tensor((4, 4), "float16"), Tensor((1,), "int32", const_value=[0])]
    for result, expected in (
        (Tiling(b"", 999, 0), {"block-dim-zero"}),
        (Tiling(b"", 999, 1, local_memory_size=10**6), {"local-memory-limit"}),
        (Tiling(b"", 999, 1), set()),
    ):
        report = optiling.check("ReduceSum", inputs, soc=PR, result=result)
        assert (found(report), report.passes()) == (expected, not expected)


@pytest.mark.parametrize(("inputs", "error"), [(24, 0), (24, 1), (500, 0)])
def test_many_different_strides(inputs, error):
    sizes = [33 + 32 * number for number in range(inputs)]

    def describe(launch):
        base = 0
        for size in sizes:
            for core in launch.cores():
                length = align_up(size, 32) - error * (size == sizes[-1])
                launch.write("y", base + core * align_up(size, 32), length, None)
            base += 48 * align_up(size, 32)

    total = 48 * sum(align_up(size, 32) for size in sizes)
    report = check_kernel(describe, (total,), block_dim=48)
    assert found(report) == ({"output-unwritten"} if error else set())


@pytest.mark.parametrize("error", [0, 1])
def test_thousands_of_scattered_writes(error):
    def describe(launch):
        for number in range(error, 5000):
            for _ in launch.cores(number % 48, number % 48 + 1):
                launch.write("y", number * 1237 % 5000 * 8, 8, None)

    report = check_kernel(describe, (40_000,), block_dim=48)
    assert found(report) == ({"output-unwritten"} if error else set())


@pytest.mark.parametrize("error", [0, 1])
def test_columns_that_are_each_tiled_in_their_own_way_are_judged_at_any_size(error):
    rows, heights = 10**12, [7, 11, 13, 101, 997, 1009, 4093]

    def describe(launch):
        for column, height in enumerate(heights):
            tiles = cut(rows, height)
            for (tile,) in launch.deal(RoundRobin(tiles.count, 48), tiles):
                start = tile.start * 7 + column
                launch.write("y", start, 1, None, rows=tile.length, pitch=7)
        for _ in launch.cores(0, error):
            launch.write("y", rows * 7 - 9, 1, None)

    report = check_kernel(describe, (rows, 7), block_dim=48)
    wrong = [("output-written-twice", rows * 7 - 9)] * error
    assert [(finding.rule, finding.element) for finding in report.findings] == wrong
