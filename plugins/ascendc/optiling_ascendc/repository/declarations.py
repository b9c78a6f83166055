"""The functions that a file declares and defines, by which a host is seen to need other sources."""

from collections.abc import Iterator
from typing import NamedTuple

from optiling_ascendc import syntax
from optiling_ascendc.syntax import Code

# A class, or nothing, and a name in it.
Name = tuple[str, str]
_NO_FUNCTION = ("=", ".", "using", "typedef", "friend", "operator", "static_assert")


class DeclaredNames(NamedTuple):
    declared: frozenset[Name]
    defined: frozenset[Name]


def declarations_in(file: str) -> DeclaredNames:
    found = [*_scope(syntax.tokens(syntax.text_of(file)), "")]
    return DeclaredNames(
        frozenset(name for name, is_defined in found if not is_defined),
        frozenset(name for name, is_defined in found if is_defined),
    )


def _scope(code: Code, owner: str) -> Iterator[tuple[Name, bool]]:
    """Each name, and whether it is defined there."""
    head: list[str] = []
    for at in code.outermost():
        word = code.words[at]
        if word not in (";", "{"):
            head += [] if word.startswith("#") else [word]
            continue
        if word == "{" and ("namespace" in head or head[-1:] == ['"C"']):
            yield from _scope(code.inside(at), "")
        elif function := _function(head, owner):
            name, rest = function
            yield name, word == "{" or "=" in rest
        elif word == "{" and (kinds := [n for n, w in enumerate(head) if w in ("class", "struct")]):
            yield from _scope(code.inside(at), next(filter(_is_name, head[kinds[-1] + 1 :]), ""))
        elif not owner and (names := [*filter(str.isidentifier, head[: [*head, "="].index("=")])]):
            yield ("", names[-1]), "extern" not in head or "=" in head or word == "{"
        head = []


def _function(head: list[str], owner: str) -> tuple[Name, list[str]] | None:
    """The function that a statement starts with, and the words after its parameters."""
    for at, word in enumerate(head):
        if word in _NO_FUNCTION:
            break
        if head[at + 1 : at + 2] == ["("] and _is_name(word):
            before = [each for each in head[:at] if each != "~"]
            if before[-1:] == ["::"]:
                return (_scope_name(before[:-1]), word), head[at + 2 :]
            # A macro has no type before it, and `static Thing thing(1);` is a variable.
            is_own = not before or "static" in before
            return ((owner, word), ["="] if is_own and not owner else head[at + 2 :])
    return None


def _is_name(word: str) -> bool:
    is_macro = word.isupper() or word.startswith("__")
    return word.isidentifier() and not is_macro and word not in ("decltype", "alignas")


def _scope_name(words: list[str]) -> str:
    """The last name, before any template arguments."""
    depth = 0
    for word in reversed(words):
        depth += {">": 1, "<": -1}.get(word, 0)
        if not depth and word.isidentifier():
            return word
    return ""
