import copy
import ctypes
import pickle
import struct
from collections.abc import Sequence
from typing import Annotated

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optiling
from optiling import Length, PluginError, Tiling, TilingRefused, layout_of, tiling_data
from records import EVERYTHING, Everything, Pair, nested

C_TYPES = {
    name: getattr(ctypes, f"c_{name}")
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
    for name in [f"{sign}int{bits}"]
}
C_TYPES |= {"float32": ctypes.c_float, "float64": ctypes.c_double}


def record_class(hints, **style):
    return tiling_data(**style)(type("Record", (), {"__annotations__": hints}))


def scalars(name):
    bits = 8 * ctypes.sizeof(C_TYPES[name])
    if name.startswith("float"):
        return st.floats(width=bits, allow_nan=False)
    low = 0 if name.startswith("u") else -(2 ** (bits - 1))
    return st.integers(low, low + 2**bits - 1)


@st.composite
def twin_records(draw, depth=1):
    """One of our records, and a ctypes structure with the same members and values."""
    hints, members, ours, theirs = {}, [], [], []
    for at in range(draw(st.integers(1, 5))):
        name = draw(st.sampled_from([*C_TYPES, *["nested"] * 2 * depth]))
        if name == "nested":
            value, c_value = draw(twin_records(depth - 1))
            hint, c_type = type(value), type(c_value)
        else:
            hint, c_type = getattr(optiling, name), C_TYPES[name]
            value = c_value = draw(scalars(name))
        for length in draw(st.lists(st.integers(1, 3), max_size=2)):
            hint, c_type = Sequence[hint], c_type * length
            value, c_value = (value,) * length, c_type(*[c_value] * length)
        lengths, inner = [], c_type
        while hasattr(inner, "_length_"):
            lengths.append(inner._length_)
            inner = inner._type_
        hints[f"f{at}"] = Annotated[hint, Length(*lengths)] if lengths else hint
        members.append((f"f{at}", c_type))
        ours.append(value)
        theirs.append(c_value)
    structure = type("Twin", (ctypes.Structure,), {"_fields_": members})
    return record_class(hints)(*ours), structure(*theirs)


@given(twin_records())
def test_a_plain_struct_has_the_bytes_that_c_gives_it(twins):
    record, structure = twins
    layout = layout_of(record)
    assert layout.pack(record) == bytes(structure)
    assert layout.unpack(bytes(structure)) == record


@pytest.mark.parametrize(
    ("style", "inner_size", "offsets", "size"),
    [
        ({"macro": True}, 16, [0, 8, 24, 32], 40),
        ({}, 12, [0, 4, 16, 24], 28),
        ({"pack": 1}, 10, [0, 1, 11, 17], 21),
        ({"align": 8}, 16, [0, 8, 24, 32], 40),
    ],
)
def test_nested_layouts(style, inner_size, offsets, size):
    record = nested("", **style)
    layout = layout_of(record)
    assert ([field.offset for field in layout.fields], layout.size) == (offsets, size)
    assert layout_of(record.inner).size == inner_size
    expected = bytearray(size)
    for offset, packed in zip(
        offsets,
        (b"\1", struct.pack("<IIH", 2, 3, 4), struct.pack("<3H", 5, 6, 7), struct.pack("<f", 0.5)),
        strict=True,
    ):
        expected[offset : offset + len(packed)] = packed
    assert layout.pack(record) == expected


def test_empty_records():
    assert layout_of(record_class({}, macro=True)).size == 0
    assert Tiling(record_class({})(), 0, 1).tiling_data == b"\0"


def test_short_arrays_are_filled_with_zeros_and_read_back_whole():
    result = Tiling(EVERYTHING, 0, 1)
    assert result.tiling_data == struct.pack(
        "<?7x6q5sxbxHbxH2xd", True, 1, -2, 3, 4, 0, 0, b"ab", -1, 65535, 0, 0, 0.25
    )
    assert result.fields == {
        "isSet": True,
        "grid": [[1, -2, 3], [4, 0, 0]],
        "nothing": [],
        "label": b"ab\0\0\0",
        "pairs": [{"low": -1, "high": 65535}, {"low": 0, "high": 0}],
        "odd_Name": 0.25,
    }


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"grid": [[0, 2**63]]}, TilingRefused, r"Everything.grid\[0\]\[1\] \(int64_t\)"),
        ({"grid": [[0] * 4]}, TilingRefused, r"grid\[0\] holds 3 entries, not 4"),
        ({"nothing": [[1]]}, TilingRefused, "nothing holds 0"),
        ({"label": b"abcdef"}, TilingRefused, "label holds 5"),
        ({"pairs": [Pair(0, -1)]}, TilingRefused, "-1 does not fit field Pair.high"),
        ({"is_set": 2}, TilingRefused, "isSet"),
        ({"grid": [[1.0]]}, PluginError, r"1.0 does not fit field Everything.grid\[0\]\[0\]"),
        ({"grid": 3}, PluginError, "grid is an array"),
        ({"label": "ab"}, PluginError, "label is an array of char"),
        ({"pairs": [None]}, PluginError, r"pairs\[0\]"),
    ],
)
def test_a_value_that_does_not_fit_names_its_field(change, error, message):
    with pytest.raises(error, match=message):
        Tiling(attrs.evolve(EVERYTHING, **change), 0, 1)


def test_floats_round_to_float32_and_do_not_overflow_in_silence():
    record = record_class({"scale": optiling.float32})
    assert Tiling(record(0.1), 0, 1).data.scale == 13421773 / 2**27
    with pytest.raises(TilingRefused, match=r"Record\.scale"):
        Tiling(record(1e39), 0, 1)


@pytest.mark.parametrize(
    ("hints", "style", "message"),
    [
        ({"a": int}, {}, "Record.a has no C type"),
        ({"a": Sequence[optiling.int8]}, {}, "needs one Length"),
        ({"a_b": bool, "aB": bool}, {}, "both aB"),
        ({"a": bool}, {"c_names": {"b": "c"}}, "no field"),
        ({"a": bool}, {"c_names": {"a": "x; int y"}}, "not a C identifier"),
        ({"a": bool}, {"pack": 3}, "pack must be"),
    ],
)
def test_bad_declarations(hints, style, message):
    with pytest.raises(PluginError, match=message):
        record_class(hints, **style)


@pytest.mark.parametrize(
    ("figures", "error", "message"),
    [
        ((0, 2**32), TilingRefused, "block_dim is 4294967296"),
        ((-1, 1), TilingRefused, "tiling_key"),
        ((0, 1.0), PluginError, "block_dim is 1.0"),
        ((0, 1, [-8]), TilingRefused, "a workspace is -8"),
        ((0, 1, 8), PluginError, "workspaces is 8"),
    ],
)
def test_launch_figures_must_fit_too(figures, error, message):
    with pytest.raises(error, match=message):
        Tiling(Pair(0, 0), *figures)


def test_a_result_cannot_be_changed():
    result = Tiling(EVERYTHING, 0, 1, [8])
    for target, name in ((result, "block_dim"), (result.data, "odd")):
        with pytest.raises(AttributeError):
            setattr(target, name, 2)
    result.fields["grid"][0][0] = 9
    assert result.data == Everything(
        True, ((1, -2, 3), (4, 0, 0)), (), b"ab\0\0\0", (Pair(-1, 65535), Pair(0, 0)), 0.25
    )


def test_a_result_survives_copying_and_equals_its_bare_bytes():
    result = Tiling(EVERYTHING, 3, 1)
    assert pickle.loads(pickle.dumps(result)).data == copy.deepcopy(result).data == result.data
    assert result == Tiling(result.tiling_data, 3, 1) != Tiling(result.tiling_data, 4, 1)


def test_words_merge_small_fields_and_drop_a_ragged_end():
    assert Tiling(struct.pack("<IIqI", 1, 1, -2, 9), 0, 1).words == "4294967297 -2 "
