"""What a tiler knows of a tensor."""

import math
import numbers
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from attrs import field, frozen

from optiling._model.dtypes import DType, integer_range
from optiling._model.errors import TilingRefused, brief
from optiling._model.formats import parse_format
from optiling._model.integers import INT64_MAX, whole_number
from optiling._model.keyed import known_keys
from optiling._model.shapes import MAX_RANK, Shape, parse_shape

MAX_CONST_VALUES = 65536
_KEYS = ("shape", "dtype", "const_value", "format", "ori_shape", "ori_format")


@frozen(init=False, slots=False)
class Tensor:
    """A shape and a dtype, with `const_value` for an input whose values the tiler reads.

    `ori_shape` and `ori_format` are the logical ones; they default to those in memory.
    `elements` is the product of the shape.
    """

    shape: Shape
    dtype: DType
    const_value: tuple[Any, ...] | None
    format: str
    ori_shape: Shape
    ori_format: str
    elements: int = field(init=False, repr=False)
    # Worked out once, as 1-tuples that join without a copy: all that a result can depend on,
    # and the part of it that a prototype's signature does.
    _identity: tuple[Hashable] = field(init=False, repr=False, eq=False)
    _kind: tuple[Hashable] = field(init=False, repr=False, eq=False)

    def __init__(
        self,
        shape: Sequence[int],
        dtype: object,
        const_value: object = None,
        *,
        format: str = "ND",
        ori_shape: Sequence[int] | None = None,
        ori_format: str | None = None,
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
        ori_format = format if ori_format is None else parse_format(ori_format)
        ori_shape = shape if ori_shape is None else parse_shape(ori_shape, "ori_shape")
        kind: Hashable = dtype
        if values is not None or format != "ND":
            kind = (dtype, format, values is not None)
        identity: Hashable = (shape, kind)
        if values is not None or ori_shape != shape or ori_format != format:
            # The repr tells 0.0 from -0.0, which compare equal.
            identity = (shape, kind, ori_shape, ori_format, repr(values))
        self.__dict__.update(
            shape=shape,
            dtype=dtype,
            const_value=values,
            format=format,
            ori_shape=ori_shape,
            ori_format=ori_format,
            elements=elements,
            _identity=(identity,),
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
    if hasattr(given, "shape") and hasattr(given, "dtype"):
        tensor = Tensor(given.shape, given.dtype)
        if with_values and hasattr(given, "tolist"):
            _limit_values(tensor.elements)
            return Tensor(tensor.shape, tensor.dtype, given.tolist())
        return tensor
    if isinstance(given, Mapping):
        return Tensor(**known_keys(given, _KEYS, required=("shape", "dtype")))
    raise TilingRefused(f"{brief(given)} is no tensor; accepted: anything with a shape and a dtype")


def _limit_values(count: int) -> None:
    if count > MAX_CONST_VALUES:
        raise TilingRefused(f"const_value has {count} values; accepted: {MAX_CONST_VALUES} at most")


def _flatten(values: Any, depth: int = 0) -> Iterator[Any]:
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, list | tuple | range) and depth < MAX_RANK:
        _limit_values(len(values))
        for value in values:
            yield from _flatten(value, depth + 1)
    else:
        yield values


def _parse_values(given: object, dtype: DType, elements: int) -> tuple[Any, ...]:
    _limit_values(elements)
    values = list(_flatten(given))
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
