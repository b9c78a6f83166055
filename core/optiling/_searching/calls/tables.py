"""A pattern as a `[[calls]]` table of a project's settings, in both directions."""

import contextlib
import json
import keyword
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from attrs import asdict, evolve, fields_dict

from optiling._model.attributes import Attr
from optiling._model.dtypes import DType
from optiling._model.errors import OptilingWarning, TilingRefused, brief, listed, unknown
from optiling._model.formats import parse_format
from optiling._model.integers import INT64_MAX
from optiling._model.prototype import Operand, Prototype
from optiling._model.shapes import MAX_RANK
from optiling._searching.calls.contents import is_integer
from optiling._searching.calls.conventions import LIST_LENGTH
from optiling._searching.calls.drawing import attr_value
from optiling._searching.calls.expressions import Expression, names_in
from optiling._searching.calls.pattern import (
    AttrPattern,
    Bounds,
    Operands,
    Pattern,
    TensorPattern,
    Value,
)

_MAX_NAMES = 64
_ONLY_FOR_INPUTS = ("broadcasts", "values", "range", "distinct", "offsets_to")


def read_pattern(table: Mapping[str, Any], prototype: Prototype, place: str) -> Pattern:
    """The pattern that a table states. A refusal names the `place` and the key."""
    with _under(place):
        keys = _keys(table, ("op", "extents", "start", "inputs", "outputs", "attrs"))
        pattern = Pattern(
            prototype=prototype,
            extents=_entries(keys, "extents", _bounds),
            start=_entries(keys, "start", lambda _, size: _size(size)),
            inputs=_operands(keys, "inputs", prototype.inputs),
            outputs=_operands(keys, "outputs", prototype.outputs),
            attrs={
                prototype._loose_attr(name).name: attr
                for name, attr in _entries(
                    keys, "attrs", lambda name, given: _attr(prototype, name, given)
                ).items()
            },
        )
        _require_whole(pattern)
    if loose := _loose_names(pattern):
        message = (
            f"{place}: {listed(loose)} is in no shape and not under extents, so it takes any"
            " size; is it misspelt?"
        )
        warnings.warn(message, OptilingWarning, stacklevel=2)
    return pattern


def _loose_names(pattern: Pattern) -> list[str]:
    """Those that only values are bounded by. Indices would then point anywhere."""
    bounding = [
        name
        for tensor in pattern.tensors()
        for bound in (*(tensor.range or ()), tensor.offsets_to)
        for name in names_in(bound)
    ]
    inputs = {
        name: tuple(evolve(tensor, range=None, offsets_to=None) for tensor in entry)
        for name, entry in pattern.inputs.items()
    }
    known = {*pattern.extents, *evolve(pattern, inputs=inputs).names}
    return [name for name in dict.fromkeys(bounding) if name not in known]


@contextlib.contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        yield
    except TilingRefused as error:
        raise TilingRefused(f"{key}: {error}") from None


def _wrong(value: object, accepted: str) -> TilingRefused:
    return TilingRefused(f"it is {brief(value)}; accepted: {accepted}")


def _keys(table: Mapping[str, Any], accepted: Sequence[str]) -> dict[str, Any]:
    """As everywhere in the settings, letter case and hyphens do not matter."""
    keys = {}
    for spelled, value in table.items():
        key = re.sub(r"[-\s]+", "_", spelled.strip().lower())
        if key not in accepted:
            raise unknown("key", spelled, accepted)
        if key in keys:
            raise TilingRefused(f"the key {key} stands twice")
        keys[key] = value
    return keys


def _entries(keys: Mapping[str, Any], key: str, read: Callable[[str, Any], Any]) -> dict[str, Any]:
    table, entries = keys.get(key, {}), {}
    if not isinstance(table, Mapping) or len(table) > _MAX_NAMES:
        raise TilingRefused(f"{key}: {_wrong(table, f'a table of up to {_MAX_NAMES} names')}")
    for name, value in table.items():
        with _under(f"{key}.{name}"):
            entries[name] = read(name, value)
    return entries


def _expression(value: Any) -> Expression:
    if not (isinstance(value, str) or (type(value) is int and abs(value) <= INT64_MAX)):
        raise _wrong(value, 'a whole number, or arithmetic on names such as "2 * rows"')
    names_in(value)
    return value


def _size(value: Any) -> int:
    if type(value) is not int or not 0 <= value <= INT64_MAX:
        raise _wrong(value, "a whole number from 0 up")
    return value


def _extent(value: Any) -> Expression:
    return _size(value) if type(value) is int else _expression(value)


def _value(value: Any) -> Value:
    return value if isinstance(value, float) else _expression(value)


def _list(value: Any, read: Callable[[Any], Any], most: float = math.inf) -> tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise _wrong(value, "a list in square brackets")
    if len(value) > most:
        raise _wrong(value, f"a list of {most} at most")
    return tuple(map(read, value))


def _pair(value: Any, read: Callable[[Any], Any]) -> tuple[Any, ...]:
    pair = _list(value, read)
    numbers = [each for each in pair if not isinstance(each, str)]
    if len(pair) != 2 or numbers != sorted(numbers) or not all(map(math.isfinite, numbers)):
        raise _wrong(value, "[lowest, highest]")
    return pair


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _wrong(value, "true or false, without quotes")
    return value


def _bounds(name: str, value: Any) -> Bounds:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise TilingRefused("this is no name; accepted: letters, digits and _, such as rows")
    return Bounds(*_pair(value if isinstance(value, list | tuple) else [value, value], _extent))


_TENSOR_READERS: dict[str, Callable[[Any], Any]] = {
    "shape": lambda value: _list(value, _extent, MAX_RANK),
    "dtype": DType.parse,
    "format": parse_format,
    "ori_shape": lambda value: _list(value, _extent, MAX_RANK),
    "ori_format": parse_format,
    "count": _extent,
    "optional": _flag,
    "broadcasts": _flag,
    "values": lambda value: _list(value, _value),
    "range": lambda value: _pair(value, _value),
    "distinct": _flag,
    "offsets_to": _extent,
}


def _operands(keys: Mapping[str, Any], key: str, declared: Sequence[Operand]) -> Operands:
    by_name = {operand.name: operand for operand in declared}

    def read(name: str, given: Any) -> tuple[TensorPattern, ...]:
        if name not in by_name:
            raise unknown(key.removesuffix("s"), name, by_name)
        operand = by_name[name]
        if operand.dynamic and isinstance(given, list) and given:
            return tuple(_tensor(each, operand, key, 1) for each in given)
        return (_tensor(given, operand, key, LIST_LENGTH if operand.dynamic else 1),)

    return _entries(keys, key, read)


def _tensor(given: Any, operand: Operand, role: str, count: Expression) -> TensorPattern:
    if not isinstance(given, Mapping):
        raise _wrong(given, 'a table such as { shape = ["rows", 64] }')
    accepted = [key for key in _TENSOR_READERS if role == "inputs" or key not in _ONLY_FOR_INPUTS]
    fields = {"count": count}
    for key, value in _keys(given, accepted).items():
        with _under(key):
            fields[key] = _TENSOR_READERS[key](value)
    if role == "inputs" and "shape" not in fields:
        raise TilingRefused('it has no shape; accepted: such as shape = ["rows", 64]')
    tensor = TensorPattern(**fields)  # type: ignore[arg-type]
    contents = [key for key in ("values", "range", "offsets_to") if key in fields]
    if len(contents) > 1:
        raise TilingRefused(f"it has {listed(contents)}; accepted: one of them")
    if tensor.distinct and not tensor.range:
        raise TilingRefused("distinct needs a range")
    if tensor.optional and not operand.optional:
        raise TilingRefused("it cannot be optional, as the operator requires it")
    if tensor.count != 1 and not operand.dynamic:
        raise TilingRefused("it cannot have a count, as it is no list")
    if operand.value_dependent and role == "inputs" and not contents:
        raise TilingRefused("the tiler reads its values; give values, range or offsets_to")
    return tensor


def _attr(prototype: Prototype, name: str, given: Any) -> AttrPattern:
    attr = prototype._loose_attr(name)
    if not isinstance(given, Mapping):
        return AttrPattern((_choice(given),))
    keys = _keys(given, list(fields_dict(AttrPattern)))
    choices = _list(keys.get("choices", []), _choice)
    pattern = AttrPattern(choices, _flag(keys.get("optional", False)), keys.get("dtype_of"))
    if bool(choices) == (pattern.dtype_of is not None):
        raise _wrong(given, 'a value, { choices = [...] } or { dtype_of = "y" }')
    operands = [operand.name for operand in (*prototype.inputs, *prototype.outputs)]
    if not choices and pattern.dtype_of not in operands:
        raise unknown("operand", pattern.dtype_of, operands)
    if not choices and attr.type not in (int, DType):
        raise TilingRefused("dtype_of is for an attribute that holds a dtype or its code")
    if pattern.optional and attr.required:
        raise TilingRefused("it cannot be optional, as the operator requires it")
    return pattern


def _choice(value: Any, depth: int = 2) -> Any:
    if isinstance(value, list | tuple) and depth:
        return tuple(_choice(each, depth - 1) for each in value)
    if not isinstance(value, str | int | float):
        raise _wrong(value, "a number, a string, true, false or a list of these")
    return value


def _require_whole(pattern: Pattern) -> None:
    prototype = pattern.prototype
    for key, names in (("extents", pattern.extents), ("start", pattern.start)):
        if unused := [name for name in names if name not in pattern.names]:
            raise TilingRefused(
                f"{key}: nothing uses {listed(unused)}; used: {listed(pattern.names)}"
            )
    if missing := [
        o.name for o in prototype.inputs if not (o.optional or o.name in pattern.inputs)
    ]:
        raise TilingRefused(f"inputs: the operator requires {listed(missing)}")
    sizes = pattern.sizes()
    for attr in prototype.attrs:
        with _under(f"attrs.{attr.name}"):
            _require_values(attr, pattern.attrs.get(attr.name), sizes)
    rows = list(filter(pattern.fits, prototype.dtypes))
    if not rows:
        accepted = " or ".join(f"({', '.join(row)})" for row in prototype.dtypes[:8])
        raise TilingRefused(f"the operator has no such dtypes; accepted: {accepted}")
    for at, operand in enumerate(prototype.inputs):
        counts = any(
            t.distinct or t.offsets_to is not None for t in pattern.inputs.get(operand.name, ())
        )
        if counts and not any(is_integer(row[at]) for row in rows):
            raise TilingRefused(f"inputs.{operand.name}: distinct and offsets_to are for integers")


def _require_values(attr: Attr, pattern: AttrPattern | None, sizes: Mapping[str, int]) -> None:
    if pattern is None and attr.required:
        raise TilingRefused("the operator requires it")
    for choice in pattern.choices if pattern else ():
        attr.convert(attr_value(attr, choice, sizes))


def pattern_text(pattern: Pattern) -> str:
    """The table in TOML, which `read_pattern` turns into the same pattern."""
    extents = {n: low if low == high else (low, high) for n, (low, high) in pattern.extents.items()}
    entries: dict[str, Any] = {
        "op": pattern.prototype.op,
        "extents": extents,
        "start": pattern.start,
    }
    lines = [f"{key} = {_toml(value)}" for key, value in entries.items() if value]
    for key, operands, declared in (
        ("inputs", pattern.inputs, pattern.prototype.inputs),
        ("outputs", pattern.outputs, pattern.prototype.outputs),
    ):
        for operand in declared:
            if entry := operands.get(operand.name):
                tables = [_changed_fields(tensor, TensorPattern()) for tensor in entry]
                is_list = operand.dynamic and (len(entry) > 1 or entry[0].count == 1)
                lines.append(
                    f"{key}.{_key(operand.name)} = {_toml(tables if is_list else tables[0])}"
                )
    for name, attr in pattern.attrs.items():
        is_plain = len(attr.choices) == 1 and not attr.optional
        value = attr.choices[0] if is_plain else _changed_fields(attr, AttrPattern())
        lines.append(f"attrs.{_key(name)} = {_toml(value)}")
    return "\n".join(["[[calls]]", *lines])


def _changed_fields(record: Any, default: Any) -> dict[str, Any]:
    fields = asdict(record, recurse=False)
    return {name: value for name, value in fields.items() if value != getattr(default, name)}


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_key(name)} = {_toml(each)}" for name, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
