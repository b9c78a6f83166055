"""The kernel case files of TTK, CANN's operator test kit."""

import csv
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.cells import parse_cell
from optiling._cases.lines import read_lines, require_sound
from optiling._model.errors import OptilingError, PluginError, TilingRefused, brief, listed
from optiling._model.prototype import Prototype
from optiling._model.shapes import broadcast_shapes, parse_shape

MAX_TITLE_LINES = 100
_REQUIRED = ("op_name", "input_shapes", "input_dtypes")
_TENSOR_COLUMNS = {
    "dtype": "dtypes",
    "format": "formats",
    "ori_shape": "ori_shapes",
    "ori_format": "ori_formats",
}
_ENABLED = {
    "": True,
    "true": True,
    "1": True,
    "1.0": True,
    "false": False,
    "0": False,
    "0.0": False,
}
# Notes to TTK itself, which it keeps among the attributes.
_TTK_ATTRIBUTES = ("dynamic_shape",)

Row = Mapping[str, str]


def read_ttk(path: Path, defaults: Case) -> Iterator[Case]:
    lines = read_lines(path)
    header_line, delimiter, columns = _find_header(path, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    while True:
        case = evolve(defaults, line=header_line + reader.line_num + 1)
        try:
            cells = next(reader, None)
            if cells is None:
                return
            row = dict(zip(columns, map(str.strip, cells), strict=False))
            if not any(row.values()) or _column(row.get("op_name", "")) == "op_name":
                continue
            case = evolve(case, name=row.get("testcase_name") or None)
            if _is_enabled(row):
                yield _fill(case, row)
        except (TilingRefused, csv.Error) as error:
            yield evolve(case, problem=TilingRefused(f"line {case.line}: {error}"))
        except PluginError as error:
            yield evolve(case, problem=error)


def _column(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            columns = [_column(title.strip().strip("\"'")) for title in line.split(delimiter)]
            if "api_name" in columns and "op_name" not in columns:
                raise OptilingError(
                    f"{path} holds aclnn cases (it has the column api_name). They describe API"
                    " calls, which do not map to one tiler; use the operator's kernel case file"
                )
            if "op_name" not in columns or len(columns) == 1:
                continue
            if missing := [name for name in _REQUIRED if name not in columns]:
                legacy = (
                    " (stc_inputs marks TTK's legacy format)" if "stc_inputs" in columns else ""
                )
                raise OptilingError(f"{path} lacks the column {listed(missing)}{legacy}")
            read = [c for c in columns if re.match("op_name|attributes|(in|out)put_|is_enabled", c)]
            if twice := [name for name in read if read.count(name) > 1]:
                raise OptilingError(f"{path} has the column {listed(twice)} twice")
            return number, delimiter, columns
    raise OptilingError(
        f"{path} is no TTK file: its first {MAX_TITLE_LINES} lines hold no header with the"
        f" columns {listed(_REQUIRED)}"
    )


def _is_enabled(row: Row) -> bool:
    word = row.get("is_enabled", "")
    if word.lower() not in _ENABLED:
        raise TilingRefused(f"is_enabled is {brief(word)}; accepted: True, False, 1, 0 or a blank")
    return _ENABLED[word.lower()]


def _cell(row: Row, column: str) -> Any:
    try:
        return parse_cell(row.get(column, ""))
    except TilingRefused as error:
        raise TilingRefused(f"{column}: {error}") from None


def _fill(case: Case, row: Row) -> Case:
    if missing := [column for column in _REQUIRED if not row.get(column)]:
        raise TilingRefused(f"the row has no {listed(missing)}")
    require_sound(case.name or "")
    prototype = case.registry.tilers(row["op_name"], soc=case.soc, tiler=case.tiler)[0].prototype
    inputs = _operands(row, "input", _cell(row, "input_shapes"))
    if groups := _cell(row, "input_as_list_distribution"):
        inputs = _grouped(inputs, groups)
    shapes = _cell(row, "output_shapes")
    if isinstance(shapes, str) and shapes.upper() == "ELEWISE":
        given = [parse_shape(each["shape"]) for each in inputs if isinstance(each, dict)]
        shapes = [list(broadcast_shapes(given))] * len(prototype.outputs)
    outputs = _operands(row, "output", shapes) if shapes and row.get("output_dtypes") else None
    attrs = _attributes(row, prototype, inputs)
    return evolve(case, op=prototype.op, inputs=inputs, outputs=outputs, attrs=attrs)


def _is_nested(shape: Any) -> bool:
    return isinstance(shape, list) and bool(shape) and isinstance(shape[0], list)


def _operands(row: Row, role: str, shapes: Any) -> list[Any]:
    """The tensors of the inputs or outputs, as a JSON case has them."""
    if not isinstance(shapes, list):
        raise TilingRefused(f"{role}_shapes is {brief(shapes)}; accepted: a tuple of shapes")
    shapes = _shape_list(shapes)
    groups = [
        [] if shape is None else [{"shape": s} for s in (shape if _is_nested(shape) else [shape])]
        for shape in shapes
    ]
    for key, suffix in _TENSOR_COLUMNS.items():
        values = _cell(row, f"{role}_{suffix}")
        if values and key == "ori_shape":
            # A constant input often has none, and then this list is the shorter.
            for group, given in zip(groups, _shape_list(values), strict=False):
                for tensor, shape in zip(
                    group, given if _is_nested(given) else [given], strict=False
                ):
                    tensor[key] = shape
        elif values:
            words = _for_each_tensor(f"{role}_{suffix}", values, groups)
            for tensor, word in zip(itertools.chain(*groups), words, strict=True):
                tensor[key] = word
    return [
        group if _is_nested(shape) else next(iter(group), None)
        for shape, group in zip(shapes, groups, strict=True)
    ]


def _shape_list(value: Any) -> list[Any]:
    """Shapes, also where `((2, 3))` lacks the comma that would make it a tuple of one."""
    is_one = not isinstance(value, list) or (value and isinstance(value[0], int | float))
    return [value] if is_one else list(value)


def _for_each_tensor(column: str, values: Any, groups: list[list[dict[str, Any]]]) -> list[Any]:
    """One dtype or format for each tensor, from one for all, each operand or each tensor."""
    values = values if isinstance(values, list) else [values]
    tensors, present = sum(map(len, groups)), [group for group in groups if group]
    flat = [word for value in values for word in (value if isinstance(value, list) else [value])]
    if all(word == flat[0] for word in flat) and flat:
        return flat[:1] * tensors
    for operands in (groups, present):
        if len(values) == len(operands):
            return [
                word
                for value, group in zip(values, operands, strict=True)
                for word in _for_each_tensor(column, value, [[tensor] for tensor in group])
                if group
            ]
    if len(flat) == tensors or not tensors:
        return flat[:tensors]
    raise TilingRefused(
        f"{column} has {len(flat)} entries for {tensors} tensors; accepted: one, or one for each"
    )


def _grouped(tensors: list[Any], sizes: Any) -> list[Any]:
    """Flat inputs as operands: each size is that of a list, or 0 for a single tensor."""
    if any(isinstance(each, list) for each in tensors):
        return tensors
    if not (isinstance(sizes, list) and all(type(size) is int and size >= 0 for size in sizes)):
        raise TilingRefused(f"input_as_list_distribution is {brief(sizes)}; accepted: counts")
    operands: list[Any] = []
    for size in sizes:
        operands += [tensors[:size]] if size else tensors[:1]
        tensors = tensors[size or 1 :]
    return operands + tensors


def _attributes(row: Row, prototype: Prototype, inputs: list[Any]) -> dict[str, Any]:
    """The true attributes. Entries that are the values of constant inputs go to those inputs."""
    given = _cell(row, "attributes") or {}
    if not isinstance(given, dict):
        raise TilingRefused(f"attributes is {brief(given)}; accepted: a dict of values by name")
    own = {attr.name.lower() for attr in prototype.attrs}
    by_name = {o.name.lower(): each for o, each in zip(prototype.inputs, inputs, strict=False)}
    attrs = {}
    for name, value in given.items():
        word = str(name).lower()
        if word not in own and word in by_name:
            if isinstance(by_name[word], dict):
                by_name[word]["const_value"] = value
        elif word not in _TTK_ATTRIBUTES and value is not None:
            attrs[name] = value
    return attrs
