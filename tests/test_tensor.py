from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import optiling
from optiling import DType, Tensor, TilingRefused
from support import B1, PR


@pytest.mark.parametrize(
    "spelling",
    [
        "float16",
        "fp16",
        "half",
        "DT_FLOAT16",
        "ge::DT_FLOAT16",
        "torch.float16",
        " Float16 ",
        np.float16,
        np.dtype("f2"),
    ],
)
def test_spellings_of_a_dtype(spelling):
    assert DType.parse(spelling) is DType.FLOAT16


@pytest.mark.parametrize(
    ("spelling", "code", "bits"),
    [
        ("DT_FLOAT", 0, 32),
        ("DT_BF16", 27, 16),
        (ml_dtypes.bfloat16, 27, 16),
        ("double", 11, 64),
        ("torch.bool", 12, 8),
        ("int4", 29, 4),
        ("complex32", 33, 32),
        ("uint1", 30, 1),
    ],
)
def test_codes_and_sizes_are_canns(spelling, code, bits):
    dtype = DType.parse(spelling)
    assert (dtype.code, dtype.bits) == (code, bits)
    assert DType.from_code(code) is dtype


def test_a_dtype_prints_as_its_name():
    assert f"{DType.BFLOAT16}" == str(DType.BFLOAT16) == "bfloat16"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((2,), "flaot16"), "did you mean float16"),
        (((2,), ["float16"]), "unknown dtype"),
        (((2, -1), "int8"), r"dim 1 of shape \[2, -1\] is -1"),
        (((2.0,), "int8"), "is 2.0; accepted: an integer"),
        (((True,), "int8"), "is True"),
        (("23", "int8"), "accepted: a list of integers"),
        ((5, "int8"), "accepted: a list of integers"),
        ((np.array(5), "int8"), "accepted: a list of integers"),
        (((1,) * 26, "int8"), "rank 26; accepted: rank 25"),
        (((2**32, 2**31), "int8"), "past int64"),
        (((2**61,), "float32"), "past int64"),
        (((0, 10**5000), "int8"), "an integer of 16610 bits"),
        (((2,), "int32", [1]), "has 1 values, but the shape holds 2"),
        (((1,), "int32", [2**31]), "to 2147483647"),
        (((1,), "int32", [1.5]), "is 1.5"),
        (((1,), "float32", ["1"]), "real numbers"),
        (((2**20,), "int32", [0]), "65536 at most"),
    ],
)
def test_bad_tensors_are_refused(arguments, message):
    with pytest.raises(TilingRefused, match=message):
        Tensor(*arguments)


def test_limits_themselves_pass():
    assert Tensor((1,) * 25, "int8").elements == 1
    assert Tensor((2**63 - 1,), "int8").elements == 2**63 - 1


def test_values_and_formats_are_normalised():
    tensor = Tensor(np.array([2, 2]), "int64", np.arange(4).reshape(2, 2), format="format_nchw")
    assert (tensor.shape, tensor.const_value) == ((2, 2), (0, 1, 2, 3))
    assert (tensor.format, tensor.ori_format, tensor.ori_shape) == ("NCHW", "NCHW", (2, 2))
    assert Tensor((), "int8", format="fractal_z:2").format == "FRACTAL_Z:2"


def test_anything_with_a_shape_and_a_dtype_is_a_tensor():
    class Size(tuple):
        pass

    expected = optiling.tile("Sigmoid", [Tensor((3, 70000), "float16")], soc=B1)
    for given in (
        np.zeros((3, 70000), "float16"),
        SimpleNamespace(shape=Size((3, 70000)), dtype="torch.float16"),
    ):
        assert optiling.tile("Sigmoid", [given], soc=B1) == expected


def test_an_array_gives_its_values_to_a_value_dependent_input():
    x = Tensor((4096, 768), "float16")
    assert optiling.tile("ReduceSum", [x, np.array([0])], soc=PR).tiling_key == 23633
    assert optiling.tile("ReduceSum", [x, np.array([1])], soc=PR).data.out_size == 4096
