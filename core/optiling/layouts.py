"""Layouts and format codes, for code that reads them from somewhere other than a Python class."""

import keyword
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from optiling._model.errors import PluginError, brief, listed
from optiling._model.formats import format_code, format_name
from optiling._model.layout import CHAR, Field, Layout, Scalar, layout_of_fields
from optiling._model.records import SCALARS

__all__ = ["Field", "Member", "Scalar", "format_code", "format_name", "from_offsets"]


class Member(NamedTuple):
    """A member of a C struct. `element` is a `Layout`, or a C type such as `"int32_t"`."""

    c_name: str
    element: str | Layout
    offset: int
    dims: tuple[int, ...] = ()


def from_offsets(c_type: str, members: Iterable[Member], size: int) -> Layout:
    """The layout of a struct whose offsets are known, as from a compiler's debug information.

    The same arguments give the same object, and it can be pickled. A name that is no C
    identifier, or that stands twice, is changed until it is one of its own.
    """
    fields: list[Field] = []
    end = 0
    for c_name, given, offset, dims in sorted(members, key=lambda member: member.offset):
        element = given if isinstance(given, Layout) else SCALARS.get(given)
        if element is None:
            raise PluginError(f"{c_type}.{c_name} is a {brief(given)}; accepted: {listed(SCALARS)}")
        if element == CHAR and not dims:
            element = SCALARS["int8_t"]
        c_name = _unused(_identifier(c_name), {field.c_name for field in fields})
        name = _unused(_python_name(c_name), {field.name for field in fields})
        fields.append(Field(name, c_name, element, tuple(dims), offset))
        if offset < end or offset + fields[-1].size > size:
            raise PluginError(f"{c_type}.{c_name} overlaps another member, or ends past the struct")
        end = offset + fields[-1].size
    widest = max((_alignment(field.element) for field in fields), default=1)
    return layout_of_fields(_identifier(c_type), tuple(fields), size, math.gcd(widest, size))


def _alignment(element: Scalar | Layout) -> int:
    return element.alignment if isinstance(element, Layout) else element.size


def _identifier(text: str) -> str:
    if text.isascii() and text.isidentifier():
        return text
    name = "_".join(re.findall(r"\w+", text, re.ASCII))
    return name if name.isidentifier() else f"member{name}"


def _python_name(c_name: str) -> str:
    name = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", c_name).lower().lstrip("_")
    usable = name.isidentifier() and not keyword.iskeyword(name) and name != "self"
    return name if usable else f"member_{name}"


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
