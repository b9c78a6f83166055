"""Ascend910B and Ascend910_93 have the block rule of all foreach operators."""

from collections.abc import Mapping
from typing import Any

from optiling.strategies.foreach import Foreach, Variant

INPUTS: Mapping[str, Any] = {"x1": "list", "x2": "list", "alpha": "one"}
NATIVE = Variant(["float16", "float32", "int32"], parts=6)


def widened(dtype: str, alpha: str, align: int) -> Variant:
    """Of 60 parts, 9 go to each of six queue buffers and 2 are scratch for the wider type."""
    dtypes = [(dtype, dtype, alpha, dtype)]
    return Variant(dtypes, parts=60, align=align, queue_parts=9, scratch_parts=2)


BFLOAT16 = widened("bfloat16", "float32", align=64)
OPERATOR = Foreach(
    "ForeachAddList",
    inputs=INPUTS,
    variants=[
        NATIVE,
        BFLOAT16,
        widened("int16", "int32", align=64),
        widened("int8", "int32", align=128),
        widened("uint8", "int32", align=128),
    ],
)
