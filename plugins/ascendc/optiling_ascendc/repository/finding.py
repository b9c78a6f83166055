"""The operators of the projects under a folder, read from their sources' text."""

import functools
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve

from optiling import OptilingWarning, TilingRefused
from optiling.loading import FoundOperator, Source
from optiling_ascendc import syntax
from optiling_ascendc.host.definition import config_family
from optiling_ascendc.host.sources import candidates
from optiling_ascendc.project import PARTS, NoParts, Project, find_project
from optiling_ascendc.repository.dependencies import Dependencies, tiling_sources
from optiling_ascendc.repository.includes import Includes
from optiling_ascendc.settings import FILE_NAME

_OTHER_PARTS = ("op_api", "op_graph", "op_kernel_aicpu")
# Tests have folders named as a project's are, and a template has a definition too.
_NOT_SEARCHED = re.compile(r"\..*|tests?|ut|st|build(_out)?|CMakeFiles|third_party|templates?")
_SHARED = re.compile(r"(.*_)?(common|utils)|3rd")
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:.*\\\r?\n)*.*)")
_CONFIG = re.compile(r'\bAddConfig\s*\(\s*(?:"(\w+)"\s*[,)])?')
_LAUNCHES = re.compile(r"<<<|ACLRT_LAUNCH_KERNEL|EXEC_KERNEL_CMD|aclrtlaunch_")
_DIRECT = "its kernels are launched directly; `optiling exec` checks those"


def operators_under(source: Source) -> list[FoundOperator]:
    """Those of the project at the path or, if it is none, of all projects below it."""
    finder, path = _Finder(source), source.path
    if path.name.lower() in (*PARTS, FILE_NAME):
        return finder.of_named(path.parent)
    if own := finder.of_named(path):
        return own
    found = [each for folder in _folders(path) for each in finder.of_folder(folder)]
    if found and (path / FILE_NAME).is_file():
        message = (
            f"{path / FILE_NAME} is not used: settings hold only for the project that they are in"
        )
        warnings.warn(message, OptilingWarning, stacklevel=2)
    # Settings that lie apart from their project stand for it.
    return [each for each in found if each.path.resolve() not in finder.set_elsewhere]


def _folders(top: Path) -> Iterator[Path]:
    """Those below the top that may be projects."""
    for parent, folders, files in os.walk(top):
        names = {name.lower() for name in (*folders, *files)}
        has_parts = not names.isdisjoint((*PARTS, *_OTHER_PARTS))
        if parent != str(top) and (has_parts or FILE_NAME in names or _has_asc(files)):
            yield Path(parent)
        # An operator's own examples call it, but a repository's examples are operators.
        own = (*PARTS, *_OTHER_PARTS, "examples") if has_parts else ()
        folders[:] = sorted(
            name
            for name in folders
            if not _NOT_SEARCHED.fullmatch(name) and name.lower() not in own
        )


def _has_asc(names: Sequence[str]) -> bool:
    return any(name.endswith(".asc") for name in names)


class _Finder:
    def __init__(self, source: Source) -> None:
        self._source, self._includes = source, Includes()
        self._dependencies = Dependencies(self._includes)
        self.set_elsewhere: set[Path] = set()

    def of_named(self, path: Path) -> list[FoundOperator]:
        """Of a path that the caller gave, which may be a half that another path completes."""
        try:
            project = find_project(evolve(self._source, path=path))
        except NoParts:
            return []
        except TilingRefused:  # loading it will say why
            return [FoundOperator(path)]
        if project is None:
            return []
        found = self._defined(path, project)
        return found or ([FoundOperator(path, skipped=_DIRECT)] if _launches(project) else [])

    def of_folder(self, path: Path) -> list[FoundOperator]:
        try:
            project = find_project(evolve(self._source, path=path))
        except NoParts:
            project = None
        except TilingRefused:
            return [FoundOperator(path)]
        if project and project.root != path.resolve() and not (project.root / FILE_NAME).exists():
            self.set_elsewhere.add(project.root)
        inside = functools.partial(_inside, path.resolve())
        if found := project and self._defined(path, project):
            if project.kernel or project.settings.file or tiling_sources(project):
                return found
            why = "it has no tiler and no kernel"
            return [evolve(each, skipped=why, depends_on=inside) for each in found]
        if any(map(_SHARED.fullmatch, path.relative_to(self._source.path).parts)):
            return []
        return [FoundOperator(path, skipped=_why_none(path, project), depends_on=inside)]

    def _defined(self, path: Path, project: Project) -> list[FoundOperator]:
        sources = candidates(project)
        texts = {source: syntax.text_of(source) for source in sources}
        files: dict[str | None, list[Path]] = {}
        for source in (source for source, text in texts.items() if "OP_ADD" in text):
            for call in syntax.read(source).calls("OP_ADD"):
                if call.arguments:
                    files.setdefault(str(call.arguments[0]), []).append(source)
        defining = [source for each in files.values() for source in each]
        if hidden := self._with_defining_macros(project, defining or sources, texts):
            files = {None: [*defining, *hidden]}
        has_golden = (project.root / "tests/assets/golden.py").is_file()
        found = []
        for op, own in files.items():
            families = self._families(project, own)
            found.append(
                FoundOperator(
                    path,
                    op,
                    file=own[0],
                    families=families,
                    has_golden=has_golden,
                    depends_on=functools.partial(self._dependencies.among, project, op, families),
                )
            )
        return found

    def _texts(self, project: Project, sources: Sequence[Path], word: str) -> list[str]:
        """Of the sources and their headers, those that have a word."""
        files = self._includes.reach(project, sources, search=False).files
        return [text for text in map(syntax.text_of, files) if word in text]

    def _with_defining_macros(
        self, project: Project, likely: Sequence[Path], texts: dict[Path, str]
    ) -> list[Path]:
        """The sources that use a macro with `OP_ADD` in it, which hides the operator's name."""
        headers = self._texts(project, likely, "OP_ADD")
        macros = (macro for text in headers for macro in _MACRO.findall(text))
        names = {name for name, body in macros if re.search(r"\bOP_ADD\s*\(", body)}
        return [
            source
            for source, text in texts.items()
            if any(name in text and syntax.read(source).has(name) for name in names)
        ]

    def _families(self, project: Project, sources: Sequence[Path]) -> frozenset[str] | None:
        """Those that an `AddConfig` names. `None` if there is none, or one has no plain name."""
        codes = map(syntax.tokens, self._texts(project, sources, "AddConfig"))
        names = [name for code in codes for name in _CONFIG.findall(str(code))]
        return frozenset(config_family({"soc": n}) for n in names) if names and all(names) else None


def _inside(folder: Path, files: frozenset[Path]) -> list[Path]:
    start = f"{folder}/"
    return [file for file in files if str(file).startswith(start)]


def _launches(project: Project) -> bool:
    folders = filter(None, (project.host, project.kernel))
    sources = (source for folder in folders for source in project.sources(folder))
    return any(_LAUNCHES.search(syntax.text_of(source)) for source in sources)


def _why_none(path: Path, project: Project | None) -> str:
    names = os.listdir(path)
    if _has_asc(names) or (project and _launches(project)):
        return _DIRECT
    if "op_kernel_aicpu" in names:
        return "it runs on the AI CPU"
    has_aclnn = project.has_own_aclnn if project else "op_api" in names
    if has_aclnn and not (project and project.kernel):
        return "it has only an aclnn layer"
    if project and project.kernel and not project.host:
        return "it has no op_host/; sweep its Python tiler by name, or give both with --from"
    return "no source defines an operator with OP_ADD"
