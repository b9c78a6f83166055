"""C++ as tokens, so that no comment or literal is taken for code.

This is no parser. Ascend C is read before its macros are known, and in a dialect that parsers of
C++ stumble over, so we follow only brackets and commas.
"""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_COMMENT = r"//(?:[^\\\n]+|\\\r?\n?)*|/\*.*?(?:\*/|\Z)"
_STRING = r'"(?:\\\r\n|\\.|[^"\\\n])*"'
_CHARACTER = r"'(?:\\.|[^'\\\n])*'"
_NUMBER = r"\.?\d(?:[eEpP][+-]|'\w|[\w.])*"
_RAW_STRING = r'(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"'
_DIRECTIVE = rf"\#(?:{_COMMENT}|{_STRING}|{_NUMBER}|\w+|{_CHARACTER}|\\\r?\n|[^\n])*"
# Each `>` stands alone, since two may close two templates.
_TOKEN = rf"{_RAW_STRING}|{_NUMBER}|[\w$]+|{_STRING}|{_CHARACTER}|<<<?|<=|::|->|&&|\|\||\S|\Z"
_GAP = rf"(?:\s+|\\\r?\n|{_COMMENT})*"
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_NOT_IN_TEMPLATE = frozenset([";", ")", "]", "}"])


class Invocation(NamedTuple):
    """A use of a function or a macro. `code` reaches from its name to its last parenthesis."""

    name: str
    arguments: list["Code"]
    code: "Code"


class Code:
    """A run of tokens of a `text`: their `words`, and the offsets at which they `start`.

    A preprocessor directive is one word. `directives` gives the tokens within.
    """

    def __init__(self, text: str, words: list[str], starts: list[int]) -> None:
        self.text, self.words, self.starts = text, words, starts

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> "Code":
        return Code(self.text, self.words[part], self.starts[part])

    def __contains__(self, word: str) -> bool:
        return word in self.words

    def __str__(self) -> str:
        """The tokens on one line, with one space for each gap or comment."""
        parts = []
        for at, word in enumerate(self.words):
            if at and self.starts[at] > self.end(at - 1):
                parts.append(" ")
            parts.append(word)
        return "".join(parts)

    def word(self, at: int) -> str:
        """The word at an index, or an empty one outside the code."""
        return self.words[at] if 0 <= at < len(self.words) else ""

    def end(self, at: int) -> int:
        """The offset after a token."""
        return self.starts[at] + len(self.words[at])

    def line(self, at: int) -> int:
        return self.text.count("\n", 0, self.starts[at]) + 1

    def find(self, *words: str) -> Iterator[int]:
        """Each index at which these words follow one another."""
        at = -1
        while True:
            try:
                at = self.words.index(words[0], at + 1)
            except ValueError:
                return
            if tuple(self.words[at : at + len(words)]) == words:
                yield at

    def has(self, *words: str) -> bool:
        return next(self.find(*words), None) is not None

    def closing(self, at: int) -> int:
        """The index of the bracket that closes the one here, or the length if none does."""
        steps, depth = {self.words[at]: 1, _CLOSING[self.words[at]]: -1}, 0
        for index in range(at, len(self.words)):
            depth += steps.get(self.words[index], 0)
            if not depth:
                return index
        return len(self.words)

    def inside(self, at: int) -> "Code":
        """What stands between the bracket here and the one that closes it."""
        return self[at + 1 : self.closing(at)]

    def outermost(self, start: int = 0) -> Iterator[int]:
        """The indices from `start` on, of which an opening bracket stands for all its group."""
        at = start
        while at < len(self.words):
            yield at
            at = (self.closing(at) if self.words[at] in _CLOSING else at) + 1

    def after_template(self, at: int) -> int:
        """The index after the `<...>` that begins here. If none does, the same index."""
        depth = 0
        for index in self.outermost(at) if self.word(at) == "<" else ():
            if self.words[index] in _NOT_IN_TEMPLATE:
                break
            depth += {"<": 1, ">": -1}.get(self.words[index], 0)
            if not depth:
                return index + 1
        return at

    def statement_start(self, at: int) -> int:
        """The index after the last `;` or brace before this one."""
        while at and self.words[at - 1] not in (";", "{", "}"):
            at -= 1
        return at

    def split(self, *, declarations: bool = False) -> list["Code"]:
        """The parts between the outermost commas.

        Among expressions, `<...>` counts as a bracket only before `(`, `{` or `::`.
        """
        cuts, template_end = [-1], 0
        for at in self.outermost():
            if at >= template_end and self.words[at] == ",":
                cuts.append(at)
            elif at >= template_end and self.words[at] == "<":
                after = self.after_template(at)
                if declarations or self.word(after) in ("(", "{", "::"):
                    template_end = after
        pairs = itertools.pairwise([*cuts, len(self.words)])
        return [self[before + 1 : cut] for before, cut in pairs if cut > before + 1]

    def calls(self, name: str | Callable[[str], bool]) -> Iterator[Invocation]:
        """The uses of a name, or of each name that passes a test, in the source's order."""
        if isinstance(name, str):
            places = self.find(name)
        else:
            places = (at for at, word in enumerate(self.words) if name(word))
        for at in places:
            opening = self.after_template(at + 1)
            if self.word(opening) == "(":
                closing = self.closing(opening)
                arguments = self[opening + 1 : closing].split()
                yield Invocation(self.words[at], arguments, self[at : closing + 1])

    @functools.cached_property
    def directives(self) -> list["Code"]:
        """The tokens of each preprocessor directive, after its `#`."""
        found = (at for at, word in enumerate(self.words) if word[0] == "#")
        return [_lex(_TOKEN, self.text, self.starts[at] + 1, self.end(at)) for at in found]

    def with_directives(self) -> list["Code"]:
        """The code and its directives, for a search that must see into macros."""
        return [self, *self.directives]

    def mentions(self, *words: str) -> bool:
        """Whether these words follow one another in the code or in a directive."""
        return any(part.has(*words) for part in self.with_directives())

    def includes(self) -> Iterator[str]:
        """The headers that are named, whatever condition they stand under."""
        for directive in self.directives:
            if directive.word(0) == "include" and directive.word(1).startswith(('"', "<")):
                yield str(directive[1:])[1:-1]


def _lex(token: str, text: str, start: int, end: int) -> Code:
    found = re.compile(f"({_GAP})({token})", re.S).findall(text, start, end)
    words, starts = [], []
    for gap, word, _ in found:
        if word:
            start += len(gap)
            words.append(word)
            starts.append(start)
            start += len(word)
    return Code(text, words, starts)


def tokens(text: str) -> Code:
    return _lex(f"{_DIRECTIVE}|{_TOKEN}", text, 0, len(text))


def text_of(file: str | Path) -> str:
    """A file's text, in whichever encoding. One that cannot be read is empty."""
    try:
        return os.fsdecode(Path(file).read_bytes()).removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except OSError:
        return ""


# By content, so that a file that was edited is read again.
_file_tokens = functools.lru_cache(maxsize=256)(tokens)


def read(file: str | Path) -> Code:
    return _file_tokens(text_of(file))


def call_arguments(file: str, line: int, callee: str) -> list[list[str]]:
    """The arguments of each call of `callee` that starts on a line or spans it, in order."""
    calls = _calls_by_lines(text_of(file), callee)
    return [[*arguments] for lines, arguments in calls if line in lines]


@functools.lru_cache(maxsize=256)
def _calls_by_lines(text: str, callee: str) -> list[tuple[range, list[str]]]:
    return [
        (range(call.code.line(0), call.code.line(-1) + 1), [*map(str, call.arguments)])
        for call in _file_tokens(text).calls(callee)
    ]


def integer(text: str) -> int | None:
    """The value of a literal, with any sign and parentheses; `None` for a name or an expression."""
    digits = text.strip("() ").replace("'", "").replace("- ", "-")
    if digits in ("true", "false"):
        return int(digits == "true")
    digits = digits.rstrip("uUlL")
    is_octal = digits.removeprefix("-").startswith("0") and digits[1:].isdecimal()
    try:
        return int(digits, 8 if is_octal else 0)
    except ValueError:
        return None
