"""An operator's typed attributes."""

import numbers
import operator
import typing
from collections.abc import Callable
from typing import Any, Final

from attrs import field, frozen

from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, brief, listed
from optiling._model.integers import INT64_MAX, to_float32, whole_number

MAX_LIST_LENGTH = 4096
_REQUIRED: Final[Any] = object()


def _as_int(value: Any, what: str) -> int:
    return whole_number(value, what, -INT64_MAX - 1)


def _as_float(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise TilingRefused(f"{what} is {brief(value)}; accepted: a number")
    try:
        return to_float32(value)  # type: ignore[arg-type]
    except TilingRefused as error:
        raise TilingRefused(f"{what}: {error}") from None


def _as_bool(value: Any, what: str) -> bool:
    if not isinstance(value, bool) and str(getattr(value, "dtype", "")) != "bool":
        raise TilingRefused(f"{what} is {brief(value)}; accepted: true or false")
    return bool(value)


def _as_str(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise TilingRefused(f"{what} is {brief(value)}; accepted: a string")
    return value


def _as_dtype(value: Any, what: str) -> DType:
    try:
        if hasattr(value, "__index__") and not isinstance(value, (bool, type)):
            return DType.from_code(operator.index(value))
        return DType.parse(value)
    except (TilingRefused, TypeError) as error:
        raise TilingRefused(f"{what}: {error}") from None


_Converter = Callable[[Any, str], Any]
_CONVERTERS: dict[Any, _Converter] = {
    int: _as_int,
    float: _as_float,
    bool: _as_bool,
    str: _as_str,
    DType: _as_dtype,
}


def _converter(kind: Any) -> _Converter:
    if typing.get_origin(kind) is not list:
        if kind not in _CONVERTERS:
            raise PluginError(
                f"no attribute can be a {kind}; accepted: int, float, bool, str, DType, list[...]"
            )
        return _CONVERTERS[kind]
    convert_item = _converter(*typing.get_args(kind))

    def convert(value: Any, what: str) -> tuple[Any, ...]:
        items = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(items, list | tuple):
            items = [items]
        if len(items) > MAX_LIST_LENGTH:
            raise TilingRefused(
                f"{what} has {len(items)} entries; accepted: {MAX_LIST_LENGTH} at most"
            )
        return tuple([convert_item(item, f"an entry of {what}") for item in items])

    return convert


@frozen
class Attr:
    """An attribute. Without a `default` it is required; `choices` lists its legal values.

    `type` is `int`, `float`, `bool`, `str`, `DType` or a `list[...]` of these. The tiler gets a
    float rounded to float32, a list as a tuple, and a `DType` whether a name or a code was given.
    With a default of `None` it is optional, and the tiler gets `None` where it is left out.
    """

    name: str
    type: Any
    default: Any = _REQUIRED
    choices: tuple[Any, ...] = field(default=(), kw_only=True, converter=tuple[Any, ...])
    _convert: _Converter = field(init=False, repr=False, eq=False)

    @_convert.default
    def _choose_converter(self) -> _Converter:
        return _converter(self.type)

    @property
    def required(self) -> bool:
        """Whether the caller must give a value."""
        return self.default is _REQUIRED

    def convert(self, value: object) -> Any:
        """The value as the tiler gets it. Refuses one of another type or outside `choices`."""
        converted: Any = value
        if not (type(value) is self.type is int and abs(converted) <= INT64_MAX):  # the usual case
            if value is None and self.default is None:
                return None
            converted = self._convert(value, f"attribute {self.name}")
        if self.choices and converted not in self.choices:
            accepted = (f"{c} ({c.code})" if isinstance(c, DType) else c for c in self.choices)
            raise TilingRefused(
                f"attribute {self.name} is {brief(value)}; accepted: {listed(accepted)}"
            )
        return converted
