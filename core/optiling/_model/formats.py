"""CANN's tensor formats. A format is its name, with `:N` after it for a sub-format."""

from optiling._model.errors import unknown

FORMAT_CODES = {
    "NCHW": 0,
    "NHWC": 1,
    "ND": 2,
    "NC1HWC0": 3,
    "FRACTAL_Z": 4,
    "NC1HWC0_C04": 12,
    "FRACTAL_Z_C04": 13,
    "CHWN": 14,
    "HWCN": 16,
    "NDHWC": 27,
    "FRACTAL_NZ": 29,
    "NCDHW": 30,
    "DHWCN": 31,
    "NDC1HWC0": 32,
    "FRACTAL_Z_3D": 33,
    "NC": 35,
    "RESERVED": 40,
    "ALL": 41,
    "NULL": 42,
    "NCL": 47,
    "FRACTAL_NZ_C0_16": 50,
    "FRACTAL_NZ_C0_32": 51,
}
# These only name the axes of a row-major tensor, so they pass wherever ND does.
PLAIN_FORMATS = ("ND", "NCHW", "NHWC", "CHWN", "HWCN", "NDHWC", "NCDHW", "DHWCN", "NC", "NCL")


def parse_format(spelling: object) -> str:
    """The canonical name of a format given as `nchw`, `FORMAT_NCHW` or `FRACTAL_Z:2`."""
    text = str(spelling).strip().upper().removeprefix("GE::").removeprefix("FORMAT_")
    name, colon, sub_format = text.partition(":")
    if name not in FORMAT_CODES or (colon and not sub_format.isdecimal()):
        raise unknown("format", spelling, FORMAT_CODES)
    return text if sub_format.strip("0") else name
