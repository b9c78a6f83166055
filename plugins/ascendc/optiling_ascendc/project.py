"""An Ascend C project: where its parts lie, and which of its files serve an architecture."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from optiling import TilingRefused
from optiling.loading import Source
from optiling_ascendc.settings import FILE_NAME, Settings, read_settings

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
KERNEL_SUFFIXES = (*SOURCE_SUFFIXES, ".asc", ".cce")
# How folders and the ends of file names say which architecture they are for.
_ARCH_MARKS = {
    "arch10": 1001,
    "arch20": 2002,
    "arch22": 2201,
    "arch32": 2201,
    "arch30": 3002,
    "arch31": 3102,
    "arch35": 3510,
    "arch38": 5102,
    "ascend910": 1001,
    "ascend310p": 2002,
    "ascend910b": 2201,
    "ascend910_93": 2201,
    "ascend310b": 3002,
    "ascend910_95": 3510,
    "ascend950": 3510,
}
PARTS = ("op_host", "op_kernel")
_NOT_SOURCES = re.compile(r"\..*|op_api|tests?|ut|st|examples?|build(_out)?|CMakeFiles")
_CHECKOUT_DEPTH = 5
_SHARED_HEADERS = ("common/inc", "common/include", "utils/inc")


class NoParts(TilingRefused):
    """A settings file lies in a folder that has no operator."""


@frozen
class Project:
    """A project's `root` and `settings`. `host` and `kernel` are its two folders, if it has them.

    `include_dirs` and `defines` join the caller's, the settings' and, last, the conventional ones.
    `checkout` is the repository around it, known by its folder of shared headers.
    """

    root: Path
    settings: Settings
    host: Path | None
    kernel: Path | None
    checkout: Path | None
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]

    @property
    def has_own_aclnn(self) -> bool:
        """Whether its aclnn interface is written out, and not generated from the definition."""
        return any((folder / "op_api").is_dir() for folder in (self.root, self.host) if folder)

    @property
    def shared_headers(self) -> list[Path]:
        """The checkout's folders of headers for all its operators."""
        return _shared_headers(self.checkout) if self.checkout else []

    def sources(self, folder: Path) -> list[Path]:
        """The C++ sources under a folder, without tests, build output and what is excluded."""
        return [
            path
            for path in _walk(folder, KERNEL_SUFFIXES if folder == self.kernel else SOURCE_SUFFIXES)
            if not any(path.is_relative_to(excluded) for excluded in self.settings.exclude)
        ]

    def arch_of(self, path: Path) -> int | None:
        """The one architecture that a file is for, by its folder or the end of its name."""
        below = Path(os.path.relpath(path, self.root))
        marks = [*below.parent.parts, *re.findall(r"_(arch\d\d)$", path.stem)]
        archs = [_ARCH_MARKS[mark.lower()] for mark in marks if mark.lower() in _ARCH_MARKS]
        return archs[-1] if archs else None

    def serves(self, path: Path, arch: int | None) -> bool:
        """Whether a file belongs in the build for this architecture."""
        return self.arch_of(path) in (None, arch)


def find_project(source: Source) -> Project | None:
    """The project at a source's path: its folder, one of its two parts, or a settings file."""
    path = Path(source.path).resolve()
    if path.suffix.lower() == ".toml" and path.is_file():
        settings, root = read_settings(path), path.parent
    elif path.is_dir():
        root = path.parent if path.name.lower() in PARTS else path
        file = _child(root, FILE_NAME)
        settings = read_settings(file) if file else Settings()
    else:
        return None
    root = settings.project or root
    host, kernel = (_child(root, part) for part in PARTS)
    if not (host or kernel or settings.sources):
        if settings.file:
            raise NoParts(
                f"{settings.file}: {root} has no op_host/ or op_kernel/;"
                " name the project's folder under `project`, or its files under `sources`"
            )
        return None
    above = root.parents[:_CHECKOUT_DEPTH]
    checkout = next((folder for folder in (root, *above) if _shared_headers(folder)), None)
    conventional = [host, kernel, root, root / "include", root / "common", root.parent]
    if checkout:
        between = [folder for folder in above if folder.is_relative_to(checkout)]
        conventional += [*_shared_headers(checkout), *between]
    include_dirs = [
        *(Path(folder).resolve() for folder in source.include_dirs),
        *settings.include_dirs,
        *(folder for folder in conventional if folder and folder.is_dir()),
    ]
    # The caller's definition of a name comes last, and so wins.
    defines = (*settings.defines, *source.defines)
    return Project(root, settings, host, kernel, checkout, (*dict.fromkeys(include_dirs),), defines)


def _child(folder: Path, name: str) -> Path | None:
    """The entry of this name, in any letter case."""
    if (folder / name).exists():
        return folder / name
    return next((path for path in folder.glob("*") if path.name.lower() == name), None)


def _shared_headers(folder: Path) -> list[Path]:
    return [folder / name for name in _SHARED_HEADERS if os.path.isdir(folder / name)]


def _walk(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """It follows a link to a folder, unless that leads to or above one that it goes through."""
    tops = [folder.resolve()]
    for parent, folders, files in os.walk(folder, followlinks=True):
        names = sorted(name for name in folders if not _NOT_SOURCES.fullmatch(name))
        for link in [Path(parent, name) for name in names if Path(parent, name).is_symlink()]:
            target = link.resolve()
            if any(target.is_relative_to(top) or top.is_relative_to(target) for top in tops):
                names.remove(link.name)
            else:
                tops.append(target)
        folders[:] = names
        for name in sorted(files):
            is_source = name.lower().endswith(suffixes) and not name.startswith(".")
            if is_source and (path := Path(parent, name)).exists():
                yield path
