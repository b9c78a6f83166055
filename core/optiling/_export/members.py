"""Reading an attribute of a value."""

import functools
import inspect
import types
from typing import Any

from attrs import frozen

from optiling._export import calls, context, kinds, logic, sequences
from optiling._export.conversions import member_of, present, spelled
from optiling._export.errors import NotExportable
from optiling._export.frame import Frame
from optiling._export.kinds import EnumMember, OneOf, Struct, describe
from optiling._export.unit import member
from optiling._export.values import Code, Group, Known, Value, field_names, kind_of
from optiling._model.tensor import Tensor

_DTYPE_FIGURES = {"bytes": "bytes_of({})", "bits": "Int(bits_of({}))"}
_DTYPE_FIGURES["code"] = "Int(static_cast<int32_t>({}))"


@frozen(eq=False)
class Method:
    """A method of a value that Python cannot look it up on now."""

    owner: Value
    name: str
    function: Any = None


def attribute(f: Frame, owner: Value, name: str) -> Value:
    owner = present(f, owner)
    if isinstance(owner, Known):
        return _of_known(f, owner, name)
    kind = kind_of(owner)
    if isinstance(kind, Struct) and kinds.is_record(kind):
        return _of_record(f, owner, kind, name)
    if isinstance(owner, Group) or isinstance(kind, Struct):
        return Known(Method(owner, name))
    if kind == kinds.TENSOR and name in context.TENSOR_MEMBERS:
        stable = owner.stable and name != "const_value"
        return Code(context.TENSOR_MEMBERS[name], owner.member(f"{name}()"), stable=stable)
    if kind == kinds.DTYPE and name in _DTYPE_FIGURES:
        return Code(kinds.INT, _DTYPE_FIGURES[name].format(owner.text))
    if isinstance(kind, EnumMember) and (
        name in ("name", "value") or name not in vars(kind.members)
    ):
        table = {each: logic.at_export(getattr, each, name) for each in kind.members}
        return sequences.looked_up(f, Known(table), owner, f"{name}_of", None)
    if isinstance(kind, EnumMember):
        return _of_class(f, owner, kind.members, name)
    if isinstance(kind, OneOf):
        return _of_any_record(owner, kind, name)
    return Known(Method(owner, name))


def _of_known(f: Frame, owner: Known, name: str) -> Value:
    value = owner.value
    if isinstance(value, context.Context):
        is_method = name in context.METHODS and value.stage != "TilingParse"
        return Known(Method(owner, name)) if is_method else context.member(value, name)
    if value is context.CHIP:
        return (
            Known(Method(owner, name))
            if name == "require_vector_cores"
            else context.figure(f, name)
        )
    if isinstance(value, Method | calls.Closure):
        raise NotExportable(f"`{name}` of {describe(kind_of(owner))}")
    found = inspect.getattr_static(type(value), name, None)
    is_ours = type(value).__module__.startswith("optiling._model")
    if isinstance(found, property | functools.cached_property) and not is_ours:
        return _of_class(f, owner, type(value), name)
    result = logic.at_export(getattr, value, name)
    if isinstance(value, types.ModuleType | type):
        return Known(result, name)
    return Known(result, name.upper() if type(result) in (int, float) and not is_ours else "")


def _of_record(f: Frame, owner: Group | Code, kind: Struct, name: str) -> Value:
    if name in kind.keys:
        return owner.by_key()[name] if isinstance(owner, Group) else member_of(owner, name)
    if name in (field_names(kind.form) or ()):
        raise NotExportable(
            f"the field {name} of {describe(kind)} that is chosen in the call",
            "give that field one type everywhere: a number, string, tuple or record",
        )
    return _of_class(f, owner, kind.form, name)


def _of_class(f: Frame, owner: Value, cls: type, name: str) -> Value:
    found = inspect.getattr_static(cls, name, None)
    cached = getattr(getattr(cls, "__getattr__", None), "__globals__", {}).get("cached_properties")
    if isinstance(found, property | functools.cached_property) or name in (cached or ()):
        getter = getattr(found, "fget", None) or getattr(found, "func", None) or cached[name]  # type: ignore[index]
        return calls.call(f, Known(getter), [owner], {})
    if name == "_replace" and issubclass(cls, tuple):
        return Known(Method(owner, name))
    if isinstance(found, types.FunctionType):
        return Known(Method(owner, name, found))
    return Known(logic.at_export(getattr, cls, name), name)


def _of_any_record(owner: Code, kind: OneOf, name: str) -> Value:
    found = {
        (each.kinds[each.keys.index(name)], member(each, name)) if name in each.keys else None
        for each in kind.records
    }
    if len(found) > 1 or (only := found.pop()) is None or isinstance(only[0], kinds.Const):
        raise NotExportable(
            f"`{name}` of {describe(kind)}", "read only fields that all of them have, with one type"
        )
    reader = f"[](const auto& each) {{ return each.{only[1]}; }}"
    return Code(only[0], f"Visit({reader}, {owner.text})")


def is_instance(f: Frame, value: Value, classes: Any) -> Value:
    kind = kind_of(value)
    if isinstance(value, Known) and not isinstance(value.value, context.Context | context.Chip):
        return Known(logic.at_export(isinstance, value.value, classes))
    if isinstance(kind, kinds.Maybe) and not isinstance(None, classes):
        inner = is_instance(f, Code(kind.inner, ""), classes)
        if isinstance(inner, Known):
            return logic.equal(f, value, Known(None), False) if inner.value else inner
    if isinstance(kind, OneOf):
        whole = spelled(f, f.shared(value)).text
        fitting = (f.unit.type_of(r) for r in kind.records if issubclass(r.form, classes))
        tests = (Code(kinds.BOOL, f"std::holds_alternative<{cpp}>({whole})") for cpp in fitting)
        return logic.any_of(f, tests)
    cls = Tensor if kind == kinds.TENSOR else getattr(kind, "form", object)
    if cls is object:
        raise NotExportable(f"`isinstance` of {describe(kind)}")
    return Known(issubclass(cls, classes))
