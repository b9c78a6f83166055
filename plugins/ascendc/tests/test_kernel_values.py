"""The values of vector instructions, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import optiling
from host_support import B1
from kernel_support import cases_of, with_tiler
from optiling import Attr, Tiling, tiling_data, uint32

pytestmark = pytest.mark.compiles
CASES = cases_of("values")
RNG = np.random.default_rng(0)
A, B = RNG.normal(0, 8, (2, 512)).astype("float32")
HALVES = RNG.normal(0, 100, (2, 1024)).astype("float16")
LONGS = RNG.integers(-(2**62), 2**62, (2, 256))
WORDS = LONGS[0].view("int32")
TIES = np.resize([0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 1.2, -1.7, 3e9, -3e9], 512).astype("float32")
NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)


@tiling_data
class ValuesData:
    which: uint32
    mode: uint32


@pytest.fixture(scope="module")
def run():
    registry = with_tiler(
        "values",
        "Values",
        lambda context: Tiling(ValuesData(*context.attrs.values()), 0, 1),
        inputs=["a", "b"],
        outputs=["y"],
        dtypes=["uint8"],
        attrs=[Attr("which", int), Attr("mode", int)],
    )

    def run(case, a, b, dtype, mode=0):
        inputs, attrs = (
            [a.view("uint8"), b.view("uint8")],
            {"which": CASES.index(case), "mode": mode},
        )
        return optiling.run("Values", inputs, attrs=attrs, soc=B1, registry=registry)["y"].view(
            dtype
        )

    return run


def padded(row):
    return [9, *row, 9, 9]


EXACT = {
    "add_half": (*HALVES, (HALVES[0] + HALVES[1])[:1000]),
    "divide": (A, B, (A / B)[:500]),
    "multiply_int64": (*LONGS, LONGS[0] * LONGS[1]),
    "shift_right": (WORDS, WORDS, WORDS >> 3),
    "axpy": (A, B, 2 * A + B),
    "by_pointer": (A, B, np.maximum(A, B)),
    "strided_repeats": (A, B, A.reshape(8, 8, 8)[:4, [0, 2]].reshape(4, 16) - B[:16]),
    "bit_mask": (A, B, np.where(np.arange(512) % 2, 2 * A, 0)),
    "counter_mask": (A, B, np.abs(A[:100])),
    "to_bfloat16": (A, B, A.astype(ml_dtypes.bfloat16)),
    "to_int8": (*HALVES, np.clip(np.rint(HALVES[0]), -128, 127).astype("int8")),
    "from_int64": (*LONGS, LONGS[0].astype("float32")),
    "from_half": (*HALVES, HALVES[0, :512].astype("float32")),
    "select": (A, B, np.where(A > 0, A, B)),
    "maximum": (A, B, np.array([A[:300].max().view("int32"), A[:300].argmax()], "int32")),
    "block_minima": (A, B, A.reshape(64, 8).min(1)),
    "pair_sums": (A, B, A[::2] + A[1::2]),
    "reverse": (A, B, A[::-1]),
    "odd_elements": (A, B, np.append(A[1::2], np.float32(1))),
    "spread": (A, B, A[:64].repeat(8)),
    "broadcast": (A, B, A[:16].repeat(32)),
    "transpose": (*HALVES, HALVES[0, :256].reshape(16, 16).T),
    "transpose_blocks": (A, B, A[:128].reshape(16, 8).T),
    "count_up": (A, B, np.arange(5, 517, dtype="int32")),
    "padded": (A, B, np.array(padded(A[:5]) + padded(A[8:13]), "float32")),
}
CLOSE = {
    "sigmoid": 1 / (1 + np.exp(-A.astype(float))),
    "sum": A[:300].sum(dtype=float, keepdims=True),
    "row_sums": A.reshape(8, 64)[:, :50].sum(1, dtype=float),
    "column_sums": A.reshape(16, 32).sum(0, dtype=float),
}


@pytest.mark.parametrize("case", EXACT)
def test_an_exact_instruction_writes_its_result_and_nothing_else(run, case):
    a, b, wanted = EXACT[case]
    assert run(case, a, b, "uint8").tobytes() == wanted.tobytes().ljust(2048, b"\0")


@pytest.mark.parametrize("case", CLOSE)
def test_an_instruction_that_rounds(run, case):
    wanted = np.pad(CLOSE[case], (0, 512 - len(CLOSE[case])))
    np.testing.assert_allclose(run(case, A, B, "float32"), wanted, rtol=1e-6)


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        (RINT, [0, 2, 2, 0, -2, -2, 1, -2]),
        (FLOOR, [0, 1, 2, -1, -2, -3, 1, -2]),
        (CEIL, [1, 2, 3, 0, -1, -2, 2, -1]),
        (ROUND, [1, 2, 3, -1, -2, -3, 1, -2]),
        (TRUNC, [0, 1, 2, 0, -1, -2, 1, -1]),
    ],
)
def test_a_cast_to_integers_rounds_and_saturates(run, mode, wanted):
    assert run("to_int32", TIES, B, "int32", mode)[:10].tolist() == [*wanted, 2**31 - 1, -(2**31)]


def test_a_cast_to_half_in_each_mode(run):
    x = (A * np.float32(10) ** RNG.integers(-9, 4, 512)).astype("float32")
    x[:4] = 2049, 2051, -2049, 1e6  # three ties, and an overflow
    with np.errstate(over="ignore"):
        nearest = x.astype("float16")
        below = np.where(nearest > x, np.nextafter(nearest, np.float16("-inf")), nearest)
        above = np.where(nearest < x, np.nextafter(nearest, np.float16("inf")), nearest)
    wanted = {
        NONE: nearest,
        FLOOR: below,
        CEIL: above,
        TRUNC: np.where(x > 0, below, above),
        ODD: np.where(below.view("uint16") % 2, below, above),
        ROUND: np.append(np.float16([2050, 2052, -2050]), nearest[3:]),
    }
    for mode, values in wanted.items():
        got = run("to_half", x, B, "float16", mode)[:512]
        assert (got == values)[np.isfinite(values) | (mode != ODD)].all(), mode


@pytest.mark.parametrize(
    ("mode", "compare"),
    list(enumerate([np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal])),
)
def test_a_comparison_gives_one_bit_for_each_element(run, mode, compare):
    a, b = np.rint(A / 8), np.append(np.rint(B[1:] / 8), np.float32("nan"))
    bits = np.unpackbits(run("compare", a, b, "uint8", mode)[:64], bitorder="little")
    assert (bits == compare(a, b)).all()


def test_every_case_of_the_kernel_is_used():
    assert {*EXACT, *CLOSE, "to_int32", "to_half", "compare"} == set(CASES)
