"""The Python literals in a TTK file's cells. They are parsed, and never evaluated."""

import ast
import math
import warnings
from typing import Any

from optiling._cases.lines import require_sound
from optiling._model.errors import TilingRefused, brief

_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "none": None}


def parse_cell(text: str) -> Any:
    """A cell's value, with tuples as lists and a bare word as a string; `None` if it is blank."""
    if not text:
        return None
    require_sound(text)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the compiler's remarks on odd literals
            return _literal(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise TilingRefused(
            f"{brief(text)} is no literal; accepted: numbers, strings, tuples, lists and dicts"
        ) from None


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() | None):
            return node.value
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return list(map(_literal, items))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_literal, keys), map(_literal, values), strict=True))
        case ast.UnaryOp(op=ast.USub()):
            return -_literal(node.operand)
        case ast.UnaryOp(op=ast.UAdd()):
            return +_literal(node.operand)
    raise ValueError
