"""A file's lines, read one at a time and within the stated limits."""

import contextlib
import gzip
import io
import itertools
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from optiling._model.errors import OptilingError, TilingRefused

MAX_LINE_CHARACTERS = 4 * 2**20
MAX_NESTING = 32
_QUOTED = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?""")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open(path: Path) -> contextlib.AbstractContextManager[IO[bytes] | gzip.GzipFile]:
    if str(path) == "-":
        return sys.stdin.buffer
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its ending. One past the limit is cut short, for `require_sound` to refuse."""
    try:
        with _open(path) as raw:
            file = io.TextIOWrapper(raw, "utf-8-sig", errors="replace", newline="")
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                if "\0" in line:
                    raise OptilingError(f"{path} is not UTF-8 text; save it as UTF-8 (not UTF-16)")
                rest = line
                while len(rest) > MAX_LINE_CHARACTERS and not rest.endswith(("\n", "\r")):
                    rest = file.readline(MAX_LINE_CHARACTERS + 1)
                yield line
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise OptilingError(f"cannot read {path}: {cause}") from None


def require_sound(text: str) -> None:
    """Refuses text that is not worth parsing: too long, nested too deeply, or not UTF-8."""
    if len(text) > MAX_LINE_CHARACTERS:
        raise TilingRefused(f"it is longer than the limit of {MAX_LINE_CHARACTERS} characters")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise TilingRefused("it is not UTF-8; save the file as UTF-8")
    if sum(map(text.count, "[{(")) > MAX_NESTING:
        brackets = re.findall(r"[][{}()]", _QUOTED.sub("", text))
        depths = itertools.accumulate(1 if bracket in "[{(" else -1 for bracket in brackets)
        if any(depth > MAX_NESTING for depth in depths):
            raise TilingRefused(f"it is nested deeper than the limit of {MAX_NESTING} levels")
