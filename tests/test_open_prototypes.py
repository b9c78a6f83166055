"""What a tiler that was not written in Python needs of prototypes, platforms and layouts."""

import pickle
import struct

import numpy as np
import pytest
from attrs import evolve

import optiling
from optiling import Attr, Call, Operand, Platform, PluginError, Tensor, Tiling, TilingRefused
from optiling.layouts import Member, format_code, format_name, from_offsets
from optiling.loading import OutputsNeeded
from support import B1, X, prototype

Y = Tensor((3,), "float32")


def test_outputs_that_cannot_be_inferred_are_the_callers_or_are_asked_for():
    blind = prototype(outputs=["y", "z"], infer_shapes=lambda call: [(8,), None])
    assert Call(blind, [X], [X, Y]).output_shape("z") == (3,)
    with pytest.raises(TilingRefused, match="accepted: the inferred"):
        Call(blind, [X], [Y, Y])
    with pytest.raises(OutputsNeeded, match=r"output z cannot be inferred.*--output"):
        Call(blind, [X]).output("y")
    assert Call(prototype(infer_shapes=lambda call: None), [X], [Y]).outputs == (Y,)


def test_inference_sees_the_platform_and_may_leave_the_dtype_open():
    open_dtype = prototype(
        dtypes=[("float32", "float32"), ("float32", "int8")],
        infer_shapes=lambda call: [(call.platform.vector_cores,)],
        infer_dtypes=lambda call: [None],
    )
    chip = optiling.platform(B1)
    assert Call(open_dtype, [X], platform=chip).outputs == (Tensor((48,), "float32"),)
    assert Call(open_dtype, [X], [Tensor((48,), "int8")], platform=chip).signature[1] == "int8"


def test_formats_go_with_their_row():
    rows = prototype(
        dtypes=["float32", "float16", "float16"], formats=["ND", "ND", ("FRACTAL_NZ", "NC1HWC0")]
    )
    assert Call(rows, [Tensor((8,), "float16", format="NCHW")]).output(0).format == "ND"
    assert Call(rows, [Tensor((8,), "float16", format="FRACTAL_NZ")]).output(0).format == "NC1HWC0"
    with pytest.raises(TilingRefused, match=r"formats are \(FRACTAL_NZ\).*\(ND\)"):
        Call(rows, [Tensor((8,), "float32", format="FRACTAL_NZ")])


def test_format_codes():
    codes = {"ND": 2, "C1HWNCoC0": 25, "FRACTAL_NZ_C0_2": 52, "FRACTAL_Z:3": 4 + 3 * 256}
    assert {name: format_code(name.lower()) for name in codes} == codes
    assert list(map(format_name, codes.values())) == list(codes)


def test_a_dynamic_output_declares_its_length():
    lists = prototype(
        inputs=[Operand("x", dynamic=True)],
        outputs=[Operand(n, dynamic=True, length_from=f) for n, f in (("y", "x"), ("z", "n"))],
        attrs=[Attr("n", int), Attr("mode", str, None)],
        infer_shapes=lambda call: [[()] * call.output_count(name) for name in "yz"],
    )
    call = Call(lists, [[X, X]], attrs={"n": 3})
    assert (list(map(len, call.outputs)), call.attr("mode")) == ([2, 3], None)


def test_a_small_array_brings_values_that_may_be_read():
    reads = prototype(inputs=[Operand("x", may_read_values=True)])
    inputs = [X, np.ones(2, "float32"), np.ones(5000, "float32")]
    assert [Call(reads, [x]).input(0).const_value for x in inputs] == [None, (1.0, 1.0), None]


def test_a_layout_from_offsets_reads_bytes_and_pickles():
    inner = from_offsets("ns::Inner<2>", [Member("lambda", "uint16_t", 0, (2,))], 4)
    members = [Member("tileNum", "int32_t", 1), Member("in", inner, 8), Member("flag", "bool", 0)]
    layout = from_offsets("Packed", members, 16)
    result = Tiling(struct.pack("<?i3x2H4x", True, -5, 6, 7), 0, 1, layout=layout)
    assert result.fields == {"flag": True, "tileNum": -5, "in": {"lambda": [6, 7]}}
    assert (result.data.tile_num, inner.c_type) == (-5, "ns_Inner_2")
    assert pickle.loads(pickle.dumps(result)).layout is layout
    assert pickle.loads(pickle.dumps(result.data)) == result.data
    with pytest.raises(PluginError, match="overlaps"):
        from_offsets("Union", [Member("a", "int64_t", 0), Member("b", "float", 4)], 8)


def test_layouts_with_no_keys_are_told_apart_by_size_or_name(cli, tmp_path):
    path = tmp_path / "op.py"
    path.write_text(
        "from optiling import *\nfrom optiling.layouts import *\n"
        "kinds = {'A': ('int32_t', 4), 'B': ('float', 4), 'C': ('int64_t', 8)}\n"
        "found = [from_offsets(n, [Member('v', t, 0)], size) for n, (t, size) in kinds.items()]\n"
        "tilers = impl_op_optiling(Prototype('Op', inputs=['x'], outputs=[], dtypes=['int8']))"
        ".tiling(len).possible_layouts(found)"
    )

    def decode(*words):
        return cli("decode", "Op", "--from", path, "--key", 0, "--json", *words)

    assert decode("0200000000000000").lines() == [{"layout": "C", "fields": {"v": 2}}]
    assert "give --struct: A (4 bytes), B (4 bytes)" in decode("0000803f").stderr
    assert decode("0000803f", "--struct", "B").lines()[0]["fields"] == {"v": 1.0}
    assert cli("header", "Op", "--from", path).stdout.count("struct alignas") == 3


def test_a_platform_file_keeps_its_raw_entries(tmp_path):
    path = tmp_path / "a,b=c.ini"
    path.write_text(
        "[version]\nNpuArch=2201\n[SoCInfo]\nai_core_cnt=4\n[AICoreSpec]\nub_size=64\nbt_size=9"
    )
    assert optiling.platform(path).resource("AICoreSpec", "bt_size") == "9"
    assert optiling.platform(str(path)).spelling() == str(path)
    assert optiling.platform(B1).resource("AICoreSpec", "bt_size") is None


@pytest.mark.parametrize(
    ("chip", "word"),
    [
        (optiling.platform(B1), B1),
        (optiling.platform(B1).limit_cores(8), f"{B1},vector_cores=8"),
        (Platform(vector_cores=0, ub_bytes=1), "vector_cores=0,ub_bytes=1"),
        (Platform(name="a,b=1", npu_arch=3510, vector_cores=2, ub_bytes=64), None),
        (evolve(optiling.platform(B1), npu_arch=None), None),
    ],
)
def test_every_platform_has_a_spelling(chip, word):
    assert optiling.platform(chip.spelling()) == chip
    assert word in (None, chip.spelling())


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("cores=4", "did you mean"),
        ("vector_cores=4", "needs ub_bytes"),
        (f"{B1},ub_bytes=x", "'x'"),
    ],
)
def test_bad_figures_are_named(word, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.platform(word)
