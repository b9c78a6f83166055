"""Rounding, and the hardware's fixed sizes. Unlike CANN's helpers, a zero divisor raises."""

import operator
import struct
from typing import Any

from optiling._model.errors import TilingRefused, brief

BLOCK_BYTES = 32
REGISTER_BYTES = 256
INT64_MAX = 2**63 - 1

_FLOAT32 = struct.Struct("<f")


def ceil_div(value: int, divisor: int) -> int:
    """`value / divisor`, rounded up."""
    return -(-value // divisor)


def align_up(value: int, multiple: int) -> int:
    """The least multiple of `multiple` that is not below `value`."""
    return -(-value // multiple) * multiple


def align_down(value: int, multiple: int) -> int:
    """The greatest multiple of `multiple` that is not above `value`."""
    return value // multiple * multiple


def to_float32(value: float) -> float:
    """The nearest float32, which is what a C `float` would hold."""
    try:
        rounded: float = _FLOAT32.unpack(_FLOAT32.pack(value))[0]
    except (OverflowError, struct.error):
        raise TilingRefused(f"{brief(value)} is beyond the range of float32") from None
    return rounded


def whole_number(value: Any, what: str, low: int = 0, high: int = INT64_MAX) -> int:
    """A caller's value as an `int`. NumPy's integers pass; floats and bools do not."""
    try:
        number = operator.index(value)
    except TypeError:
        pass
    else:
        if low <= number <= high and not isinstance(value, bool):
            return number
    raise TilingRefused(f"{what} is {brief(value)}; accepted: an integer from {low} to {high}")
