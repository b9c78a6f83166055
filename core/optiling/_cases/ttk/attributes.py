"""A TTK row's attributes, among which it also keeps the values of constant inputs."""

import contextlib
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from optiling._cases.ttk.cells import Row
from optiling._model.dtypes import DType
from optiling._model.errors import TilingRefused, brief
from optiling._model.prototype import Prototype

_TTKS_OWN = ("dynamic_shape", "impl_mode")


class Entries(NamedTuple):
    """`constants` are by the input's position. `dropped` are names that the operator lacks."""

    attrs: dict[str, Any]
    constants: dict[int, Any]
    dropped: list[str]


def read_entries(row: Row, columns: Sequence[str], prototype: Prototype) -> Entries:
    given: dict[str, Any] = {}
    for column in columns:
        cell = row.value(column) or {}
        if not isinstance(cell, dict):
            raise TilingRefused(f"{column} is {brief(cell)}; accepted: a dict of values by name")
        given |= {str(name): value for name, value in cell.items()}
    attrs = {attr.name.lower(): attr.name for attr in prototype.attrs}
    inputs = {operand.name.lower(): at for at, operand in enumerate(prototype.inputs)}
    entries, words = Entries({}, {}, []), {name.lower() for name in given}
    for name, value in given.items():
        word = _renamed(name.lower(), attrs.keys() | inputs.keys(), words)
        if value is None:
            continue
        if word in attrs:
            entries.attrs[attrs[word]] = value
        elif word in inputs:
            entries.constants[inputs[word]] = value
        elif word not in _TTKS_OWN:
            entries.dropped.append(name)
    return entries


def _renamed(word: str, declared: Collection[str], given: Collection[str]) -> str:
    bare = word.removesuffix("_in__")
    others = [bare, f"{bare}_in__", {"axis": "axes", "axes": "axis"}.get(bare, bare)]
    free = [other for other in others if other in declared and other not in given]
    return free[0] if free and word not in declared else word


def set_constants(inputs: list[Any], constants: Mapping[int, Any], prototype: Prototype) -> None:
    """Gives the inputs their values. One that the tiler reads takes its shape from them."""
    for at, value in sorted(constants.items()):
        operand, shape = prototype.inputs[at], _shape_of(value)
        inputs += [None] * (at + 1 - len(inputs))
        if isinstance(inputs[at], list):
            continue
        tensor = inputs[at] or {}
        if not operand.value_dependent and _elements(tensor.get("shape")) == math.prod(shape):
            tensor["const_value"] = value
        elif operand.value_dependent or operand.may_read_values:
            inputs[at] = tensor | {"shape": shape, "ori_shape": None, "const_value": value}
            inputs[at]["dtype"] = _dtype_of_constant(inputs, at, prototype)


def _elements(shape: Any) -> int | None:
    is_shape = isinstance(shape, list) and all(type(extent) is int for extent in shape)
    return math.prod(shape) if is_shape else None


def _shape_of(value: Any) -> list[int]:
    shape = []
    while isinstance(value, list):
        shape.append(len(value))
        value = value[0] if value else None
    return shape or [1]


def _dtype_of_constant(inputs: Sequence[Any], at: int, prototype: Prototype) -> Any:
    """Its own dtype or, where the row gives it none, the first that goes with the others."""
    own, first = inputs[at].get("dtype"), inputs[0]
    rows = list(prototype.dtypes)
    with contextlib.suppress(TilingRefused, TypeError, KeyError):  # the call names what is wrong
        if own is not None and (own != first["dtype"] or DType.parse(own) in [r[at] for r in rows]):
            return own
        rows = [row for row in rows if row[0] is DType.parse(first["dtype"])] or rows
    return str(rows[0][at])
