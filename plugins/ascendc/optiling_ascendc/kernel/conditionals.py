"""`c ? 0 : some_half`, which CANN's compiler takes.

Our half is a class that converts to a number and back, so C++ finds no type for the result.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from optiling.schedule import Site
from optiling_ascendc import compiler
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.kernel.edits import Edits
from optiling_ascendc.kernel.scan import Preprocessed
from optiling_ascendc.syntax import Code

_MIXED = (
    r"(?m)^(.+?):(\d+):(?:\d+:)? error: "
    r"(?:operands to '\?:' have different types|conditional expression is ambiguous).*Float16<"
)
_ENDS = (";", ",", ")", "]", "}")


def mixed_lines(error: CompileError) -> set[Site]:
    found = re.findall(_MIXED, error.output)
    return {Site(str(Path(file).resolve()), int(line)) for file, line in found}


def compile_text(whole: str, flags: Sequence[str], product: Path, name: str) -> None:
    """Compiles a preprocessed text. Where the compiler asks for it, both sides become numbers."""
    plain = product.with_suffix(".ii")
    done: set[Site] = set()
    while True:
        plain.write_text(whole, "utf-8", "surrogateescape")
        try:
            compiler.run([*flags, "-c", plain.name, "-o", product.name], product.parent, name)
        except CompileError as error:
            if not (lines := mixed_lines(error) - done):
                raise
            whole, done = _with_numbers(whole, lines), done | lines
        else:
            plain.unlink()
            return


def _with_numbers(whole: str, lines: set[Site]) -> str:
    """A unary plus makes a float of a half, and leaves the value of any other number."""
    text = Preprocessed(whole)
    code, edits = text.code, Edits(text)
    for mark in code.find("?"):
        colon = _end_of_side(code, mark + 1)
        end = _end_of_side(code, colon + 1)
        if code.word(colon) != ":" or end >= len(code):
            continue
        # Compilers name the line of either sign.
        if not lines.isdisjoint(text.site(code[at : at + 1]) for at in (mark, colon)):
            for first, stop in ((mark + 1, colon), (colon + 1, end)):
                edits.before[first] += "+("
                edits.after[stop - 1] += ")"
    return edits.applied(whole)


def _end_of_side(code: Code, start: int) -> int:
    open_marks = resume = 0
    for at in code.outermost(start):
        word = code.words[at]
        if at < resume:
            continue
        if word == "<":  # the commas of a template's arguments end nothing
            after = code.after_template(at)
            resume = after if code.word(after) in ("(", "::", "{") else 0
        open_marks += {"?": 1, ":": -1}.get(word, 0)
        if word in _ENDS or open_marks < 0:
            return at
    return len(code)
