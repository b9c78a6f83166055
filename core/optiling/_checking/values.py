"""The arrays that go into a run, and those that come out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optiling._checking.extras import narrow_types
from optiling._model.dtypes import DType
from optiling._model.errors import TilingRefused
from optiling.schedule import Region, Site

Array = NDArray[Any]
# For each input of the prototype, its tensors' arrays: none, one or several.
Inputs = list[list[Array]]
LastWrite = tuple[int | None, str | None, Site | None]
_ML_NAMES = {DType.FLOAT8_E8M0: "float8_e8m0fnu", DType.FLOAT4_E2M1: "float4_e2m1fn"}
_NUMPYS_OWN = {np.dtype(code).name for code in np.typecodes["All"]}


class Output(NamedTuple):
    """What a run left in one output tensor, flat.

    `written()` marks the elements that it wrote, and `writer_of` gives the core, tile and site of
    an element's last write. Both take time, and a plain run needs neither.
    """

    region: Region
    values: Array
    written: Callable[[], Array]
    writer_of: Callable[[int], LastWrite] = lambda element: (None, None, None)


def numpy_dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is DType.COMPLEX32:
        return np.dtype(np.uint32)  # NumPy has no such type, so its bits stand in
    if dtype in _NUMPYS_OWN:
        return np.dtype(str(dtype))
    try:
        return np.dtype(getattr(narrow_types(), _ML_NAMES.get(dtype, dtype), None) or str(dtype))
    except TypeError:
        raise TilingRefused(f"replay has no NumPy type for {dtype}") from None


def is_float(array: Array) -> bool:
    """Whether it holds real or complex floats, of NumPy's own types or of ml_dtypes'."""
    return array.dtype.kind == "c" or "float" in array.dtype.name


def float_info(array: Array) -> Any:
    return (np if array.dtype.name in _NUMPYS_OWN else narrow_types()).finfo(array.dtype)
