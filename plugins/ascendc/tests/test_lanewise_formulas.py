"""Lane-wise arithmetic and logic in each form, against NumPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import lane_support as lanes
from bench import Bench
from lane_support import BFLOAT16, assert_same, c_type, places, sample, tensor

pytestmark = pytest.mark.compiles
F16, F32 = "float16", "float32"
FLOATS = (F16, F32)
NUMBERS = (F16, F32, "int16", "int32")
SCALAR = 3


def relu(x):
    return np.maximum(x, x.dtype.type(0))


def wide(x):
    return x.astype(object if x.dtype.kind in "iu" else float)


def saturated(x, dtype):
    if np.dtype(dtype).kind == "f":
        return x.astype(dtype)
    x = x if x.dtype == object else np.rint(x)
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def quotient(a, b):
    if a.dtype.kind not in "iu":
        return a / b
    return (abs(wide(a)) // abs(wide(b)) * np.where((a < 0) == (b < 0), 1, -1)).astype(a.dtype)


class Row(NamedTuple):
    """`value` gets the sources and the destination. A pair of dtypes has the source's first."""

    sources: str  # "a", "ab", or "as" with a scalar
    value: Callable
    on_2201: tuple = ()
    on_3510: tuple = ()
    exact: bool = True


ROWS = {
    "Abs_Unary": Row("a", lambda a, b, d: abs(a), FLOATS, ("int8", "int32", "int64")),
    "Abs_OfComplex": Row("a", lambda a, b, d: abs(a), (), (("complex64", F32),), False),
    "Relu_Unary": Row("a", lambda a, b, d: relu(a), (*FLOATS, "int32")),
    "Not_Unary": Row("a", lambda a, b, d: ~a, ("int16", "uint16"), ("uint64",)),
    "Neg_CountedUnary": Row("a", lambda a, b, d: -a, (), (F32, "int8")),
    "Exp_TunedUnary": Row("a", lambda a, b, d: np.exp(wide(a)), FLOATS, (F32,), False),
    "Ln_TunedUnary": Row("a", lambda a, b, d: np.log(wide(a)), FLOATS, (), False),
    "Sqrt_TunedUnary": Row("a", lambda a, b, d: np.sqrt(a), FLOATS),
    "Rsqrt_TunedUnary": Row("a", lambda a, b, d: wide(a) ** -0.5, FLOATS, (), False),
    "Reciprocal_TunedUnary": Row("a", lambda a, b, d: 1 / a, FLOATS),
    "Add_Binary": Row("ab", lambda a, b, d: a + b, NUMBERS, (BFLOAT16, "uint8", "complex64")),
    "Sub_Binary": Row("ab", lambda a, b, d: a - b, (F16, "int32"), ("uint64",)),
    "Mul_Binary": Row("ab", lambda a, b, d: a * b, NUMBERS, ("uint32", "int64", "uint64")),
    "Max_Binary": Row("ab", lambda a, b, d: np.maximum(a, b), NUMBERS, ("uint32", "uint64")),
    "Min_Binary": Row("ab", lambda a, b, d: np.minimum(a, b), (F32, "int16")),
    "AddRelu_Binary": Row("ab", lambda a, b, d: relu(a + b), (F16, "int16")),
    "SubRelu_Binary": Row("ab", lambda a, b, d: relu(a - b), (F32, "int16")),
    "Div_TunedBinary": Row("ab", lambda a, b, d: quotient(a, b), FLOATS, ("int32", "uint64")),
    "And_Bitwise": Row("ab", lambda a, b, d: a & b, ("int16",), ("int32", "uint8")),
    "Or_Bitwise": Row("ab", lambda a, b, d: a | b, ("uint16",), ("int64",)),
    "Prelu_CountedBinary": Row("ab", lambda a, b, d: np.where(a > 0, a, a * b), (), FLOATS),
    "AbsSub_CountedBinary": Row("ab", lambda a, b, d: abs(a - b), (), FLOATS),
    "ExpSub_CountedMixed": Row("ab", lambda a, b, d: np.exp(wide(a) - b), (), ((F16, F32),), False),
    "Adds_AnyScalar": Row("as", lambda a, b, d: a + b, NUMBERS, (F32, "int64")),
    "Muls_AnyScalar": Row("as", lambda a, b, d: a * b, (F16, "int32"), (BFLOAT16, "complex64")),
    "Maxs_AnyScalar": Row("as", lambda a, b, d: np.maximum(a, b), (F32, "int16")),
    "Mins_AnyScalar": Row("as", lambda a, b, d: np.minimum(a, b), (F16, "int32")),
    "Subs_AnyScalar": Row("as", lambda a, b, d: a - b, (), (F32, "int16")),
    "Divs_AnyScalar": Row("as", lambda a, b, d: quotient(a, b), (), (F16, "int64")),
    "Ands_AnyScalar": Row("as", lambda a, b, d: a & b, (), ("int16",)),
    "Ors_AnyScalar": Row("as", lambda a, b, d: a | b, (), ("uint16",)),
    "LeakyRelu_WithScalar": Row("as", lambda a, b, d: np.where(a < 0, a * b, a), FLOATS),
    "ShiftLeft_Shift": Row("as", lambda a, b, d: a << b, ("uint16", "uint32"), ("uint64",)),
    "ShiftRight_RoundingShift": Row("as", lambda a, b, d: a >> b, ("int16", "uint32"), ("int64",)),
    "Axpy_ScaledSum": Row("as", lambda a, b, d: a.astype(d.dtype) * b + d, (*FLOATS, (F16, F32))),
    "MulAddDst_MixedUpdate": Row(
        "ab", lambda a, b, d: a.astype(d.dtype) * b + d, (*FLOATS, (F16, F32)), ("int64",)
    ),
    "FusedMulAdd_Update": Row("ab", lambda a, b, d: a * d + b, FLOATS, (BFLOAT16,)),
    "MulAddRelu_Update": Row("ab", lambda a, b, d: relu(a * d + b), FLOATS, ("int64",)),
    "FusedMulAddRelu_Update": Row("ab", lambda a, b, d: relu(a * d + b), (F32,)),
    "AddReluCast_Narrowing": Row(
        "ab",
        lambda a, b, d: saturated(np.maximum(wide(a) + wide(b), 0), d.dtype),
        ((F16, "int8"), ("int16", "int8"), (F32, F16)),
    ),
    "SubReluCast_Narrowing": Row(
        "ab", lambda a, b, d: saturated(np.maximum(wide(a) - wide(b), 0), d.dtype), ((F32, F16),)
    ),
    "MulCast_Narrowing": Row(
        "ab",
        lambda a, b, d: saturated(wide(a) * wide(b), d.dtype),
        ((F16, "int8"), (F16, "uint8")),
        (("int64", "int32"),),
    ),
}
TWO_TYPES = ("ScaledSum", "MixedUpdate", "Narrowing")


class Case(NamedTuple):
    row: str
    source: np.dtype
    destination: np.dtype

    def __str__(self):
        return f"{self.row}-{self.source}-{self.destination}"

    @property
    def repeats(self):
        return "Counted" not in self.row and self.source.itemsize in (2, 4)

    @property
    def statements(self):
        name, form = self.row.split("_")
        sources = ROWS[self.row].sources
        operands = [tensor("d", self.destination), tensor("a", self.source)]
        second = {"ab": [tensor("b", self.source)], "as": [f"{c_type(self.source)}({SCALAR})"]}
        types = [self.destination, self.source][: 2 if form in TWO_TYPES else 1]
        strides = lanes.BINARY if sources == "ab" else lanes.UNARY
        return lanes.in_each_form(
            name,
            ", ".join(map(c_type, types)),
            ", ".join(operands + second.get(sources, [])),
            strides if self.repeats else None,
        )


CASES = [
    (arch, Case(name, *map(np.dtype, dtype if isinstance(dtype, tuple) else (dtype, dtype))))
    for name, row in ROWS.items()
    for arch, dtypes in [(2201, row.on_2201), (3510, row.on_3510)]
    for dtype in dtypes
]

A, B = sample(F32, 1)[:512], sample(F32, 2)[:512]
WORDS, OTHER_WORDS = sample("int32", 1)[:64], sample("int32", 2)[:64]
SHORTS = np.int16([17, 15, -17, -16, 32767, -32768, 0, 48])
EDGES = np.float32([0, -0.0, 0, -0.0, np.nan, 1, -np.inf, np.inf])
OTHER_EDGES = np.float32([-0.0, 0, 0, -0.0, 1, np.nan, 2, 2])
HALF_EDGES = np.float16([60000, -60000, np.nan, np.inf, 1])
COMPLEX = sample("complex64", 1)[:64], np.resize(np.complex64([2j, -4, 1 + 1j]), 64)
PLACES = np.resize(np.int32([0, 1, 7, 31, 32, 40]), 64)
PRODUCTS = WORDS.astype("int64") * OTHER_WORDS
WEIGHTS = np.arange(2, 34, dtype=F16)
BLOCKS = (np.arange(512) % 13).astype(F16)
GATHERED = BLOCKS.reshape(32, 16)[::-1]
OFFSETS = np.arange(32, dtype="uint32")[::-1] * 32
PREAMBLE = """
#define F(x) As<float>(x)
#define H(x) As<half>(x)
#define I(x) As<int32_t>(x)
#define S(x) As<int16_t>(x)
#if __NPU_ARCH__ == 3510
constexpr BinaryConfig kLeft{0};
constexpr DivConfig kExactly{DivAlgo::PRECISION_0ULP_FTZ_FALSE};
#endif
namespace own {
__aicore__ inline void Add(const LocalTensor<float>& dst, int count) { Duplicate(dst, 7.0f, count); }
}
"""
BILINEAR = "BilinearInterpolation(H(d), H(a), As<uint32_t>(c), H(b), 128, 2, {}, 1, 128, 2, w);"

# For each name: the statements, the inputs, and the start of `d`, whose rest stays 0.
ON_BOTH = {
    "by a pointer": (
        """void (*counted)(const LocalTensor<float>&, const LocalTensor<float>&,
                           const LocalTensor<float>&, const int32_t&) = Max;
           void (*masked)(const LocalTensor<float>&, const LocalTensor<float>&,
                          const LocalTensor<float>&, uint64_t, uint8_t,
                          const BinaryRepeatParams&) = Add<float>;
           void (*scaled)(const LocalTensor<float>&, const LocalTensor<float>&, const float&,
                          const int32_t&) = Muls<float>;
           counted(F(d), F(a), F(b), 512); PipeBarrier<PIPE_V>();
           masked(F(d), F(d), F(b), 64, 8, {}); PipeBarrier<PIPE_V>();
           scaled(F(d), F(d), 2, 512);""",
        (A, B),
        (np.maximum(A, B) + B) * 2,
    ),
    "a function of the same name": ("using own::Add; Add(F(d), 3);", (), np.float32([7, 7, 7])),
    "a mask of 0": ("Add(F(d), F(a), F(b), 0, 2, {});", (A, B), A[:0]),
    "a named type": ("Muls<half>(H(d), H(a), 0.5f, 5);", (HALF_EDGES,), HALF_EDGES / 2),
    "a type named twice": ("Adds<float, float>(F(d), F(a), 1.0f, 9);", (A,), A[:9] + 1),
    "operators": (
        """auto y = F(d), p = F(a), q = F(b); y.SetSize(100);
           y = p + q; PipeBarrier<PIPE_V>(); y = y * p; PipeBarrier<PIPE_V>();
           y = y - q; PipeBarrier<PIPE_V>(); y = y / p;""",
        (A, B),
        (((A + B) * A - B) / A)[:100],
    ),
    "logical operators": (
        "auto y = S(d); y.SetSize(128); y = S(a) & S(b); PipeBarrier<PIPE_V>(); y = y | S(c);",
        (WORDS, OTHER_WORDS, PLACES),
        WORDS & OTHER_WORDS | PLACES,
    ),
    "accumulating": (
        "Add(F(d), F(a), F(d), 64, 8, {1, 1, 1, 0, 8, 0});",
        (A,),
        np.cumsum(A.reshape(8, 64), 0)[-1],
    ),
    "an update that accumulates": (
        "Axpy(F(d), F(a), 2.0f, 64, 8, {1, 1, 0, 8});",
        (A,),
        np.cumsum(2 * A.reshape(8, 64), 0)[-1],
    ),
    "the larger zero": (
        "Max(F(d), F(a), F(b), 8);",
        (EDGES, OTHER_EDGES),
        np.float32([0, 0, 0, -0.0, np.nan, np.nan, 2, np.inf]),
    ),
    "the smaller zero": (
        "Min(F(d), F(a), F(b), 8);",
        (EDGES, OTHER_EDGES),
        np.float32([-0.0, -0.0, 0, -0.0, np.nan, np.nan, -np.inf, 2]),
    ),
    "Relu of edges": (
        "Relu(F(d), F(a), 8);",
        (EDGES,),
        np.float32([0, 0, 0, 0, np.nan, 1, 0, np.inf]),
    ),
    "halves overflow": (
        "Add(H(d), H(a), H(a), 5);",
        (HALF_EDGES,),
        np.float16([np.inf, -np.inf, np.nan, np.inf, 2]),
    ),
    "halves saturate": (
        "SetCtrlSpr<48, 48>(0); Add(H(d), H(a), H(a), 5);",
        (HALF_EDGES,),
        np.float16([65504, -65504, 0, 65504, 2]),
    ),
    "a signed shift": (
        "ShiftLeft(S(d), S(a), int16_t{3}, 4);",
        (SHORTS,),
        SHORTS[:4] * 8,
    ),
    "weights for repeats": (
        BILINEAR.format("false"),
        (BLOCKS, WEIGHTS, OFFSETS),
        (GATHERED.reshape(4, 128) * WEIGHTS[:4, None]).reshape(2, 2, 128).sum(1).ravel(),
    ),
    "weights for blocks": (
        BILINEAR.format("true"),
        (BLOCKS, WEIGHTS, OFFSETS),
        (GATHERED * WEIGHTS[:, None]).reshape(2, 2, 128).sum(1).ravel(),
    ),
}
SPECIAL = {
    2201: {
        **ON_BOTH,
        "a count that is set outside": (
            """SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(100);
               Adds<float, false>(F(d), F(a), 1.0f, 1); PipeBarrier<PIPE_V>();
               Muls<float, false>(F(d), F(d), 2.0f, 1); SetMaskNorm(); ResetMask();""",
            (A,),
            (A[:100] + 1) * 2,
        ),
        "a length becomes bits": (
            """SetMaskCount(); SetVectorMask<float>(3);
               Abs<float, false>(F(d), F(a), MASK_PLACEHOLDER, 1, {}); SetMaskNorm(); ResetMask();""",
            (A,),
            abs(A[:7]),
        ),
        "a count form resets the mask": (
            """AscendCUtils::SetMask<float>(5); Abs(F(w), F(a), 8);
               Abs<float, false>(F(d), F(a), MASK_PLACEHOLDER, 1, {});""",
            (A,),
            abs(A[:64]),
        ),
        "And counts 16 bits": (
            "And(I(d), I(a), I(b), 64);",
            (WORDS, OTHER_WORDS),
            (WORDS & OTHER_WORDS)[:32],
        ),
        "a shift that rounds": (
            "ShiftRight(S(d), S(a), int16_t{5}, 8, 1, {}, true);",
            (SHORTS,),
            np.int16([1, 0, -1, 0, 1024, -1024, 0, 2]),
        ),
        "the flag of saturation": (
            """SetSaturationFlag<SaturationMode::FLOAT>(true);
               if (GetSaturationFlag<SaturationMode::FLOAT>()) Add(H(d), H(a), H(a), 2);
               AscendCUtils::SetOverflow(1); Add(H(d)[16], H(a), H(a), 1);""",
            (HALF_EDGES,),
            np.float16([65504, -65504, *[0] * 14, np.inf]),
        ),
    },
    3510: {
        **ON_BOTH,
        "a count form has no outer mask": (
            "SetVectorMask<float>(3); Adds<float, false>(F(d), F(a), 1.0f, 9);",
            (A,),
            A[:9] + 1,
        ),
        "a scalar on the left": ("Subs(F(d), 2, F(a), 70);", (A,), 2 - A[:70]),
        "an element on the right": ("Divs(F(d), F(a), F(b)[3], 70);", (A, B), A[:70] / B[3]),
        "an element on the left": (
            "Divs<BinaryDefaultType, true, kLeft>(F(d), F(b)[3], F(a), 64, 2, {});",
            (A, B),
            B[3] / A[:128],
        ),
        "an algorithm": ("Div<float, kExactly>(F(d), F(a), F(b), 9);", (A, B), (A / B)[:9]),
        "a complex quotient": (
            "Div(As<complex64>(d), As<complex64>(a), As<complex64>(b), 2);",
            COMPLEX,
            (COMPLEX[0] / COMPLEX[1])[:2].view(F32),
        ),
        "a complex product of halves": (
            "Mul(As<complex32>(d), As<complex32>(a), As<complex32>(b), 1);",
            (np.float16([1, 2]), np.float16([3, 4])),
            np.float16([-5, 10]),
        ),
        "shifts to the left": (
            "ShiftLeft(As<uint32_t>(d), As<uint32_t>(a), I(b), 64);",
            (WORDS, PLACES),
            (WORDS.astype("int64") << PLACES).astype("int32"),
        ),
        "shifts to the right": (
            "ShiftRight(I(d), I(a), I(b), 64);",
            (WORDS, PLACES),
            (WORDS.astype("int64") >> PLACES).astype("int32"),
        ),
        "a wide product": (
            "Mull(I(d), I(d)[64], I(a), I(b), 64);",
            (WORDS, OTHER_WORDS),
            np.append(PRODUCTS, PRODUCTS >> 32).astype("int32"),
        ),
        "a product that rounds away": (
            "MulsCast(H(d), F(a), 1.0f, 3);",
            (np.float32([2049, -2049, 2048.5]),),
            np.float16([2050, -2050, 2048]),
        ),
        "integers saturate": (
            """SetCtrlSpr<53, 53>(1); if (GetCtrlSpr<53, 53>() == 1) Add(S(d), S(a), S(a), 8);
               ResetCtrlSpr<53, 53>(); Add(S(d)[16], S(a), S(a), 8);""",
            (SHORTS,),
            np.concatenate([saturated(2 * wide(SHORTS), "int16"), 0 * SHORTS, 2 * SHORTS]),
        ),
    },
}
OTHER_CASES = {
    "the sign of a shift": "ShiftLeft(S(d), S(a), int16_t{1}, 2);",
    "an unknown bit": "SetCtrlSpr<45, 45>(1);",
}
BENCHES = {
    arch: Bench(
        {str(case): case.statements for at, case in CASES if at == arch}
        | {name: statements for name, (statements, *_) in special.items()}
        | OTHER_CASES,
        arch,
        PREAMBLE,
    )
    for arch, special in SPECIAL.items()
}
TESTED = {
    *ROWS,
    *("ShiftLeft_ByTensor", "ShiftRight_ByTensor", "Mull_Wide", "MulsCast_ScaledCast"),
    *("SetCtrlSpr_Control", "GetCtrlSpr_Control", "ResetCtrlSpr_Control", "SetOverflow_Control"),
    *("SetSaturationFlag_Control", "GetSaturationFlag_Control", "BilinearInterpolation_Blocks"),
}


@pytest.mark.parametrize(("arch", "case"), CASES, ids=str)
def test_each_form_writes_its_lanes_and_nothing_else(arch, case):
    row = ROWS[case.row]
    a, b, d = sample(case.source, 1), sample(case.source, 2), sample(case.destination, 3)
    width = 256 // max(case.source.itemsize, case.destination.itemsize)
    for form in lanes.FORMS if case.repeats else [lanes.COUNT]:
        at_d, at_a, at_b = (
            places(form, width, operand.dtype, strides)
            for operand, strides in zip((d, a, b), lanes.STRIDES, strict=True)
        )
        second = b[at_b] if row.sources == "ab" else case.source.type(SCALAR)
        wanted = d.copy()
        with np.errstate(all="ignore"):
            wanted[at_d] = row.value(a[at_a], second, d[at_d])
        got = BENCHES[arch].run(str(case), a, b, d=d, mode=form)
        if row.exact:
            assert_same(got, wanted.view(F32) if wanted.dtype.kind == "c" else wanted)
        else:
            np.testing.assert_allclose(got.view(d.dtype), wanted, rtol=4 * np.finfo(d.dtype).eps)


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch, cases in SPECIAL.items() for name in cases]
)
def test_a_special_call(arch, name):
    _, inputs, wanted = SPECIAL[arch][name]
    got = BENCHES[arch].run(name, *inputs)
    assert_same(got, wanted)
    assert not got[wanted.nbytes :].any()
    assert not BENCHES[arch].check(name, *inputs).findings


def test_a_signed_shift_keeps_the_sign_as_the_manual_says():
    got = BENCHES[2201].run("the sign of a shift", np.uint16([0xAAAA, 0x5555]))
    assert_same(got, np.uint16([0xD554, 0x2AAA]))


def test_a_bit_of_the_control_register_that_we_lack_is_named():
    (finding,) = BENCHES[3510].check("an unknown bit").findings
    assert "not checked: bit 45 of the control register" in finding.message
