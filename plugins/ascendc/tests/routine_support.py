"""A call of a library routine, with its inputs and what NumPy says that it gives."""

import re
from dataclasses import dataclass

import numpy as np

from bench import BYTES, Bench

UNTOUCHED = np.full(BYTES, 0x5A, "uint8")
_TYPES = {
    "f": "float",
    "h": "half",
    "bf": "bfloat16_t",
    "t": "bool",
    **{
        f"{sign[0]}{bits}": f"{sign}{bits}_t"
        for sign in ("int", "uint")
        for bits in (8, 16, 32, 64)
    },
}


def spelt(code):
    """`a.f` stands for `As<float>(a)`, `b.i16` for `As<int16_t>(b)`, and so on."""
    return re.sub(
        rf"\b([abcdw]|tiny)\.({'|'.join(_TYPES)})\b",
        lambda match: f"As<{_TYPES[match[2]]}>({match[1]})",
        code,
    )


@dataclass
class Case:
    row: str
    code: str
    inputs: list
    wanted: np.ndarray  # the start of `d`; masked elements stay as they were
    arch: int = 2201
    exact: bool = True
    before: np.ndarray | None = None

    def __str__(self):
        return f"{self.arch} {self.code}"


def benches_of(cases, preamble=""):
    return {
        arch: Bench({c.code: spelt(c.code) for c in cases if c.arch == arch}, arch, preamble)
        for arch in {case.arch for case in cases}
    }


def verify(benches, case):
    """The routine writes its result and nothing else. A finding would be a warning, which fails."""
    before = UNTOUCHED.copy()
    if case.before is not None:
        before[: case.before.nbytes] = case.before.view("uint8")
    after = benches[case.arch].run(case.code, *case.inputs, d=before)
    wanted = np.ma.ravel(case.wanted)
    size, dtype = wanted.nbytes, wanted.dtype
    wanted = np.where(np.ma.getmaskarray(wanted), before[:size].view(dtype), wanted.data)
    got = after[:size].view(dtype)
    if case.exact:
        np.testing.assert_array_equal(got, wanted)
    else:
        step = 2e-3 if dtype.itemsize == 2 else 4e-6
        np.testing.assert_allclose(got.astype(float), wanted.astype(float), step, step / 100)
    assert (after[size:] == before[size:]).all()
