"""SIMT threads: barriers, warps, atomics and shared memory, and the faults between them."""

import numpy as np
import pytest

import optiling
from bench import Bench
from host_support import PR, registry_of
from optiling import Tensor
from simt_support import PREAMBLE, threads

pytestmark = pytest.mark.compiles
TESTED = {"ThreadLoad_Runs", "ThreadStore_Runs", "ThreadAtomic_Runs"}

A = np.random.default_rng(0).integers(-1000, 1000, 2048, "int32")
T, WARPS = np.arange(64), A[:64].reshape(2, 32)
LANE = T % 32


def mask(bits):
    return np.packbits(bits, bitorder="little").view("int32")


def per_warp(values):
    return np.repeat(values, 32)


VALUES = {
    "barrier": (threads(2048, "W[t] = A[t]; asc_syncthreads(); D[t] = W[2047 - t]"), A[::-1]),
    "tree": (
        threads(
            128,
            "__ubuf__ T tile[128], total; tile[t] = A[t];"
            " for (int step = 64; step > 0; step /= 2) {"
            " Simt::ThreadBarrier(); if (t < step) tile[t] += tile[t + step]; }"
            " if (t == 0) total = tile[0]; __syncthreads(); D[t] = total + sizeof(tile)",
        ),
        [A[:128].sum() + 512] * 128,
    ),
    "array between calls": (
        "__ubuf__ int32_t __align__(64) kept[2][32]; kept[1][3] = 7;"
        " asc_vf_call<AddTo>(cce::dim3(32), kept[0], kept[1]);"
        " As<int32_t>(d).SetValue(0, kept[0][5]);",
        [12],
    ),
    "volatile halves": (
        threads(
            1,
            "volatile half* from = (half*)W; half to[2]; from[0] = half(3); from[1] = from[0];"
            " to[0] = from[1]; const half copy = from[0] < half(4) ? from[0] : from[1];"
            " D[0] = (t ? 0 : to[0]) +"
            " (t == 0 ? copy : t < 5 ? 1.0F : Std::max<float, float>(1, 2))",
        ),
        [6],
    ),
    "three axes": (
        threads(
            "4, 3, 2",
            "D[cg::this_thread_block().thread_rank()] ="
            " t + 10 * Simt::GetThreadIdx<1>() + 100 * threadIdx.z + 1000 * blockDim.y",
        ),
        [3000 + 100 * z + 10 * y + x for z, y, x in np.ndindex(2, 3, 4)],
    ),
    "shuffle": (threads(64, "D[t] = asc_shfl(A[t], 21, 16)"), A[T // 16 * 16 + 5]),
    "up": (threads(64, "D[t] = asc_shfl_up(A[t], 3, 8)"), A[np.where(T % 8 < 3, T, T - 3)]),
    "down": (threads(64, "D[t] = asc_shfl_down(A[t], 3)"), A[np.where(LANE > 28, T, T + 3)]),
    "xor": (threads(64, "D[t] = Simt::WarpShflXorSync(A[t], 5)"), A[T ^ 5]),
    "ballot": (threads(64, "D[t] = asc_ballot(A[t] > 0)"), per_warp(mask(A[:64] > 0))),
    "votes": (
        threads(64, "D[t] = asc_any(t == 40) + 2 * asc_all(t != 40)"),
        per_warp([2, 1]),
    ),
    "lane masks": (
        threads(
            64, "D[t] = __popc(lanemask_lt()) + 100 * __popc(lanemask_ge()) + 10000 * laneid()"
        ),
        LANE + 100 * (32 - LANE) + 10000 * LANE,
    ),
    "reductions": (
        threads(64, "D[t] = asc_reduce_add(A[t]) + asc_reduce_max(A[t]) * asc_reduce_min(A[t])"),
        per_warp(WARPS.sum(1) + WARPS.max(1) * WARPS.min(1)),
    ),
    "lanes that have ended": (
        threads(40, "if (t % 4 == 3) return; D[t] = __popc(asc_activemask())"),
        np.where(T[:40] % 4 == 3, 0, np.where(T[:40] < 32, 24, 6)),
    ),
    "one function in two branches": (
        threads(32, "if (t < 10) D[t] = Sum(A[t]); else D[t] = -Sum(A[t])"),
        [A[:10].sum()] * 10 + [-A[10:32].sum()] * 22,
    ),
    "a branch in a loop": (
        threads(
            32,
            "for (int turn = 0; turn < 3; ++turn) {"
            " D[t] += asc_reduce_add(1); if (t < 8) D[t] += 100 * asc_reduce_add(1); }",
        ),
        [2496] * 8 + [96] * 24,
    ),
    "loops of several lengths": (
        threads(
            32,
            "for (int turn = 0; turn < t % 4; ++turn) D[t] += asc_reduce_add(1);"
            " D[t] += 100 * asc_reduce_add(1)",
        ),
        [3200, 3224, 3240, 3248] * 8,
    ),
    "tiles": (
        threads(
            64,
            "auto tile = cg::tiled_partition<8>(cg::this_thread_block()); tile.sync();"
            " D[t] = tile.shfl_down(A[t], 2) + tile.ballot(t % 2) + tile.meta_group_rank()",
        ),
        A[np.where(T % 8 > 5, T, T + 2)] + 0xAA + T // 8,
    ),
    "partitions": (
        threads(
            32,
            "if (t >= 4) { auto part = cg::binary_partition(cg::coalesced_threads(), t % 2);"
            " D[t] = part.shfl(t, 1) + 100 * part.thread_rank() + 10000 * part.size(); }",
        ),
        [0] * 4 + [6 + t % 2 + 100 * (t // 2 - 2) + 140000 for t in range(4, 32)],
    ),
    "atomics": (
        threads(
            64,
            "asc_atomic_add(D, A[t]); asc_atomic_sub(D + 1, A[t]); asc_atomic_max(D + 2, A[t]);"
            " Simt::AtomicMin(D + 3, A[t]); asc_atomic_or(D + 4, A[t] & 0x155);"
            " asc_atomic_xor(D + 5, A[t]); asc_atomic_inc((uint32_t*)D + 6, 9);"
            " asc_atomic_dec((uint32_t*)D + 7, 9); asc_atomic_and(A + 100, ~(1 << t % 4));"
            " asc_syncthreads(); if (t == 0) D[8] = A[100]",
        ),
        [
            *(A[:64].sum(), -A[:64].sum(), A[:64].max(), A[:64].min(), 0x155),
            *(np.bitwise_xor.reduce(A[:64]), 4, 6, A[100] & ~15),
        ],
    ),
    "atomic pairs": (
        threads(
            64, "asc_atomic_add((half2*)D, make_half2(1, -2)); asc_atomic_sub((half2*)D, 0.5F)"
        ),
        np.array([32, -160], "float16").view("int32"),
    ),
    "swaps": (
        threads(
            64,
            "if (t == 0) G[0] = G[1] = 0; asc_syncthreads();"
            " for (T seen = asc_ldcg(G), was; (was = asc_atomic_cas(G, seen, seen + t)) != seen;)"
            " seen = was;"
            " asc_atomic_add(D + 1, asc_atomic_exch(G + 1, 1));"
            " asc_syncthreads(); if (t == 0) asc_stcg(D, G[0])",
        ),
        [T.sum(), 63],
    ),
    "vectors": (
        threads(16, "((int4*)D)[t] = Twice(((int4*)X)[t]) + make_int4(0, 1, 2, 3)"),
        2 * A[:64] + T % 4,
    ),
    "vectors of long": (threads(1, "*(long2*)D = make_long2(5L << 32, -1)"), [0, 5, -1, -1]),
    "spaces": (
        threads(1, "D[0] = __isUbuf(A) + 2 * __isGlobal(X) + 4 * __isLocal(&t) + 8 * __isUbuf(X)"),
        [7],
    ),
}
NO_BARRIER = "and no barrier orders the two"
# Each is sound in mode 0.
FAULTS = {
    "read after write": (
        threads(64, "W[t] = A[t]; if (!mode) asc_syncthreads(); if (t > 31) D[t] = W[t - 32]"),
        *("race", "error", "is read here by thread 32 and written by thread 0"),
    ),
    "write after read": (
        threads(64, "T v = A[32]; if (!mode) asc_syncthreads(); if (t == 32) A[t] = v + 1"),
        *("race", "error", "byte 128 of 'a' is written here by thread 32 and read"),
    ),
    "sum in global memory": (
        threads(
            32,
            "if (t == 0) G[1] = 0; asc_syncthreads();"
            " if (mode) G[1] += A[t] + 1; else asc_atomic_add(G + 1, A[t])",
        ),
        *("race", "error", "element 4 of workspace"),
    ),
    "read beside atomics": (
        threads(64, "asc_atomic_add(A, 1); if (!mode) asc_syncthreads(); if (t == 63) D[0] = A[0]"),
        *("race", "error", "changed atomically by thread"),
    ),
    "a part of a vector": (
        threads(64, "if (t == 0) *(int4*)A = 1; if (t == 40) D[0] = ((int8_t*)A)[16 - mode]"),
        *("race", "error", "byte 15 of 'a'"),
    ),
    "a fence is no barrier": (
        threads(
            64, "A[t] = t; mode ? asc_threadfence() : asc_syncthreads(); D[t] = A[(t + 32) % 64]"
        ),
        *("race", "error", NO_BARRIER),
    ),
    "a warp operation orders only its warp": (
        threads(64, "A[t] = t; asc_activemask(); D[t] = A[t ^ (mode ? 32 : 1)]"),
        *("race", "error", NO_BARRIER),
    ),
    "one value": (
        threads(64, "if (mode || t == 0) D[0] = 1"),
        *("race", "warning", "all store the same value"),
    ),
    "in step": (
        threads(32, "W[t] = A[t]; if (!mode) asc_activemask(); D[t] = W[31 - t]"),
        *("race", "warning", "lanes of one warp"),
    ),
    "barrier after a return": (
        threads(64, "if (mode && t == 50) return; asc_syncthreads()"),
        *("deadlock", "error", "thread 50 has ended"),
    ),
    "barriers in two branches": (
        threads(64, "if (t < 64 - 9 * mode) asc_syncthreads(); else asc_syncthreads()"),
        *("deadlock", "error", "splits its warp"),
    ),
    "barriers of two warps": (
        threads(64, "if (t < 64 - 32 * mode) asc_syncthreads(); else asc_syncthreads()"),
        *("deadlock", "warning", "thread 32 waits at another"),
    ),
    "barrier with no threads": (
        "if (mode) asc_syncthreads();",
        *("unsupported-instruction", "error", "needs SIMT threads"),
    ),
    "waiting in vain": (
        threads(64, "while (mode && t == 3 && *(volatile T*)A == 0) {}"),
        *("no-progress", "error", "does not end"),
    ),
    "inactive lane": (
        threads(20, "T v = asc_shfl_down(A[t], 4); if (mode || t < 16) D[t] = v"),
        *("read-unwritten", "error", "a lane that is not active"),
    ),
    "unwritten array": (
        threads(32, "__ubuf__ T tile[64]; tile[t] = 1; D[t] = tile[t + 32 * mode]"),
        *("read-unwritten", "error", "that nothing has written"),
    ),
    "past an array": (
        threads(32, "__ubuf__ T tile[32]; (+tile)[t - (int)mode] = 1"),
        *("tile-over-buffer", "error", "bytes -4 to 124"),
    ),
    "arrays too large": (
        threads(1, "__ubuf__ T one[20000]; if (mode) { __ubuf__ T other[22000]; }"),
        *("ub-overflow", "error", "take 168000 bytes"),
    ),
    "width": (
        threads(32, "asc_shfl(t, 0, 16 - mode)"),
        *("instruction-limit", "error", "width 15"),
    ),
    "too many threads": (
        threads("1024, 2 + mode", ""),
        *("instruction-limit", "error", "1 to 2048"),
    ),
    "launch bounds": (
        "asc_vf_call<Bounded<32>>(dim3(64 + mode));",
        *("instruction-limit", "error", "allow 64"),
    ),
    "misaligned vector": (
        threads(1, "((int2*)D)[0] = *(int2*)(X + 2 - mode)"),
        *("misaligned", "warning", "moves 8 bytes"),
    ),
    "a wide atomic in the UB": (
        threads(1, "G[0] = 0; asc_atomic_add(mode ? D : G, 1)", "int64_t"),
        *("unsupported-instruction", "warning", "works on 64 bits"),
    ),
    "half from a call": (
        threads(1, "G[2047 + 64 * mode] = __float2half(1)", "half"),
        *("out-of-bounds", "error", "a write"),
    ),
    "half into a call": (
        threads(1, "D[0] = hexp(X[16383 + 64 * mode])", "half"),
        *("out-of-bounds", "error", "a read"),
    ),
    "assertion": (
        threads(64, "assert(t + mode < 64)"),
        *("kernel-crash", "error", "t + mode < 64"),
    ),
}
OTHERS = {
    "flag": threads(
        64,
        "if (t == 40) { W[0] = 5; asc_threadfence(); *(volatile T*)B = 1; }"
        " if (t == 0) { while (*(volatile T*)B == 0) {} D[0] = W[0]; }",
    ),
    "flag of the scalar pipe": (
        threads(1, "asc_threadfence(); while (*(volatile T*)A == 0) {}") + "a.SetValue(0, 1);"
    ),
    "buffers in the cache": (
        "TBuf<> more; pipe.InitBuffer(more, 170 * 1024);"
        " Duplicate(more.Get<float>()[256 * (150 + 15 * mode)], 0.0F, 8);" + threads(1, "D[0] = 1")
    ),
    "inputs to one place": threads(64, "D[0] = mode ? X[t] : X[t] >= 0", "uint8_t"),
}
FUNCTIONS = """
__simt_callee__ inline int32_t Sum(int32_t value) { return asc_reduce_add(value); }
__simt_callee__ inline int4 Twice(int4 value) { return value * 2; }
__simt_vf__ inline void AddTo(__ubuf__ int32_t* to, __ubuf__ int32_t* from) {
  to[threadIdx.x] = threadIdx.x + from[3];
}
template <int kHalf> __simt_vf__ __aicore__ LAUNCH_BOUND(2 * kHalf) inline void Bounded() {}
"""
CASES = {name: case[0] for name, case in (VALUES | FAULTS).items()} | OTHERS
BENCH = Bench(CASES, 3510, PREAMBLE + FUNCTIONS)


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    expected = np.asarray(VALUES[name][1])
    assert BENCH.run(name, A).view("int32")[: len(expected)].tolist() == expected.tolist()


@pytest.mark.parametrize("name", FAULTS)
def test_faults(name):
    BENCH.assert_found(name, *FAULTS[name][1:])


def test_lanes_that_rely_on_running_in_step_give_the_devices_values():
    assert BENCH.run("in step", A, mode=1).view("int32")[:32].tolist() == A[31::-1].tolist()


def test_a_flag_between_threads_works_and_is_unchecked():
    assert BENCH.run("flag").view("int32")[0] == 5
    (finding,) = BENCH.check("flag").findings
    assert (finding.rule, "by a fence" in finding.message) == ("unchecked", True)


def test_threads_that_wait_for_the_scalar_pipe_are_refused_by_name():
    with pytest.raises(optiling.TilingRefused, match=r"for the scalar pipe .* cannot be traced$"):
        BENCH.check("flag of the scalar pipe")


def test_buffers_must_leave_room_for_the_threads_cache():
    assert BENCH.check("buffers in the cache").findings == ()
    (finding,) = BENCH.check("buffers in the cache", mode=1).findings
    assert (finding.rule, finding.severity) == ("local-memory-limit", "warning")


@pytest.mark.parametrize(("mode", "severity"), [(0, "warning"), (1, "error")])
def test_invented_inputs_do_not_pass_for_one_value(mode, severity):
    attrs = {"which": [*CASES].index("inputs to one place"), "mode": mode}
    report = optiling.check(
        "Bench", [Tensor((4, 8192), "uint8")], attrs=attrs, soc=PR, registry=BENCH._registry
    )
    assert [each.severity for each in report.findings if each.rule == "race"] == [severity]


def test_a_move_of_vectors_that_loses_its_tail():
    x = np.arange(3 * 200, dtype="float32").reshape(3, 200)
    sound, faulty = (registry_of("quad_move", defines=[f"FAULT={each}"]) for each in (0, 1))
    assert optiling.check("QuadMove", [x], soc=PR, registry=sound).findings == ()
    assert (optiling.run("QuadMove", [x], soc=PR, registry=sound)["y"] == x).all()
    (fault,) = optiling.check("QuadMove", [x], soc=PR, registry=faulty).faults
    assert (fault.rule, fault.element) == ("output-unwritten", 128)
