"""The elementwise operators of Ascend950, each built from its row of operators.json."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from optiling import Call, Operand, Tiler, uint32
from optiling.strategies import operators_from_table
from optiling.strategies.elementwise import Elementwise, Extra, Variant

from . import rules


def _build(op: str, row: dict[str, Any]) -> Tiler:
    source, optional, rule = row.pop("source"), row.pop("optional", ()), rules.BY_OPERATOR.get(op)
    row["inputs"] = [Operand(name, optional=name in optional) for name in row.get("inputs", ["x"])]
    row["variants"] = [Variant(**variant) for variant in row["variants"]]
    if "select" in row:
        row["select"] = _selector(row["select"], row["select"] in optional)
    if rule:
        row["require"] = rule
        row.setdefault("select", lambda call: rule(call).variant)
    row["extras"] = [_extra(op, c_name, value) for c_name, value in row.get("extras", {}).items()]
    return Elementwise(op, **row).tiler(archs=[3510], source=source)


def _selector(name: str, is_input: bool) -> Callable[[Call], Hashable]:
    if is_input:
        return lambda call: call.optional_input(name) is not None
    return lambda call: call.attrs[name]


def _extra(op: str, c_name: str, value: str) -> Extra:
    if value == "(zero)":
        return Extra(c_name, lambda call: 0, uint32)
    if value == "(derived)":
        return Extra(c_name, lambda call: rules.BY_OPERATOR[op](call).derived)
    return Extra(c_name, value)


__getattr__ = operators_from_table(Path(__file__).with_name("operators.json"), _build)
