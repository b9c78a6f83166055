import pytest

from optiling import Tensor, Tiling, TilingRefused, impl_op_optiling
from optiling.kernel import cut
from optiling.search import plot, scan
from support import B1, PR, Count, prototype, registry_of


def copying(name, cores, priority):
    """Each core copies its share at once. The key changes at 777 elements, and 9000 are refused."""

    def tile(context):
        if (total := context.input(0).elements) >= 9000:
            raise TilingRefused("too long")
        return Tiling(Count(total), int(total >= 777), cores)

    def describe(launch):
        total = launch.data.elements
        for share in launch.shares(cut(total, -(-total // cores))):
            launch.read("x", share.start, share.length, None)
            launch.write("y", share.start, share.length, None)

    tiler = impl_op_optiling(prototype(), name, priority=priority)
    return tiler.tiling(tile).layout(Count).kernel(describe)


def scanned(extents, **options):
    registry = registry_of(copying("one", 1, 1), copying("all", 48, 2))
    return scan(
        "Op", lambda n: [Tensor([n], "fp32")], extents, soc=B1, registry=registry, **options
    )


def test_a_long_range_is_sampled_and_its_changes_are_found_exactly():
    points = scanned(range(1, 10**12), points=8).points
    extents = [point.extent for point in points]
    assert (extents[0], extents[-1], len(extents)) == (1, 10**12 - 1, 12)
    assert {776, 777, 8999, 9000} < set(extents)
    assert [point.extent for point in points if point.key_changed] == [777]
    assert {point.status for point in points if point.extent >= 9000} == {"refused"}


@pytest.mark.parametrize("extents", [range(1, 33), range(64, 700, 64), [5]])
def test_a_short_range_is_taken_whole(extents):
    assert [point.extent for point in scanned(extents).points] == list(extents)


def test_tilers_stand_side_by_side():
    result = scanned([4800], sides=["installed:one", "installed:all"])
    figures = [(p.tiler, p.traffic.idle_cores, p.traffic.mean_burst_bytes) for p in result.points]
    assert figures == [("one", 47, 19200), ("all", 0, 400)]
    assert [row[:2] for row in result.table()[1:]] == [["4800", side] for side in result.sides]


def test_the_plot_has_a_curve_for_each_side_and_marks_the_change_of_key():
    figure = plot(scanned([480, 960], sides=["installed:one", "installed:all"]))
    (idle,) = [axes for axes in figure.axes if axes.get_title("left") == "idle cores"]
    one, every, *marks = idle.lines
    assert (list(one.get_ydata()), list(every.get_ydata())) == ([47, 47], [0, 0])
    assert [mark.get_xdata()[0] for mark in marks] == [960, 960]


def test_ranges_on_the_command_line_keep_in_step(cli, tmp_path):
    words = ["GLUGrad", "--soc", PR, "fp16:7x100..900", "fp16:7x200..1800", "--points", 3]
    result = cli("scan", *words, "--json", "-o", tmp_path / "scan.png")
    lines = result.lines()
    assert (result.exit_code, [line["extent"] for line in lines]) == (0, [100, 300, 900])
    assert [line["traffic"]["written_bytes"] for line in lines] == [2800, 8400, 25200]
    assert (tmp_path / "scan.png").read_bytes().startswith(b"\x89PNG")


def test_a_fault_in_the_range_shows_in_the_table_and_the_exit_status(cli):
    result = cli("scan", "AdjacentDifference", "--soc", PR, "fp32:1..4000000", "--points", 2)
    first, last = result.stdout.splitlines()[1:]
    assert (result.exit_code, "fault" in first, "fault: ub-overflow" in last) == (1, False, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fp16:8"], "as a range"),
        (["fp16:8..2"], "must rise"),
        (["fp16:1..5x1..8"], "cannot keep in step"),
        (["fp16:1..5", "-o", "scan.gif"], ".png or .svg"),
    ],
)
def test_a_scan_that_makes_no_sense_is_refused(cli, words, message):
    result = cli("scan", "Sigmoid", "--soc", B1, *words)
    assert (result.exit_code, message in result.stderr) == (2, True)
