"""An entry that belongs to no registered operator."""

import os
from collections.abc import Iterable
from pathlib import Path

import optiling
from optiling import OptilingError, Platform, Soc
from optiling.loading import BuildFailed, Source
from optiling_ascendc.kernel import task_types, unit
from optiling_ascendc.kernel.building import KernelSource, Program
from optiling_ascendc.kernel.launch import Entry
from optiling_ascendc.kernel.scan import entries
from optiling_ascendc.project import Project
from optiling_ascendc.settings import Settings


class _PlainEntry:
    def __init__(self, source: KernelSource, name: str, platform: Platform) -> None:
        self._source, self._name, self.platform = source, name, platform

    def program(self, hooks: bool) -> Program:
        return self._source.once(hooks, self.platform.npu_arch, lambda: self._build(hooks))

    def _build(self, hooks: bool) -> Program:
        text = self._source.scan("", self.platform.npu_arch)
        found = {entry.name: entry for entry in entries(text.code)}
        entry = found.get(self._name.partition("<")[0].rpartition("::")[2].strip())
        if entry is None:
            raise BuildFailed(
                f"{self._source.name} has no __global__ function {self._name};"
                f" it has {', '.join(found) or 'none'}"
            )
        call = unit.entry_call(self._name, range(len(entry.parameters)))
        task_type = task_types.task_type_of(0, text, entry, None)
        after = unit.field_comparison(None) + call
        return self._source.build("", self.platform.npu_arch, task_type, hooks, after=after)


def load_entry(
    path: str | os.PathLike[str],
    name: str,
    *,
    soc: Soc = None,
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    defines: Iterable[str] = (),
) -> Entry:
    """Builds the `__global__` function `name` of a file. A template's name has its arguments.

    A launch of it runs that code with your rights: it is no sandbox.
    """
    source = Source(path, include_dirs, defines)
    file = Path(source.path).resolve()
    if not file.is_file():
        raise OptilingError(f"cannot load {source}: there is no such file")
    project = Project(
        file.parent, Settings(), None, None, None, source.include_dirs, source.defines
    )
    entry = _PlainEntry(KernelSource(project, [file]), name, optiling.platform(soc))
    entry.program(False)
    return entry
