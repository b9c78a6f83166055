"""What a kernel's preprocessed text says of its entry, its keys and its tiling data."""

import bisect
import copy
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from optiling.schedule import Site
from optiling_ascendc import syntax
from optiling_ascendc.diagnostics import is_users
from optiling_ascendc.syntax import Code

# The preprocessor's own lines, which say where the text after them comes from.
_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.M)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_OPENING = {")": "(", "]": "[", "}": "{", ">": "<"}
_BEFORE_EXPRESSION = ("else", "do", "return")


class GlobalFunction(NamedTuple):
    """A `__global__` function. `takes_types` has a flag for each template parameter.

    `head` is its declaration up to the body, and `declarations` are those of its parameters.
    """

    name: str
    takes_types: tuple[bool, ...]
    parameters: tuple[str, ...]
    head: Code
    declarations: Sequence[Code] = ()


class Preprocessed:
    """The user's own part of a preprocessed source, or only their files that hold a `sign`."""

    def __init__(self, text: str, sign: str = "") -> None:
        markers = [*_MARKER.finditer(text)]
        stops = [*(marker.start() for marker in markers[1:]), len(text)]
        pieces = [(m, text[m.end() : stop]) for m, stop in zip(markers, stops, strict=False)]
        files = {marker[2] for marker, piece in pieces if re.search(sign, piece)}
        files = {file for file in files if is_users(_unescaped(file))}
        pieces = [
            (marker, piece) for marker, piece in pieces if marker[2] in files and piece.strip()
        ]
        self._markers = [marker for marker, _ in pieces]
        self._offsets = [0, *itertools.accumulate(len(piece) for _, piece in pieces)]
        self.code = syntax.tokens("".join(piece for _, piece in pieces))

    def only(self, code: Code) -> "Preprocessed":
        """The same text, cut down to a part of its code."""
        part = copy.copy(self)
        part.code = code
        return part

    def offset(self, at: int) -> int:
        """Where a token of the code lies in the whole text."""
        start = self.code.starts[at]
        piece = bisect.bisect_right(self._offsets, start) - 1
        return self._markers[piece].end() + start - self._offsets[piece]

    def site(self, code: Code) -> Site:
        """Where a part of the code begins."""
        piece = bisect.bisect_right(self._offsets, code.starts[0]) - 1
        number, file = self._markers[piece].groups()
        line = int(number) + code.text.count("\n", self._offsets[piece], code.starts[0])
        return Site(str(Path(_unescaped(file)).resolve()), line)

    def site_of(self, macro: str) -> Site | None:
        """Where a macro is first used."""
        return next((self.site(call.code) for call in self.code.calls(macro)), None)

    def calls(self, macro: str) -> list[list[str]]:
        """The arguments of each use of a macro that the scan leaves unexpanded."""
        return [[*map(str, call.arguments)] for call in self.code.calls(macro)]

    def defines(self, struct: str) -> bool:
        return any(_is_defined_at(self.code, at) for at in self.code.find(struct))


def _unescaped(file: str) -> str:
    """A marker's file name. clang writes the bytes beyond ASCII in octal."""
    if "\\" not in file:
        return file
    name = _ESCAPE.sub(lambda c: bytes([int(c[1], 8)]) if len(c[1]) == 3 else c[1], file.encode())
    return name.decode(errors="surrogateescape")


def _is_defined_at(code: Code, at: int) -> bool:
    before, after = code[code.statement_start(at) : at], code.word(at + 1)
    outside = [before.words[index] for index in before.outermost()]
    if after in ("{", ":", "final"):
        return ("struct" in outside or "class" in outside) and ":" not in outside
    if after == ";":
        return "typedef" in outside or code.word(at - 1) == "}"
    return code.word(at - 1) == "using" or before.words[-2:] == ["BEGIN_TILING_DATA_DEF", "("]


def entries(code: Code, *, with_specialisations: bool = False) -> Iterator[GlobalFunction]:
    """The `__global__` functions that have a body. `template <>` specialises another of them."""
    for keyword in code.find("__global__"):
        body = body_start(code, keyword)
        if body is None:
            continue
        start = code.statement_start(keyword)
        head = code[start:body]
        # Attributes and qualifiers have parentheses too, but their names are reserved ones.
        names = [
            (head.words[at], opening)
            for at in head.outermost(keyword - start)
            if _is_own_name(head.words[at])
            and head.word(opening := head.after_template(at + 1)) == "("
        ]
        if names and (with_specialisations or not head.has("template", "<", ">")):
            name, opening = names[-1]
            parameters = head.inside(opening).split(declarations=True)
            yield GlobalFunction(
                name,
                tuple(each.words[0] in ("typename", "class") for each in _template_of(head)),
                tuple(map(declared_name, parameters)),
                head,
                parameters,
            )


class LaunchSite(NamedTuple):
    """The indices in `callee<<<...>>>` of its `first` token, its `<<<`, and the one `after` it."""

    first: int
    opening: int
    after: int


def launch_sites(code: Code) -> Iterator[LaunchSite]:
    for at in code.find("<<<"):
        # In `<<<n, 0, f<T>>>>(`, the last three close it.
        ends = (
            end
            for end in code.outermost(at)
            if code.words[end : end + 3] == [">"] * 3 and code.word(end + 3) != ">"
        )
        if code.word(at - 1) != "operator" and (end := next(ends, None)) is not None:
            yield LaunchSite(callee_start(code, at), at, end + 3)


def callee_start(code: Code, after: int) -> int:
    """Walks back over a name with its scopes and template arguments, or a simple expression."""
    at = after - 1
    if code.word(at) in (">", "]", ")"):
        closing, at = code.words[at], _opening(code, at)
        before = code.word(at - 1)
        if closing != ")" or (before.isidentifier() and before not in _BEFORE_EXPRESSION):
            return callee_start(code, at)
        return at
    at -= code.word(at - 1) == "template"
    if code.word(at - 1) not in ("::", ".", "->"):
        return at
    before = code.word(at - 2)
    is_scope = before == ">" or (before.isidentifier() and before not in _BEFORE_EXPRESSION)
    return callee_start(code, at - 1) if is_scope or code.words[at - 1] != "::" else at - 1


def _opening(code: Code, closing: int) -> int:
    """The bracket that this one closes. Within other brackets, `<` and `>` may compare."""
    own, at = _OPENING[code.words[closing]], closing - 1
    while at > 0 and code.words[at] != own:
        is_nested = code.words[at] in _OPENING and (code.words[at] != ">" or own == "<")
        at = (_opening(code, at) if is_nested else at) - 1
    return max(at, 0)


def namespaces_around(code: Code, part: Code) -> Iterator[str]:
    """The names of those that hold a part of the code, from the outermost in."""
    inner = code.starts.index(part.starts[0])
    for at in code[:inner].find("namespace"):
        body = body_start(code, at)
        if body is not None and body < inner < code.closing(body):
            yield from filter(_is_own_name, (code.words[i] for i in code[:body].outermost(at + 1)))


def body_start(code: Code, at: int) -> int | None:
    """The brace that opens the body of the declaration around this index, if it has a body."""
    for index in code.outermost(at):
        if code.words[index] in (";", "}", ")"):
            break
        if code.words[index] == "{":
            return index
    return None


def _is_own_name(word: str) -> bool:
    is_qualifier = word == "noexcept" or (word.startswith("__") and word.endswith("__"))
    return word.isidentifier() and not is_qualifier


def _template_of(head: Code) -> list[Code]:
    for at in head.find("template", "<"):
        return head[at + 2 : head.after_template(at + 1) - 1].split(declarations=True)
    return []


def declared_name(parameter: Code) -> str:
    words = (parameter.words[at] for at in parameter.outermost())
    declared = itertools.takewhile(lambda word: word != "=", words)
    return [*filter(_is_own_name, ["unnamed", *declared])][-1]


def integers(texts: Iterable[str]) -> list[int] | None:
    """The values of the texts, if all are literals."""
    values = [*map(syntax.integer, texts)]
    return None if None in values else [value for value in values if value is not None]
