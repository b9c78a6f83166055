"""Declaring tiling data: the `@tiling_data` decorator and the types of its fields."""

import re
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, overload

import attrs

from optiling._model.errors import PluginError, listed
from optiling._model.integers import align_up
from optiling._model.layout import BOOL, CHAR, Field, Layout, Scalar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda function: function


int8 = Annotated[int, Scalar("int8_t", "b", 1)]
int16 = Annotated[int, Scalar("int16_t", "h", 2)]
int32 = Annotated[int, Scalar("int32_t", "i", 4)]
int64 = Annotated[int, Scalar("int64_t", "q", 8)]
uint8 = Annotated[int, Scalar("uint8_t", "B", 1)]
uint16 = Annotated[int, Scalar("uint16_t", "H", 2)]
uint32 = Annotated[int, Scalar("uint32_t", "I", 4)]
uint64 = Annotated[int, Scalar("uint64_t", "Q", 8)]
float32 = Annotated[float, Scalar("float", "f", 4)]
float64 = Annotated[float, Scalar("double", "d", 8)]

SCALARS: dict[str, Scalar] = {BOOL.c_type: BOOL, CHAR.c_type: CHAR} | {
    scalar.c_type: scalar
    for hint in (int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64)
    for scalar in typing.get_args(hint)[1:]
}
_MACRO_ALIGNMENT = 8
Record = TypeVar("Record")


class Length:
    """The lengths of an array field: `Annotated[Sequence[int64], Length(8)]`.

    Give one length for each level of `Sequence`. `Annotated[bytes, Length(16)]` is `char[16]`.
    """

    def __init__(self, *dims: int) -> None:
        if not dims or not all(type(length) is int and length >= 0 for length in dims):
            raise PluginError(f"Length{dims} needs one or more integers, none negative")
        self.dims = dims


@overload
def tiling_data(record: type[Record], /) -> type[Record]: ...
@overload
def tiling_data(
    *,
    macro: bool = False,
    pack: int = 8,
    align: int = 1,
    name: str | None = None,
    camel_case: bool = True,
    c_names: Mapping[str, str] | None = None,
) -> Callable[[type[Record]], type[Record]]: ...
@dataclass_transform(frozen_default=True)
def tiling_data(
    record: type[Record] | None = None,
    /,
    *,
    macro: bool = False,
    pack: int = 8,
    align: int = 1,
    name: str | None = None,
    camel_case: bool = True,
    c_names: Mapping[str, str] | None = None,
) -> Any:
    """Makes a class a frozen attrs record that is laid out as a C struct.

    With `macro`, it follows `BEGIN_TILING_DATA_DEF`; otherwise it is a plain struct under
    `#pragma pack(pack)` and `alignas(align)`. `name` is the struct's C name if it is not the
    class's. A field `tile_length` is `tileLength` in C, unless `camel_case` is off or
    `c_names` gives it another name. A subclass continues the fields of its base.
    """

    def declare(cls: type[Any]) -> type[Any]:
        # Without slots a frozen record is built through its dict, which is twice as fast.
        cls = attrs.frozen(cls, slots=False)
        c_type, renamed = name or cls.__name__, c_names or {}
        if pack not in (1, 2, 4, 8) or align < 1 or align & (align - 1):
            raise PluginError(f"{c_type}: pack must be 1, 2, 4 or 8, and align a power of two")
        if stray := renamed.keys() - attrs.fields_dict(cls).keys():
            raise PluginError(f"{c_type}: c_names renames {listed(stray)}, which is no field")
        inherited = {field.name: field.c_name for field in _inherited_fields(cls)}
        fields, end = [], 0
        alignment = max(align, _MACRO_ALIGNMENT if macro else 1)
        for member, (element, dims) in _member_types(cls).items():
            if isinstance(element, Layout):
                boundary = _MACRO_ALIGNMENT if macro else min(element.alignment, pack)
            else:
                boundary = min(element.size, pack)
            c_name = renamed.get(member) or inherited.get(member)
            c_name = c_name or (_camel(member) if camel_case else member)
            fields.append(Field(member, c_name, element, dims, align_up(end, boundary)))
            end, alignment = fields[-1].offset + fields[-1].size, max(alignment, boundary)
        _check_c_names(c_type, [field.c_name for field in fields])
        size = align_up(end if macro else max(end, 1), alignment)
        cls.__layout__ = Layout(cls, c_type, fields, size, alignment)
        return cls

    return declare if record is None else declare(record)


def _inherited_fields(cls: type) -> Sequence[Field]:
    base: Layout | None = getattr(cls, "__layout__", None)
    return base.fields if base else ()


def _camel(name: str) -> str:
    return re.sub(r"_([a-z0-9])", lambda match: match[1].upper(), name)


def _check_c_names(c_type: str, names: list[str]) -> None:
    for name in (c_type, *names):
        if not (name.isascii() and name.isidentifier()):
            raise PluginError(f"{c_type}: {name!r} is not a C identifier")
        if names.count(name) > 1:
            raise PluginError(f"{c_type}: two fields are both {name} in C")


def _member_types(cls: type) -> dict[str, tuple[Scalar | Layout, tuple[int, ...]]]:
    try:
        hints = typing.get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise PluginError(f"{cls.__name__}: cannot resolve a field's type: {error}") from error
    return {
        member.name: _resolve(hints[member.name], f"{cls.__name__}.{member.name}")
        for member in attrs.fields(cls)
    }


def _resolve(hint: Any, path: str) -> tuple[Scalar | Layout, tuple[int, ...]]:
    marks: list[object] = []
    depth = 0
    while origin := typing.get_origin(hint):
        hint, *rest = typing.get_args(hint)
        if origin is Annotated:
            marks += rest
        else:
            depth += 1
    dims = tuple(length for mark in marks if isinstance(mark, Length) for length in mark.dims)
    element = next((mark for mark in marks if isinstance(mark, Scalar)), None)
    element = element or {bool: BOOL, bytes: CHAR}.get(hint) or getattr(hint, "__layout__", None)
    if element is None:
        raise PluginError(
            f"field {path} has no C type; accepted: int8 to uint64, float32, float64, bool,"
            " a @tiling_data class, or an array of these"
        )
    if len(dims) != depth + (element == CHAR):
        raise PluginError(f"field {path} needs one Length for each level of its array")
    return element, dims
