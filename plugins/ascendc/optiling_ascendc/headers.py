"""Headers that are on no include path, but lie elsewhere in a project or its checkout.

CANN's build puts the folders of many operators on one path. We search instead, and give the
compiler a folder of files that include what was found.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from optiling_ascendc import cache, syntax
from optiling_ascendc.project import Project

HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc", ".inl", ".tpp")
NOT_SEARCHED = re.compile(r"\..*|tests?|ut|st|docs?|build(_out)?|CMakeFiles")
# These hold other versions of the operators, so they serve only a project that lies in them.
_APART = ("experimental", "examples", "scripts", "third_party", "torch_extension")
_DEPENDENCIES = r"\bDEPENDENCIES((?:\s+[a-z]\w*)+)"
_MOST_LISTED = 4
# Generated headers lie this deep, so that a name may start with `../`.
_DEPTH = "a/b/c/d/e/f/g"

# For a name that is on no path: the header to take, or a text to stand in for it.
Supplier = Callable[[str], Path | str | None]


class Supplied(NamedTuple):
    """The `folder` to put last on the include path, and the user's files that may be `read`.

    `stand_ins` are the names that got a text.
    """

    folder: Path
    read: list[Path]
    stand_ins: list[str]


def supply(sources: Iterable[Path], include_dirs: Sequence[Path], supplier: Supplier) -> Supplied:
    """Follows all that the sources include, under any condition, and fills in what is missing."""
    made: dict[str, str] = {}
    stand_ins: list[str] = []
    read: dict[Path, None] = {}
    waiting = [*sources]
    while waiting:
        path = waiting.pop()
        if path in read:
            continue
        read[path] = None
        for name in syntax.read(path).includes():
            places = (folder / name for folder in (path.parent, *include_dirs))
            if found := next(filter(os.path.isfile, places), None):
                waiting.append(found.resolve())
            elif name in made or name.count("../") > _DEPTH.count("/") or name.startswith("/"):
                continue
            elif isinstance(given := supplier(name), Path):
                made[name] = _unless_systems(name, include_line(given))
                waiting.append(given)
            elif given is not None:
                made[name] = _unless_systems(name, given)
                stand_ins.append(name)
    files = {f"{_DEPTH}/{name}": text for name, text in ({".keep": ""} | made).items()}
    return Supplied(cache.written(files) / _DEPTH, [*read], stand_ins)


def include_line(path: Path) -> str:
    """The name of a header has no escapes."""
    return f"#include <{path}>\n" if '"' in str(path) else f'#include "{path}"\n'


def _unless_systems(name: str, text: str) -> str:
    """Some operator's `math.h` must not hide the system's, which is searched for after it."""
    if not text or name.startswith("."):
        return text
    return f"#if __has_include_next(<{name}>)\n#include_next <{name}>\n#else\n{text}#endif\n"


class HeaderSearch:
    """Looks for the headers of one `part` of a project, `op_host` or `op_kernel`."""

    def __init__(self, project: Project, part: str, arch: int | None = None) -> None:
        self._project, self._part, self._arch = project, part, arch

    def find(self, name: str) -> Path | str | None:
        """The best match. If several differ and none is best, a text that fails and lists them."""
        tail = tuple(part for part in PurePosixPath(name).parts if part != "..")
        if not name.endswith(HEADER_SUFFIXES):
            return None
        found = [path for path in self._index.get(tail[-1], ()) if path.parts[-len(tail) :] == tail]
        if not found:
            return None
        best = max(map(self._rank, found))
        found = [path for path in found if self._rank(path) == best]
        if len(set(map(syntax.text_of, found))) == 1:
            return found[0]
        places = ", ".join(str(path.parents[len(tail) - 1]) for path in found[:_MOST_LISTED])
        return f'#error "{name} is in several folders: {places}; choose one with -I"\n'

    def _rank(self, path: Path) -> tuple[bool, ...]:
        project = self._project
        other_part = "op_kernel" if self._part == "op_host" else "op_host"
        below = Path(os.path.relpath(path, project.root)).parts
        return (
            path.is_relative_to(project.root),
            not self._dependencies.isdisjoint(below),
            any(map(path.is_relative_to, project.shared_headers)),
            other_part not in below,
            self._arch is None or project.serves(path, self._arch),
        )

    @functools.cached_property
    def _dependencies(self) -> set[str]:
        """The operators that the project's CMake files name after `DEPENDENCIES`."""
        folders = filter(None, (self._project.root, self._project.host, self._project.kernel))
        files = filter(os.path.isfile, (folder / "CMakeLists.txt" for folder in folders))
        text = re.sub("#.*", "", "\n".join(map(syntax.text_of, files)))
        return {name for names in re.findall(_DEPENDENCIES, text) for name in names.split()}

    @functools.cached_property
    def _index(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for path in self._walk():
            index.setdefault(path.name, []).append(path)
        return index

    def _walk(self) -> Iterator[Path]:
        project = self._project
        if not (project.checkout or project.host or project.kernel):  # a lone file may lie anywhere
            return
        for parent, folders, files in os.walk(project.checkout or project.root):
            folders[:] = sorted(name for name in folders if self._is_searched(parent, name))
            for name in sorted(files):
                if name.endswith(HEADER_SUFFIXES):
                    path = Path(parent, name)
                    if not any(map(path.is_relative_to, project.settings.exclude)):
                        yield path

    def _is_searched(self, parent: str, name: str) -> bool:
        if name in _APART or NOT_SEARCHED.fullmatch(name):
            return self._project.root.is_relative_to(Path(parent, name))
        return True
