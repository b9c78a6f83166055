"""A compiler's output, cut down to the few lines that say what to do."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from optiling.loading import BuildFailed

_OURS = f"{Path(__file__).parent}/"
_ERROR = re.compile(r"^(?P<file>.+?):(?P<line>\d+):(?:\d+:)? (?:fatal )?error: (?P<text>.*)", re.M)
_CAUSE = re.compile(
    r"^(?:In file included from | +from )?(/.+?):(\d+)(?::\d+)?"
    r"(?:[,:]$|: +required from here|: note: in (?:expansion|instantiation))",
    re.M,
)
_MISSING_HEADER = re.compile(r"error: '?(.+?)(?:: No such file or directory|' file not found)")
_MISSING_NAME = re.compile(
    r"has no member named '(.+?)'|no member named '(.+?)'|undeclared identifier '(.+?)'"
    r"|'([^']+)' (?:was not declared|has not been declared|is not a member of"
    r"|(?:in namespace '[^']+' )?does not name a)"
)
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )(.+?)'?$", re.M)
# Parts of CANN whose results cannot be had without CANN, by the names that give them away.
_OUT_OF_REACH = {
    "matmul library": r"TCubeTiling|matmul_tiling|Matmul(Api)?Tiling|MatmulConfig|\bmatmul[/_]",
    "communication library": r"Mc2\w*Tiling|\bhccl[/_]|\bHccl[A-Z]",
    "high-level API": r"Get\w+Tmp(Buffer\w*)?Size|(Soft[Mm]ax|LayerNorm|RmsNorm|Top[Kk])\w*Tiling",
    "atvoss templates": r"\batvoss/|\b(Elewise|EleBase|Broadcast)\w*Tiling|ReduceOp[A-Z]",
}
_SHOWN_SYMBOLS = 3
_LONGEST_LINE = 300


class CompileError(BuildFailed):
    """A step of a build failed. `output` is all that the compiler said.

    `inputs` are the paths that the failure depends on, as far as they are known.
    """

    def __init__(self, message: str, output: str = "", inputs: Iterable[Path] = ()) -> None:
        super().__init__(message)
        self.output, self.inputs = output, tuple(inputs)


def missing_header(output: str) -> str | None:
    """The header that the compiler could not find, as the source spells it."""
    found = _MISSING_HEADER.search(output)
    return found[1] if found else None


def first_error_file(output: str) -> Path | None:
    """The file that the first error lies in."""
    error = _ERROR.search(output)
    return Path(error["file"]) if error else None


def undefined_symbols(output: str) -> list[str]:
    """What the linker found no definition of, demangled."""
    return list(dict.fromkeys(_UNDEFINED.findall(output)))


def summary(output: str) -> str:
    """The first error, the user's line that led to it, and a hint."""
    if symbols := undefined_symbols(output):
        more = len(symbols) - _SHOWN_SYMBOLS
        return _lines(
            [f"no source defines {symbol}" for symbol in symbols[:_SHOWN_SYMBOLS]]
            + [f"and {more} more"] * (more > 0)
            + ["Name the files that do under `sources` in optiling.toml."]
        )
    error = _ERROR.search(output)
    if not error:
        return _lines(output.strip().splitlines()[:4] or ["the compiler failed with no message"])
    lines = [f"{error['file']}:{error['line']}: {error['text']}"]
    following = _ERROR.search(output, error.end())
    if not is_users(error["file"]):
        causes = _CAUSE.findall(output, 0, following.start() if following else len(output))
        lines += [f"from {file}:{line}" for file, line in causes if is_users(file)][-1:]
    return _lines(lines + _hint(error[0]))


def is_users(file: str) -> bool:
    """Whether a file is neither ours nor the system's."""
    return (
        not file.startswith((_OURS, "/usr/include/", "/usr/lib/")) and "/include/c++/" not in file
    )


def _hint(error: str) -> list[str]:
    header = missing_header(error)
    found = _MISSING_NAME.search(error)
    name = header or (found and found[found.lastindex or 0])
    if not name:
        return []
    for part, pattern in _OUT_OF_REACH.items():
        if re.search(pattern, name) or ("'matmul_tiling'" in error and "matmul" in part):
            return [f"{name} belongs to CANN's {part}, which optiling lacks and does not guess."]
    if header:
        return [
            f"If {header} is yours, give its folder with -I or under `include_dirs` in"
            " optiling.toml. If it is CANN's, optiling lacks it: put a file of that name, with"
            " what you use of it, in such a folder."
        ]
    return [
        f"If {name} is CANN's, optiling lacks it: declare it in a header of your own, and name"
        " that under `force_include` in optiling.toml. A macro can be given with -D."
    ]


def _lines(lines: Sequence[str]) -> str:
    cut = (line if len(line) <= _LONGEST_LINE * 2 else _shorten(line) for line in lines)
    return "\n  ".join(cut)


def _shorten(line: str) -> str:
    return f"{line[:_LONGEST_LINE]} ... {line[-_LONGEST_LINE:]}"
