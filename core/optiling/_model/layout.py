"""The byte layout of a tiling record: packing it, and reading it back."""

import functools
import math
import operator
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen, make_class

from optiling._model.errors import PluginError, TilingRefused, brief


@frozen
class Scalar:
    """A C scalar type, with its `struct` code."""

    c_type: str
    code: str
    size: int


BOOL = Scalar("bool", "?", 1)
CHAR = Scalar("char", "s", 1)


@frozen
class Field:
    """One member of a record, at `offset`. `dims` is empty unless it is an array of `element`."""

    name: str
    c_name: str
    element: "Scalar | Layout"
    dims: tuple[int, ...]
    offset: int

    @property
    def size(self) -> int:
        """The bytes that the member occupies."""
        return self.element.size * math.prod(self.dims)

    @property
    def c_type(self) -> str:
        """The member's type as C spells it, with its array lengths."""
        return self.element.c_type + "".join(f"[{length}]" for length in self.dims)


class Layout:
    """Where the fields of a `@tiling_data` record lie in its little-endian bytes.

    `c_type` is the struct's name in C, `record` the Python class, `fields` its members in order,
    and `size` and `alignment` count bytes.
    """

    def __init__(
        self, record: type, c_type: str, fields: Sequence[Field], size: int, alignment: int
    ) -> None:
        self.record, self.c_type, self.fields = record, c_type, tuple(fields)
        self.size, self.alignment = size, alignment
        # Numbers go straight into one `struct` call; the other members join it as bytes.
        self._encoders: list[tuple[int, Callable[[Any], bytes]]] = []
        codes, end = "<", 0
        for position, field in enumerate(fields):
            code = f"{field.size}s"
            if isinstance(field.element, Scalar) and not field.dims and field.element != BOOL:
                code = field.element.code
            else:
                self._encoders.append((position, _encoder(field.element, field.dims)))
            codes += f"{field.offset - end}x{code}"
            end = field.offset + field.size
        self._pack = struct.Struct(f"{codes}{size - end}x").pack
        names = [field.name for field in fields]
        self._values: Callable[[Any], Sequence[Any]] = (
            operator.attrgetter(*names)
            if len(names) > 1
            else lambda record: [getattr(record, name) for name in names]
        )

    def __repr__(self) -> str:
        return f"<Layout {self.c_type}, {self.size} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        module = sys.modules.get(self.record.__module__)
        if getattr(module, self.record.__qualname__, None) is self.record:
            return layout_of, (self.record,)
        # A class that was made at run time cannot be imported, so it is made again.
        return layout_of_fields, (self.c_type, self.fields, self.size, self.alignment)

    def pack(self, record: Any) -> bytes:
        """The bytes of a record. Padding, and the rest of an array given short, are zero."""
        values = self._values(record)
        try:
            if self._encoders:
                values = list(values)
                for position, encode in self._encoders:
                    values[position] = encode(values[position])
            return self._pack(*values)
        except (struct.error, TypeError, ValueError, OverflowError):
            for field in self.fields:
                path = f"{self.c_type}.{field.c_name}"
                _blame(path, getattr(record, field.name), field.element, field.dims)
            raise

    def unpack(self, data: bytes) -> Any:
        """The record that these bytes hold. Arrays come back as tuples of their full length."""
        if len(data) != self.size:
            raise TilingRefused(f"{self.c_type} takes {self.size} bytes, not {len(data)}")
        return self.record(
            *(
                _decode(data[field.offset : field.offset + field.size], field.element, field.dims)
                for field in self.fields
            )
        )

    def by_c_name(self, record: Any) -> dict[str, Any]:
        """The values of a record by C name, with arrays as lists and nested records as dicts."""
        return {field.c_name: _plain(getattr(record, field.name)) for field in self.fields}


def layout_of(record: Any) -> Layout:
    """The layout of a `@tiling_data` class or instance."""
    layout = getattr(record, "__layout__", None)
    if not isinstance(layout, Layout):
        raise PluginError(f"{brief(record)} is not declared with @tiling_data")
    return layout


def as_layout(record: type | Layout) -> Layout:
    return record if isinstance(record, Layout) else layout_of(record)


@functools.cache
def layout_of_fields(c_type: str, fields: tuple[Field, ...], size: int, alignment: int) -> Layout:
    """The one layout of these fields, with a record class that is made for it."""
    record: Any = make_class(c_type, [field.name for field in fields], frozen=True)
    layout = record.__layout__ = Layout(record, c_type, fields, size, alignment)
    record.__reduce__ = lambda self: (layout.unpack, (layout.pack(self),))
    return layout


def _plain(value: Any) -> Any:
    if hasattr(value, "__layout__"):
        return layout_of(value).by_c_name(value)
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def _encoder(element: Scalar | Layout, dims: tuple[int, ...]) -> Callable[[Any], bytes]:
    """A function from a value to its bytes, which may stop short of the trailing zeros."""
    if not dims:
        return lambda value: _encode_one(value, element)
    length, inner = dims[0], dims[1:]
    encode_item, item_size = _encoder(element, inner), element.size * math.prod(inner)
    code = element.code if isinstance(element, Scalar) and not inner else None

    def encode(items: Any) -> bytes:
        if len(items) > length:
            raise ValueError
        if code == "s":
            return struct.pack(f"{length}s", items)
        if code and code != "?":
            return struct.pack(f"<{len(items)}{code}", *items)
        return b"".join([encode_item(item).ljust(item_size, b"\0") for item in items])

    return encode


def _encode_one(value: Any, element: Scalar | Layout) -> bytes:
    if isinstance(element, Layout):
        if not isinstance(value, element.record):
            raise TypeError
        return element.pack(value)
    if element == BOOL and value not in (0, 1):
        raise ValueError
    return struct.pack(f"<{element.code}", value)


def _blame(path: str, value: Any, element: Scalar | Layout, dims: tuple[int, ...]) -> None:
    """Raises the error that names the entry of `value` which cannot be packed, if one is there."""
    if dims:
        if not hasattr(value, "__len__") or (
            element == CHAR and len(dims) == 1 and not isinstance(value, bytes | bytearray)
        ):
            raise PluginError(f"field {path} is an array of {element.c_type}, not {brief(value)}")
        if len(value) > dims[0]:
            raise TilingRefused(f"field {path} holds {dims[0]} entries, not {len(value)}")
        if element != CHAR or len(dims) > 1:
            for index, item in enumerate(value):
                _blame(f"{path}[{index}]", item, element, dims[1:])
        return
    try:
        _encode_one(value, element)
    except (struct.error, TypeError, ValueError, OverflowError):
        # A number too large comes from the caller's sizes; any other value is the tiler's bug.
        too_large = hasattr(value, "__index__") or (
            isinstance(value, float) and element.c_type == "float"
        )
        error = TilingRefused if too_large and isinstance(element, Scalar) else PluginError
        raise error(f"{brief(value)} does not fit field {path} ({element.c_type})") from None


def _decode(data: bytes, element: Scalar | Layout, dims: tuple[int, ...]) -> Any:
    if isinstance(element, Scalar) and len(dims) <= 1:
        values = struct.unpack(f"<{math.prod(dims)}{element.code}", data)
        return values if dims and element != CHAR else values[0]
    if isinstance(element, Layout) and not dims:
        return element.unpack(data)
    size = element.size * math.prod(dims[1:])
    return tuple(
        _decode(data[index * size : (index + 1) * size], element, dims[1:])
        for index in range(dims[0])
    )
