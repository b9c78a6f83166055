"""Comparisons, selections and fills in each form, against NumPy."""

import numpy as np
import pytest

import lane_support as lanes
from bench import Bench
from lane_support import assert_same, c_type, places, sample, tensor

pytestmark = pytest.mark.compiles
COMPARISONS = [np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal]
FLOATS = ["float16", "float32"]
COMPARED = {2201: FLOATS, 3510: ["float32", "bfloat16", "int8", "uint32", "uint64", "float64"]}
SELECTIONS = {
    "VSEL_CMPMASK_SPR": "b",
    "VSEL_TENSOR_SCALAR_MODE": "scalar",
    "VSEL_TENSOR_TENSOR_MODE": "b",
}
A, B = np.rint(sample("float32", 1)[:128]), np.rint(sample("float32", 2)[:128])
CHOICE = sample("uint8", 4)
CHOSEN = np.unpackbits(CHOICE, bitorder="little").astype(bool)
PREAMBLE = """
#define F(x) As<float>(x)
#define THEN PipeBarrier<PIPE_ALL>();
#if __NPU_ARCH__ == 3510
constexpr BinaryConfig kLeft{0};
#endif
"""


def packed(bits):
    return np.packbits(bits, bitorder="little")


def second_source(kind, dtype):
    return f"{c_type(dtype)}(1)" if kind == "scalar" else tensor("b", dtype)


def in_each_form(dtype):
    name, d, a = c_type(dtype), tensor("d", dtype), tensor("a", dtype)
    cases = {
        ("Duplicate", dtype): lanes.in_each_form("Duplicate", name, f"{d}, {name}(5)", "2, 17"),
        # It has no isSetMask, and so no fourth form.
        ("CreateVecIndex", dtype): lanes.in_each_form(
            "CreateVecIndex", name, f"{d}, {name}(5)", "2, 17"
        ).split(f"if (mode == {lanes.COUNTER})")[0],
    }
    for mode, kind in SELECTIONS.items():
        operands = f"{d}, c, {a}, {second_source(kind, dtype)}, SELMODE::{mode}"
        cases[mode, dtype] = lanes.in_each_form(
            "Select", f"{name}, uint8_t", operands, lanes.BINARY
        )
    for call, kind in [("Compare", "b"), ("Compares", "scalar"), ("CompareScalar", "scalar")]:
        operands = f"d, {a}, {second_source(kind, dtype)}, CMPMODE::GT"
        strides = lanes.BINARY if kind == "b" else lanes.UNARY
        cases[call, dtype] = lanes.in_each_form(call, f"{name}, uint8_t", operands, strides)
    return cases


# For each name: the statements, the inputs, and the start of `d`, whose rest stays 0.
ON_BOTH = {
    "operators": (
        """auto p = F(a), q = F(b); p.SetSize(128); LocalTensor<int8_t> last = As<int8_t>(d)[160];
           d[0] = p < q; d[32] = p > q; d[64] = p == q; d[96] = p <= q; d[128] = p >= q;
           last = p != q;""",
        (A, B),
        np.concatenate([np.pad(packed(each(A, B)), (0, 16)) for each in COMPARISONS]),
    ),
    "to the register": (
        "Compare(F(a), F(b), CMPMODE::LT, 40, {}); THEN GetCmpMask(d);",
        (A, B),
        packed((A < B)[:40]),
    ),
    "through the register": (
        """Compare(F(a), F(b), CMPMODE::LT, 64, {}); THEN
           Select<float, SELMODE::VSEL_CMPMASK_SPR>(F(d), F(a), F(b), 2, {});""",
        (A, B),
        np.where(np.tile((A < B)[:64], 2), A, B),
    ),
    "bits in the register": (
        """SetCmpMask(c); THEN SetVectorMask<float>(20);
           Select<float, SELMODE::VSEL_CMPMASK_SPR>(F(d), F(a), F(b), 1, {});""",
        (A, B, CHOICE),
        np.where(CHOSEN[:128], A, B)[:20],
    ),
    "a scalar in the register": (
        "SetCmpMask(F(b)); THEN Select(F(d), c, F(a), 2, {});",
        (A, B, CHOICE),
        np.where(CHOSEN[:128], A, B[0]),
    ),
    "an address in the register": (
        """Duplicate(As<uint32_t>(w), static_cast<uint32_t>(c.GetPhyAddr()), 8); THEN
           SetCmpMask(As<int64_t>(w)); THEN
           Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(F(d), F(a), F(b), 2, {});""",
        (A, B, CHOICE),
        np.where(CHOSEN[:128], A, B),
    ),
    "counting integers": (
        "CreateVecIndex(As<int32_t>(d), -5, 1500);",
        (),
        np.arange(-5, 1495, dtype="int32"),
    ),
}
SPECIAL = {
    2201: ON_BOTH,
    3510: {
        **ON_BOTH,
        "a scalar on the left": (
            "Compares(d, 0, F(a), CMPMODE::LT, 72);",
            (A,),
            packed(A[:72] > 0),
        ),
        "an element on the left": (
            """Select<BinaryDefaultType, uint8_t, kLeft>(
                 F(d), c, F(b)[5], F(a), SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);""",
            (A, B, CHOICE),
            np.where(CHOSEN[:128], B[5], A),
        ),
        "selecting longs": (
            """Select(As<int64_t>(d), c, As<int64_t>(a), As<int64_t>(b),
                      SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);""",
            (A, B, CHOICE),
            np.where(CHOSEN[:64], A.view("int64"), B.view("int64")),
        ),
        "filling with an element": ("Duplicate(F(d), F(a)[1], 600);", (A,), A[1].repeat(600)),
        "filling bytes": ("Duplicate(d, uint8_t{9}, 5);", (), np.uint8(9).repeat(5)),
    },
}
BENCHES = {
    arch: Bench(
        {name: statements for name, (statements, *_) in special.items()}
        | {key: each for dtype in FLOATS for key, each in in_each_form(dtype).items()}
        | {
            dtype: f"Compare(d, {tensor('a', dtype)}, {tensor('b', dtype)}, CMPMODE(mode), 256);"
            for dtype in [*COMPARED[arch], "int32"]
        },
        arch,
        PREAMBLE,
    )
    for arch, special in SPECIAL.items()
}
TESTED = {
    *("Compare_Bits", "Compares_Bits", "CompareScalar_Bits", "Select_Bits"),
    *("Compare_ToRegister", "GetCmpMask_Register", "SetCmpMask_Register", "Select_ByRegister"),
    *("Duplicate_Lanes", "CreateVecIndex_Lanes"),
}


@pytest.mark.parametrize(
    ("arch", "dtype"), [(arch, dtype) for arch, dtypes in COMPARED.items() for dtype in dtypes]
)
def test_a_comparison_gives_one_bit_for_each_element(arch, dtype):
    a, b = sample(dtype, 1)[:256], sample(dtype, 2)[:256]
    b[::3] = a[::3]
    if a.dtype.kind not in "iu":
        b[7] = np.nan
    for mode, compare in enumerate(COMPARISONS):
        with np.errstate(invalid="ignore"):
            wanted = compare(a, b)
        wanted[7] &= arch != 2201  # There NaN is not even unequal.
        assert_same(BENCHES[arch].run(dtype, a, b, mode=mode), np.pad(packed(wanted), (0, 8)))


@pytest.mark.filterwarnings("ignore:.*in this mode")
def test_2201_compares_integers_only_for_equality():
    a, b = np.resize(np.int32([1, 2, 3]), 256), np.full(256, 2, "int32")
    assert_same(BENCHES[2201].run("int32", a, b, mode=0), packed(a == b))


@pytest.mark.parametrize("arch", BENCHES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["Compare", "Compares", "CompareScalar"])
def test_each_form_of_a_comparison(arch, dtype, name):
    a, b = sample(dtype, 1), sample(dtype, 2)
    width = 256 // a.itemsize
    for form in lanes.FORMS:
        used = lanes.walk(form, width)
        if arch == 2201:  # It takes whole repeats, whatever the mask.
            repeats = {lanes.COUNT: lanes.ELEMENTS // width, lanes.COUNTER: 1}.get(form, 3)
            used = np.arange(repeats * width)
        at_a, at_b = (places(form, width, dtype, each, used) for each in lanes.STRIDES[1:])
        wanted = CHOSEN.copy()
        wanted[used] = a[at_a] > (b[at_b] if name == "Compare" else 1)
        assert_same(BENCHES[arch].run((name, dtype), a, b, d=CHOICE, mode=form), packed(wanted))


@pytest.mark.parametrize("arch", BENCHES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("mode", SELECTIONS)
def test_each_form_of_a_selection(arch, dtype, mode):
    a, b, d = (sample(dtype, seed) for seed in range(3))
    width = 256 // a.itemsize
    for form in lanes.FORMS:
        used = lanes.walk(form, width)
        at_d, at_a, at_b = (places(form, width, dtype, each) for each in lanes.STRIDES)
        chosen = CHOSEN[used % width if mode == "VSEL_CMPMASK_SPR" else used]
        wanted = d.copy()
        wanted[at_d] = np.where(chosen, a[at_a], b[at_b] if SELECTIONS[mode] == "b" else 1)
        assert_same(BENCHES[arch].run((mode, dtype), a, b, CHOICE, d=d, mode=form), wanted)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "step"), [("Duplicate", 0), ("CreateVecIndex", 1)])
def test_each_form_of_a_fill(dtype, name, step):
    d = sample(dtype, 1)
    width = 256 // d.itemsize
    for form in lanes.FORMS[: 3 if name == "CreateVecIndex" else 4]:
        wanted = d.copy()
        wanted[places(form, width, dtype, lanes.STRIDES[0])] = 5 + step * lanes.walk(form, width)
        assert_same(BENCHES[2201].run((name, dtype), d=d, mode=form), wanted)


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch, cases in SPECIAL.items() for name in cases]
)
def test_a_special_call(arch, name):
    _, inputs, wanted = SPECIAL[arch][name]
    got = BENCHES[arch].run(name, *inputs)
    assert_same(got, wanted)
    assert not got[wanted.nbytes :].any()
    assert not BENCHES[arch].check(name, *inputs).findings
