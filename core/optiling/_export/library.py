"""Python's own functions, those of `math`, and our helpers."""

import ast
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from optiling._export import arithmetic, context, kinds, logic, records, sequences, texts
from optiling._export.conversions import converted, integer, present, real, spelled, typed
from optiling._export.conversions import members as members_of
from optiling._export.errors import NotExportable
from optiling._export.frame import Frame
from optiling._export.kinds import FLOAT, INT, Many, OneOf, Struct, describe
from optiling._export.snippets import braced, called, snippet
from optiling._export.values import Code, Group, Known, Value, field_names, folded, kind_of
from optiling._model import errors, integers, shapes
from optiling._model.keys import TemplateKey
from optiling._model.tensor import Tensor

Handler = Callable[..., Value]
# Each handler takes the frame, and then the arguments as Python's function does.
FUNCTIONS: dict[Any, Handler] = {}
_EMPTY, _ZERO = Known(()), Known(0)


def _handles(*functions: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        FUNCTIONS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def _of_integers(name: str, f: Frame, value: Value, multiple: Value) -> Value:
    return arithmetic.integer_call(f, name, value, multiple)


def _ceil_div(f: Frame, value: Value, divisor: Value) -> Value:
    return arithmetic.integer_call(f, "ceil_div", value, divisor)


def _of_several(name: str, f: Frame, first: Value, second: Value, *others: Value) -> Value:
    combined = functools.partial(arithmetic.integer_call, f, name)
    return functools.reduce(combined, others, combined(first, second))


def _of_a_float(name: str, f: Frame, value: Value, /) -> Value:
    return f.call(FLOAT, "Math", f"std::{name}", real(f, value).text)


def _about_a_float(name: str, f: Frame, value: Value, /) -> Value:
    return Code(
        FLOAT if name == "fabs" else kinds.BOOL, called(f"std::{name}", real(f, value).text)
    )


def _to_integer(rounding: str, f: Frame, value: Value, /) -> Value:
    if kinds.is_integer(kind_of(value := present(f, value))):
        return integer(f, value)
    text = real(f, value).text
    text = called(f"std::{rounding}", text) if rounding else text
    return f.fallible(Code(INT, called("Truncated", text), unchecked=True))


FUNCTIONS[integers.ceil_div] = _ceil_div
for _handler, _functions in (
    (_of_integers, [integers.align_up, integers.align_down]),
    (_of_several, [math.gcd, math.lcm]),
    (_of_a_float, [math.sqrt, math.exp, math.log2, math.log10]),
    (_about_a_float, [math.isfinite, math.isinf, math.isnan, math.fabs]),
    (_to_integer, [math.ceil, math.floor, math.trunc]),
):
    FUNCTIONS |= {each: functools.partial(_handler, each.__name__) for each in _functions}
FUNCTIONS[int] = functools.partial(_to_integer, "")
FUNCTIONS[round] = functools.partial(_to_integer, "nearbyint")


@_handles(math.log)
def _log(f: Frame, value: Value, base: Value | None = None, /) -> Value:
    natural = _of_a_float("log", f, value)
    return arithmetic.binary(f, ast.Div, natural, _log(f, base)) if base else natural


@_handles(math.isqrt)
def _isqrt(f: Frame, value: Value, /) -> Value:
    return arithmetic.integer_call(f, "isqrt", value)


@_handles(pow)
def _pow(f: Frame, base: Value, exp: Value) -> Value:
    return arithmetic.binary(f, ast.Pow, base, exp)


@_handles(math.pow)
def _float_pow(f: Frame, base: Value, exponent: Value, /) -> Value:
    return _pow(f, real(f, base), exponent)


@_handles(integers.to_float32)
def _to_float32(f: Frame, value: Value) -> Value:
    return f.call(FLOAT, "to_float32", real(f, value).text)


FUNCTIONS[float] = real
FUNCTIONS[bool] = lambda f, value, /: logic.truth(f, value)
FUNCTIONS[tuple] = lambda f, items=_EMPTY, /: sequences.with_form(f, items, tuple)
FUNCTIONS[list] = lambda f, items=_EMPTY, /: sequences.with_form(f, items, list)
FUNCTIONS[dict] = lambda f, /, **items: Group.keyed(dict, items)
FUNCTIONS[reversed] = lambda f, items, /: sequences.backwards(f, present(f, items), Iterator)
FUNCTIONS[str] = lambda f, value, /: texts.text(texts.shown(f, value))
FUNCTIONS[repr] = FUNCTIONS[errors.brief] = lambda f, v, /: texts.text(texts.shown(f, v, True))
FUNCTIONS[errors.listed] = lambda f, items, /: texts.text(texts.separated(f, ", ", items))


@_handles(abs)
def _abs(f: Frame, value: Value, /) -> Value:
    if (kind := kind_of(value := present(f, value))) in (FLOAT, kinds.NUMBER):
        return Code(kind, called("std::fabs", real(f, value).text))
    return arithmetic.integer_call(f, "abs", value)


@_handles(divmod)
def _divmod(f: Frame, a: Value, b: Value, /) -> Value:
    a, b = f.shared(a, "dividend"), f.shared(b, "divisor")
    return Group.sequence(tuple, (arithmetic.binary(f, op, a, b) for op in (ast.FloorDiv, ast.Mod)))


def _extreme(name: str, f: Frame, first: Value, second: Value, *others: Value) -> Value:
    """`min` or `max` of several arguments. Of one sequence, it is a loop."""
    values = [present(f, each) for each in (first, second, *others)]
    kind = kinds.join_all(map(kind_of, values))
    if kind is None or not logic.is_ordered(kind):
        raise NotExportable(f"`{name}` of {describe(kind or kinds.NONE)}")
    if kind != INT:
        items = braced("", *(converted(f, each, kind).text for each in values))
        return Code(kind, snippet("std::{}<{}>({})", name, f.unit.type_of(kind), items))
    result, *rest = (integer(f, each) for each in values)
    for other in rest:
        text = called(name, (typed(f, result) if other.plain else result).text, other.text)
        result = Code(INT, text, unchecked=result.unchecked or other.unchecked)
    return result


FUNCTIONS |= {each: functools.partial(_extreme, each.__name__) for each in (min, max)}


@_handles(len)
def _len(f: Frame, items: Value, /) -> Value:
    kind = kind_of(items := present(f, items))
    if isinstance(kind, Struct) and issubclass(kind.form, tuple | list | dict):
        return Known(len(getattr(kind.form, "_fields", kind.keys)))
    if not isinstance(kind, Many) or kind.form is Iterator:
        raise NotExportable(f"`len` of {describe(kind)}")
    return Code(INT, called("len", spelled(f, items).text))


def _total(name: str, op: type, empty: int, f: Frame, items: Value, start: Any = None) -> Value:
    """`sum` and `math.prod`. How Python rounds a sum of floats depends on its version."""
    fixed = sequences.fixed_items(f, items := present(f, items))
    if fixed is None:
        code = sequences.as_list(f, items)
        if sequences.item_kind(code) not in (INT, kinds.BOOL):
            raise NotExportable(f"`{name}` of items that are not integers", "write a loop")
        fixed = [f.fallible(Code(INT, called(name, code.text), unchecked=True))]
    terms = [integer(f, each) for each in ([start, *fixed] if start else fixed)]
    combined = functools.partial(arithmetic.binary, f, op)
    return functools.reduce(combined, terms[1:], terms[0]) if terms else Known(empty)  # type: ignore[arg-type]


FUNCTIONS[sum] = functools.partial(_total, "sum", ast.Add, 0)
FUNCTIONS[math.prod] = functools.partial(_total, "prod", ast.Mult, 1)


@_handles(range)
def _range(f: Frame, stop: Value, second: Any = None, step: Any = None, /) -> Value:
    bounds = (integer(f, each).checked().text for each in (stop, second, step) if each)
    return f.call(Many(INT, range, "Range"), "range", *bounds)


@_handles(sorted)
def _sorted(f: Frame, items: Value, /, *, reverse: Value = logic.FALSE) -> Value:
    if not isinstance(reverse, Known):
        raise NotExportable("`sorted` in an order that is chosen in the call")
    ordered = sequences.in_order(f, items)
    return sequences.backwards(f, ordered, list) if reverse.value else ordered


@_handles(zip)
def _zip(f: Frame, first: Value, /, *others: Value, strict: Value = logic.FALSE) -> Value:
    fixed = [sequences.fixed_items(f, each) for each in (first, *others)]
    if not isinstance(strict, Known):
        raise NotExportable("`zip` with a `strict` that is chosen in the call")
    if None not in fixed:
        rows = logic.at_export(list, zip(*fixed, strict=strict.value))
        return Group.sequence(Iterator, (Group.sequence(tuple, row) for row in rows))
    lists = [
        sequences.as_list(f, each if items is None else Group.sequence(tuple, items))
        for each, items in zip((first, *others), fixed, strict=True)
    ]
    row = Struct(tuple, tuple(range(len(lists))), tuple(map(sequences.item_kind, lists)))
    function = "StrictZip" if strict.value else "zip"
    return f.call(Many(row, Iterator), function, *(each.text for each in lists))


@_handles(enumerate)
def _enumerate(f: Frame, iterable: Value, start: Value = _ZERO) -> Value:
    if (items := sequences.fixed_items(f, iterable)) is not None:
        first = f.shared(start, "start")
        places = (arithmetic.binary(f, ast.Add, first, Known(at)) for at in range(len(items)))
        return _zip(f, Group.sequence(tuple, places), Group.sequence(tuple, items))
    code = sequences.as_list(f, iterable)
    row = Struct(tuple, (0, 1), (INT, sequences.item_kind(code)))
    given = [] if start is _ZERO else [integer(f, start).checked().text]
    return f.call(Many(row, Iterator), "enumerate", code.text, *given)


@_handles(isinstance)
def _isinstance(f: Frame, value: Value, classes: Value, /) -> Value:
    classes = folded(classes)
    if not isinstance(classes, Known):
        raise NotExportable("`isinstance` with classes that are chosen in the call")
    return _is_instance(f, value, classes.value)


def _is_instance(f: Frame, value: Value, classes: Any) -> Value:
    kind = kind_of(value)
    if isinstance(value, Known) and not isinstance(
        value.value, context.Context | context.PlatformObject
    ):
        return Known(logic.at_export(isinstance, value.value, classes))
    if isinstance(kind, kinds.Maybe) and not isinstance(None, classes):
        inner = _is_instance(f, Code(kind.inner, ""), classes)
        if isinstance(inner, Known):
            return logic.equal(f, value, Known(None), False) if inner.value else inner
    if isinstance(kind, OneOf):
        whole = spelled(f, f.shared(value))
        fitting = (f.unit.type_of(r) for r in kind.records if issubclass(r.form, classes))
        tests = (Code(kinds.BOOL, whole.member(snippet("Holds<{}>()", cpp))) for cpp in fitting)
        return logic.any_of(f, tests)
    cls = Tensor if kind == kinds.TENSOR else getattr(kind, "form", object)
    if cls is object:
        raise NotExportable(f"`isinstance` of {describe(kind)}")
    return Known(issubclass(cls, classes))


@_handles(shapes.broadcast_shapes)
def _broadcast_shapes(f: Frame, shapes: Value) -> Value:
    if (items := sequences.fixed_items(f, shapes)) is None:
        if sequences.item_kind(code := sequences.as_list(f, shapes)) != kinds.SHAPE:
            raise NotExportable("`broadcast_shapes` of these items", "give the shapes of tensors")
        return f.call(kinds.SHAPE, "broadcast_shapes", code.text)
    result, *others = (converted(f, each, kinds.SHAPE) for each in items or [Known(())])
    for other in others:
        result = f.call(kinds.SHAPE, "broadcast_shapes", result.text, other.text)
    return result


@_handles(attrs.evolve, dataclasses.replace)
def _evolve(f: Frame, record: Value, /, **changes: Value) -> Value:
    group = members_of(f, present(f, record))
    if group is None or group.keys != field_names(group.form):
        raise NotExportable(f"a changed copy of {describe(kind_of(record))}")
    return records.built(f, group.form, [], group.by_key() | changes)


def encode(f: Frame, key: TemplateKey, values: Sequence[Value]) -> Value:
    if len(values) != len(key._shifted):
        raise NotExportable(f"a key of {errors.listed(key._params)} from {len(values)} values")
    codes = [
        sequences.looked_up(f, Known(codes), value, f"key_{name}", None)
        for name, codes, value in zip(key._params, key._shifted, values, strict=True)
    ]
    combined = functools.partial(arithmetic.binary, f, ast.BitOr)
    return functools.reduce(combined, codes) if codes else Known(0)


def method(
    f: Frame, owner: Value, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    """A method of one of the subset's own types."""
    kind, count = kind_of(owner), -1 if keywords else len(arguments)
    if isinstance(owner, Known) and isinstance(owner.value, context.Context) and count == 1:
        return context.call_method(f, owner.value, name, arguments[0])
    if isinstance(owner, Known) and owner.value is context.CHIP and count == 0:
        return context.vector_cores(f)
    if name == "_replace" and not arguments:
        return _evolve(f, owner, **keywords)
    if name in ("bit_length", "bit_count") and count == 0:
        return arithmetic.integer_call(f, name, owner)
    if name == "join" and isinstance(owner, Known) and kind == kinds.STR and count == 1:
        return texts.text(texts.separated(f, owner.value, arguments[0]))
    if isinstance(kind, Struct) and kind.form is dict:
        if name in ("keys", "values", "items") and count == 0:
            group = members_of(f, owner)
            assert group is not None
            views = [
                Group.sequence(Iterator, each) for each in (map(Known, group.keys), group.items)
            ]
            return _zip(f, *views) if name == "items" else views[name == "values"]
    elif kinds.is_sequence(kind):
        if name == "copy" and count == 0 and sequences.form_of(owner) is list:
            return owner
        if name in ("index", "count") and count == 1:
            code = sequences.as_list(f, owner, kind_of(arguments[0]))
            wanted = logic.as_item(f, arguments[0], sequences.many(code))
            return f.call(INT, "IndexOf" if name == "index" else "Count", code.text, wanted)
    raise NotExportable(f"`{name}` of {describe(kind)} with these arguments")
