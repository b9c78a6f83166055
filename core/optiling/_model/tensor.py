"""What a tiler knows of a tensor."""

import math
import numbers
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from attrs import field, frozen

from optiling._model.dtypes import DType, integer_range
from optiling._model.errors import OptilingWarning, TilingRefused, brief, unknown
from optiling._model.formats import parse_format
from optiling._model.integers import INT64_MAX, whole_number
from optiling._model.keyed import known_keys
from optiling._model.shapes import MAX_RANK, Shape, parse_shape

MAX_CONST_VALUES = 65536
TENSOR_KEYS = (
    *("shape", "dtype", "const_value", "format", "ori_shape", "ori_format"),
    *("value_range", "special"),
)
# The kinds of special values that may be mixed into an input's.
SPECIAL_VALUES = ("nan", "inf", "zero", "large")


@frozen(init=False, slots=False)
class Tensor:
    """A shape and a dtype, with `const_value` for an input whose values the tiler reads.

    `ori_shape` and `ori_format` are the logical ones; they default to those in memory.
    `elements` is the product of the shape. `value_range` has the lowest and the highest legal
    value of an input, for those who make its values up; tilers never see it. They also mix
    in the `special` values, if these are named: `nan`, `inf`, `zero` or `large`.
    """

    shape: Shape
    dtype: DType
    const_value: tuple[Any, ...] | None
    format: str
    value_range: tuple[float, float] | None = field(repr=False)
    special: str | None = field(repr=False)
    ori_shape: Shape = field(init=False)
    ori_format: str = field(init=False)
    elements: int = field(init=False, repr=False)
    # `attrs.evolve` passes these on, so that what was left out follows the new shape or format.
    _given_ori_shape: Shape | None = field(alias="ori_shape", repr=False, eq=False)
    _given_ori_format: str | None = field(alias="ori_format", repr=False, eq=False)
    # Parts of keys, worked out once: all that a result can depend on, and what a prototype checks.
    _identity: tuple[Shape, Hashable] = field(init=False, repr=False, eq=False)
    _kind: tuple[Hashable] = field(init=False, repr=False, eq=False)

    __match_args__ = ("shape", "dtype", "const_value", "format", "ori_shape", "ori_format")

    def __init__(
        self,
        shape: Sequence[int],
        dtype: object,
        const_value: object = None,
        *,
        format: str = "ND",
        ori_shape: Sequence[int] | None = None,
        ori_format: str | None = None,
        value_range: Sequence[float] | None = None,
        special: str | None = None,
    ) -> None:
        shape = parse_shape(shape)
        dtype = DType.parse(dtype)
        elements = math.prod(shape)
        if elements > INT64_MAX or elements * dtype.bytes > INT64_MAX:
            raise TilingRefused(
                f"shape {list(shape)} of {dtype} has a size past int64;"
                f" accepted: at most {INT64_MAX} elements and as many bytes"
            )
        values = None if const_value is None else _parse_values(const_value, dtype, elements)
        format = "ND" if format == "ND" else parse_format(format)
        kind: Hashable = dtype
        if values is not None or format != "ND":
            kind = (dtype, format, values is not None)
        identity = kind
        if ori_shape is not None or ori_format is not None or values is not None:
            ori_shape = None if ori_shape is None else parse_shape(ori_shape, "ori_shape")
            ori_format = None if ori_format is None else parse_format(ori_format)
            # The repr tells 0.0 from -0.0, which compare equal.
            identity = (kind, ori_shape, ori_format, repr(values))
        self.__dict__.update(
            shape=shape,
            dtype=dtype,
            const_value=values,
            format=format,
            value_range=None if value_range is None else _parse_range(value_range),
            special=None if special is None else _parse_special(special, dtype, values),
            ori_shape=shape if ori_shape is None else ori_shape,
            ori_format=ori_format or format,
            elements=elements,
            _given_ori_shape=ori_shape,
            _given_ori_format=ori_format,
            _identity=(shape, identity),
            _kind=(kind,),
        )

    @property
    def rank(self) -> int:
        """The number of axes: 0 for a scalar."""
        return len(self.shape)

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


def as_tensor(given: Any, with_values: bool = False) -> Tensor:
    """A `Tensor` from one, from a mapping as in a case file, or from an array of any library."""
    if isinstance(given, Tensor):
        return given
    try:
        shape, dtype = getattr(given, "shape", None), getattr(given, "dtype", None)
        if shape is not None and dtype is not None:
            tensor = Tensor(shape, dtype)
            if with_values and hasattr(given, "tolist"):
                return Tensor(tensor.shape, tensor.dtype, given)
            return tensor
    except RuntimeError as error:  # PyTorch's, for a nested tensor or a symbolic extent
        raise TilingRefused(f"its shape cannot be read: {_first_line(error)}") from None
    if isinstance(given, Mapping):
        return Tensor(**known_keys(given, TENSOR_KEYS, required=("shape", "dtype")))
    raise TilingRefused(f"{brief(given)} is no tensor; accepted: anything with a shape and a dtype")


def is_dense(array: Any) -> bool:
    """Whether an array lies in memory row after row, as far as its library tells."""
    if hasattr(array, "is_contiguous"):
        try:
            return bool(array.is_contiguous())
        except RuntimeError:  # a sparse tensor
            return False
    return bool(getattr(getattr(array, "flags", None), "c_contiguous", True))


def warn_if_strided(array: Any, name: str) -> None:
    if not is_dense(array):
        warnings.warn(
            f"{name} is not contiguous, but is tiled as if it were; give the kernel a dense copy",
            OptilingWarning,
            stacklevel=2,
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _limit_values(count: int) -> None:
    if count > MAX_CONST_VALUES:
        raise TilingRefused(f"const_value has {count} values; accepted: {MAX_CONST_VALUES} at most")


def _plain(value: Any) -> Any:
    """An array or a library's number as Python's own lists and numbers."""
    if not hasattr(value, "tolist"):
        return value
    _limit_values(math.prod(getattr(value, "shape", ())))
    try:
        return value.tolist()
    except Exception as error:  # a meta, fake or traced tensor; each library has its own error
        raise TilingRefused(
            f"its values cannot be read ({_first_line(error)}); give them as const_value"
        ) from None


def _flatten(given: Any) -> list[Any]:
    """One level at a time, so that too many values are refused before they are copied."""
    values = [_plain(given)]
    for _ in range(MAX_RANK):
        if not any(isinstance(each, list | tuple | range) for each in values):
            break
        rows = [each if isinstance(each, list | tuple | range) else [each] for each in values]
        _limit_values(sum(map(len, rows)))
        values = [_plain(each) for row in rows for each in row]
    return values


def _parse_range(given: Any) -> tuple[float, float]:
    if isinstance(given, list | tuple) and len(given) == 2:
        low, high = given
        if all(type(each) in (int, float) and abs(each) < 1e308 for each in given) and low <= high:
            return low, high
    raise TilingRefused(f"value_range is {brief(given)}; accepted: two finite numbers, low to high")


def _parse_special(given: object, dtype: DType, values: object) -> str:
    kind = str(given).strip().lower()
    if kind not in SPECIAL_VALUES:
        raise unknown("special value", given, SPECIAL_VALUES)
    if values is not None:
        raise TilingRefused("a tensor with a const_value takes no special values")
    if kind in ("nan", "inf") and not ("float" in dtype or "complex" in dtype):
        raise TilingRefused(f"{dtype} has no {kind}; accepted as its special values: zero or large")
    return kind


def _parse_values(given: object, dtype: DType, elements: int) -> tuple[Any, ...]:
    _limit_values(elements)
    values = _flatten(given)
    if len(values) != elements:
        raise TilingRefused(
            f"const_value {brief(values)} has {len(values)} values, but the shape holds {elements}"
        )
    if dtype.startswith(("int", "uint")):
        low, high = integer_range(dtype)
        return tuple(whole_number(value, "an entry of const_value", low, high) for value in values)
    convert = bool if dtype is DType.BOOL else float
    try:
        if all(isinstance(value, numbers.Real) for value in values):
            return tuple(map(convert, values))
    except OverflowError:
        pass
    raise TilingRefused(f"const_value is {brief(values)}; accepted: real numbers that fit {dtype}")
