"""The `load_source` hook: from a path to what an Ascend C project there holds."""

from optiling import Platform, Tiler, hookimpl
from optiling.kernel import Kernel
from optiling.loading import BuildFailed, Source
from optiling_ascendc.calls import ProjectCalls
from optiling_ascendc.host.operators import host_operators
from optiling_ascendc.kernel.kernels import project_kernels
from optiling_ascendc.project import find_project

ACCEPTS = "a folder with op_host/ or op_kernel/, or its optiling.toml"


@hookimpl
def load_source(source: Source, platform: Platform | None) -> list[Tiler | Kernel] | None:
    """The project's registrations for this platform, or for all that it serves."""
    project = find_project(source)
    if project is None:
        return None
    try:
        hosts = host_operators(project, platform)
    except BuildFailed as error:
        from optiling_ascendc.host.finder import operator_names

        error.operators = operator_names(project)
        raise
    ops = list(dict.fromkeys(host.tiler.prototype.op for host in hosts))
    tilers = [host.tiler.calls_from(ProjectCalls(project, host.tiler, ops)) for host in hosts]
    return [*tilers, *project_kernels(project, hosts, platform)]
