"""Where a project keeps its tests, and which chip each file is for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from optiling_ascendc import syntax
from optiling_ascendc.project import SOURCE_SUFFIXES, Project

_BUILDS_A_CONTEXT = re.compile(r"\bTilingContext(Para|Faker)\b")
# Kernel tests build contexts too, but need CANN's simulator.
_OTHER_TESTS = ("op_kernel", "op_api", "op_graph")
_TTK_KERNEL_FILE = re.compile(r"ttk_(?!aclnn|e2e|geir).*\.csv", re.IGNORECASE)


def unit_tests(project: Project, arch: int | None) -> list[Path]:
    """The sources of tiling unit tests. Their names vary, so they are known by what they use."""
    return [
        path
        for path in _test_files(project, arch)
        if path.suffix.lower() in SOURCE_SUFFIXES and any(map(_builds_a_context, _with_own(path)))
    ]


def ttk_files(project: Project, arch: int | None) -> list[Path]:
    """The kernel case files of CANN's test kit."""
    return [path for path in _test_files(project, arch) if _TTK_KERNEL_FILE.fullmatch(path.name)]


def rewrites_inputs(project: Project) -> bool:
    """Whether the test kit passes the inputs that it draws through a script of the project's."""
    scripts = map(syntax.text_of, project.root.glob("tests/assets/*.py"))
    return any("__input__" in text or "customize_inputs" in text for text in scripts)


def archs_of(project: Project, source: Path) -> set[int]:
    """The architectures that a test's path names or, failing that, those of its headers."""
    if own := project.arch_of(source):
        return {own}
    headers = (project.root / name.lstrip("./") for name in syntax.read(source).includes())
    return set(filter(None, map(project.arch_of, headers)))


def _builds_a_context(path: Path) -> bool:
    return bool(_BUILDS_A_CONTEXT.search(syntax.text_of(path)))


def _with_own(source: Path) -> Iterator[Path]:
    """A source, and the headers beside it that it names."""
    yield source
    text = syntax.text_of(source)
    yield from (header for header in source.parent.glob("*.h") if f'"{header.name}"' in text)


def _test_files(project: Project, arch: int | None) -> Iterator[Path]:
    for top in ("tests", "test"):
        for parent, folders, names in os.walk(project.root / top):
            folders[:] = sorted(name for name in folders if name not in _OTHER_TESTS)
            for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
                is_excluded = any(map(path.is_relative_to, project.settings.exclude))
                if project.serves(path, arch) and not is_excluded:
                    yield path
