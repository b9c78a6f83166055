"""The kernels of a project. Nothing is built, and little is imported, until one is traced."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from optiling import Platform
from optiling.kernel import Execution, Kernel, Subject
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel.settings import KernelSettings, kernel_settings, waivers_of
from optiling_ascendc.project import Project

if TYPE_CHECKING:
    from optiling.schedule import Schedule
    from optiling_ascendc.kernel.tracer import Tracer

# CANN's repositories give this ending to the entry for architecture 3510.
_NEWER_ENDING, _NEWER_ARCH = "_apt", 3510


def folded(name: str) -> str:
    """A name without what differs between `AddCustom`, `add_custom` and `add_custom_apt`."""
    return re.sub(rf"({_NEWER_ENDING}|_arch\d\d)$|_", "", name.lower())


def project_kernels(
    project: Project, hosts: Sequence[HostOperator], platform: Platform | None
) -> list[Kernel]:
    """A kernel for each of the host's operators or, with no host, for each entry's file."""
    settings = kernel_settings(project)
    files = [*settings.entry] or _entry_files(project)
    if not hosts:
        found = [_alone(project, settings, files, path, platform) for path in files]
        return [kernel for kernel in found if kernel]
    kernels = []
    several = len({host.tiler.prototype.op for host in hosts}) > 1
    for host in hosts:
        op, arch = host.tiler.prototype.op, host.platform.npu_arch
        stem = host.entries.get("opFile.value", "")
        serving = [path for path in files if project.serves(path, arch)]
        named = [path for path in serving if folded(path.stem) in (folded(op), folded(stem))]
        choices = named or ([] if several else serving)
        if choices:
            best = max(choices, key=lambda path: (path.stem == stem, _fit(project, path, arch)))
            kernels.append(_kernel(project, settings, op, best, host, [arch] if arch else None))
    return kernels


def _entry_files(project: Project) -> list[Path]:
    sources = project.sources(project.kernel) if project.kernel else []
    return [path for path in sources if b"__global__" in path.read_bytes()] or sources


def _fit(project: Project, path: Path, arch: int | None) -> tuple[bool, bool]:
    is_newer = path.stem.endswith(_NEWER_ENDING)
    return project.arch_of(path) == arch, is_newer == (arch == _NEWER_ARCH)


def _alone(
    project: Project,
    settings: KernelSettings,
    files: Sequence[Path],
    path: Path,
    platform: Platform | None,
) -> Kernel | None:
    own_arch = _NEWER_ARCH if path.stem.endswith(_NEWER_ENDING) else project.arch_of(path)
    arch = platform.npu_arch if platform else own_arch
    rivals = [each for each in files if folded(each.stem) == folded(path.stem)]
    fits = [each for each in rivals if project.serves(each, arch)]
    if own_arch not in (None, arch) or path != max(fits, key=lambda p: _fit(project, p, arch)):
        return None
    op = re.sub(rf"({_NEWER_ENDING}|_arch\d\d)$", "", path.stem)
    return _kernel(project, settings, op, path, None, [own_arch] if own_arch else None)


def _kernel(
    project: Project,
    settings: KernelSettings,
    op: str,
    entry: Path,
    host: HostOperator | None,
    archs: list[int] | None,
) -> Kernel:
    @functools.cache
    def tracer() -> "Tracer":
        from optiling_ascendc.kernel.tracer import Tracer

        return Tracer(project, settings, op, entry, host)

    def trace(subject: Subject) -> "Schedule":
        return tracer().launch(subject).trace()

    def run(subject: Subject, inputs: Sequence[Sequence[bytes]], poison: int) -> Execution:
        return tracer().launch(subject, inputs).run(poison)

    return Kernel(
        op,
        trace=trace,
        run=run,
        takes_views=True,
        name=entry.name,
        archs=archs,
        prototype=host.tiler.prototype if host else None,
        definition=settings.definition_of(folded(op)),
        waivers=waivers_of(project, folded(op)),
    )
