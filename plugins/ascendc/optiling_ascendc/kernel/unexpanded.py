"""What a kernel's sources say before the preprocessor, which has to be set up by it."""

from collections.abc import Iterable
from pathlib import Path

from optiling_ascendc import syntax
from optiling_ascendc.kernel.scan import GlobalFunction, entries
from optiling_ascendc.syntax import Code


class Unexpanded:
    """The sources of a kernel and all the headers that they may include, under any condition."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = [*map(syntax.read, files)]
        self._parts = [part for code in self._files for part in code.with_directives()]
        self._words = {word for part in self._parts for word in part.words}

    def __contains__(self, word: str) -> bool:
        return word in self._words

    def entries(self) -> list[GlobalFunction]:
        return [entry for code in self._files for entry in entries(code)]

    def has_template_parameter(self, name: str) -> bool:
        return name in self and any(
            code.mentions(kind, name) for code in self._files for kind in ("typename", "class")
        )

    def needs_literal_key(self) -> bool:
        """Whether the key is used at compile time, so that each needs a build of its own."""
        if "TILING_KEY_VAR" in self or "REGISTER_TILING_FOR_TILINGKEY" in self:
            return True
        return any(
            _is_constant(part, at) for part in self._parts for at in part.find("TILING_KEY_IS")
        )


def _is_constant(code: Code, at: int) -> bool:
    is_condition = code.word(0) in ("if", "elif")  # only a directive begins so
    return is_condition or "constexpr" in code[code.statement_start(at) : at]
