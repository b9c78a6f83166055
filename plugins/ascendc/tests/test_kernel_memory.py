"""Extents, lives and unwritten bytes. Each case is faulty in mode 1, and sound in mode 0."""

import numpy as np
import pytest

from bench import Bench
from optiling_ascendc.kernel import running

pytestmark = pytest.mark.compiles
RAMP = np.arange(2048, dtype="float32")
PREAMBLE = """
#define A As<float>(a)
#define B As<float>(b)
#define D As<float>(d)
#define W As<float>(w)
#define PLACED(first, count) LocalTensor<float>(TPosition::VECCALC, 100000 / 32 * 32 + first, count)
using Pool = TBufPool<TPosition::VECCALC>;
__aicore__ inline uint64_t Unset(uint64_t mode) {
  uint64_t own[64];
  if (!mode) own[0] = 0;
  return own[0];
}
"""
OVERRUN, UNWRITTEN = "tile-over-buffer", "read-unwritten"
FAULTS = {
    "source": (
        "if (!mode) Duplicate(W, 1.0F, 64); Add(D, A, W, 64);",
        (UNWRITTEN, "error", "Add reads bytes of 'w' that nothing has written"),
    ),
    "padding in a sum": (
        "Adds(W, A, 0.0F, 60); Exp(W, W, 64); WholeReduceSum(D, W, mode ? 64 : 60, 1, 1, 1, 8);",
        (UNWRITTEN, "error", "Exp reads"),
    ),
    "masked lanes": (
        "uint64_t even[2] = {0x5555555555555555, 0}, odd[2] = {even[0] << 1, 0};"
        " Abs(W, A, even, 2, {1, 1, 8, 8}); Abs(D, W, mode ? odd : even, 2, {1, 1, 8, 8});",
        (UNWRITTEN, "error", "reach y from element 4 on"),
    ),
    "chosen": (
        "Duplicate(As<uint16_t>(c), uint16_t(mode ? 0x7FFF : 0xFFFF), 16);"
        " Select(D, c, A, W, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);",
        (UNWRITTEN, "error", "Select reads"),
    ),
    "overwritten later": (
        "Adds(D, W, 1.0F, 64); Duplicate(D, 0.0F, mode ? 56 : 64);",
        (UNWRITTEN, "error", "from element 224 on"),
    ),
    "through the workspace": (
        "auto far = GlobalAt<float>(workspace); Duplicate(W, 0.0F, mode ? 8 : 16);"
        " DRAIN; DataCopy(far, W, 16); DRAIN; DataCopy(D, far, 16);",
        (UNWRITTEN, "error", "DataCopy reads bytes of 'w'"),
    ),
    "workspace before its write": (
        "auto far = GlobalAt<float>(workspace); if (!mode) DataCopy(far, A, 8);"
        " DRAIN; DataCopy(D, far, 8); DRAIN; DataCopy(far, A, 8);",
        (UNWRITTEN, "error", "bytes of workspace that nothing has written"),
    ),
    "a scalar": (
        "float spare = W.GetValue(0); D.SetValue(0, mode ? spare : 1.0F);",
        (UNWRITTEN, "error", "GetValue reads"),
    ),
    "a branch": (
        "if (W.GetValue(0) > 0 && mode) DataCopy(GlobalAt<float>(workspace), A, 8);",
        (UNWRITTEN, "error", "decide an address or a branch"),
    ),
    "a branch within the UB": (
        "if (W.GetValue(0) > 0) Abs(mode ? D : B, A, 8);",
        (UNWRITTEN, "error", "they change an output"),
    ),
    "an index within the UB": (
        "Abs(mode ? D : B, A[As<int32_t>(w).GetValue(0) & 8], 8);",
        (UNWRITTEN, "error", "they change an output"),
    ),
    "a sum in its register": (
        "ReduceSum(B, mode ? W : A, As<float>(c), 64); D.SetValue(0, GetAccVal<float>());",
        (UNWRITTEN, "error", "ReduceSum reads bytes of 'w'"),
    ),
    "a comparison in its register": (
        "Compare(A, W, CMPMODE::LT, 64, BinaryRepeatParams{}); Duplicate(B, -1.0F, 64);"
        " Select<float, SELMODE::VSEL_CMPMASK_SPR>(mode ? D : As<float>(c), A, B, 1, {});",
        (UNWRITTEN, "error", "Compare reads bytes of 'w'"),
    ),
    "padding with no value": (
        "DataCopyPad(D, GlobalAt<float>(x), {1, 20, 0, 0, 0},"
        " DataCopyPadExtParams<float>{!mode, 0, 3, 0.0F}); DRAIN; Abs(D, D, 8);",
        (UNWRITTEN, "error", "reach y from element 20 on"),
    ),
    "a read past a buffer": (
        "Adds(W, A[mode ? 2040 : 0], 0.0F, 16); Adds(D, W, 0.0F, 8);",
        (OVERRUN, "warning", "Adds works on bytes 8160 to 8224 of 'a'"),
    ),
    "foreign bytes in an output": (
        "Adds(W, A[mode ? 2040 : 0], 0.0F, 16); Adds(D, W, 0.0F, 16);",
        (OVERRUN, "error", "what it reads there reaches an output"),
    ),
    "a placed tensor into free memory": (
        "auto small = PLACED(0, mode ? 8 : 16); Duplicate(small, 1.0F, 16); Abs(D, small, 16);",
        (OVERRUN, "warning", "bytes 0 to 64"),
    ),
    "a placed tensor into its neighbour": (
        "auto small = PLACED(0, 8), next = PLACED(32, 8); Duplicate(next, 2.0F, 8);"
        " Duplicate(small, 1.0F, mode ? 16 : 8); Abs(D, next, 8);",
        (OVERRUN, "error", "destroys bytes that Abs then reads"),
    ),
    "a part into its neighbour": (
        "TBuf<> both; pipe.InitBuffer(both, 64); auto low = both.Get<float>(8);"
        " auto high = both.GetWithOffset<float>(8, 32); if (mode) Abs(high, A, 8);"
        " Abs(low, B, 16); Abs(D, low[8], 8); if (!mode) Abs(high, A, 8); Abs(D, high, 8);",
        (OVERRUN, "warning", "past its part of 'both', which ends at byte 32"),
    ),
    "a pointer past its buffer": (
        "auto* raw = (__ubuf__ float*)A.GetPhyAddr(); raw[mode ? 2048 : 2047] = 1;",
        (OVERRUN, "error", "bytes 8192 to 8196 of 'a'"),
    ),
    "a half that a call returns into its place": (
        "auto* raw = (__ubuf__ half*)A.GetPhyAddr(); raw[0] = 0;"
        " raw[4095 + mode] = [] { return half(1.0F); }();",
        (OVERRUN, "error", "bytes 8192 to 8194 of 'a'"),
    ),
    "a reference past its buffer": (
        "B(mode ? 100000 : 7) += 1;",
        (OVERRUN, "error", "bytes 400000 to 400004 of 'b'"),
    ),
    "after a reset": (
        "TBufPool<TPosition::VECCALC> pool; TBuf<> old, young; pipe.InitBufPool(pool, 1024);"
        " pool.InitBuffer(old, 64); if (mode) pool.Reset(); pool.InitBuffer(young, 64);"
        " Duplicate(old.Get<float>(), 0.0F, 8);",
        ("unbound-tensor", "error", "'old' after its pipe or pool was reset"),
    ),
    "pools that take turns": (
        "Pool one, two; TBuf<> first, second; pipe.InitBufPool(one, 64);"
        " pipe.InitBufPool(two, 64, one); one.InitBuffer(first, 64); one.Reset();"
        " two.InitBuffer(second, 64); if (mode) pipe.Reset();"
        " Duplicate(first.Get<float>(), 0.0F, 8);",
        ("unbound-tensor", "warning", "'first' after its pipe or pool was reset"),
    ),
    "a pool with no memory": (
        "Pool pool; TBuf<> part; if (!mode) pipe.InitBufPool(pool, 64); pool.InitBuffer(part, 64);",
        ("unbound-tensor", "error", "no InitBufPool"),
    ),
    "a pool longer than the one that it shares": (
        "Pool one, two; TBuf<> part; pipe.InitBufPool(one, mode ? 64 : 128);"
        " pipe.InitBufPool(two, 128, one); two.InitBuffer(part, 128);",
        ("ub-overflow", "error", "take 128 bytes, but it has 64"),
    ),
    "event ids that no reset gives back": (
        "TPipe next; for (int at = 0; at < 9; ++at)"
        " { next.AllocEventID<HardEvent::V_S>(); if (!mode) next.Reset(); }",
        ("event-misuse", "error", "ids are taken"),
    ),
    "a second pipe": (
        "if (mode) { TPipe second; TBuf<> more; second.InitBuffer(more, 150000); }",
        ("ub-overflow", "warning", "two TPipes are alive"),
    ),
    "a pool past the UB": (
        "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, mode ? 400000 : 4000);",
        ("ub-overflow", "warning", "a pool ends at byte 465568"),
    ),
    "a full pool": (
        "TBufPool<TPosition::VECCALC> pool; TBuf<> parts[5]; pipe.InitBufPool(pool, 1024);"
        " for (int at = 0; at < 4 + mode; ++at) pool.InitBuffer(parts[at], 32);",
        ("buffer-limit", "warning", "room for 4"),
    ),
    "endless allocation": (
        "for (int at = 0; mode || at < 2; ++at) { TBuf<> more; pipe.InitBuffer(more, 32); }",
        ("buffer-limit", "error", "it may have 64"),
    ),
    "a part past its buffer": (
        "TBuf<> one; pipe.InitBuffer(one, 32); one.Get<float>(8 + mode);",
        ("instruction-limit", "warning", "bytes 0 to 36 of a buffer that has 32"),
    ),
    "another queue's tensor": (
        "TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(in, 1, 32);"
        " pipe.InitBuffer(out, 1, 32); auto held = in.AllocTensor<float>();"
        " mode ? out.FreeTensor(held) : in.FreeTensor(held);",
        ("queue-misuse", "error", "'out' frees a tensor that it did not give out"),
    ),
    "a freed result that is read": (
        "TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(out, 1, 32); auto held ="
        " out.AllocTensor<float>(); Abs(held, A, 8); if (mode) out.FreeTensor(held);"
        " Abs(D, held, 8);",
        ("queue-misuse", "warning", "Abs uses a tensor of 'out' after FreeTensor"),
    ),
    "a tensor that is taken twice": (
        "TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(out, 2, 32);"
        " out.FreeTensor(out.AllocTensor<float>());"
        " out.EnQue(out.AllocTensor<float>()); auto held = out.DeQue<float>(); Abs(held, A, 8);"
        " Abs(D, mode ? out.DeQue<float>() : held, 8); out.FreeTensor(held);",
        ("queue-misuse", "warning", "gives the tensor of the last DeQue again"),
    ),
    "a tensor that is taken after it was freed": (
        "TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(out, 1, 32);"
        " out.EnQue(out.AllocTensor<float>()); out.FreeTensor(out.DeQue<float>());"
        " auto held = out.AllocTensor<float>(); if (!mode) out.EnQue(held);"
        " out.FreeTensor(out.DeQue<float>());",
        ("queue-misuse", "error", "which is empty"),
    ),
    "a freed input as scratch": (
        "TQue<TPosition::VECIN, 1> in; pipe.InitBuffer(in, 1, 32); auto held = in.AllocTensor"
        "<float>(); if (mode) in.FreeTensor(held); Abs(held, A, 8); Exp(D, held, 8);",
        ("queue-misuse", "warning", "Abs uses a tensor of 'in' after FreeTensor"),
    ),
    "a freed input that is read": (
        "TQue<TPosition::VECIN, 1> in; pipe.InitBuffer(in, 1, 32); auto held = in.AllocTensor"
        "<float>(); Abs(held, A, 8); if (mode) in.FreeTensor(held); Exp(D, held, 8);",
        ("queue-misuse", "error", "Exp uses a tensor of 'in' after FreeTensor"),
    ),
    "a freed input that gives a scalar": (
        "TQue<TPosition::VECIN, 1> in; pipe.InitBuffer(in, 1, 32); auto held = in.AllocTensor"
        "<float>(); Abs(held, A, 8); if (mode) in.FreeTensor(held); held.GetValue(0);",
        ("queue-misuse", "warning", "GetValue uses a tensor of 'in' after FreeTensor"),
    ),
    "a pattern that is spread over itself": (
        "Copy(D[mode ? 8 : 64], D, 64, 2, {1, 1, 8, 0});",
        ("operand-overlap", "warning", "Copy has its src on its dst"),
    ),
    "bits on the last lanes of a comparison": (
        "CompareScalar(d[mode ? 480 : 512], D, 0.0F, CMPMODE::EQ, 128);",
        ("operand-overlap", "warning", "repeat 1 reads what an earlier repeat has overwritten"),
    ),
    "depth 0": (
        "TQue<TPosition::VECIN, 0> in; pipe.InitBuffer(in, 1, 32); LocalTensor<float> held;"
        " if (mode) held = in.AllocTensor<float>(); else in.AllocTensor(held);",
        ("queue-misuse", "warning", "depth 0"),
    ),
    "a changed input": (
        "DataCopy(GlobalAt<float>(mode ? x : workspace), A, 8);",
        ("input-overwritten", "warning", "only an input"),
    ),
    "an array": (
        "int own[4] = {}; own[3 + mode] = 1;",
        ("kernel-crash", "error", "outside its array"),
    ),
    "a write of a member": (
        "struct { int own[4], next; } both{}, from{}; both.own[3 + mode] = from.own[0];",
        ("kernel-crash", "error", "outside its array"),
    ),
    "a far read of a member": (
        "struct { int own[4], next; } both{}; int to[1]; to[0] = both.own[3 + 5 * mode];",
        ("kernel-crash", "error", "outside its array"),
    ),
    "a read of a member": (
        "struct { int own[4], next; } both{}; int to[1]; to[0] = both.own[3 + mode];",
        ("kernel-crash", "warning", "the bytes that follow it"),
    ),
    **{
        f"a member in `{statement}`": (
            "struct { int own[4], next; } both{}; int own[4]{}, at = 3 + 2 * mode; " + statement,
            ("kernel-crash", "error", "outside its array"),
        )
        for statement in (
            "int* to = &both.own[at];",
            "int& to = both.own[at];",
            "int to = ++both.own[at];",
            "int to = both.next-own[at];",
        )
    },
    "a read of an array": (
        "int own[4] = {}, to[1]; to[0] = own[3 + mode];",
        ("kernel-crash", "error", "outside its array"),
    ),
    "no return": (
        "[&]() -> int { if (!mode) return 1; }();",
        ("kernel-crash", "error", "returns no value"),
    ),
    "a variable that is never set": (
        "DataCopy(GlobalAt<float>(workspace)[Unset(mode)], A, 8);",
        ("out-of-bounds", "error", "out of bounds"),
    ),
}
VALUES = {
    "addresses": "As<uint32_t>(d).SetValue(0, static_cast<uint32_t>(B[8].GetPhyAddr()));",
    "the stack": "LocalTensor<uint8_t> rest; PopStackBuffer<uint8_t, TPosition::LCM>(rest);"
    " As<uint32_t>(d).SetValue(0, rest.GetSize());",
    "tags and shapes": "uint32_t sizes[] = {3, 5}; a.SetShapeInfo({2, sizes}); b.SetUserTag(4);"
    " As<uint32_t>(d).SetValue(0, a.GetShapeInfo().shape[1] * 10 + b[32].GetUserTag());",
    "given addresses": "TQue<TPosition::VECIN, 1> in;"
    " pipe.InitBuffer(in, Std::make_tuple(8192 + 32, 256));"
    " As<uint32_t>(d).SetValue(0, in.AllocTensor<float>().GetValue(0));",
}
BENCH = Bench({name: code for name, (code, _) in FAULTS.items()} | VALUES, preamble=PREAMBLE)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_at_its_line_and_its_twin_passes(name):
    BENCH.assert_found(name, *FAULTS[name][1], RAMP, RAMP)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("addresses", 8192 + 32),
        ("the stack", 192 * 1024 - 128 - (4 * 8192 + 32 + 32768)),
        ("tags and shapes", 54),
        ("given addresses", 8),
    ],
)
def test_what_a_kernel_learns_of_its_memory(name, wanted):
    assert BENCH.run(name, RAMP, RAMP).view("uint32")[0] == wanted


def test_a_choice_between_a_half_and_a_number():
    code = (
        "const half some = 2.5; As<float>(d).SetValue(0, mode ? 0 : some);"
        " As<float>(d).SetValue(1, mode < 1 ? some\n : half(1) - some);"
    )
    bench = Bench({"choice": code})
    assert bench.run("choice").view("float32")[:2].tolist() == [2.5, 2.5]
    assert bench.run("choice", mode=1).view("float32")[:2].tolist() == [0, -1.5]


def test_a_kernel_may_use_or_define_the_constants_that_cann_leaks():
    code = "As<int32_t>(d).SetValue(0, 10 * TWO + THREE);"
    bench = Bench({"sum": code}, preamble="enum Own { FIRST, TWO }; enum class Apart { THREE };")
    assert bench.run("sum").view("int32")[0] == 13


def test_a_kernel_that_the_clock_stops_has_no_fault(monkeypatch):
    monkeypatch.setattr(running, "_LEAST_WALL_SECONDS", 0.2)
    monkeypatch.setattr(running, "_WALL_ALLOWANCE", 0)
    report = Bench({"sleep": "sleep(9);"}, preamble='extern "C" int sleep(int);').check("sleep")
    assert (report.status, [each.rule for each in report.findings]) == (
        "unchecked",
        ["not-finished"],
    )
