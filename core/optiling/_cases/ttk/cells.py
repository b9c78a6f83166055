"""The Python literals in a TTK file's cells. They are parsed and folded, and never evaluated."""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from optiling._cases.lines import CaseFile
from optiling._model.errors import TilingRefused, brief
from optiling._model.keyed import last_wins

_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "none": None}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
# These keep a short cell from growing into a huge value.
_MAX_BITS, _MAX_REPEATED = 256, 4096


class Row(NamedTuple):
    file: CaseFile
    line: int
    cells: Mapping[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def value(self, column: str) -> Any:
        """A cell's value, with tuples as lists and a bare word as a string; `None` if blank."""
        if not (text := self.text(column)):
            return None
        try:
            self.file.require_sound(text)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the compiler's remarks on odd literals
                tree = ast.parse(text, mode="eval").body
            return self._literal(tree)
        except TilingRefused as error:
            raise TilingRefused(f"{column}: {error}") from None
        except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
            raise TilingRefused(
                f"{column}: {brief(text)} is no literal; accepted: numbers and arithmetic on them,"
                " strings, tuples, lists and dicts"
            ) from None

    def _literal(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value=int() | float() | str() | None):
                return node.value
            case ast.Name(id=word):
                return _WORDS.get(word.lower(), word)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return list(map(self._literal, items))
            case ast.Dict(keys=keys, values=values):
                pairs = zip(map(self._literal, keys), map(self._literal, values), strict=True)
                return last_wins(list(pairs), f"{self.file} line {self.line}: the key")
            case ast.UnaryOp(op=ast.USub()):
                return -self._literal(node.operand)
            case ast.UnaryOp(op=ast.UAdd()):
                return +self._literal(node.operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _folded(self._literal(left), op, self._literal(right))
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                if name.lower() == "float":
                    return float(self._literal(argument))
        raise ValueError


def _folded(left: Any, op: ast.operator, right: Any) -> Any:
    if isinstance(left, str) or isinstance(right, str):
        raise TypeError
    if isinstance(op, ast.Pow | ast.LShift) and abs(right) > _MAX_BITS:
        raise OverflowError
    if any(type(each) is int and each.bit_length() > _MAX_BITS for each in (left, right)):
        raise OverflowError
    for items, times in ((left, right), (right, left)):
        if isinstance(items, list) and isinstance(times, int):
            _require_few(items, times)
    value = _ARITHMETIC[type(op)](left, right)
    if isinstance(value, complex):
        raise TypeError
    return value


def _require_few(items: list[Any], times: int) -> None:
    if len(repr(items)) * times > 32 * _MAX_REPEATED or len(items) * times > _MAX_REPEATED:
        raise OverflowError
