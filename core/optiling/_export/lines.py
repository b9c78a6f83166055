"""The statements of a C++ function, which become text only once all of them are known."""

import collections
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence

from attrs import Factory, define

from optiling._export import kinds
from optiling._export.kinds import Const, Kind
from optiling._export.unit import Unit, identifiers

# Stands before each expression that can refuse, so that none is lost without notice.
MARK = re.compile("\x01\\d+\x02")


@define(eq=False)
class Local:
    """A C++ variable. A `boxed` one is an optional, since it may be read before it is assigned."""

    name: str
    site: Hashable
    kind: Kind | None
    boxed: bool = False
    changes: int = 0


@define
class Declaration:
    """Of one variable or, with `unpacks`, of a tuple's members. A loop's has no `value`."""

    variables: Sequence[Local]
    value: str | None
    unpacks: bool = False
    is_stable: bool = False


@define
class Block:
    head: str
    body: list["Line"] = Factory(list)
    otherwise: list["Line"] = Factory(list)
    variable: Declaration | None = None  # a `for` has it in place of the braces in its head
    tail: str = ""


Line = str | Declaration | Block


def raw_text(lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        if isinstance(line, Block):
            yield line.head
            yield from raw_text([*line.body, *line.otherwise])
        else:
            yield line if isinstance(line, str) else line.value or ""


def does_nothing(lines: Sequence[Line]) -> bool:
    return all(
        line.startswith("//")
        if isinstance(line, str)
        else isinstance(line, Declaration) and line.is_stable
        for line in lines
    )


class Writer:
    def __init__(self, unit: Unit, body: Sequence[Line]) -> None:
        self._unit = unit
        self._uses = _uses(body)

    def parameter(self, local: Local) -> str:
        assert local.kind is not None
        cpp = self._unit.type_of(local.kind)
        cpp = cpp if local.changes or kinds.is_small(local.kind) else f"const {cpp}&"
        return f"{_if_unused([local], self._uses)}{cpp} {local.name}"

    def lines(self, body: Sequence[Line], indent: str = "  ") -> Iterator[str]:
        uses = _uses(body)
        for line in body:
            if isinstance(line, Block):
                yield from self._block(line, indent, "")
            elif isinstance(line, str):
                yield indent + MARK.sub("", line)
            elif text := self._declared(line, uses):
                yield indent + MARK.sub("", f"{text} = {line.value};")

    def _block(self, block: Block, indent: str, opening: str) -> Iterator[str]:
        head = MARK.sub("", block.head)
        if block.variable:
            head = head.replace("{}", self._declared(block.variable, _uses(block.body)), 1)
        body = list(self.lines(block.body, f"{indent}  "))
        is_short = len(body) == 1 and len(head) + len(body[0]) < 94 and "//" not in body[0]
        if is_short and head.startswith("if") and not (opening or block.otherwise):
            yield f"{indent}{head} {body[0].strip()}"
            return
        yield f"{indent}{opening}{head} {{"
        yield from body
        match block.otherwise:
            case [Block() as only] if only.head.startswith("if"):
                yield from self._block(only, indent, "} else ")
                return
            case [_, *_]:
                yield f"{indent}}} else {{"
                yield from self.lines(block.otherwise, f"{indent}  ")
        yield f"{indent}}}{block.tail}"

    def _declared(self, declaration: Declaration, uses: Mapping[str, int]) -> str:
        variables = declaration.variables
        first, unused = variables[0], _if_unused(variables, uses)
        const = "" if any(each.changes for each in variables) else "const "
        if declaration.unpacks:
            auto = "auto&" if const and declaration.value is None else "auto"
            return f"{unused}{const}{auto} [{', '.join(each.name for each in variables)}]"
        if first.kind is None or isinstance(first.kind, Const):
            return ""
        cpp = self._unit.type_of(first.kind)
        is_borrowed = declaration.is_stable or declaration.value is None
        if first.boxed:
            cpp = f"std::optional<{cpp}>"
        elif const and is_borrowed and not kinds.is_small(first.kind):
            cpp += "&"
        return f"{unused}{const}{cpp} {first.name}"


def _uses(body: Sequence[Line]) -> Mapping[str, int]:
    return collections.Counter(identifiers(MARK.sub("", text) for text in raw_text(body)))


def _if_unused(variables: Sequence[Local], uses: Mapping[str, int]) -> str:
    is_read = any(uses[each.name] > each.changes for each in variables)
    return "" if is_read else "[[maybe_unused]] "
