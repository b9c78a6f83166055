"""The arithmetic that the operators share, for replay."""

from typing import Any


def rotate(heads: Any, cos: Any, sin: Any, width: int) -> Any:
    """`(x1, x2) * cos + (-x2, x1) * sin` for each head of `width`, with the rows of its token."""
    import numpy as np

    in_float32 = heads.dtype.name == "bfloat16"
    work = "float32" if in_float32 else heads.dtype
    cos, sin = (each.reshape(-1, 1, width).astype(work) for each in (cos, sin))
    x = heads.reshape(len(cos), -1, width).astype(work)
    first, second = np.split(x, 2, axis=-1)
    result = x * cos + np.concatenate([-second, first], axis=-1) * sin
    if in_float32:  # to nearest, with ties away from zero
        rounded = ((result.view("uint32") + 0x8000) & 0xFFFF0000).view("float32")
        result = np.where(np.isnan(result), result, rounded)
    return result.astype(heads.dtype).reshape(heads.shape)
