"""The state of translating one function."""

import ast
import collections
import contextlib
import itertools
from collections.abc import Hashable, Iterator

from attrs import Factory, define, evolve, frozen

from optiling._export import flow, kinds, names
from optiling._export.errors import NotExportable
from optiling._export.kinds import Kind
from optiling._export.lines import MARK, Declaration, Line, Local, raw_text
from optiling._export.source import Function
from optiling._export.unit import Unit
from optiling._export.values import ATOM, Code, Group, Known, Value


class Restart(Exception):
    """Something was learned that changes code which is written already."""


@define
class Inferences:
    """What earlier attempts at a function found out, by the site of a variable or loop."""

    kinds: dict[Hashable, Kind] = Factory(dict)
    boxed: set[Hashable] = Factory(set)
    unrolled: set[Hashable] = Factory(set)
    result: Kind | None = None


@frozen
class Unset:
    """A variable that is assigned on some paths only."""

    local: Local


@frozen
class NotNone:
    """An optional variable, where a test has shown that it has a value."""

    local: Local


Binding = Value | Local | Unset | NotNone


class Frame:
    """`bindings` are the Python variables. The `pinned` ones outlive the block that assigns them.

    With `folds`, the function has only known arguments, and may turn out to need no code. With
    `raises`, it is called for the exception that it returns.
    """

    def __init__(
        self,
        unit: Unit,
        function: Function,
        inferences: Inferences,
        *,
        folds: bool = False,
        raises: bool = False,
    ) -> None:
        self.unit, self.function, self.inferences = unit, function, inferences
        self.folds, self.raises = folds, raises
        self.body = function.statements
        self.flow = flow.Flow(self.body)
        self.own_names = flow.bound_names(*self.body)
        self.bindings: dict[str, Binding] = {}
        self.inherited: dict[str, Frame] = {}  # an outer function's variables, with their owner
        self.comprehensions: list[dict[str, Value]] = []
        self.pinned: dict[str, Local] = {}
        self.exits: list[dict[str, list[dict[str, Binding]]]] = []  # for each loop, by keyword
        self.lines: list[Line] = []
        self.taken: set[str] = set()  # the C++ names in scope
        self.all_names: set[str] = set()
        self.depth = 0  # of blocks that may not run
        self.known_result: Known | None = None
        self.statement: ast.AST = function.node
        self.in_message = False
        self.is_conditional = False
        self._visits: collections.Counter[Hashable] = collections.Counter()
        self._fallible: list[tuple[Code, bool]] = []
        self._hoisted = 0

    def site(self, name: str) -> Hashable:
        """Identifies this place from one attempt to the next."""
        place = name, id(self.statement)
        self._visits[place] += 1
        return place, self._visits[place]

    def unvisit(self, name: str) -> None:
        """Takes back the last `site`, for the next one to get."""
        self._visits[name, id(self.statement)] -= 1

    def new_local(self, name: str, kind: Kind | None, site: Hashable = None) -> Local:
        site = site or self.site(name)
        kind = kinds.join_all([self.inferences.kinds.get(site), kind])
        free = names.unique(name, self.taken, self.unit.names)
        self.taken.add(free)
        self.all_names.add(free)
        return Local(free, site, kind, site in self.inferences.boxed)

    def widen(self, local: Local, kind: Kind) -> Kind:
        """Makes sure that the variable can hold this kind too."""
        wider = kind if local.kind is None else kinds.join(local.kind, kind)
        if wider != local.kind:
            self.inferences.kinds[local.site] = wider
            raise Restart
        return wider

    @contextlib.contextmanager
    def block(self, lines: list[Line]) -> Iterator[None]:
        outer = self.lines, self.taken
        self.lines, self.taken = lines, set(self.taken)
        self.depth += 1
        try:
            yield
        finally:
            self.lines, self.taken = outer
            self.depth -= 1

    @contextlib.contextmanager
    def conditionally(self) -> Iterator[None]:
        """For a part of an expression that is not always evaluated just once."""
        outer, self.is_conditional = self.is_conditional, True
        try:
            yield
        finally:
            self.is_conditional = outer

    def fallible(self, code: Code) -> Code:
        """Notes that evaluating this can refuse, so it must not be left out."""
        marked = evolve(code, text=f"\x01{next(_MARKS)}\x02{code.text}", stable=False)
        self._fallible.append((marked, self.is_conditional))
        return marked

    def call(self, kind: Kind, function: str, *arguments: str) -> Code:
        """A call that can refuse."""
        return self.fallible(Code(kind, f"{function}({', '.join(arguments)})"))

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[list[str]]:
        """For one statement. What can refuse but was not used, in it or in the list, still runs."""
        outer, self._fallible = self._fallible, []
        start = self._hoisted = len(self.lines)
        used: list[str] = []
        try:
            yield used
            text = "".join([*raw_text(self.lines[start:]), *used])
            for code, is_conditional in reversed(self._fallible):
                if code.text[: code.text.index("\x02") + 1] in text:
                    continue
                if is_conditional:
                    raise NotExportable(
                        "a part of an expression that can refuse, but whose value is not needed",
                        "make it a statement of its own",
                    )
                text += code.text
                statement = f"Checked({code.text})" if code.unchecked else code.text
                is_call = code.unchecked or code.binding == ATOM
                self.lines.insert(self._hoisted, f"{statement};" if is_call else _void(statement))
        finally:
            self._fallible = outer

    def checkpoint(self) -> tuple[int, int, int]:
        return len(self.lines), len(self._fallible), self._hoisted

    def roll_back(self, checkpoint: tuple[int, int, int]) -> None:
        lines, fallible, self._hoisted = checkpoint
        del self.lines[lines:], self._fallible[fallible:]

    def temporary(self, code: Code, name: str) -> Code:
        """The value in a variable of its own."""
        local = self.new_local(name, code.kind)
        text = f"Checked({code.text})" if code.unchecked else code.text
        self._hoisted += self._hoisted == len(self.lines)
        self.lines.append(Declaration([local], text))
        return Code(code.kind, local.name)

    def shared(self, value: Value, name: str = "value") -> Value:
        """The value for several uses: worked out once, where there is a place for a statement."""
        if isinstance(value, Code) and MARK.search(value.text) and not self.is_conditional:
            return value if isinstance(value.kind, kinds.Const) else self.temporary(value, name)
        return value

    def evaluated(self, value: Value) -> Value:
        """The value for a use that C++ may skip, though Python would have evaluated it."""
        if isinstance(value, Group):
            return evolve(value, items=tuple(map(self.evaluated, value.items)))
        value = self.shared(value)
        if isinstance(value, Code) and MARK.search(value.text):
            raise NotExportable(
                "a value that can refuse in this part of an expression", "assign it to a variable"
            )
        return value


_MARKS = itertools.count()


def _void(text: str) -> str:
    return f"static_cast<void>({text});"
