"""The kernels of a project. Nothing is built, and little is imported, until one is traced."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from optiling import OptilingWarning, Platform, Prototype
from optiling.kernel import Definition, Execution, Kernel, Subject
from optiling.loading import BuildFailed
from optiling_ascendc.host.operators import HostOperator
from optiling_ascendc.kernel.names import (
    NEWER_ARCH,
    NEWER_ENDING,
    TIMED_ARCHS,
    folded,
    without_ending,
)
from optiling_ascendc.kernel.settings import (
    KernelSettings,
    check_operator_names,
    check_tensor_names,
    kernel_settings,
    waivers_of,
)
from optiling_ascendc.project import KERNEL_SUFFIXES, Project

if TYPE_CHECKING:
    from optiling.schedule import Schedule, Site
    from optiling_ascendc.kernel.tracer import Tracer

_ENTRY = "`entry` under [kernel] in optiling.toml"


def project_kernels(
    project: Project, hosts: Sequence[HostOperator], platform: Platform | None
) -> list[Kernel]:
    """A kernel for each of the host's operators or, with no host, for each entry's file."""
    settings = kernel_settings(project)
    files = [*settings.entry] or _entry_files(project)
    if not files and (why := _why_no_files(project)):
        warnings.warn(f"{why}, or name the kernel's file as {_ENTRY}", OptilingWarning, 2)
    prototypes = [host.tiler.prototype for host in hosts]
    # The files count too, since an operator may have no tiler for this platform.
    stems = [without_ending(path.stem) for path in files]
    check_operator_names(project, settings, [*(each.op for each in prototypes), *stems])
    if not hosts:
        found = [_alone(project, settings, files, path, platform) for path in files]
        return [kernel for kernel in found if kernel]
    check_tensor_names(project, settings, prototypes)
    kernels = []
    several = len({host.tiler.prototype.op for host in hosts}) > 1
    for host in hosts:
        op, arch = host.tiler.prototype.op, host.platform.npu_arch
        stem = host.entries.get("opFile.value", "")
        serving = [path for path in files if project.serves(path, arch)]
        named = [path for path in serving if folded(path.stem) in (folded(op), folded(stem))]
        choices = named or ([] if several else serving)
        if choices:
            best = _likeliest(project, choices, op, arch, stem)
            kernels.append(_kernel(project, settings, op, best, host, [arch] if arch else None))
    return kernels


def _entry_files(project: Project) -> list[Path]:
    sources = project.sources(project.kernel) if project.kernel else []
    marked = [path for path in sources if b"__global__" in path.read_bytes()]
    if len(marked) > 1:  # tokens take longer, so they are read only to choose
        from optiling_ascendc import syntax

        marked = [path for path in marked if syntax.read(path).mentions("__global__")]
    return marked or sources


def _why_no_files(project: Project) -> str | None:
    """`None` for a project that is meant to have no kernel."""
    if project.kernel:
        return f"{project.kernel} has no source that ends in {', '.join(KERNEL_SUFFIXES)}; add one"
    misnamed = project.root / "kernel"
    return f"{misnamed} is not read; call it op_kernel" if misnamed.is_dir() else None


def _likeliest(
    project: Project, files: Sequence[Path], op: str, arch: int | None, stated_stem: str = ""
) -> list[Path]:
    """The file that CANN would build. If there are several, it is not known which."""
    if len(files) < 2:
        return [*files]
    from optiling_ascendc import syntax

    def rank(path: Path) -> tuple[int, ...]:
        is_named, is_newer = folded(path.stem) == folded(op), path.stem.endswith(NEWER_ENDING)
        return (
            path.stem == stated_stem,
            project.arch_of(path) == arch,
            is_newer == (arch == NEWER_ARCH),
            is_named or folded(op) in map(folded, set(syntax.read(path).words)),
            -len(path.parts),
            is_named and path.stem.islower(),
        )

    ranks = {path: rank(path) for path in files}
    best = [path for path in files if ranks[path] == max(ranks.values())]
    return [*{path.read_bytes(): path for path in reversed(best)}.values()][::-1]


def _alone(
    project: Project,
    settings: KernelSettings,
    files: Sequence[Path],
    path: Path,
    platform: Platform | None,
) -> Kernel | None:
    own_arch = NEWER_ARCH if path.stem.endswith(NEWER_ENDING) else project.arch_of(path)
    arch = platform.npu_arch if platform else own_arch
    rivals = [each for each in files if folded(each.stem) == folded(path.stem)]
    fits = [each for each in rivals if project.serves(each, arch)]
    op = without_ending(path.stem)
    if own_arch not in (None, arch) or [path] != (best := _likeliest(project, fits, op, arch))[:1]:
        return None
    kernel = _kernel(project, settings, op, best, None, [own_arch] if own_arch else None)
    if len(rivals) < len(files):  # a name in the settings may be another operator's
        return kernel
    untested = kernel.trace
    assert untested

    # With no host, the operands are first known when a tiler's call comes.
    @functools.cache
    def check_names(prototype: Prototype) -> None:
        check_tensor_names(project, settings, [prototype])

    def trace(subject: Subject) -> "Schedule":
        check_names(subject.call.prototype)
        return untested(subject)

    return evolve(kernel, trace=trace)


def _kernel(
    project: Project,
    settings: KernelSettings,
    op: str,
    files: Sequence[Path],
    host: HostOperator | None,
    archs: list[int] | None,
) -> Kernel:
    entry, *rivals = files

    @functools.cache
    def tracer() -> "Tracer":
        from optiling_ascendc.kernel.tracer import Tracer

        if rivals:
            raise BuildFailed(
                f"the kernel of {op} may be in {' or in '.join(map(str, files))};"
                f" name its file as {_ENTRY}"
            )
        return Tracer(project, settings, op, entry, host)

    def trace(subject: Subject) -> "Schedule":
        return tracer().launch(subject).trace()

    def run(subject: Subject, inputs: Sequence[Sequence[bytes]], poison: int) -> Execution:
        return tracer().launch(subject, inputs).run(poison)

    def writers(
        subject: Subject, inputs: Sequence[Sequence[bytes]], poison: int, output: str, element: int
    ) -> "list[tuple[str, Site | None]]":
        return tracer().launch(subject, inputs).writers(output, element, poison)

    def golden() -> Definition:
        from optiling_ascendc.kernel.golden import golden_definition

        return golden_definition(project.root, op)

    return Kernel(
        op,
        trace=trace,
        run=run,
        takes_views=True,
        writers=writers,
        name=entry.name,
        archs=archs,
        timed_archs=TIMED_ARCHS,
        prototype=host.tiler.prototype if host else None,
        definition=settings.definition_of(folded(op)),
        golden=golden,
        tolerances=settings.tolerance,
        special_values=settings.special_values,
        waivers=waivers_of(project, folded(op)),
    )
