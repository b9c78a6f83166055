"""The `load_source` hook: from a path to what an Ascend C project there holds."""

from optiling import Platform, Tiler, hookimpl
from optiling.loading import Source
from optiling_ascendc.host.operators import host_operators
from optiling_ascendc.project import find_project


@hookimpl
def load_source(source: Source, platform: Platform | None) -> list[Tiler] | None:
    """The project's registrations for this platform, or for all that it serves."""
    project = find_project(source)
    if project is None:
        return None
    return [operator.tiler for operator in host_operators(project, platform)]
