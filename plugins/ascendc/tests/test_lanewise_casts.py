"""Casts between all pairs of types in each mode, and those that scale."""

import json
import math
from fractions import Fraction
from importlib import resources

import ml_dtypes
import numpy as np
import pytest

import lane_support as lanes
from bench import Bench
from lane_support import assert_same, c_type, places, sample, tensor
from optiling import OptilingWarning

pytestmark = pytest.mark.compiles
MODES = ["NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]
NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
TABLE = json.loads(resources.files("optiling_ascendc.kernel").joinpath("dtypes.json").read_text())
SMALL = {
    "float8_e5m2": ("fp8_e5m2_t", ml_dtypes.float8_e5m2),
    "float8_e4m3fn": ("fp8_e4m3fn_t", ml_dtypes.float8_e4m3fn),
}
PLAIN = {
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64"),
}
PAIRS = {
    (source, destination): [MODES.index(mode.removeprefix("CAST_")) for mode in modes]
    for pair, modes in TABLE["basic/Cast"]["3510"]["casts"].items()
    for source, destination in [pair.split(">")]
    if {source, destination} <= PLAIN and modes != ["any"]
}
STRIDED = [("float32", "float16"), ("float16", "int32"), ("int8", "float16"), ("int64", "int32")]
VALUES = [0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 1.2, -1.7, 127.5, 255.5, 257, 2049, 2051, -2049, 1e-7]
INTEGERS = [0, 1, -1, 127, 128, 2049, 2051, 4098, 2**24 + 1, 2**25 + 3, 2**61 + 768, -(2**53) - 1]


def is_float(dtype):
    return np.dtype(dtype).kind not in "iu"


def inputs_of(dtype):
    if not is_float(dtype):
        return np.append(np.int64(INTEGERS).astype(dtype), sample(dtype, 0)[:52])
    rng = np.random.default_rng(0)
    values = rng.normal(0, 1, 64) * 10.0 ** rng.integers(-8, 11, 64)
    values[:18] = [*VALUES, np.inf, -np.inf, np.nan]
    with np.errstate(over="ignore"):
        return values.astype(dtype)


def whole(value, mode):
    below = math.floor(value)
    away = math.floor(abs(value) + Fraction(1, 2)) * (-1 if value < 0 else 1)
    odd = below if below == value or below % 2 else below + 1
    return [round(value), round(value), below, math.ceil(value), away, math.trunc(value), odd][mode]


def cast(number, source, destination, mode):
    """One element, in exact arithmetic."""
    if not is_float(destination):
        limits = np.iinfo(destination)
        value = min(max(number, limits.min), limits.max)
        return 0 if math.isnan(number) else whole(Fraction(value), mode)
    if not math.isfinite(number) or number == 0:
        return number
    limits = ml_dtypes.finfo(destination)
    power = number.bit_length() if isinstance(number, int) else math.frexp(number)[1]
    last_place = Fraction(2) ** (max(power - 1, limits.minexp) - limits.nmant)
    step = 1 if source == destination else last_place
    value = abs(whole(Fraction(number) / step, mode) * step)
    if value > float(limits.max):
        towards_zero = mode in (TRUNC, ODD, FLOOR if number > 0 else CEIL)
        value = limits.max if towards_zero else math.inf
    return math.copysign(float(value), number)


def cast_array(array, destination, mode):
    numbers = (array.astype(float) if is_float(array.dtype) else array).tolist()
    return np.array([cast(x, array.dtype.name, destination, mode) for x in numbers], destination)


def cast_call(source, destination, mode="RoundMode(mode)", count=64):
    return f"Cast(As<{destination}>(d), As<{source}>(a), {mode}, {count});"


def mode_of(pair):
    return f"RoundMode({PAIRS[pair][0]})"


def nibbles(values):
    return (values[::2] & 15 | values[1::2] << 4).astype("uint8")


def in_half_blocks(values, second):
    halves = np.zeros((len(values) // 16, 2, 16), values.dtype)
    halves[:, int(second)] = values.reshape(-1, 16)
    return halves.ravel()


WORDS = np.arange(-4000, 4000, 125, dtype="int32")
SHORTS = np.arange(-320, 320, 5, dtype="int16")
SCALES = np.resize(np.arange(16) / 4, 128)
FOURS = np.resize(np.arange(-8, 8), 64)
CODES = np.arange(256, dtype="uint8")
HALVES = np.arange(2**16, dtype="uint16")[::16].view("float16")
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
SCALE_TABLE = """float scales[16]; int16_t offsets[16]; bool signs[16];
    for (int at = 0; at < 16; ++at) scales[at] = at / 4.0f, offsets[at] = -2 * at, signs[at] = true;
    SetDeqScale(As<uint64_t>(w), VdeqInfo(scales, offsets, signs)); PipeBarrier<PIPE_ALL>();"""

# For each name: the statements, the inputs, and the start of `d`, whose rest stays 0.
ON_BOTH = {
    "a scale": (
        "SetDeqScale(half(0.5));" + cast_call("int32_t", "half", "RoundMode::CAST_CEIL"),
        [WORDS],
        (WORDS / 2).astype("float16"),
    ),
    "a scale by CastDequant": (
        "SetDeqScale(half(3)); CastDequant(As<half>(d), As<int32_t>(a), 64, 1, {1, 1, 4, 8});",
        [WORDS],
        (WORDS * 3).astype("float16"),
    ),
    "a scaled sum": (
        "SetDeqScale(half(-0.25)); AddDeqRelu(As<half>(d), As<int32_t>(a), As<int32_t>(b), 64);",
        [WORDS, WORDS + 1],
        np.maximum((2 * WORDS + 1) / -4, 0).astype("float16"),
    ),
    "a scaled sum of repeats": (
        """SetDeqScale(half(1)); SetVectorMask<int32_t>(16);
           AddDeqRelu<false>(As<half>(d), As<int32_t>(a), As<int32_t>(b), 0, 4, {1, 1, 1, 1, 2, 0});""",
        [WORDS, np.full(16, 5, "int32")],
        np.maximum(WORDS + 5, 0).astype("float16"),
    ),
    "bytes by one scale": (
        """SetDeqScale(0.5f, int16_t{4}, false);
           CastDeq<uint8_t, int16_t, false, false>(d, As<int16_t>(a), 128);""",
        [SHORTS],
        in_half_blocks(np.clip(np.rint(SHORTS / 2 + 4), 0, 255).astype("uint8"), False),
    ),
    "bytes by a table": (
        SCALE_TABLE + "CastDequant(As<int8_t>(d), As<int16_t>(a), 128, 1, {});",
        [SHORTS],
        in_half_blocks(
            np.clip(np.rint(SHORTS * SCALES - 8 * SCALES), -128, 127).astype("int8"), True
        ),
    ),
    "to int4": (
        cast_call("half", "int4b_t", "RoundMode::CAST_RINT"),
        [np.float16(FOURS * 1.25)],
        nibbles(np.clip(np.rint(FOURS * 1.25), -8, 7).astype(int)),
    ),
    "from int4": (cast_call("int4b_t", "half"), [nibbles(FOURS)], np.float16(FOURS)),
    "from each half": (
        cast_call("half", "float", count=2048),
        [HALVES[1::2]],
        HALVES[1::2].astype("float32"),
    ),
    "a cast that saturates": (
        "SetCtrlSpr<48, 48>(0);" + cast_call("float", "half", count=4),
        [np.float32([1e6, -np.inf, np.nan, 3])],
        np.float16([65504, -65504, 0, 3]),
    ),
    "narrowing in place": (
        """Adds(As<float>(d), As<float>(a), 0.0f, 256); PipeBarrier<PIPE_V>();
           Cast(As<half>(d), As<float>(d), RoundMode::CAST_NONE, 256); PipeBarrier<PIPE_V>();
           Duplicate(As<half>(d)[256], half(0), 256);""",
        [np.arange(256, dtype="float32")],
        np.arange(256, dtype="float16"),
    ),
}
SPECIAL = {
    2201: {
        **ON_BOTH,
        "a cast that wraps": (
            "SetSaturationFlag<SaturationMode::CAST>(false);"
            + cast_call("half", "int8_t", count=3),
            [np.float16([130, -130, 5])],
            np.int8([-126, 126, 5]),
        ),
        "a zero loses its sign": (
            cast_call("float", "float", "RoundMode::CAST_FLOOR", 2),
            [np.float32([-0.0, -0.5])],
            np.float32([0, -1]),
        ),
    },
    3510: {
        **ON_BOTH,
        "a cast that wraps": (
            "SetCtrlSpr<59, 59>(1);" + cast_call("int32_t", "int16_t", count=2),
            [np.int32([65537, -32769])],
            np.int16([1, 32767]),
        ),
        "whole numbers": (
            "Truncate<half, RoundMode::CAST_CEIL>(As<half>(d), As<half>(a), 8);",
            [np.float16(VALUES)],
            np.ceil(np.float16(VALUES[:8])),
        ),
        "complex numbers": (
            cast_call("complex64", "complex32", count=7),
            [np.float32(VALUES)],
            np.float16(VALUES[:14]),
        ),
        **{
            f"from {name}": (
                cast_call(small, "float", count=256),
                [CODES],
                CODES.view(dtype).astype("float32"),
            )
            for name, (small, dtype) in SMALL.items()
        },
        **{
            f"to {name}": (
                cast_call("float", small, "RoundMode::CAST_RINT", 2048),
                [HALVES[::2].astype("float32")],
                HALVES[::2].astype("float32").astype(dtype),
            )
            for name, (small, dtype) in SMALL.items()
        },
        "from 4-bit floats": (
            cast_call("fp4x2_e2m1_t", "bfloat16_t", count=16),
            [nibbles(np.arange(16))],
            np.append(E2M1, -E2M1).astype(lanes.BFLOAT16),
        ),
        "to 4-bit floats": (
            cast_call("bfloat16_t", "fp4x2_e2m1_t", "RoundMode::CAST_ROUND", 4),
            [np.array([2.5, 0.2, -1.25, 100], lanes.BFLOAT16)],
            nibbles(np.array([5, 0, 8 + 3, 7])),
        ),
        "from hifloat8": (
            cast_call("hifloat8_t", "float", count=8),
            [np.uint8([0x2E, 0x08, 0x18, 0x01, 0x6E, 0x6F, 0x80, 0xFF])],
            np.float32([14, 1, 0.5, 2**-22, 2**15, np.inf, np.nan, -1.5 * 2**-15]),
        ),
        "to hifloat8": (
            cast_call("float", "hifloat8_t", "RoundMode::CAST_ROUND", 6),
            [np.float32([13.5, 1.06, -0.5, 40000, 1e9, -1e-30])],
            np.uint8([0x2E, 0x08, 0x98, 0x6E, 0x6F, 0]),
        ),
    },
}
EACH_PAIR = {pair: cast_call(*map(c_type, pair)) for pair in PAIRS}
EACH_FORM = {
    (source, destination): lanes.in_each_form(
        "Cast",
        f"{c_type(destination)}, {c_type(source)}",
        f"{tensor('d', destination)}, {tensor('a', source)}, {mode_of((source, destination))}",
        lanes.UNARY,
    )
    for source, destination in STRIDED
}
BENCHES = {
    arch: Bench(
        {name: statements for name, (statements, *_) in SPECIAL[arch].items()} | others, arch
    )
    for arch, others in [
        (2201, EACH_FORM | {"no such mode": cast_call("half", "float", "RoundMode::CAST_RINT")}),
        (3510, EACH_PAIR),
    ]
}
TESTED = {
    *("Cast_Lanes", "Truncate_Lanes", "SetDeqScale_Table"),
    *("CastDequant_Dequant", "CastDeq_Dequant", "AddDeqRelu_Dequant"),
}


@pytest.mark.parametrize("pair", PAIRS, ids="-".join)
def test_a_pair_rounds_and_saturates_in_each_mode(pair):
    a = inputs_of(pair[0])
    for mode in PAIRS[pair]:
        assert_same(BENCHES[3510].run(pair, a, mode=mode), cast_array(a, pair[1], mode))


@pytest.mark.parametrize("pair", STRIDED, ids="-".join)
def test_each_form_takes_its_lanes_from_the_wider_type(pair):
    a, d = sample(pair[0], 1), sample(pair[1], 2)
    width = 256 // max(a.itemsize, d.itemsize)
    for form in lanes.FORMS:
        wanted = d.copy()
        taken = a[places(form, width, a.dtype, lanes.STRIDES[1])]
        wanted[places(form, width, d.dtype, lanes.STRIDES[0])] = cast_array(taken, pair[1], RINT)
        assert_same(BENCHES[2201].run(pair, a, d=d, mode=form), wanted)


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch, cases in SPECIAL.items() for name in cases]
)
def test_a_special_cast(arch, name):
    _, inputs, wanted = SPECIAL[arch][name]
    got = BENCHES[arch].run(name, *inputs)
    assert_same(got, wanted)
    assert not got[wanted.nbytes :].any()
    assert not BENCHES[arch].check(name, *inputs).findings


def test_a_mode_that_the_pair_lacks_writes_nothing():
    d = sample("float32", 1)
    with pytest.warns(OptilingWarning, match="no Cast from float16 to float32 in this mode"):
        assert_same(BENCHES[2201].run("no such mode", HALVES, d=d), d)
