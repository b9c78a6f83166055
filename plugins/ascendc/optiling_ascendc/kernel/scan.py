"""What a kernel's preprocessed text says of its entry, its keys and its tiling data."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from optiling.schedule import Site
from optiling_ascendc.diagnostics import is_users

_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.M)
_ENTRY = re.compile(
    r"(?:template\s*<(?P<template>[^{};]*)>)?[^{};<>]*?\b__global__\b[^{};]*?"
    r"\bvoid\s+(?:__global__\s+)?(?P<name>\w+)\s*\((?P<parameters>[^{};]*)\)\s*\{"
)
_INTEGER = re.compile(r"\(*\s*(-?(?:0[xX][0-9a-fA-F]+|\d+))[uUlL]*\s*\)*")


class Entry(NamedTuple):
    """A `__global__` function. `takes_types` has a flag for each template parameter."""

    name: str
    takes_types: tuple[bool, ...]
    parameters: tuple[str, ...]
    site: Site | None


class Text:
    """The user's own part of a preprocessed source."""

    def __init__(self, preprocessed: str) -> None:
        _, *parts = _MARKER.split(preprocessed)
        self._pieces = [
            (int(line), file, text)
            for line, file, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
            if text.strip() and is_users(file)
        ]
        self.code = "".join(text for _, _, text in self._pieces)

    def site(self, position: int) -> Site | None:
        for line, file, text in self._pieces:
            if position < len(text):
                return Site(str(Path(file).resolve()), line + text.count("\n", 0, position))
            position -= len(text)
        return None

    def site_of(self, pattern: str) -> Site | None:
        found = re.search(pattern, self.code)
        return self.site(found.start()) if found else None

    def calls(self, macro: str) -> list[list[str]]:
        """The arguments of each use of a macro that the scan leaves unexpanded."""
        return [arguments for _, arguments in macro_calls(macro, self.code)]

    def defines(self, struct: str) -> bool:
        head = rf"\b(struct|class)\s+(alignas\s*\([^)]*\)\s*)?{struct}\s*(final\s*)?[{{:]"
        alias = rf"\busing\s+{struct}\s*=|\}}\s*{struct}\s*;|\btypedef\b[^;{{]*\b{struct}\s*;"
        return bool(
            re.search(rf"{head}|{alias}|BEGIN_TILING_DATA_DEF\s*\(\s*{struct}\b", self.code)
        )

    def entries(self) -> list[Entry]:
        found = []
        for keyword in re.finditer(r"\b__global__\b", self.code):
            start = max(self.code.rfind(mark, 0, keyword.start()) for mark in ";{}") + 1
            template = self.code.rfind("template", start, keyword.start())
            if match := _ENTRY.search(self.code, template if template >= 0 else start):
                takes_types = [
                    bool(re.match(r"(typename|class)\b", parameter))
                    for parameter in _split(match["template"] or "")
                ]
                names = [re.findall(r"\w+", each)[-1] for each in _split(match["parameters"])]
                site = self.site(match.start("name"))
                found.append(Entry(match["name"], tuple(takes_types), tuple(names), site))
        return list(dict.fromkeys(found))  # a declaration leads to the next definition too


def macro_calls(macro: str, code: str) -> Iterator[tuple[str, list[str]]]:
    """The name and the arguments of each call whose name matches a pattern."""
    for match in re.finditer(rf"\b({macro})\s*\(", code):
        depth, at = 1, match.end()
        while depth and at < len(code):
            depth += {"(": 1, ")": -1}.get(code[at], 0)
            at += 1
        yield match[1], _split(code[match.end() : at - 1])


def _split(text: str) -> list[str]:
    """The parts between the commas that stand outside parentheses."""
    parts, depth = [""], 0
    for character in text:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def integer(token: str) -> int | None:
    """The value of a C++ literal; `None` for a name or an expression."""
    if match := _INTEGER.fullmatch(token):
        return int(match[1], 16 if "x" in match[1].lower() else 10)
    return {"true": 1, "false": 0}.get(token)


def integers(tokens: Sequence[str]) -> list[int] | None:
    """The values of the tokens, if all are literals."""
    values = [value for value in map(integer, tokens) if value is not None]
    return values if len(values) == len(tokens) else None
