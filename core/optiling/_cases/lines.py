"""A file's lines, read one at a time and within the stated limits."""

import codecs
import contextlib
import gzip
import io
import itertools
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from optiling._model.errors import OptilingError, TilingRefused, brief

MAX_LINE_CHARACTERS = 4 * 2**20
MAX_TITLE_LINES = 100
MAX_NESTING = 32
_QUOTED = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?""")


class CaseFile(NamedTuple):
    """A file of cases. The path `-` is standard input."""

    path: Path
    encoding: str = "UTF-8"

    def __str__(self) -> str:
        return "standard input" if str(self.path) == "-" else str(self.path)

    @property
    def is_gzip(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def _open(self) -> contextlib.AbstractContextManager[IO[bytes] | gzip.GzipFile]:
        if str(self.path) == "-":
            return sys.stdin.buffer
        return gzip.open(self.path) if self.is_gzip else self.path.open("rb")

    def lines(self) -> Iterator[str]:
        """Each line with its ending. One past the limit is cut, for `require_sound` to refuse."""
        try:
            is_utf_8 = codecs.lookup(self.encoding).name == "utf-8"
            with self._open() as raw:
                codec = "utf-8-sig" if is_utf_8 else self.encoding
                file = io.TextIOWrapper(raw, codec, errors="replace", newline="")
                while line := file.readline(MAX_LINE_CHARACTERS + 1):
                    if "\0" in line:
                        raise OptilingError(
                            f"{self} is not {self.encoding} text; save it as UTF-8 (a spreadsheet"
                            " as CSV), or name its encoding, as in --encoding utf-16"
                        )
                    rest = line
                    while len(rest) > MAX_LINE_CHARACTERS and not rest.endswith(("\n", "\r")):
                        rest = file.readline(MAX_LINE_CHARACTERS + 1)
                    yield line
        except LookupError:
            raise OptilingError(
                f"unknown encoding {brief(self.encoding)}; accepted: one such as utf-8 or gbk"
            ) from None
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise OptilingError(f"cannot read {self}: {cause}") from None

    def require_sound(self, text: str) -> None:
        """Refuses text that is not worth parsing: too long, nested too deeply, or not decoded."""
        if len(text) > MAX_LINE_CHARACTERS:
            raise TilingRefused(f"it is longer than the limit of {MAX_LINE_CHARACTERS} characters")
        if "\N{REPLACEMENT CHARACTER}" in text:
            raise TilingRefused(
                f"it is not {self.encoding}; save the file as UTF-8, or name its encoding with"
                " --encoding (Chinese Excel saves CSV as gbk)"
            )
        if sum(map(text.count, "[{(")) > MAX_NESTING:
            brackets = re.findall(r"[][{}()]", _QUOTED.sub("", text))
            depths = itertools.accumulate(1 if bracket in "[{(" else -1 for bracket in brackets)
            if any(depth > MAX_NESTING for depth in depths):
                raise TilingRefused(f"it is nested deeper than the limit of {MAX_NESTING} levels")
