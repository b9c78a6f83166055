"""Which sources make up a host build: the project's own, and those borrowed from around it."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from optiling_ascendc.project import SOURCE_SUFFIXES, Project

_GRAPH_FOLDERS = ("op_graph", "op_proto", "op_tiling")
_COMMENT = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.S)
_REGISTERS = re.compile(r"\b(OP_ADD|IMPL_OP\w*|REGISTER_\w*TILING_TEMPLATE\w*)\s*\(")
_REGISTERS_TILING = re.compile(r"\b(OP_ADD|REGISTER_\w*TILING_TEMPLATE\w*)\s*\(|\.\s*Tiling\s*\(")
# Host folders also hold the aclnn interface, framework plugins and test programs.
_OTHER_PURPOSE = re.compile(
    r'#\s*include\s*[<"](acl/|aclnn|opdev/|torch|ATen/|pybind11/|gtest/|kernel_operator\.h)'
)


def candidates(project: Project) -> list[Path]:
    """Every source of the project that may be host code, for any architecture."""
    folders = [project.host, *(project.root / name for name in _GRAPH_FOLDERS)]
    found = [path for folder in folders if folder for path in project.sources(folder)]
    for path in project.settings.sources:
        found += project.sources(path) if path.is_dir() else [path]
    return [path for path in dict.fromkeys(found) if path.suffix.lower() in SOURCE_SUFFIXES]


class Finder:
    """Searches the text of a project's sources, and of those around it, for one architecture."""

    def __init__(self, project: Project, arch: int | None) -> None:
        self._project, self._arch = project, arch
        self._candidates = candidates(project)
        self.text = functools.cache(_code)

    def own(self) -> list[Path]:
        """The sources to start with. Those for this architecture alone come last, and so win."""
        project = self._project
        chosen = [path for path in self._candidates if self._is_own(path)]
        return sorted(chosen, key=lambda path: project.arch_of(path) is not None)

    def _is_own(self, path: Path) -> bool:
        project, text = self._project, self.text(path)
        if not project.serves(path, self._arch):
            return False
        if _REGISTERS.search(text) or path in project.settings.sources:
            return True
        beside = any(path.is_relative_to(project.root / name) for name in _GRAPH_FOLDERS)
        return not (beside or path.name.startswith("aclnn") or _OTHER_PURPOSE.search(text))

    def is_essential(self, path: Path) -> bool:
        """Whether a source defines an operator, or decides what its tiling is."""
        return bool(_REGISTERS_TILING.search(self.text(path)))

    def whole_operators(self, path: Path) -> list[str]:
        """The operators that a source both defines and tiles, as one of msopgen's does."""
        text = self.text(path)
        return re.findall(r"\bOP_ADD\s*\(\s*(\w+)", text) if "SetTiling" in text else []

    def defining(self, symbol: str, headers: Iterable[Path]) -> Iterator[Path]:
        """The sources that may define a symbol, nearest first. `headers` are those in use."""
        name = re.sub(r"<.*>|\[abi:\w+\]", "", symbol.partition("(")[0]).rpartition(" ")[2]
        last = re.escape(name.rpartition("::")[2])
        after = r"\s*\([^;{}]*\)[^;{}()]*[:{]" if "(" in symbol else r"\b"
        pattern = re.compile(rf"(?<!\w){last}(<[^;{{}}()]*>)?{after}")
        return (path for path in self._around(headers) if pattern.search(self.text(path)))

    def registering(self, op: str, headers: Iterable[Path]) -> list[Path]:
        """The sources of the nearest other project that registers this operator's tiler."""
        names_it = re.compile(rf'{_REGISTERS.pattern}\s*"?{re.escape(op)}\b')
        found = [
            path
            for path in self._around(headers)
            if self._project.serves(path, self._arch) and names_it.search(self.text(path))
        ]
        # One that also defines the operator is another version of it, and no part of this one.
        versions = {_host_of(path) for path in found if "OP_ADD" in self.text(path)}
        found = [path for path in found if _host_of(path) not in versions]
        nearest = next(map(_host_of, filter(self.is_essential, found)), None)
        return [path for path in found if _host_of(path) == nearest]

    def _around(self, headers: Iterable[Path]) -> Iterator[Path]:
        project = self._project
        yield from self._candidates
        folders = [_host_of(path.resolve()) for path in headers]
        folders = [folder for folder in folders if folder.name == "op_host"]
        if project.checkout:
            folders.append(project.checkout / "common/src")
            if project.checkout != project.root:
                folders += sorted(project.root.parent.glob("*/op_host"))
        for folder in dict.fromkeys(folders):
            if folder != project.host:
                paths = project.sources(folder)
                yield from sorted(paths, key=lambda path: not project.serves(path, self._arch))


def _host_of(path: Path) -> Path:
    return next((folder for folder in path.parents if folder.name == "op_host"), path.parent)


def _code(path: Path) -> str:
    """A source's text without its comments."""
    try:
        return _COMMENT.sub(lambda found: found[1] or " ", path.read_text("latin-1"))
    except OSError:
        return ""
