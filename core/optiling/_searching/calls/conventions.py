"""What the name of an input, attribute or test usually says about its shape, value or call.

No other file of the search looks at a name.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from optiling._model.attributes import Attr
from optiling._model.dtypes import DType
from optiling._model.prototype import Prototype
from optiling._searching.calls.expressions import product
from optiling._searching.calls.pattern import Dims

# The name of the length of a guessed call's lists.
LIST_LENGTH = "tensors"
# How an operand's shape follows from the main one.
RELATIONS: dict[str, Callable[[Dims], Dims]] = {
    "same": lambda shape: shape,
    "one": lambda shape: (1,),
    "last": lambda shape: shape[-1:],
    "leading": lambda shape: shape[:-1] or (1,),
    "channels": lambda shape: shape[1:2] or shape,
    "column": lambda shape: (*shape[:-1], 1),
    "groups": lambda shape: shape[:2],
    "members": lambda shape: (LIST_LENGTH,),
}
# An operand may also be two others, joined.
JOINED_RELATIONS: dict[str, Callable[[Dims], Dims]] = {
    "two on top": lambda shape: (product([2, *shape[:1]]), *shape[1:]),
    "two abreast": lambda shape: (*shape[:-1], product([2, *shape[-1:]])),
}
# In a matrix product the right factor shares the main shape's last axis, and has a width too.
WIDTH, PLAIN_WIDTH = "width", 160
FACTORS = ("factor", "turned factor")
PRODUCT_RELATIONS: dict[str, Callable[[Dims], Dims]] = {
    "factor": lambda shape: (*shape[:-2], *shape[-1:], WIDTH),
    "turned factor": lambda shape: (*shape[:-2], WIDTH, *shape[-1:]),
    "width": lambda shape: (WIDTH,),
    "product": lambda shape: (*shape[:-1], WIDTH),
}
ALL_RELATIONS = RELATIONS | JOINED_RELATIONS | PRODUCT_RELATIONS
_RELATION_BY_WORD = {
    "one": "lr rate alpha epsilon eps min max lower upper momentum rho decay power beta1 beta2"
    " l1 l2 scalar value threshold step seed",
    "last": "gamma beta bias weight",
    "channels": "scale offset mean variance",
    "column": "rstd",
    "members": "scalars",
    "leading": "target label labels",
}

# How a list of integers follows from the main shape. A single integer is the list's last.
SERIES: dict[str, Callable[[Dims], Dims]] = {
    "one": lambda shape: (1,),
    "zero": lambda shape: (0,),
    "axis": lambda shape: (max(len(shape) - 1, 0),),
    "order": lambda shape: (*reversed(range(len(shape))),),
    "pads": lambda shape: (0,) * 2 * len(shape),
    "zeros": lambda shape: (0,) * len(shape),
    "ones": lambda shape: (1,) * len(shape),
    "extents": lambda shape: shape,
    "elements": lambda shape: (product(shape),),
    "members": lambda shape: (LIST_LENGTH,),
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
_ILLEGAL_WORDS = "invalid illegal wrong mismatch unsupport unsupported error fail failed fails"


def relation_for(name: str) -> str:
    return _lookup(name, _RELATION_BY_WORD) or "same"


def series_for(name: str) -> str | None:
    return _lookup(name, _SERIES_BY_WORD)


def series_of_input(prototype: Prototype, name: str) -> str | None:
    # With no tensor before it, `dims` is a shape to fill and not a choice of axes.
    if name == "dims" == prototype.inputs[0].name:
        return "extents"
    return "elements" if name == "num" else series_for(name)


def series_of_attr(prototype: Prototype, attr: Attr) -> str | None:
    if attr.type is int and attr.name == "N" and any(each.dynamic for each in prototype.inputs):
        return "members"
    if attr.type is int and attr.name in ("num", "steps") and not prototype.inputs:
        return "elements"
    return "one" if attr.name in ("N", "num") else series_for(attr.name)


def text_for(name: str) -> str:
    return _lookup(name, _TEXT_BY_WORD) or ""


def names_an_illegal_call(test: str, op: str) -> bool:
    """Such a test may expect success all the same, to record that the tiler lacks a check.

    A word of the operator's own name says nothing, and neither does one that is denied.
    """
    words, own = _words(re.sub(r"\W", "_", test)), _words(op)
    meant = (
        word
        for before, word in pairwise(["", *words])
        if word not in own and before not in ("no", "not", "without")
    )
    return _lookup("_".join(meant), {"illegal": _ILLEGAL_WORDS}) is not None


def holds_a_dtype(attr: Attr) -> bool:
    is_named = attr.name == "to" or not {"dtype", "type"}.isdisjoint(_words(attr.name))
    return attr.type is DType or (attr.type is int and is_named)


def _words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().split("_")


def _lookup(name: str, table: dict[str, str]) -> str | None:
    """A number at the end of a word, as in `start1`, counts only where the table has it."""
    words = {form for word in _words(name) for form in (word, word.rstrip("0123456789"))}
    return next((key for key, known in table.items() if words & set(known.split())), None)
