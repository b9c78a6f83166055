"""The forms of a lane-wise instruction, in C++ and as indices for NumPy."""

import ml_dtypes
import numpy as np

from bench import BYTES

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
C_TYPES = {"float16": "half", "float32": "float", "float64": "double"}
COUNT, MASK, BIT_MASK, COUNTER = FORMS = range(4)
ELEMENTS, LANES, REPEATS = 150, 27, 3
BITS = 0x69A5_F0F0_0000_FFF3, 0x8000_0000_00FF_0005
# The block and the repeat stride of the destination and of each source.
STRIDES = (2, 17), (1, 9), (0, 1)
UNARY = "{2, 1, 17, 9}"
BINARY = "{2, 1, 0, 17, 9, 1}"


def c_type(dtype):
    name = np.dtype(dtype).name
    return C_TYPES.get(name, name if name.startswith("complex") else f"{name}_t")


def tensor(name, dtype):
    return f"As<{c_type(dtype)}>({name})"


def in_each_form(name, types, operands, strides=None):
    """Statements that make the call in the form that `mode` gives. Without `strides` there is only
    the count form. `types` are the template's arguments before isSetMask."""
    if strides is None:
        return f"{name}({operands}, {ELEMENTS});"
    return f"""uint64_t bits[] = {{{BITS[0]}u, {BITS[1]}u}};
      if (mode == {COUNT}) {name}({operands}, {ELEMENTS});
      if (mode == {MASK}) {name}({operands}, {LANES}, {REPEATS}, {strides});
      if (mode == {BIT_MASK}) {name}({operands}, bits, {REPEATS}, {strides});
      if (mode == {COUNTER}) {{
        SetMaskCount();
        SetVectorMask<float, MaskMode::COUNTER>({ELEMENTS});
        {name}<{types}, false>({operands}, MASK_PLACEHOLDER, 1, {strides});
        SetMaskNorm();
        ResetMask();
      }}"""


def walk(form, width):
    """The numbers of the lanes that a form uses, if a repeat has `width`."""
    if form in (COUNT, COUNTER):
        return np.arange(ELEMENTS)
    bits = (1 << LANES) - 1 if form == MASK else BITS[0] | BITS[1] << 64
    return np.array([lane for lane in range(REPEATS * width) if bits >> lane % width & 1])


def places(form, width, dtype, strides, lanes=None):
    """Where those lanes, or the given ones, lie in an operand."""
    lanes = walk(form, width) if lanes is None else lanes
    if form == COUNT:
        return lanes
    in_block = 32 // np.dtype(dtype).itemsize
    repeat, lane = np.divmod(lanes, width)
    return (repeat * strides[1] + lane // in_block * strides[0]) * in_block + lane % in_block


def sample(dtype, seed):
    """A whole tensor. Integers take their full range."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(0, 256, BYTES, "uint8").view(dtype)
    values = rng.normal(0, 3, (2, BYTES // dtype.itemsize))
    return (values[0] + 1j * values[1] if dtype.kind == "c" else values[0]).astype(dtype)


def assert_same(got, wanted):
    """Bit for bit, but any NaN will do for another."""
    wanted = np.asarray(wanted)
    got = got.view(wanted.dtype)[: len(wanted)]
    if wanted.dtype.kind in "iu":
        np.testing.assert_array_equal(got, wanted)
        return
    with np.errstate(invalid="ignore"):
        got, wanted = got.astype(float), wanted.astype(float)
    np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(*(np.signbit(x) & ~np.isnan(x) for x in (got, wanted)))


def findings_of(report):
    """Without the note that every report on an older architecture has."""
    found = (each for each in report.findings if "otherwise than 2201" not in each.message)
    return {(each.rule, each.severity) for each in found}
