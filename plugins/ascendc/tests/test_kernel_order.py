"""Each kind of wait between pipes. A case lacks it in mode 1, and is its sound twin in mode 0."""

import numpy as np
import pytest

from bench import Bench
from optiling import OptilingWarning

pytestmark = pytest.mark.compiles
PREAMBLE = """
#define A As<float>(a)
#define B As<float>(b)
#define C As<float>(c)
#define D As<float>(d)
#define X GlobalAt<float>(x)
#define FAR GlobalAt<float>(workspace)
#define LOAD(to) DataCopy(to, X[64 * loads++], 64)
#define STORE(from) DataCopy(FAR[64 * stores++], from, 64)
#define SCALE(to, from) Muls(to, from, 2.0f, 64)
#define SYNC(event) (SetFlag<HardEvent::event>(0), WaitFlag<HardEvent::event>(0))
#define QUEUE(buffers, ...) __VA_ARGS__ queue; pipe.InitBuffer(queue, buffers, 256)
#define ALLOC auto t = queue.AllocTensor<float>()
#define PASS (queue.EnQue(t), t = queue.DeQue<float>())
#define FREE queue.FreeTensor(t)
#define TIMES(n) for (int at = 0; at < (n); ++at)
using In = TQue<TPosition::VECIN, 1>;
using Out = TQue<TPosition::VECOUT, 1>;
using Through = TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>;
__BLOCK_LOCAL__ inline int loads = 0, stores = 0;
"""
READS = "Muls (V) may read 'a' before DataCopy (MTE2) has written it; put SetFlag and WaitFlag<"
OVERTAKEN = "and may be overtaken by the earlier"


def flag(event):
    return f"put SetFlag and WaitFlag<HardEvent::{event}> between them"


# These are errors, whether or not the compiler adds waits.
ERRORS = {
    "a flag": ("LOAD(A); if (!mode) SYNC(MTE2_V); SCALE(D, A);", f"{READS}HardEvent::MTE2_V>"),
    "a reversed flag": ("LOAD(A); mode ? SYNC(V_MTE2) : SYNC(MTE2_V); SCALE(D, A);", READS),
    "a set before the work": (
        "if (!mode) LOAD(A); SetFlag<HardEvent::MTE2_V>(1); if (mode) LOAD(A);"
        " WaitFlag<HardEvent::MTE2_V>(1); SCALE(D, A);",
        READS,
    ),
    "the id of an earlier set": (
        "set_flag(PIPE_MTE2, PIPE_V, 1); LOAD(A); set_flag(PIPE_MTE2, PIPE_V, 0);"
        " wait_flag(PIPE_MTE2, PIPE_V, mode); SCALE(D, A); wait_flag(PIPE_MTE2, PIPE_V, !mode);",
        READS,
    ),
    "TQueSync": (
        "TQueSync<PIPE_V, PIPE_MTE3> sync; SCALE(D, A);"
        " if (!mode) { sync.SetFlag(0); sync.WaitFlag(0); } STORE(D);",
        f"DataCopy (MTE3) may read 'd' before Muls (V) has written it; {flag('V_MTE3')}",
    ),
    "a write after a read": (
        "SCALE(D, A); if (!mode) SYNC(V_MTE2); LOAD(A);",
        f"DataCopy (MTE2) may overwrite 'a' while Muls (V) still reads it; {flag('V_MTE2')}",
    ),
    "a chain": (
        "LOAD(A); SYNC(MTE2_V); if (!mode) SYNC(V_MTE3); STORE(A);",
        flag("MTE2_MTE3"),
    ),
    "what S has waited for": ("SCALE(D, A); mode ? SYNC(MTE2_S) : SYNC(V_S); STORE(D);", "V_MTE3"),
    "a barrier of all": (
        "LOAD(A); mode ? PipeBarrier<PIPE_MTE2>() : PipeBarrier<PIPE_ALL>(); SCALE(D, A);",
        READS,
    ),
    "SyncAll": ("LOAD(A); mode ? PipeBarrier<PIPE_S>() : SyncAll(); SCALE(D, A);", READS),
    "a software SyncAll": (
        "LOAD(A); if (!mode) SyncAll(GlobalAt<int32_t>(GetSysWorkSpacePtr()), As<int32_t>(w));"
        " SCALE(D, A);",
        READS,
    ),
    "two loads": (
        "LOAD(A); if (!mode) PipeBarrier<PIPE_MTE2>(); LOAD(A);",
        f"{OVERTAKEN} DataCopy (MTE2); put PipeBarrier<PIPE_MTE2> between them",
    ),
    "two stores": (
        "DataCopy(FAR, A, 64); if (!mode) PipeBarrier<PIPE_MTE3>(); DataCopy(FAR[56], B, 64);",
        f"writes element 224 of workspace, {OVERTAKEN} DataCopy (MTE3); put PipeBarrier<PIPE_MTE3>",
    ),
    "two atomic stores": (
        "DataCopy(FAR, A, 64); PipeBarrier<PIPE_MTE3>(); if (!mode) SetAtomicAdd<float>();"
        " DataCopy(FAR, B, 64); SetAtomicAdd<float>(); DataCopy(FAR, C, 64); SetAtomicNone();",
        OVERTAKEN,
    ),
    "a way through global memory": (
        "STORE(A); if (!mode) SYNC(MTE3_MTE2); DataCopy(D, FAR, 64);",
        "may read element 0 of workspace before DataCopy (MTE3) has written it",
    ),
    "interleaved columns": (
        "DataCopy(A, X, {4, 1, 0, 1}); DataCopy(A[mode ? 16 : 8], X[64], {4, 1, 0, 1});",
        OVERTAKEN,
    ),
    "masked lanes": (
        "DataCopy(A[32], X, 8); Muls(D, A, 2.0f, 32 + mode, 2, {1, 1, 8, 8});",
        READS,
    ),
    "the padding of a load": (
        "DataCopyPad(A, X, {1, 4, 0, 0, 0}, {true, 0, 7, 0.0f});"
        " uint64_t lanes[2] = {mode ? 0x80U : 0x100U, 0};"
        " Muls(D, A, 2.0f, lanes, 1, {1, 1, 8, 8});",
        "before DataCopyPad (MTE2) has written it",
    ),
    "a copy within the UB": (
        "LOAD(A); mode ? SYNC(MTE2_MTE3) : SYNC(MTE2_V); DataCopy(D, A, 64);",
        "DataCopy (V) may read 'a'",
    ),
    "an input queue": (
        "QUEUE(1, In); ALLOC; LOAD(t); if (!mode) PASS; SCALE(D, t); FREE;",
        "use EnQue and DeQue, or put SetFlag",
    ),
    "an output queue": (
        "const auto work = [&](auto queue) { pipe.InitBuffer(queue, 1, 256);"
        " auto t = queue.template AllocTensor<float>(); SCALE(t, A); queue.EnQue(t);"
        " STORE(queue.template DeQue<float>()); FREE; }; mode ? work(In()) : work(Out());",
        "'queue' is at VECIN, which orders MTE2 before V; use VECOUT, or put SetFlag",
    ),
    "a bound queue": (
        "QUEUE(1, Through); TIMES(2) { ALLOC; LOAD(t); PASS; if (mode) SCALE(D, t);"
        " STORE(t); FREE; }",
        f"is a TQueBind<VECIN, VECOUT>, which orders MTE2 before MTE3; {flag('MTE2_V')}",
    ),
    "a queue at VECCALC": (
        "QUEUE(1, TQue<TPosition::VECCALC, 1>); ALLOC; mode ? SCALE(t, A) : LOAD(t); PASS;"
        " STORE(t); FREE;",
        "is at VECCALC, which orders MTE2 before MTE3; use VECOUT",
    ),
    "a hand-over with positions": (
        "QUEUE(1, Through); ALLOC; SCALE(t, A); if (mode) PASS; else {"
        " queue.EnQue<TPosition::VECOUT, TPosition::GM, float>(t);"
        " t = queue.DeQue<TPosition::VECOUT, TPosition::GM, float>(); } STORE(t); FREE;",
        flag("V_MTE3"),
    ),
    "a flag covers all of its pipe": (
        "QUEUE(1, In); ALLOC; if (!mode) LOAD(A); LOAD(t); PASS; if (mode) LOAD(A); SCALE(D, A);"
        " FREE;",
        READS,
    ),
    "a free waits for the consumer only": (
        "QUEUE(2, In); TIMES(2 + mode) { ALLOC; LOAD(t); PASS; SYNC(V_MTE3); STORE(t); FREE; }",
        f"use TQueBind<VECIN, VECOUT>, or {flag('MTE3_MTE2')}",
    ),
    "the free of another buffer": (
        "QUEUE(1 + mode, In); TIMES(2) { ALLOC; LOAD(A); LOAD(t); PASS;"
        " SCALE(D[64 * at], A); FREE; }",
        "may overwrite 'a' while Muls (V) still reads it",
    ),
    "FreeAllEvent": (
        "QUEUE(1, Out); ALLOC; SCALE(t, A); PASS; STORE(t); STORE(B); FREE;"
        " if (!mode) queue.FreeAllEvent(); SCALE(B, A);",
        flag("MTE3_V"),
    ),
    "Reset is no barrier": (
        "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, 256); Out queue;"
        " pool.InitBuffer(queue, 1, 256); ALLOC; SCALE(t, A); PASS; STORE(t); FREE; pool.Reset();"
        " TBuf<> next; pool.InitBuffer(next, 256); auto u = next.Get<float>();"
        " mode ? LOAD(u) : SCALE(u, A);",
        flag("MTE3_MTE2"),
    ),
    "pools that take turns": (
        "TBufPool<TPosition::VECCALC> one, two; pipe.InitBufPool(one, 256);"
        " pipe.InitBufPool(two, 256, one); In first, second; one.InitBuffer(first, 1, 256);"
        " two.InitBuffer(second, 1, 256);"
        " const auto work = [&](In& queue) { ALLOC; LOAD(t); PASS; SCALE(D, t); FREE; };"
        " TIMES(3) { work(first); if (!mode || at < 2) one.Reset(); work(second); two.Reset(); }",
        "may overwrite 'second' while Muls (V) still reads it",
    ),
    "a queue in place": (
        "QUEUE(2, TQue<TPosition::VECIN, 0>); LocalTensor<float> t; TIMES(3) {"
        " queue.AllocTensor(t); LOAD(t); queue.EnQue(t); if (mode) SCALE(D, t); queue.DeQue(t);"
        " SCALE(C, t); FREE; }",
        "use EnQue and DeQue",
    ),
    "a routine has no barrier after it": (
        "Tanh(D, A, w, 64); if (!mode) SYNC(V_MTE3); STORE(D);",
        "before Tanh (V) has written it",
    ),
    "the waits of ReduceSum": (
        "mode ? WholeReduceSum(D, A, 64, 1, 1, 1, 8) : ReduceSum(D, A, As<float>(w), 64);"
        " STORE(D);",
        flag("V_MTE3"),
    ),
    "the waits of ReduceMax": (
        "ReduceMax(D, A, As<float>(w), mode ? 128 : 100); STORE(D);",
        "before ReduceMax (V) has written it",
    ),
    "the wait of Broadcast": (
        "SCALE(B, A); uint32_t from[] = {1, mode ? 8U : 1U}, to[] = {8, 8};"
        " Broadcast<float, 2, 0>(D, C, to, from, w); STORE(B);",
        "may read 'b'",
    ),
    "the wait of ArithProgression": (
        "SCALE(B, A); ArithProgression(D, 0.0f, 1.0f, 8 + mode); STORE(B);",
        "may read 'b'",
    ),
    "the barrier of a fill": (
        "auto far = FAR; mode ? InitOutput(far, 64, 0.0f) : InitGlobalMemory(far, 64, 0.0f);"
        " STORE(A);",
        f"{OVERTAKEN} InitOutput (MTE3)",
    ),
    "two fills": (
        "InitOutput(FAR, 64, 0.0f); InitOutput(FAR[64], 64, mode ? 1.0f : 0.0f);",
        "InitOutput (V) may overwrite the free UB while InitOutput (MTE3) still reads it",
    ),
    "two fills after an invented scalar": (
        "X.GetValue(0); InitOutput(FAR, 64, 0.0f); InitOutput(FAR[64], 64, mode ? 1.0f : 0.0f);",
        "InitOutput (V) may overwrite the free UB",
    ),
    "a buffer after a fill": (
        "TBuf<> late; if (mode) InitOutput(FAR, 64, 0.0f); pipe.InitBuffer(late, 256);"
        " if (!mode) InitOutput(FAR, 64, 0.0f); SCALE(late.Get<float>(), A);",
        "may overwrite 'late' while InitOutput (MTE3) still reads it",
    ),
}
# The compiler's automatic waits cure these.
LEFT_TO_COMPILER = {
    "S reads": ("SCALE(D, A); if (!mode) SYNC(V_S); D.GetValue(0);", "error", flag("V_S")),
    "a reference": (
        "LOAD(A); if (!mode) SYNC(MTE2_S); volatile float value = A(0);",
        "error",
        flag("MTE2_S"),
    ),
    "S overwrites": ("STORE(A); if (!mode) SYNC(MTE3_S); A.SetValue(0, 1);", "error", "MTE3_S"),
    "S writes": ("A.SetValue(0, 1); if (!mode) SYNC(S_V); SCALE(D, A);", "warning", flag("S_V")),
    "V after V": (
        "SCALE(B, A); if (!mode) PipeBarrier<PIPE_V>(); SCALE(D, B);",
        "warning",
        "put PipeBarrier<PIPE_V> between them",
    ),
    "the barrier inside a routine": (
        "SCALE(B, A); mode ? SCALE(D, C) : Tanh(D, C, w, 64); SCALE(A[64], B);",
        "warning",
        "put PipeBarrier<PIPE_V> between them",
    ),
}
WARNINGS = {
    "the same load twice": (
        "DataCopy(A, X, 64); if (!mode) PipeBarrier<PIPE_MTE2>(); DataCopy(A, X, 64);",
        "both write the same values",
    ),
    "the rest of a block": (
        "DataCopy(FAR, A, 16); PipeBarrier<PIPE_ALL>(); DataCopy(B, FAR, 8);"
        " DataCopyPad(FAR[8 - mode], C, {1, 4, 0, 0, 0});",
        "they share less than a block",
    ),
}
OTHERS = {
    "S reads first": "A.GetValue(0); LOAD(A); B.GetValue(0); SCALE(B, C);",
    "a wait of the compiler's orders more": "SCALE(D, A); D.GetValue(0); STORE(D);",
    "one missing wait": "LOAD(A); LOAD(B); Add(D, A, B, 64); SCALE(C, B);",
    "a wait before its set": (
        "WaitFlag<HardEvent::MTE2_V>(0); SCALE(D, A); LOAD(A); SetFlag<HardEvent::MTE2_V>(0);"
    ),
    "on the last core": (
        "TIMES(GetBlockIdx() == 0 ? 1000000 : 1) SCALE(C, B); LOAD(A);"
        " if (GetBlockIdx() + 1 < GetBlockNum()) SYNC(MTE2_V); SCALE(D, A);"
    ),
    "an overrun": (
        "if (mode) { LOAD(C); SCALE(D, C); }"
        " STORE(w.ReinterpretCast<float>()); SCALE(As<float>(tiny), A);"
    ),
    "a written input": "DataCopy(X, A, 64); if (!mode) SYNC(MTE3_MTE2); DataCopy(D, X, 64);",
    "the end of a pipe": (
        "pipe.Destroy(); TBuf<> one, two; { TPipe first; first.InitBuffer(one, 256);"
        " LOAD(one.Get<float>()); if (mode == 1) first.DestroyWithoutPipeAll();"
        " if (mode == 2) first.Destroy(); } TPipe second; second.InitBuffer(two, 256);"
        " LOAD(two.Get<float>());"
    ),
}
ON_3510 = {
    "a hand-over through VECCALC": (
        "using enum TPosition; QUEUE(1, Through); ALLOC; LOAD(t); queue.EnQue<VECIN, VECCALC>(t);"
        " t = queue.DeQue<VECIN, VECCALC, float>(); SCALE(t, t); if (mode) PASS; else {"
        " queue.EnQue<VECCALC, VECOUT>(t); t = queue.DeQue<VECCALC, VECOUT, float>(); }"
        " STORE(t); FREE;",
        flag("V_MTE3"),
    ),
    "a mutex": (
        "auto id = AllocMutexID(), other = AllocMutexID(); Mutex::Lock<PIPE_MTE2>(id); LOAD(A);"
        " Mutex::Unlock<PIPE_MTE2>(id); id = mode ? other : id; Mutex::Lock<PIPE_V>(id);"
        " SCALE(D, A); Mutex::Unlock<PIPE_V>(id);",
        READS,
    ),
    "the wait of ReduceSum": (
        "mode ? ReduceMax(D, A, As<float>(w), 64) : ReduceSum(D, A, As<float>(w), 64); STORE(D);",
        flag("V_MTE3"),
    ),
    "threads": (
        "Simt::VF_CALL<Double>(Simt::Dim3{8}, (__ubuf__ float*)A.GetPhyAddr());"
        " if (!mode) SYNC(V_MTE3); STORE(A);",
        "before a thread (V) has written it",
    ),
}
OTHERS_ON_3510 = {
    "V after V": "SCALE(B, A); SCALE(D, B);",
    "no Unlock": (
        "Mutex::Lock<PIPE_MTE3>(1); if (!mode) Mutex::Unlock<PIPE_MTE3>(1);"
        " Mutex::Lock<PIPE_V>(1); Mutex::Unlock<PIPE_V>(1);"
    ),
    "no Lock": "if (!mode) Mutex::Lock<PIPE_V>(1); Mutex::Unlock<PIPE_V>(1);",
    "skipped code": "LOAD(A); if (!mode) As<int4b_t>(c).GetValue(0); SCALE(D, A);",
}
THREADS = """__simt_vf__ __aicore__ inline void Double(__ubuf__ float* values) {
  values[Simt::GetThreadIdx()] *= 2;
}"""


def sources(*tables):
    return {name: case[0] for table in tables for name, case in table.items()}


BENCH = Bench(sources(ERRORS, LEFT_TO_COMPILER, WARNINGS) | OTHERS, preamble=PREAMBLE)
NEWER = Bench(sources(ON_3510) | OTHERS_ON_3510, 3510, PREAMBLE + THREADS)
OFF = "[kernel]\nauto_sync = false"


@pytest.fixture(scope="module")
def unsynced():
    return BENCH.with_settings(OFF)


def hazards(report):
    return [each for each in report.findings if each.rule == "pipe-hazard"]


@pytest.mark.parametrize("name", ERRORS)
def test_errors(name, unsynced):
    BENCH.assert_found(name, "pipe-hazard", "error", ERRORS[name][1])
    assert hazards(BENCH.check(name, mode=1))[0] in unsynced.check(name, mode=1).findings
    assert not unsynced.check(name).faults


@pytest.mark.parametrize("name", LEFT_TO_COMPILER)
def test_what_the_compiler_would_cure(name, unsynced):
    unsynced.assert_found(name, "pipe-hazard", *LEFT_TO_COMPILER[name][1:])
    assert "other.toml turns auto sync off" in hazards(unsynced.check(name, mode=1))[0].message
    assert BENCH.check(name, mode=1).findings == ()


@pytest.mark.parametrize("name", WARNINGS)
def test_conflicts_that_may_harm_nothing(name):
    BENCH.assert_found(name, "pipe-hazard", "warning", WARNINGS[name][1])


@pytest.mark.parametrize("name", ON_3510)
def test_errors_on_3510(name):
    NEWER.assert_found(name, "pipe-hazard", "error", ON_3510[name][1])


def test_what_needs_no_wait(unsynced):
    assert unsynced.check("S reads first").findings == ()
    assert NEWER.with_settings(OFF).check("V after V").findings == ()
    assert BENCH.check("a wait of the compiler's orders more").findings == ()


@pytest.mark.parametrize("name", ["one missing wait", "a wait of the compiler's orders more"])
def test_one_fault_gives_one_finding(name, unsynced):
    assert len(unsynced.check(name).findings) == 1


def test_skipped_code_may_hold_the_wait():
    assert [each.severity for each in hazards(NEWER.check("skipped code", mode=1))] == ["error"]
    (hazard,) = hazards(NEWER.check("skipped code"))
    assert hazard.severity == "warning"
    assert "skipped may order them" in hazard.message


def test_a_wait_before_its_set_is_unchecked():
    (finding,) = BENCH.check("a wait before its set").findings
    assert finding.rule == "unchecked"
    assert "a wait that comes before its set" in finding.message


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("no Unlock", "Mutex::Lock<PIPE_V>(1) comes before the Unlock of MTE3"),
        ("no Lock", "Mutex::Unlock<PIPE_V>(1) comes without its Lock"),
    ],
)
def test_a_mutex_is_locked_and_unlocked_in_pairs(name, words):
    NEWER.assert_found(name, "event-misuse", "warning", words)


def test_the_last_core_of_a_long_launch_is_followed():
    bench = BENCH.with_settings("[kernel]\ntime_limit_seconds = 10", cores=3)
    report = bench.check("on the last core")
    assert [each.core for each in hazards(report)] == [2]
    assert any("after a million instructions" in reason for reason in report.unchecked)


def test_an_overrun_is_no_hazard_since_no_wait_cures_it():
    assert [each.rule for each in BENCH.check("an overrun").faults] == ["tile-over-buffer"]


def test_an_earlier_hazard_is_listed_after_an_overrun():
    faults = BENCH.check("an overrun", mode=1).faults
    assert [each.rule for each in faults] == ["tile-over-buffer", "pipe-hazard"]


@pytest.mark.parametrize(
    ("name", "mode", "count"),
    [("a written input", mode, mode) for mode in (0, 1)]
    + [("the end of a pipe", mode, mode % 2) for mode in (0, 1, 2)],
)
def test_cases_that_break_other_rules_too(name, mode, count):
    assert len(hazards(BENCH.check(name, mode=mode))) == count


def test_run_warns_and_gives_the_values_of_program_order():
    x = np.arange(2048, dtype="float32")
    with pytest.warns(OptilingWarning, match="pipe-hazard"):
        assert (BENCH.run("a flag", x, mode=1).view("float32")[:64] == 2 * x[:64]).all()
