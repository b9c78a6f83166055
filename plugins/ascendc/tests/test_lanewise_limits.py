"""What lane-wise instructions do not take. Each faulty call has a sound twin."""

import pytest

from bench import Bench
from lane_support import findings_of
from optiling.loading import BuildFailed

pytestmark = pytest.mark.compiles
UNSUPPORTED = "unsupported-instruction", "error"
LIMIT, ADVICE = ("instruction-limit", "error"), ("instruction-limit", "warning")
OVERLAP, PARTLY = ("operand-overlap", "error"), ("operand-overlap", "warning")
PREAMBLE = """
#define F(x) As<float>(x)
#define H(x) As<half>(x)
#define I(x) As<int32_t>(x)
#define S(x) As<int16_t>(x)
"""
BILINEAR = "BilinearInterpolation(H(d), H(a), As<uint32_t>(c), H(b), 128, 1, false, 1, @, 2, w);"

# For each name: the finding, a call with a gap `@`, and what fills it wrongly and rightly.
LIMITS = {
    2201: {
        "a type": (UNSUPPORTED, "Add(As<@>(d), As<@>(a), As<@>(b), 64);", "bfloat16_t", "half"),
        "a pair": (
            UNSUPPORTED,
            "Cast(As<@>(d), As<int8_t>(a), RoundMode::CAST_NONE, 64);",
            "float",
            "half",
        ),
        "a mode": (UNSUPPORTED, "Cast(F(d), F(a), RoundMode::@, 64);", "CAST_NONE", "CAST_RINT"),
        "an order of integers": (
            UNSUPPORTED,
            "Compare(d, I(a), I(b), CMPMODE::@, 64);",
            "LT",
            "EQ",
        ),
        "And in repeats": (UNSUPPORTED, "And(@(d), @(a), @(b), 64, 1, {});", "I", "S"),
        "And of bytes": (
            ("unsupported-instruction", "warning"),
            "And(As<@>(d), As<@>(a), As<@>(b), 64);",
            "uint8_t",
            "int32_t",
        ),
        "And counts 16 bits": (
            ("tile-over-buffer", "error"),
            "And(I(tiny), I(a), I(b), @);",
            17,
            16,
        ),
        "too many repeats": (
            ("integer-wrap", "error"),
            "Abs(F(d), F(a), 8, @, {1, 1, 1, 1});",
            256,
            255,
        ),
        "too many lanes": (ADVICE, "Abs(F(d), F(a), @, 1, {});", 128, 64),
        "blocks on each other": (LIMIT, "Adds(F(d), F(a), 1.0f, @, 1, {0, 1, 8, 8});", 9, 8),
        "a start within a block": (("misaligned", "error"), "Abs(F(d), F(a)[@], 8);", 1, 8),
        "a ragged comparison": (
            ("misaligned", "warning"),
            "Compares(d, F(a), 0.0f, CMPMODE::GT, @);",
            96,
            128,
        ),
        "a shift too far": (LIMIT, "ShiftRight(S(d), S(a), int16_t{@}, 8);", 17, 16),
        "no scale": (
            ADVICE,
            "@ Cast(H(d), I(a), RoundMode::CAST_NONE, 8);",
            "",
            "SetDeqScale(half(1));",
        ),
        "no table of scales": (
            LIMIT,
            "SetDeqScale(1.0f, 0, false); CastDequant<uint8_t, int16_t, @>(d, S(a), 16);",
            "true",
            "false",
        ),
        "half a byte": (ADVICE, "Cast(As<int4b_t>(d), H(a), RoundMode::CAST_NONE, @);", 7, 8),
        "a scalar in a mode for tensors": (
            ADVICE,
            "Select(F(d), c, F(a), 0.0f, SELMODE::VSEL_TENSOR_@_MODE, 64);",
            "TENSOR",
            "SCALAR",
        ),
        "rows on each other": (LIMIT, BILINEAR, 64, 128),
        "a shift upwards": (OVERLAP, "Adds(F(d)[@], F(d), 0.0f, 256);", 8, 256),
        "a shift downwards": (PARTLY, "Adds(F(d), F(d)[@], 0.0f, 256);", 8, 64),
        "a shift within one repeat": (PARTLY, "Adds(F(d)[@], F(d), 0.0f, 64);", 8, 0),
        "widening in place": (OVERLAP, "Cast(F(d), H(d)[@], RoundMode::CAST_NONE, 256);", 0, 256),
        "widening one repeat": (OVERLAP, "Cast(F(d), H(d), RoundMode::CAST_NONE, @);", 128, 64),
        "narrowing": (OVERLAP, "Cast(H(d)[@], F(d), RoundMode::CAST_NONE, 256);", 256, 0),
        "a row for all rows": (
            OVERLAP,
            "Div(F(d), F(a), F(@), 64, 4, {1, 1, 1, 8, 8, 0});",
            "d",
            "b",
        ),
        "accumulating in the first source": (
            OVERLAP,
            "Add(F(d), @);",
            "F(d), F(a), 64, 4, {1, 1, 1, 0, 0, 8}",
            "F(a), F(d), 64, 4, {1, 1, 1, 0, 8, 0}",
        ),
        "accumulating shorts": (
            OVERLAP,
            "Max(@(d), @(a), @(d), 64, 4, {1, 1, 1, 0, 8, 0});",
            "S",
            "H",
        ),
        "interleaved rows": (OVERLAP, "Abs(F(d)[16], F(d), @, 4, {1, 1, 4, 4});", 24, 16),
        "columns in place": (OVERLAP, "Abs(F(d), F(d), 64, @, {4, 4, 1, 1});", 5, 4),
        "results on their bits": (
            OVERLAP,
            "Select(F(d), d, F(a), F(b), SELMODE::@, 256);",
            "VSEL_TENSOR_TENSOR_MODE",
            "VSEL_CMPMASK_SPR",
        ),
        "bits on their source": (OVERLAP, "Compare(d[@], F(d), F(b), CMPMODE::LT, 256);", 256, 0),
    },
    3510: {
        "longs in repeats": (
            UNSUPPORTED,
            "Add(As<int64_t>(d), As<int64_t>(a), As<int64_t>(b), @);",
            "32, 1, {}",
            "32",
        ),
        "a shift that rounds": (
            UNSUPPORTED,
            "ShiftRight(I(d), I(a), 1, 8, 1, {}, @);",
            "true",
            "false",
        ),
        "a negative shift": (LIMIT, "ShiftLeft(I(d), I(a), @, 8);", -1, 40),
        "a scalar in the destination": (PARTLY, "Muls(F(d), F(a), F(d)[@], 64);", 63, 64),
    },
    1001: {
        "an instruction": (UNSUPPORTED, "@(F(d), F(a), 1.0f, 8);", "Maxs", "Adds"),
        "the control register": (
            UNSUPPORTED,
            "@(1);",
            "SetCtrlSpr<48, 48>",
            "AscendCUtils::SetOverflow",
        ),
        "a mode of Select": (
            UNSUPPORTED,
            "Select(F(d), c, F(a), F(b), SELMODE::@, 64);",
            "VSEL_TENSOR_TENSOR_MODE",
            "VSEL_CMPMASK_SPR",
        ),
    },
}
BENCHES = {
    arch: Bench(
        {
            (name, is_sound): call.replace("@", str(filling))
            for name, (_, call, *fillings) in limits.items()
            for is_sound, filling in zip([False, True], fillings, strict=True)
        },
        arch,
        PREAMBLE,
    )
    for arch, limits in LIMITS.items()
}
# Calls that CANN's compiler refuses on 2201, and their legal twins. `y` and `x` have `T`.
REFUSED = {
    "Add(y, x, 64)": "Add(y, x, x, 64)",
    "Add(y, x, f, 64)": "Add(f, f, f, 64)",
    "Muls(y, x, 0.5f, 64)": "Muls<T>(y, x, 0.5f, 64)",
    "Duplicate(y, 0, 64)": "Duplicate<T>(y, 0, 64)",
    "Adds(y, T(1), x, 64)": "Adds(y, x, T(1), 64)",
    "Add<T, false>(y, x, x, 64)": "Adds<T, false>(y, x, T(1), 64)",
    "Abs(y, x, 64, 1, BinaryRepeatParams())": "Abs(y, x, 64, 1, UnaryRepeatParams())",
    "Compares(f, x, 1.0f, CMPMODE::LT, 64)": "Compares(f, x, T(1), CMPMODE::LT, 64)",
    "Cast(f, x, 64)": "Cast(f, x, RoundMode::CAST_NONE, 64)",
    "y = x + f": "y = x + x",
}


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch, limits in LIMITS.items() for name in limits]
)
def test_a_limit_is_reported_and_its_twin_is_clean(arch, name):
    assert findings_of(BENCHES[arch].check((name, False))) == {LIMITS[arch][name][0]}
    assert findings_of(BENCHES[arch].check((name, True))) == set()


def test_an_overlap_names_the_operands_and_the_repeat():
    (finding,) = BENCHES[2201].check(("widening in place", False)).findings
    assert "Cast has its src on its dst, so repeat 1 reads" in finding.message


def test_illegal_calls_match_no_overload():
    asserts = "".join(
        f"""template <typename T> constexpr bool kTakes{at} =
              requires(LocalTensor<T> y, LocalTensor<T> x, LocalTensor<float> f) {{ {call}; }};
            static_assert(kTakes{at}<half> == {str(call not in REFUSED).lower()}, "{call}");\n"""
        for at, call in enumerate([*REFUSED, *REFUSED.values()])
    )
    assert not Bench({"nothing": ""}, preamble=asserts).check("nothing").findings


def test_an_illegal_call_fails_the_build():
    with pytest.raises(BuildFailed, match="Add"):
        Bench({"mixed": "Add(As<float>(d), As<half>(a), As<half>(b), 64);"}).check("mixed")
