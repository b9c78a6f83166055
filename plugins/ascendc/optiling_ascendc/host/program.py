"""A project's host side for one architecture, from the cache or newly built."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from optiling_ascendc import cache, compiler
from optiling_ascendc.host.sources import candidates
from optiling_ascendc.progress import building
from optiling_ascendc.project import Project

_PACKAGE = Path(__file__).parents[1]


class HostProgram(NamedTuple):
    """The worker's executable, and what it registers."""

    path: Path
    description: dict[str, Any]


def host_program(project: Project, arch: int | None) -> HostProgram:
    """Builds the program unless the cache has it, in which case no process is started."""
    sources, settings = candidates(project), project.settings

    def make(into: Path) -> list[Path]:
        from optiling_ascendc.host.linking import write_program

        with building(project.root.name):
            inputs = write_program(project, arch, into / "worker", into / "description.json")
        ours = [*_PACKAGE.glob("*.py"), *_PACKAGE.glob("host/*.py"), *_PACKAGE.glob("host/**/*.h")]
        ours += _PACKAGE.glob("lacking/host.txt")
        return [*inputs, *ours]

    # Architectures that have the same sources share one entry.
    recipe = (
        [(str(path), project.serves(path, arch)) for path in sources],
        (project.include_dirs, project.defines, settings.force_include, settings.exclude),
        (settings.bounds_checks, settings.tiling_structs),
    )
    entry = cache.cached(["host", _PACKAGE, compiler.find().identity, repr(recipe)], make)
    return HostProgram(entry / "worker", json.loads((entry / "description.json").read_bytes()))
