"""Tiling data for pyasc, CANN's Python kernel language, which must be installed."""

import ctypes
import functools
import importlib
import itertools
from typing import Any

from optiling._model.errors import OptilingError
from optiling._model.layout import Layout, Scalar, as_layout
from optiling._model.result import Tiling

__all__ = ["struct_class", "to_struct"]

_RENAMED = {"float": "float32", "double": "float64", "bool": "uint8", "char": "uint8"}


def to_struct(result: Tiling) -> Any:
    """A result's data as an instance of its `struct_class`, ready to pass to a kernel."""
    if result.layout is None:
        raise OptilingError("the result has no layout, so its fields are not known")
    instance = struct_class(result.layout)()
    ctypes.memmove(instance.addressof(), result.tiling_data, result.layout.size)
    return instance


def struct_class(layout: Layout | type) -> Any:
    """The pyasc `Struct` of a layout or a `@tiling_data` class, with its members' C names.

    pyasc has no arrays, so `rows[2]` becomes `rows_0` and `rows_1`. A `bool` or `char` is a uint8.
    """
    return _struct_class(as_layout(layout))


@functools.cache
def _struct_class(layout: Layout) -> Any:
    try:
        asc, structs = map(importlib.import_module, ("asc", "asc.language.core.struct"))
    except ImportError as error:
        raise OptilingError(f"this needs pyasc: pip install pyasc ({error})") from None
    members: dict[str, Any] = {}
    end, widest = 0, 1

    def add(name: str, member: Any) -> None:
        nonlocal end, widest
        while name in members or hasattr(structs.Struct, name):
            name += "_"
        members[name] = member
        end += ctypes.sizeof(member.ctypes_cls())
        widest = max(widest, ctypes.alignment(member.ctypes_cls()))

    def pad(offset: int, alignment: int) -> None:
        """Spells out only the padding that pyasc would not add by itself."""
        nonlocal end
        if offset % alignment:
            raise OptilingError(f"{layout.c_type} is packed more tightly than pyasc's structs are")
        while offset - end >= alignment:
            add(f"padding_{end}", structs.Field(asc.uint8, 0))
        end = offset

    for field in layout.fields:
        element = field.element
        indices = itertools.product(*map(range, field.dims)) if element.size else ()
        for at, index in enumerate(indices):
            if isinstance(element, Scalar):
                dtype = _RENAMED.get(element.c_type, element.c_type.removesuffix("_t"))
                member = structs.Field(getattr(asc, dtype), 0)
            else:
                member = structs.StructField(_struct_class(element))
            pad(field.offset + at * element.size, ctypes.alignment(member.ctypes_cls()))
            add("_".join([field.c_name, *map(str, index)]), member)
    pad(layout.size, widest)
    if not members:
        raise OptilingError(f"{layout.c_type} has no bytes, and a pyasc struct needs a member")
    return type(layout.c_type, (structs.Struct,), members)
