"""CANN's tensor formats. A format is its name, with `:N` after it for a sub-format."""

from optiling._model.errors import unknown

FORMAT_CODES = {
    "NCHW": 0,
    "NHWC": 1,
    "ND": 2,
    "NC1HWC0": 3,
    "FRACTAL_Z": 4,
    "NC1C0HWPAD": 5,
    "NHWC1C0": 6,
    "FSR_NCHW": 7,
    "FRACTAL_DECONV": 8,
    "C1HWNC0": 9,
    "FRACTAL_DECONV_TRANSPOSE": 10,
    "FRACTAL_DECONV_SP_STRIDE_TRANS": 11,
    "NC1HWC0_C04": 12,
    "FRACTAL_Z_C04": 13,
    "CHWN": 14,
    "FRACTAL_DECONV_SP_STRIDE8_TRANS": 15,
    "HWCN": 16,
    "NC1KHKWHWC0": 17,
    "BN_WEIGHT": 18,
    "FILTER_HWCK": 19,
    "HASHTABLE_LOOKUP_LOOKUPS": 20,
    "HASHTABLE_LOOKUP_KEYS": 21,
    "HASHTABLE_LOOKUP_VALUE": 22,
    "HASHTABLE_LOOKUP_OUTPUT": 23,
    "HASHTABLE_LOOKUP_HITS": 24,
    "C1HWNCoC0": 25,
    "MD": 26,
    "NDHWC": 27,
    "FRACTAL_ZZ": 28,
    "FRACTAL_NZ": 29,
    "NCDHW": 30,
    "DHWCN": 31,
    "NDC1HWC0": 32,
    "FRACTAL_Z_3D": 33,
    "CN": 34,
    "NC": 35,
    "DHWNC": 36,
    "FRACTAL_Z_3D_TRANSPOSE": 37,
    "FRACTAL_ZN_LSTM": 38,
    "FRACTAL_Z_G": 39,
    "RESERVED": 40,
    "ALL": 41,
    "NULL": 42,
    "ND_RNN_BIAS": 43,
    "FRACTAL_ZN_RNN": 44,
    "NYUV": 45,
    "NYUV_A": 46,
    "NCL": 47,
    "FRACTAL_Z_WINO": 48,
    "C1HWC0": 49,
    "FRACTAL_NZ_C0_16": 50,
    "FRACTAL_NZ_C0_32": 51,
    "FRACTAL_NZ_C0_2": 52,
    "FRACTAL_NZ_C0_4": 53,
    "FRACTAL_NZ_C0_8": 54,
}
_BY_UPPER_NAME = {name.upper(): name for name in FORMAT_CODES}
_BY_CODE = {code: name for name, code in FORMAT_CODES.items()}
# These only name the axes of a row-major tensor, so they pass wherever ND does.
PLAIN_FORMATS = ("ND", "NCHW", "NHWC", "CHWN", "HWCN", "NDHWC", "NCDHW", "DHWCN", "NC", "NCL")


def block_axes(format: str) -> int:
    """How many of the last axes are those of a block, whose size the format fixes."""
    return 2 if format.startswith("FRACTAL") else int(format.endswith("C0"))


def parse_format(spelling: object) -> str:
    """The canonical name of a format given as `nchw`, `FORMAT_NCHW` or `FRACTAL_Z:2`."""
    text = str(spelling).strip().upper().removeprefix("GE::").removeprefix("FORMAT_")
    name, colon, sub_format = text.partition(":")
    if name not in _BY_UPPER_NAME or (colon and not sub_format.isdecimal()):
        raise unknown("format", spelling, FORMAT_CODES)
    name = _BY_UPPER_NAME[name]
    return f"{name}:{sub_format}" if sub_format.strip("0") else name


def format_code(spelling: object) -> int:
    """The `ge::Format` value of a format, with its sub-format in bits 8 to 23."""
    name, _, sub_format = parse_format(spelling).partition(":")
    return FORMAT_CODES[name] | (int(sub_format or 0) & 0xFFFF) << 8


def format_name(code: int) -> str:
    """The format that has this `ge::Format` value."""
    name, sub_format = _BY_CODE.get(code & 0xFF), code >> 8 & 0xFFFF
    if name is None:
        raise unknown("format code", code, (), f"accepted: 0 to {max(_BY_CODE)}")
    return f"{name}:{sub_format}" if sub_format else name
