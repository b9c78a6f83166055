"""From the rows of a TTK file to cases."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.lines import CaseFile
from optiling._cases.ttk import table
from optiling._cases.ttk.attributes import Entries, read_entries, set_constants
from optiling._cases.ttk.cells import Row
from optiling._cases.ttk.operands import grouped, inference_word, read_operands, shape_list
from optiling._model.call import Call, tensors_in
from optiling._model.errors import (
    OptilingWarning,
    OutputsNeeded,
    PluginError,
    TilingRefused,
    brief,
    listed,
)
from optiling._model.prototype import Prototype
from optiling._model.shapes import broadcast_shapes, parse_shape
from optiling._model.socs import platform
from optiling._registry.hooks import blaming

_MAX_NAMED = 20


def read_ttk(file: CaseFile, lines: Iterator[str], defaults: Case) -> Iterator[Case]:
    header = table.find_header(file, lines)
    dropped: dict[str, int] = {}
    skipped, has_cases = Counter[str](), False
    for line, cells in table.rows(lines, header):
        case = evolve(defaults, line=line)
        try:
            if isinstance(cells, str):
                raise TilingRefused(cells)
            row = Row(file, line, cells)
            if not any(cells.values()) or table.column_name(row.text("op_name")) == "op_name":
                continue
            case = evolve(case, name=row.text("testcase_name") or None)
            if reason := _why_skipped(row, case):
                skipped[reason] += 1
                continue
            prototype = _prototype(row, case)
            entries = read_entries(row, header.attribute_columns, prototype)
            for name in entries.dropped:
                if len(dropped) < _MAX_NAMED:
                    dropped.setdefault(f"{name[:100]!r} of {prototype.op}", line)
            case = _filled(case, row, prototype, entries)
        except TilingRefused as error:
            case = evolve(case, problem=TilingRefused(f"line {line}: {error}"))
        except PluginError as error:
            case = evolve(case, problem=error)
        has_cases = True
        yield case
    if skipped and not has_cases:
        reasons = listed(f"{count} {reason}" for reason, count in skipped.items())
        warnings.warn(f"{file}: every row was skipped: {reasons}", OptilingWarning, stacklevel=2)
    if dropped:
        names = listed(f"{name} (line {line})" for name, line in dropped.items())
        message = f"{file}: attributes that are not declared were dropped, as TTK does: {names}"
        warnings.warn(message, OptilingWarning, stacklevel=2)


def _why_skipped(row: Row, case: Case) -> str | None:
    if not _is_enabled(row):
        return "not enabled"
    return None if _is_for_the_chip(row, case) else "for another soc_series"


def _is_enabled(row: Row) -> bool:
    text = row.text("is_enabled")
    if (value := row.value("is_enabled")) == text:  # a bare word
        raise TilingRefused(f"is_enabled is {brief(text)}; accepted: True, False, 1, 0 or a blank")
    return bool(value) or not text


def _is_for_the_chip(row: Row, case: Case) -> bool:
    names = [name for name in re.findall(r"-?\w+", row.text("soc_series")) if name != "None"]
    try:
        family = platform(case.soc).short_soc_version if names else ""
    except TilingRefused:  # the case itself will say so
        return True
    wanted = [name for name in names if not name.startswith("-")]
    return not family or (f"-{family}" not in names and (family in wanted or not wanted))


def _prototype(row: Row, case: Case) -> Prototype:
    if missing := [column for column in table.REQUIRED if not row.text(column)]:
        raise TilingRefused(f"the row has no {listed(missing)}")
    row.file.require_sound(case.name or "")
    return case.registry.tilers(row.text("op_name"), soc=case.soc, tiler=case.tiler)[0].prototype


def _filled(case: Case, row: Row, prototype: Prototype, entries: Entries) -> Case:
    shapes = row.value("input_shapes")
    last_constants, count = 0, len(shape_list(shapes))
    while count - 1 - last_constants in entries.constants:
        last_constants += 1
    inputs = read_operands(row, "input", shapes, last_constants)
    if sizes := row.value("input_as_list_distribution"):
        inputs = grouped(inputs, sizes)
    for tensor in _each(inputs):
        if tensor["shape"] == []:  # as TTK hands a scalar to the tiler
            tensor.update(shape=[1], ori_shape=tensor.get("ori_shape") or None)
    set_constants(inputs, entries.constants, prototype)
    case = evolve(case, op=prototype.op, inputs=inputs, attrs=entries.attrs)
    word = inference_word(row.text("output_shapes"))
    shapes = _inferred_shapes(case, prototype, word) if word else row.value("output_shapes")
    if shapes and row.text("output_dtypes"):
        return evolve(case, outputs=read_operands(row, "output", shapes))
    return case


def _each(operands: Any) -> list[dict[str, Any]]:
    slots = (slot if isinstance(slot, list) else [slot] for slot in operands)
    return [tensor for slot in slots for tensor in slot if tensor]


def _inferred_shapes(case: Case, prototype: Prototype, word: str) -> list[Any] | None:
    """The prototype's shapes, so that the row's output dtypes still count."""
    try:
        with blaming(f"the prototype of {case.op}"):
            chip = None if case.soc is None else platform(case.soc)
            outputs = Call(prototype, case.inputs, None, case.attrs, chip).outputs
    except OutputsNeeded:
        if word != "ELEWISE":
            return None
        shape = broadcast_shapes([parse_shape(each["shape"]) for each in _each(case.inputs)])
        return [list(shape)] * len(prototype.outputs)
    except TilingRefused:  # the case itself will say so
        return None
    lists = ([list(tensor.shape) for tensor in tensors_in(slot)] for slot in outputs)
    return [
        each if o.dynamic else each[0] for o, each in zip(prototype.outputs, lists, strict=True)
    ]
