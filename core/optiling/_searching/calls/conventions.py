"""What the name of an input or attribute usually says about its shape or value."""

import re
from collections.abc import Callable

from optiling._model.shapes import Shape

# How an operand's shape follows from the main one.
RELATIONS: dict[str, Callable[[Shape], Shape]] = {
    "same": lambda shape: shape,
    "one": lambda shape: (1,),
    "last": lambda shape: shape[-1:],
    "leading": lambda shape: shape[:-1] or (1,),
    "channels": lambda shape: shape[1:2] or shape,
    "column": lambda shape: (*shape[:-1], 1),
    "groups": lambda shape: shape[:2],
}
# An output may also be two inputs, joined.
OUTPUT_RELATIONS: dict[str, Callable[[Shape], Shape]] = RELATIONS | {
    "two on top": lambda shape: (2 * shape[0], *shape[1:]) if shape else (2,),
    "two abreast": lambda shape: (*shape[:-1], 2 * shape[-1]) if shape else (2,),
}
_RELATION_BY_WORD = {
    "one": "lr rate alpha epsilon eps min max lower upper momentum rho decay power beta1 beta2"
    " l1 l2 scalar scalars value threshold step seed",
    "last": "gamma beta bias weight",
    "channels": "scale offset mean variance",
    "column": "rstd",
    "leading": "target label labels",
}

# How a list of integers follows from the main shape. A single integer is the list's last.
SERIES: dict[str, Callable[[Shape], list[int]]] = {
    "one": lambda shape: [1],
    "zero": lambda shape: [0],
    "axis": lambda shape: [max(len(shape) - 1, 0)],
    "order": lambda shape: [*reversed(range(len(shape)))],
    "pads": lambda shape: [0] * 2 * len(shape),
    "zeros": lambda shape: [0] * len(shape),
    "ones": lambda shape: [1] * len(shape),
    "extents": list,
}
# The first match counts, so `kernel_size` is a window and `end_mask` a mask.
_SERIES_BY_WORD = {
    "zero": "mask",
    "axis": "axis axes dim dims dimension dimensions",
    "order": "perm",
    "pads": "pad pads padding paddings",
    "zeros": "start starts begin offset offsets",
    "ones": "stride strides step steps dilation dilations multiples repeats ksize ksizes kernel"
    " block",
    "extents": "end ends shape size sizes",
}
_TEXT_BY_WORD = {"none": "reduction approximate", "NCHW": "format layout", "constant": "mode"}


def relation_for(name: str) -> str:
    return _lookup(name, _RELATION_BY_WORD) or "same"


def series_for(name: str) -> str | None:
    return _lookup(name, _SERIES_BY_WORD)


def text_for(name: str) -> str:
    return _lookup(name, _TEXT_BY_WORD) or ""


def names_a_dtype(name: str) -> bool:
    return name == "to" or not {"dtype", "type"}.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().split("_")


def _lookup(name: str, table: dict[str, str]) -> str | None:
    words = set(_words(name))
    return next((key for key, known in table.items() if words & set(known.split())), None)
