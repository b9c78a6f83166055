"""The figures by which one foreach operator differs from another."""

from collections.abc import Sequence
from typing import Literal

from attrs import field, frozen

Kind = Literal["list", "one", "per_tensor"]
Wrap = Literal["tile16", "offset32", "write32"]

_DTYPES_BY_KEY = (
    *("float16", "float32", "int32", "bfloat16", "int16", "uint16"),
    *("int8", "uint8", "uint32", "int64", "float64", "bool"),
)
# By the dtypes of the lists and of the output.
KEYS = {(dtype, dtype): key for key, dtype in enumerate(_DTYPES_BY_KEY, 1)} | {
    ("float32", "float16"): 13,
    ("float16", "float32"): 14,
    ("float32", "bfloat16"): 15,
    ("bfloat16", "float32"): 16,
}


@frozen
class Variant:
    """The figures that some combinations of `dtypes` share, each as in a `Prototype`.

    The tiler takes `reserved` bytes off the UB, divides the rest into `parts`, takes off `minus`,
    and rounds down to `align`. That is the unit.

    The kernel has `depth` buffers of `queue_parts` units for each list, and for the output if it
    has a `y_queue`. Beside them lie `scratch_parts` units, `fixed_bytes`, and a mask with a block
    for every `mask_per` bytes of a unit.
    """

    dtypes: Sequence[str | Sequence[str]]
    parts: int = field(kw_only=True)
    reserved: int = field(default=0, kw_only=True)
    minus: int = field(default=0, kw_only=True)
    align: int = field(default=32, kw_only=True)
    depth: int = field(default=2, kw_only=True)
    y_queue: bool = field(default=True, kw_only=True)
    queue_parts: int = field(default=1, kw_only=True)
    scratch_parts: int = field(default=0, kw_only=True)
    fixed_bytes: int = field(default=0, kw_only=True)
    mask_per: int = field(default=0, kw_only=True)
