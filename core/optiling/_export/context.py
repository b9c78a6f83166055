"""What a tiler reads of its context, the platform and tensors, as members of the C++ class."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from attrs import Factory, define

from optiling._export import kinds, names
from optiling._export.errors import NotExportable
from optiling._export.frame import Frame
from optiling._export.kinds import Kind, Many, Maybe
from optiling._export.snippets import Figure, Piece, Snippet, Trait, braced, called, snippet
from optiling._export.unit import reference
from optiling._export.values import TERNARY, Code, Group, Known, Value
from optiling._model.attributes import Attr
from optiling._model.dtypes import DType
from optiling._model.errors import listed
from optiling._model.platform import FIGURES
from optiling._model.prototype import Operand, Prototype
from optiling._registry.tiler import Tiler

TENSORS = Many(kinds.TENSOR, tuple, "Span")
_ATTR_KINDS: dict[Any, Kind] = {
    int: kinds.INT,
    float: kinds.FLOAT,
    bool: kinds.BOOL,
    str: kinds.STR,
    DType: kinds.DTYPE,
}
TENSOR_MEMBERS: dict[str, Kind] = {
    "shape": kinds.SHAPE,
    "ori_shape": kinds.SHAPE,
    "dtype": kinds.DTYPE,
    "format": kinds.FORMAT,
    "ori_format": kinds.FORMAT,
    "rank": kinds.INT,
    "elements": kinds.INT,
    "const_value": Maybe(Many(kinds.INT, tuple, "Span")),
}
_NEED_A_SHAPE = ("shape", "ori_shape", "rank", "elements", "const_value")
METHODS = ("input", "optional_input", "dynamic_input", "attr", "wants", "output", "output_shape")


class PlatformObject:
    """Stands for `context.platform`."""

    def __repr__(self) -> str:
        return "the platform"


CHIP = PlatformObject()


@define(eq=False, repr=False)
class Context:
    """Stands for the argument of inference, of TilingParse or of Tiling."""

    tiler: Tiler
    stage: Literal["inference", "TilingParse", "Tiling"]
    compile_info: Value = Known(None)
    shapes: Sequence[Code | None] = Factory(list)

    def __repr__(self) -> str:
        return "the context"


def field_names(named: Sequence[Operand | Attr]) -> list[str]:
    return list(names.distinct(*(each.name for each in named)).values())


def tensor_member(tensor: Code, name: str) -> Code:
    kind, text = TENSOR_MEMBERS[name], tensor.member(f"{name}()")
    text = text.using(Trait.READS_SHAPE) if name in _NEED_A_SHAPE else text
    return Code(kind, text) if name == "const_value" else tensor.part(kind, text)


def operand_kind(operand: Operand) -> Kind:
    if operand.dynamic:
        return TENSORS
    return Maybe(kinds.TENSOR) if operand.optional else kinds.TENSOR


def attr_kind(attr: Attr) -> Kind:
    if get_origin(attr.type) is not list:
        kind = _ATTR_KINDS[attr.type]
    elif (item := get_args(attr.type)[0]) in (int, float, bool):
        kind = Many(_ATTR_KINDS[item], tuple, "Span")
    else:
        raise NotExportable(
            f"the attribute {attr.name}, which is a {attr.type}", "lists hold int, float or bool"
        )
    return Maybe(kind) if attr.default is None else kind


def inputs(prototype: Prototype) -> list[Code]:
    pairs = zip(prototype.inputs, field_names(prototype.inputs), strict=True)
    return [Code(operand_kind(each), f"inputs_.{name}", stable=True) for each, name in pairs]


def attributes(prototype: Prototype) -> dict[str, Code]:
    found = {}
    for attr, name in zip(prototype.attrs, field_names(prototype.attrs), strict=True):
        kind, text = attr_kind(attr), f"attrs_.{name}"
        if kind == kinds.FLOAT:
            text = f"double{{{text}}}"
        elif kind == Maybe(kinds.FLOAT):
            text = f"Optional<double>({text})"
        found[attr.name] = Code(
            kind, text, stable=attr.type is not float or attr.default is not None
        )
    return found


def member(f: Frame, context: Context, name: str) -> Value:
    prototype, stage = context.tiler.prototype, context.stage
    found: dict[str, Value] = {}
    if stage != "inference":
        found |= {"op": Known(prototype.op), "tiler": Known(context.tiler.name)}
        found["platform"] = Known(CHIP)
    if stage != "TilingParse":
        found["prototype"] = Known(prototype)
        found["attrs"] = Group.keyed(dict, attributes(prototype))
        if not any(each.dynamic and each.optional for each in prototype.inputs):
            found["inputs"] = Group.sequence(tuple, inputs(prototype))
        if name == "given_outputs":
            return _given_outputs(f, prototype)
    if stage == "Tiling":
        count = len(prototype.inputs) + len(prototype.outputs)
        dtypes = (Code(kinds.DTYPE, f"signature_[{at}]", stable=True) for at in range(count))
        found["signature"] = Group.sequence(tuple, dtypes)
        found["compile_info"] = context.compile_info
        found["deterministic_level"] = Code(kinds.INT, _figure("deterministic_level"), stable=True)
        if name == "outputs" and not any(each.optional for each in prototype.outputs):
            outputs = range(len(prototype.outputs))
            return Group.sequence(tuple, (_output(context, "output", at) for at in outputs))
    if name not in found:
        methods = METHODS if stage != "TilingParse" else ()
        raise NotExportable(
            f"`{name}` of the context in {stage}", f"use {listed([*found, *methods])}"
        )
    return found[name]


def _given_outputs(f: Frame, prototype: Prototype) -> Code:
    kinds_ = tuple(map(operand_kind, prototype.outputs))
    slots = [
        f"IsKept(outputs_->{name}) ? outputs_->{name} : nullopt"
        if each.optional
        else f"outputs_->{name}"
        for each, name in zip(prototype.outputs, field_names(prototype.outputs), strict=True)
    ]
    kind = Maybe(kinds.Struct(tuple, tuple(range(len(slots))), kinds_))
    given = braced(f.unit.type_of(kind), called("std::make_tuple", *slots))
    return Code(kind, snippet("outputs_ != nullptr ? {} : nullopt", given), TERNARY)


def _figure(name: str) -> Snippet:
    return Snippet(f"platform_.{name}").using(Figure(name))


def vector_cores(f: Frame) -> Code:
    platform = Snippet("platform_").using(Figure("vector_cores"))
    return f.call(kinds.INT, "require_vector_cores", platform)


def figure(f: Frame, name: str) -> Code:
    if name not in FIGURES or (name == "name" and not f.in_message):
        raise NotExportable(
            f"`{name}` of the platform here",
            f"use {listed(FIGURES[1:])} or require_vector_cores(); `name` only in a refusal",
        )
    kind = kinds.STR if name in ("name", "short_soc_version") else kinds.INT
    choices = f.unit.families if name == "short_soc_version" else ()
    return Code(kind, _figure(name), stable=True, choices=choices)


def call_method(f: Frame, context: Context, name: str, key: Value) -> Value:
    prototype = context.tiler.prototype
    role = "input" if "input" in name else "attr" if name == "attr" else "output"
    if not isinstance(key, Known):
        raise NotExportable(f"an {role} that is chosen in the call", "name it in each branch")
    if (at := getattr(prototype, f"_{role}_at").get(key.value)) is None:
        raise NotExportable(f"`{name}({key.value!r})`, as {prototype.op} has no such {role}")
    if role == "attr":
        return attributes(prototype)[prototype.attrs[at].name]
    if role == "output":
        if name != "wants" and context.stage != "Tiling":
            raise NotExportable(f"`{name}` in {context.stage}")
        return _output(context, name, at)
    slot: Code = inputs(prototype)[at]
    if name == "input" and isinstance(slot.kind, Maybe):
        return f.call(kinds.TENSOR, "Present", slot.text, names.quoted(f"{key.value} is absent"))
    if name == "dynamic_input" and slot.kind == kinds.TENSOR:
        return Group.sequence(tuple, [slot])
    if (name == "dynamic_input") != (slot.kind == TENSORS):
        raise NotExportable(f"`{name}` for this input", "use the method for its kind")
    return slot


def wanted(prototype: Prototype, at: int) -> Known | Code:
    """Whether a given output was kept. CANN's callers drop one by giving it no elements."""
    if not prototype.outputs[at].optional:
        return Known(True)
    output = f"&Outputs::{field_names(prototype.outputs)[at]}"
    return Code(kinds.BOOL, called(reference("Wants"), output))


def _output(context: Context, method: str, at: int) -> Value:
    prototype = context.tiler.prototype
    if method == "wants":
        return wanted(prototype, at)
    shape = context.shapes[at]
    if method == "output_shape" and shape:
        return shape
    name, dtype = field_names(prototype.outputs)[at], f"signature_[{len(prototype.inputs) + at}]"
    given = f"outputs_->{name}"
    if prototype.outputs[at].optional:
        given = f'Present({given}, "output {name} is dropped")'
    otherwise: Piece
    if shape:
        otherwise = called("Tensor", shape.member("begin()"), shape.member("size()"), dtype)
    else:
        otherwise = f'Present<Tensor>({{}}, "output {name} cannot be inferred; give the outputs")'
    tensor = Code(kinds.TENSOR, snippet("outputs_ != nullptr ? {} : {}", given, otherwise), TERNARY)
    return tensor if method == "output" else tensor_member(tensor, "shape")
