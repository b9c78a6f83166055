"""The tensors of a TTK row, as a JSON case has them."""

import itertools
import re
from typing import Any

from optiling._cases.ttk.cells import Row
from optiling._model.errors import TilingRefused, brief
from optiling._model.shapes import known_shape

# TTK counts bits, where NumPy's `u8` and `f16` count bytes, so only this reader takes them.
_DTYPES = {
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"s{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (1, 8, 16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (32, 64, 128)},
    **{
        f"{start}4_{kind}{end}": f"float4_{kind}"
        for start in ("f", "fp", "float")
        for kind in ("e2m1", "e1m2")
        for end in ("", "fn")
    },
    **{
        f"{start}8_{kind}": f"float8_{kind}"
        for start in ("f", "fp")
        for kind in ("e8m0", "e5m2", "e4m3fn")
    },
    "bfp16": "bfloat16",
    "s1": "uint1",
    "int1": "uint1",
    "hif8": "hifloat8",
    "hifp8": "hifloat8",
}

Group = list[dict[str, Any]]


def inference_word(text: str) -> str | None:
    """`ELEWISE` or `REDUCE`, if a cell of shapes holds one, with or without arguments."""
    match = re.match(r"""['"]?(ELEWISE|REDUCE)\b""", text.upper())
    return match[1] if match else None


def read_operands(row: Row, role: str, shapes: Any, constants: int = 0) -> list[Any]:
    """The inputs or outputs. The last `constants` of them may go without a dtype."""
    if not isinstance(shapes, list):
        raise TilingRefused(f"{role}_shapes is {brief(shapes)}; accepted: a tuple of shapes")
    shapes = shape_list(shapes)
    groups: list[Group] = [
        [] if shape is None else [{"shape": s} for s in (shape if _is_nested(shape) else [shape])]
        for shape in shapes
    ]
    _set_each(row, f"{role}_dtypes", "dtype", groups, None, constants)
    _set_each(row, f"{role}_ori_formats", "ori_format", groups, "ND", len(groups))
    formats = f"{role}_formats"
    if role == "output" and not row.text(formats):
        formats = "output_ori_formats"
    _set_each(row, formats, "format", groups, "ND", len(groups))
    _set_ori_shapes(row, f"{role}_ori_shapes", groups)
    if role == "input":
        _set_ranges(row, groups)
    for tensor in itertools.chain(*groups):
        tensor["dtype"] = _DTYPES.get(str(tensor.get("dtype")).lower(), tensor.get("dtype"))
    return [
        group if _is_nested(shape) else next(iter(group), None)
        for shape, group in zip(shapes, groups, strict=True)
    ]


def _is_nested(shape: Any) -> bool:
    return isinstance(shape, list) and bool(shape) and isinstance(shape[0], list)


def shape_list(value: Any) -> list[Any]:
    """Shapes, also where `((2, 3))` lacks the comma that would make it a tuple of one."""
    is_one = not isinstance(value, list) or (value and isinstance(value[0], int | float))
    return [value] if is_one else list(value)


def _set_ori_shapes(row: Row, column: str, groups: list[Group]) -> None:
    if inference_word(row.text(column)) or not (values := row.value(column)):
        return
    # A constant input often has none, and then this list is the shorter.
    for group, given in zip(groups, shape_list(values), strict=False):
        for tensor, shape in zip(group, given if _is_nested(given) else [given], strict=False):
            tensor["ori_shape"] = known_shape(shape)


def _set_ranges(row: Row, groups: list[Group]) -> None:
    """Ranges only guide the making up of values, so one that cannot be used is passed over."""
    try:
        ranges = row.value("input_data_ranges")
    except TilingRefused:
        return
    if not (isinstance(ranges, list) and ranges):
        return
    ranges = shape_list(ranges)
    present = [group for group in groups if group]
    if len(ranges) == 1:
        ranges *= len(groups)
    for group, given in zip(
        present if len(ranges) == len(present) else groups, ranges, strict=False
    ):
        for tensor, each in zip(
            group, given if _is_nested(given) else [given] * len(group), strict=False
        ):
            # Single values to try may follow the two bounds.
            bounds = each[:2] if isinstance(each, list) else []
            if len(bounds) == 2 and all(type(b) in (int, float) and abs(b) < 1e308 for b in bounds):
                tensor["value_range"] = sorted(bounds)


def _set_each(
    row: Row, column: str, key: str, groups: list[Group], filler: str | None, most_filled: int
) -> None:
    if not (values := row.value(column)):
        return
    values = values if isinstance(values, list) else [values]
    lacking = len(groups) - len(values)
    if 0 < lacking <= most_filled and len(values) not in (1, sum(map(bool, groups))):
        values = values + [filler] * lacking
    words = _for_each_tensor(column, values, groups)
    for tensor, word in zip(itertools.chain(*groups), words, strict=True):
        tensor[key] = word


def _for_each_tensor(column: str, values: Any, groups: list[Group]) -> list[Any]:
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


def grouped(tensors: list[Any], sizes: Any) -> list[Any]:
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
