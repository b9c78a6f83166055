"""What the rules make of the things that only a trace tells, and how the commands pass them on."""

import collections
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optiling
from optiling import Finding, Tiling
from optiling.schedule import (
    SYSTEM_WORKSPACE,
    Allocation,
    Family,
    Loop,
    Region,
    Schedule,
    Site,
    judge,
)
from support import B1

CHIP = optiling.platform(B1)
X, Y = Region("x", "input", 1024, required=True), Region("y", "output", 1024)
TOTAL = Region("total", "output", 1)
TWO_CORES = (Loop(2, 0, 1),)


def whole(region):
    return Family(region, region.role == "output", 0, region.nbytes)


def report_on(*families, workspace=0, **more):
    regions = more.pop("regions", dict.fromkeys(family.region for family in families))
    schedule = Schedule(regions, families, **{"traced": True} | more)
    return judge(schedule, Tiling(b"", 0, 4, [workspace]), CHIP)


def found(*families, **more):
    return [(each.rule, each.severity) for each in report_on(*families, **more).findings]


def unread(*families, **more):
    """The first element of which `input-unread` complains, or `None`."""
    findings = report_on(*families, **more).findings
    return next((each.element for each in findings if each.rule == "input-unread"), None)


def test_another_memory_takes_no_room_in_the_ub():
    buffers = [Allocation("a", 2**19, memory="L1"), Allocation("b", 64)]
    report = report_on(whole(Y), buffers=buffers)
    assert (report.findings, report.ub_bytes) == ((), 64)


@pytest.mark.parametrize(
    ("constants", "severity"),
    [((0, 0), "warning"), ((0, 1), "error"), ((0, None), "error"), ((0, 0, 7), "error")],
)
@pytest.mark.parametrize("finished", [True, False])
def test_cores_may_write_one_constant_to_one_place(constants, severity, finished):
    writes = [whole(Y)._replace(core=core, constant=each) for core, each in enumerate(constants)]
    assert found(*writes, finished=finished)[0] == ("output-written-twice", severity)


def test_equal_constants_hide_no_other_clash():
    zeros = whole(Y)._replace(loops=TWO_CORES, constant=0)
    assert ("race", "error") in found(zeros, Family(Y, False, 0, 64, core=2))
    assert found(zeros, whole(Y)._replace(core=2, atomic="add", constant=0))[0][1] == "error"
    for finished in (True, False):
        (fault,) = report_on(zeros, Family(Y, True, 1000, 8), finished=finished).faults
        assert fault.element == 1000


def test_a_write_to_an_input_is_named_unless_it_is_in_place():
    write = Family(X, True, 40, 8, site=Site("op.cpp", 9))
    (finding,) = report_on(whole(X), write, whole(Y)).findings
    assert (finding.rule, finding.severity) == ("input-overwritten", "warning")
    assert (finding.element, finding.line) == (40, 9)
    assert found(whole(X), write, whole(Y._replace(in_place_of="x"))) == []
    assert found(whole(X), write) == []


def test_the_systems_workspace_is_watched_but_is_not_the_kernels():
    system = Region(SYSTEM_WORKSPACE, "workspace", 16 * 2**20)
    write = Family(system, True, 0, 32)
    assert found(whole(Y), write, Family(system, False, 64, 32)) == []
    assert found(whole(Y), write._replace(loops=TWO_CORES)) == [("race", "error")]
    assert found(whole(Y), write._replace(first=system.nbytes)) == [("out-of-bounds", "error")]


@pytest.mark.parametrize("invented", ["floats", "integers"])
def test_no_hedge_stands_on_what_other_values_left_the_same(invented):
    short = Family(Y, True, 0, 1000)
    (sure,) = report_on(short, invented=invented, unsteered=["y"]).faults
    (doubted,) = report_on(short, invented=invented, unsteered=["x"]).findings
    assert "invented" not in sure.message
    assert "invented" in doubted.message


def test_a_read_past_the_end_hides_no_write_past_it():
    same = Region("x", "output", 1024, in_place_of="x")
    report = report_on(Family(same, False, 0, 2048), Family(same, True, 0, 2048), regions=[X, same])
    assert [(each.rule, each.access) for each in report.faults] == [
        ("out-of-bounds", "read"),
        ("out-of-bounds", "write"),
    ]


def test_a_note_on_what_is_unchecked_passes_a_strict_check():
    report = report_on(whole(Y), findings=[Finding("unchecked", "a gap", lowered_to="note")])
    assert (report.passes(strict=True), report.unchecked) == (True, ["a gap"])


def test_a_slice_passes_but_not_beside_an_output_of_the_inputs_size():
    half = Family(X, False, 0, 512)
    assert unread(half, whole(TOTAL)) is None
    assert unread(half, whole(Y)) == 512
    assert unread(half, whole(Y._replace(partial=True))) is None


def test_an_offset_that_wraps_at_32_bits():
    x, tile = Region("x", "input", 2**40 + 2**20), 2**16
    laps = Family(x, False, 0, tile, loops=(Loop(2**8, 0), Loop(2**16, tile)), kind="blocks")
    assert unread(laps, whole(TOTAL)) == 2**32
    straight = laps._replace(loops=(Loop(x.elements // tile, tile),))
    assert unread(straight, straight, whole(TOTAL)) is None


def test_one_byte_left_out_of_a_huge_input():
    x, y = Region("x", "input", 1000 * 2**30), Region("y", "output", 1000 * 2**30)
    rows = (Loop(2**30, 1000),)
    starts = Family(x, False, 0, 600, loops=rows)
    ends = Family(x, False, 600, 400, loops=(Loop(2**30 - 1, 1000),))
    last = Family(x, False, x.elements - 400, 399)
    assert unread(starts, ends, last, whole(y)) == x.elements - 1


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        ([(0, 64), (40, 64)], None),  # rows of 40 bytes, filled to whole blocks
        ([(0, 64), (33, 32)], None),  # a step back for the 65th byte
        ([(0, 64), (32, 32)], 64),  # a whole block again
    ],
)
def test_a_last_block_is_not_read_twice(reads, expected):
    blocks = [Family(X, False, first, length, kind="blocks") for first, length in reads]
    assert unread(*blocks, whole(TOTAL)) == expected


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"indexed": True}, None),
        ({"invented": "integers"}, None),
        ({"finished": False}, None),
        ({"traced": False}, None),
        ({"indexed": True, "invented": "integers", "unsteered": ["x"]}, 512),
    ],
)
def test_where_a_part_may_rightly_be_unread(more, expected):
    assert unread(Family(X, False, 0, 512, loops=TWO_CORES), whole(Y), **more) == expected


@st.composite
def short_reads(draw):
    """They end before byte 120."""
    first, length = draw(st.integers(0, 12)), draw(st.integers(1, 12))
    axes = draw(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 12)), max_size=2))
    loops = tuple(Loop(*axis) for axis in axes)
    return Family(Region("x", "input", 120), False, first, length, loops=loops)


@settings(max_examples=200)
@given(st.lists(short_reads(), min_size=1, max_size=3))
def test_unread_parts_agree_with_counting_each_byte(reads):
    bursts = (range(at, at + read.length) for read in reads for _, at in read.unrolled())
    times = collections.Counter(itertools.chain(*bursts))
    first = next((byte for byte in range(120) if not times[byte]), None)
    assert unread(*reads, whole(Region("y", "output", 120))) == first
    assert unread(*reads, whole(TOTAL)) == (first if max(times.values()) > 1 else None)
