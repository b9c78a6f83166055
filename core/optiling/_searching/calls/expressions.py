"""Integer arithmetic on the names of extents. It is parsed and walked, never run as Python."""

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Mapping

from optiling._model.errors import TilingRefused, brief
from optiling._model.integers import ceil_div

Expression = int | str
Sizes = Mapping[str, int]

_MAX_CHARACTERS = 200
_ACCEPTED = "whole numbers and names, with + - * / // %, brackets, ceil_div(a, b), min and max"


def _exact_quotient(dividend: int, divisor: int) -> int:
    if dividend % divisor:
        raise TilingRefused(f"{dividend} is no multiple of {divisor}")
    return dividend // divisor


_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _exact_quotient,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {"ceil_div": ceil_div, "min": min, "max": max}


def names_in(expression: object) -> tuple[str, ...]:
    """The names that an expression uses. A text that is no expression is refused."""
    return _parsed(expression)[1] if isinstance(expression, str) else ()


def value_of(expression: Expression, sizes: Sizes) -> int:
    """The value at these sizes. One that it has none at, as in a division by 0, is refused."""
    if not isinstance(expression, str):
        return expression
    try:
        return _parsed(expression)[0](sizes)
    except ZeroDivisionError:
        raise TilingRefused(f"{expression} divides by 0") from None


def product(factors: Iterable[Expression]) -> Expression:
    """The product of names and numbers."""
    return " * ".join(map(str, factors)) or 1


@functools.lru_cache(maxsize=4096)
def _parsed(text: str) -> tuple[Callable[[Sizes], int], tuple[str, ...]]:
    names: list[str] = []

    def compiled(node: ast.expr) -> Callable[[Sizes], int]:
        match node:
            case ast.Constant(value=int(number)) if not isinstance(number, bool):
                return lambda _: number
            case ast.Name(id=name) if name not in _FUNCTIONS:
                names.append(name)
                return operator.itemgetter(name)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return folded(operator.sub, [ast.Constant(0), operand])
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return folded(_OPERATORS[type(sign)], [left, right])
            case ast.Call(func=ast.Name(id=name), args=[_, _, *more] as arguments, keywords=[]):
                if name in _FUNCTIONS and not (more and name == "ceil_div"):
                    return folded(_FUNCTIONS[name], arguments)
        raise SyntaxError

    def folded(step: Callable[[int, int], int], nodes: list[ast.expr]) -> Callable[[Sizes], int]:
        parts = list(map(compiled, nodes))
        return lambda sizes: functools.reduce(step, [part(sizes) for part in parts])

    if len(text) > _MAX_CHARACTERS:
        raise TilingRefused(f"{brief(text)} is longer than {_MAX_CHARACTERS} characters")
    try:
        return compiled(ast.parse(text.strip(), mode="eval").body), tuple(dict.fromkeys(names))
    except (SyntaxError, ValueError, MemoryError):
        raise TilingRefused(f"cannot read {brief(text)}; accepted: {_ACCEPTED}") from None
