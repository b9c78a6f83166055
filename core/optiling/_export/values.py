"""What an expression stands for: a known object, C++ code, or a fixed group of both."""

import dataclasses
import enum
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import attrs
from attrs import frozen

from optiling._export import kinds
from optiling._export.kinds import Kind, Struct
from optiling._model.dtypes import DType

# How tightly C++ binds, tightest first.
ATOM, UNARY, PRODUCT, SUM, SHIFT, COMPARISON, BITWISE, AND, OR, TERNARY = range(10)


@frozen(eq=False)
class Known:
    """An object that is known at export. A `name` or `formula` lets the C++ show its origin."""

    value: Any
    name: str = ""
    formula: "tuple[Known, str, Known] | None" = None


@frozen
class Code:
    """A C++ expression. It changes nothing but the refusal, so it may be evaluated twice.

    An `unchecked` integer must still pass `Checked()`. A `plain` one has a built-in C++ type, whose
    operators are not Python's. What is `stable` names an object that lasts for the whole call.
    """

    kind: Kind
    text: str
    binding: int = ATOM
    unchecked: bool = False
    plain: bool = False
    stable: bool = False

    def within(self, binding: int) -> str:
        """The text, in parentheses if it binds less tightly than this."""
        return f"({self.text})" if self.binding > binding else self.text

    def member(self, name: str) -> str:
        if self.binding == UNARY and self.text[0] == "*" and self.text[1:].isidentifier():
            return f"{self.text[1:]}->{name}"
        return f"{self.within(ATOM)}.{name}"


@frozen(eq=False)
class Group:
    """A tuple, list, dict or record whose members are at hand one by one."""

    form: type
    keys: tuple[Hashable, ...]
    items: tuple["Value", ...]

    @staticmethod
    def sequence(form: type, items: Iterable["Value"]) -> "Group":
        """The group of these items. It is keyed by position."""
        members = tuple(items)
        return Group(form, tuple(range(len(members))), members)

    @staticmethod
    def keyed(form: type, members: Mapping[Any, "Value"]) -> "Group":
        return Group(form, tuple(members), tuple(members.values()))

    def by_key(self) -> dict[Any, "Value"]:
        return dict(zip(self.keys, self.items, strict=True))


Value = Known | Code | Group
NOTHING = Known(None)


def field_names(cls: type) -> tuple[str, ...] | None:
    """The fields of an attrs class, a dataclass or a named tuple."""
    if attrs.has(cls):
        return tuple(each.name for each in attrs.fields(cls))
    if dataclasses.is_dataclass(cls):
        return tuple(each.name for each in dataclasses.fields(cls))
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def opened(known: Known) -> Group | None:
    """The members of a known container or record."""
    value = known.value
    if type(value) in (tuple, list):
        name = known.name if len(value) == 1 else ""
        return Group.sequence(type(value), (Known(item, name) for item in value))
    if isinstance(value, Mapping) and not hasattr(value, "__missing__"):
        return Group.keyed(dict, {key: Known(item) for key, item in value.items()})
    if (names := field_names(type(value))) is None:
        return None
    return Group.keyed(type(value), {name: Known(getattr(value, name)) for name in names})


def kind_of(value: Value) -> Kind:
    if isinstance(value, Code):
        return value.kind
    if isinstance(value, Group):
        return Struct(value.form, value.keys, tuple(map(kind_of, value.items)))
    known = value.value
    if isinstance(known, DType):
        return kinds.DTYPE
    if isinstance(known, enum.Enum) and not isinstance(known, enum.Flag):
        return kinds.EnumMember(type(known))
    if type(known) in _BASIC:
        return _BASIC[type(known)]
    if (group := opened(value)) is None:
        return kinds.Const(known)
    if group.form not in (tuple, list, dict):
        # A row of a table may hold more than a tiler reads, such as lists of names.
        members = {key: item for key, item in group.by_key().items() if _is_figure(item)}
        group = Group.keyed(group.form, members)
    return kind_of(group)


_BASIC: dict[type, Kind] = {
    bool: kinds.BOOL,
    int: kinds.INT,
    float: kinds.FLOAT,
    str: kinds.STR,
    range: kinds.Many(kinds.INT, range, "Range"),
}


def _is_figure(value: Value) -> bool:
    kind = kind_of(value)
    return not (isinstance(kind, Struct) and kind.form is list) or all(
        map(kinds.is_number, kind.kinds)
    )


def codes_in(value: Value) -> Iterator[Code]:
    if isinstance(value, Code):
        yield value
    elif isinstance(value, Group):
        for item in value.items:
            yield from codes_in(item)


def folded(value: Value) -> Value:
    """A tuple, list or dict of known objects as one known object."""
    if isinstance(value, Group) and value.form in (tuple, list, dict):
        items = [folded(item) for item in value.items]
        objects = [item.value for item in items if isinstance(item, Known)]
        if len(objects) == len(items):
            pairs = zip(value.keys, objects, strict=True)
            return Known(dict(pairs) if value.form is dict else value.form(objects))
    return value
