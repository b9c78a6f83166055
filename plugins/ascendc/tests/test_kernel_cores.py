"""Four cores that wait for each other. Each case is faulty in mode 1, and sound in mode 0."""

import numpy as np
import pytest

from bench import Bench
from optiling import TilingRefused

pytestmark = pytest.mark.compiles
TESTED = {
    *("SyncAll_Hardware", "SyncAll_Software", "IBSet_Flag", "IBWait_Flag"),
    *("NotifyNextBlock_Flag", "WaitPreBlock_Flag"),
}
PREAMBLE = """
#define CORE GetBlockIdx()
#define FAR GlobalAt<float>(workspace)
#define FLAGS GlobalAt<int32_t>(workspace + 2048), As<int32_t>(w)
#define GIVE(slot) DataCopy(FAR[8 * (slot)], As<float>(a)[8 * CORE], 8)
#define TAKE(slot) DataCopy(As<float>(d), FAR[8 * (slot)], 8)
__BLOCK_LOCAL__ inline int own_count = 5;
inline volatile __gm__ uint32_t turn = 0;
"""
RAMP = np.arange(2048, dtype="float32")
RACE = ("race", "error", "no barrier")
FAULTS = {
    "a barrier of some": (
        "GIVE(CORE); if (CORE < 2) { SyncAll(FLAGS, 2); TAKE(mode ? 3 : 1); }",
        RACE,
    ),
    "a flag of all": (
        "GIVE(CORE); CrossCoreSetFlag<0, PIPE_MTE3>(8); if (mode) TAKE(3 - CORE);"
        " CrossCoreWaitFlag(8); TAKE(3 - CORE);",
        RACE,
    ),
    "a write after its flag": (
        "if (!mode) GIVE(CORE); CrossCoreSetFlag<0, PIPE_MTE3>(1); if (mode) GIVE(CORE);"
        " CrossCoreWaitFlag(1); TAKE(3 - CORE);",
        RACE,
    ),
    "a flag that one core lacks": (
        "if (!mode || CORE != 2) { CrossCoreSetFlag<0, PIPE_MTE3>(8); CrossCoreWaitFlag(8); }",
        ("deadlock", "error", "CrossCoreWaitFlag waits for flag 8, but core 2 has ended"),
    ),
    "one to one": (
        "if (CORE == 1 || CORE == 2) GIVE(CORE); if (CORE == 1) IBSet(FLAGS, 1, 0);"
        " if (CORE == 0) { IBWait(FLAGS, 1, 0); TAKE(1 + mode); }",
        RACE,
    ),
    "in turn": (
        "auto flags = GlobalAt<int32_t>(workspace + 2048); auto ub = As<int32_t>(w);"
        " InitDetermineComputeWorkspace(flags, ub); WaitPreBlock(flags, ub); if (!mode) GIVE(0);"
        " NotifyNextBlock(flags, ub); if (mode) GIVE(0);",
        RACE,
    ),
    "a raw sum": (
        "auto* sums = (__gm__ float*)workspace; sums[CORE] = 0; SyncAll();"
        " sums[mode ? 0 : CORE] += 1;",
        RACE,
    ),
    "the system's workspace": (
        "DataCopy(GlobalAt<float>(GetSysWorkSpacePtr())[mode ? 0 : 8 * CORE], As<float>(a), 8);",
        RACE,
    ),
    "equal constants": (
        "Duplicate(As<float>(b), 0.0F, 8); DataCopy(FAR[mode ? 0 : 8 * CORE], As<float>(b), 8);",
        ("race", "warning", "written by"),
    ),
    "cube cores": (
        "mode ? SyncAll<false>() : SyncAll<true>();",
        ("deadlock", "error", "cube cores"),
    ),
    "a barrier's own buffer": (
        "SyncAll(GlobalAt<int32_t>(workspace), As<int32_t>(mode ? tiny : w));",
        ("tile-over-buffer", "error", "bytes 0 to 128 of 'tiny'"),
    ),
    "a turn that never comes": (
        "while (turn != CORE) {} turn = turn + 1 + mode;",
        ("no-progress", "error", "does not end"),
    ),
    "pipes in a circle": (
        "WaitFlag<HardEvent::MTE3_V>(0); if (!mode) SetFlag<HardEvent::MTE3_V>(0);"
        " SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0);"
        " if (mode) SetFlag<HardEvent::MTE3_V>(0);",
        ("event-misuse", "error", "its SetFlag stands behind"),
    ),
    "set twice": (
        "SetFlag<HardEvent::V_S>(0); SetFlag<HardEvent::V_S>(1 - mode);"
        " WaitFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::V_S>(1 - mode);",
        ("event-misuse", "warning", "a second time"),
    ),
}
OTHERS = {
    "own variables": "own_count += CORE; SyncAll(); As<int32_t>(d).SetValue(0, ++own_count);",
    "polling": "auto flag = GlobalAt<int32_t>(workspace + 2048);"
    " if (CORE == 0) flag.SetValue(0, 0); SyncAll();"
    " if (CORE == 2) { GIVE(0); flag.SetValue(0, 1); }"
    " if (CORE == 0) { while (flag.GetValue(0) != 1) {} TAKE(0); }",
    "a long loop": "for (volatile uint64_t at = 0; at < mode; at = at + 1) {}",
    "to a cube": "if (mode) CrossCoreSetFlag<2, PIPE_MTE3>(0);",
}
BENCH = Bench({n: code for n, (code, _) in FAULTS.items()} | OTHERS, preamble=PREAMBLE, cores=4)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_at_its_line_and_its_twin_passes(name):
    BENCH.assert_found(name, *FAULTS[name][1], RAMP)


@pytest.mark.parametrize(
    ("name", "giver"),
    [("a barrier of some", 1), ("a flag of all", 3), ("one to one", 1), ("polling", 2)],
)
def test_a_core_gets_what_the_one_that_it_waits_for_has_written(name, giver):
    assert (BENCH.run(name, RAMP).view("float32")[:8] == RAMP[8 * giver :][:8]).all()


def test_each_core_has_its_own_variables():
    assert BENCH.run("own variables").view("int32")[0] == 6


def test_a_wait_through_memory_leaves_the_order_unchecked():
    report = BENCH.check("polling")
    assert {finding.rule for finding in report.findings} == {"unchecked"}
    assert f":{BENCH.line_of('polling')}, which waits" in report.unchecked[0]


def test_a_long_loop_is_no_fault():
    assert BENCH.check("a long loop", mode=10**6).findings == ()
    report = BENCH.check("a long loop", mode=10**12)
    assert (report.status, report.findings[0].rule) == ("unchecked", "not-finished")


def test_a_cube_is_refused_only_when_it_is_reached():
    assert BENCH.check("to a cube").findings == ()
    with pytest.raises(TilingRefused, match=f":{BENCH.line_of('to a cube')}.*cube"):
        BENCH.check("to a cube", mode=1)
