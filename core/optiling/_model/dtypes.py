"""CANN's element types, under its spellings and the ones that people type."""

import enum
import functools
import re

from optiling._model.errors import unknown


class DType(str, enum.Enum):
    """A `ge::DataType`. It equals its name, so `x.dtype == "float16"` works.

    `code` is CANN's enum value. `bits` is the size of an element, and `bytes` that size in
    whole bytes: 0 for the types narrower than a byte and for those that have no size.
    """

    _value_: str
    code: int
    bits: int
    bytes: int

    def __new__(cls, name: str, code: int, bits: int) -> "DType":
        member = str.__new__(cls, name)
        member._value_ = name
        member.code, member.bits, member.bytes = code, bits, bits // 8
        return member

    FLOAT32 = "float32", 0, 32
    FLOAT16 = "float16", 1, 16
    INT8 = "int8", 2, 8
    INT32 = "int32", 3, 32
    UINT8 = "uint8", 4, 8
    INT16 = "int16", 6, 16
    UINT16 = "uint16", 7, 16
    UINT32 = "uint32", 8, 32
    INT64 = "int64", 9, 64
    UINT64 = "uint64", 10, 64
    FLOAT64 = "float64", 11, 64
    BOOL = "bool", 12, 8
    STRING = "string", 13, 0
    DUAL_SUB_INT8 = "dual_sub_int8", 14, 8
    DUAL_SUB_UINT8 = "dual_sub_uint8", 15, 8
    COMPLEX64 = "complex64", 16, 64
    COMPLEX128 = "complex128", 17, 128
    QINT8 = "qint8", 18, 8
    QINT16 = "qint16", 19, 16
    QINT32 = "qint32", 20, 32
    QUINT8 = "quint8", 21, 8
    QUINT16 = "quint16", 22, 16
    RESOURCE = "resource", 23, 64
    STRING_REF = "string_ref", 24, 0
    DUAL = "dual", 25, 40
    VARIANT = "variant", 26, 64
    BFLOAT16 = "bfloat16", 27, 16
    UNDEFINED = "undefined", 28, 0
    INT4 = "int4", 29, 4
    UINT1 = "uint1", 30, 1
    INT2 = "int2", 31, 2
    UINT2 = "uint2", 32, 2
    COMPLEX32 = "complex32", 33, 32
    HIFLOAT8 = "hifloat8", 34, 8
    FLOAT8_E5M2 = "float8_e5m2", 35, 8
    FLOAT8_E4M3FN = "float8_e4m3fn", 36, 8
    FLOAT8_E8M0 = "float8_e8m0", 37, 8
    FLOAT6_E3M2 = "float6_e3m2", 38, 6
    FLOAT6_E2M3 = "float6_e2m3", 39, 6
    FLOAT4_E2M1 = "float4_e2m1", 40, 4
    FLOAT4_E1M2 = "float4_e1m2", 41, 4
    HIFLOAT4 = "hifloat4", 42, 4

    def __str__(self) -> str:
        return self._value_

    def __repr__(self) -> str:
        return repr(self.value)

    @staticmethod
    def parse(spelling: object) -> "DType":
        """The type that a name (`fp16`, `DT_FLOAT16`) or a NumPy or PyTorch dtype stands for."""
        try:
            return _parse(spelling)
        except TypeError:  # unhashable, so no dtype of any library
            raise unknown("dtype", spelling, DType) from None

    @staticmethod
    def from_code(code: int) -> "DType":
        """The type with this `ge::DataType` value."""
        if code not in _BY_CODE:
            codes = ", ".join(f"{dtype.code} ({dtype})" for dtype in DType)
            raise unknown("dtype code", code, (), f"accepted: {codes}")
        return _BY_CODE[code]


_BY_CODE = {dtype.code: dtype for dtype in DType}
_BY_NAME = {str(dtype): dtype for dtype in DType} | {
    "float": DType.FLOAT32,
    "fp32": DType.FLOAT32,
    "half": DType.FLOAT16,
    "fp16": DType.FLOAT16,
    "bf16": DType.BFLOAT16,
    "double": DType.FLOAT64,
    "fp64": DType.FLOAT64,
    "bool_": DType.BOOL,
    "float8_e8m0fnu": DType.FLOAT8_E8M0,
    "float6_e3m2fn": DType.FLOAT6_E3M2,
    "float6_e2m3fn": DType.FLOAT6_E2M3,
    "float4_e2m1fn": DType.FLOAT4_E2M1,
}


@functools.lru_cache(maxsize=256, typed=True)
def _parse(spelling: object) -> DType:
    name = str(getattr(spelling, "__name__", spelling)).strip()
    dtype = _BY_NAME.get(re.sub(r"^((ge::)?dt_|torch\.|numpy\.|np\.)", "", name.lower()))
    if dtype is None:
        raise unknown("dtype", name, DType)
    return dtype


def integer_range(integer: str) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    dtype = DType.parse(integer)
    low = 0 if dtype.startswith("u") else -(2 ** (dtype.bits - 1))
    return low, low + 2**dtype.bits - 1
