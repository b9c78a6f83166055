"""The `[kernel]` table and the `[[waivers]]` of `optiling.toml`."""

import functools
import runpy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from optiling import PluginError, TilingRefused
from optiling.kernel import Definition
from optiling.schedule import Waiver
from optiling_ascendc.project import Project
from optiling_ascendc.settings import number, paths, read_table, setting, strings, wrong

_ANY_OP = ""


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _text(value: Any, base: Path) -> str:
    if not isinstance(value, str):
        raise wrong(value, "a string")
    return value.strip()


def _functions(value: Any, base: Path) -> Mapping[str, tuple[Path, str]]:
    """Reads `FILE.py:FUNCTION`, or a table of those by operator."""
    found = {}
    for op, given in value.items() if isinstance(value, dict) else [(_ANY_OP, value)]:
        file, _, function = _text(given, base).rpartition(":")
        if not (file and function.isidentifier()):
            raise ValueError(f"it is {given!r}; accepted: FILE.py:FUNCTION")
        found[_folded(op)] = paths(file, base)[0], function
    return found


@frozen
class KernelSettings:
    """The keys of `[kernel]`, which docs/real-kernels.md explains."""

    entry: tuple[Path, ...] = setting(paths, ())
    force_include: tuple[Path, ...] = setting(paths, ())
    initialised: tuple[str, ...] = setting(strings, ())
    definition: Mapping[str, tuple[Path, str]] = setting(_functions, Factory(dict))
    tolerance: float | None = setting(number(0, 1), None)
    time_limit_seconds: float = setting(number(0.01, 3600), 1.0)

    def definition_of(self, folded_op: str) -> Definition | None:
        """The operator's definition, whose file runs when it is first needed."""
        named = self.definition.get(folded_op) or self.definition.get(_ANY_OP)
        if named is None:
            return None

        def compute(*arguments: Any) -> Sequence[Any]:
            results = _function(*named, named[0].stat().st_mtime_ns)(*arguments)
            return results if isinstance(results, list | tuple) else [results]

        return Definition(compute, exact=self.tolerance == 0, tolerance=self.tolerance)


@functools.lru_cache(maxsize=16)
def _function(file: Path, name: str, _version: int) -> Callable[..., Any]:
    found: Callable[..., Any] | None = runpy.run_path(str(file)).get(name)
    if not callable(found):
        raise PluginError(f"{file} has no function {name}")
    return found


@frozen
class _WaiverTable:
    rule: str = setting(_text, "")
    reason: str = setting(_text, "")
    tensor: str | None = setting(_text, None)
    op: str = setting(_text, _ANY_OP)


def kernel_settings(project: Project) -> KernelSettings:
    file = project.settings.file
    return read_table(KernelSettings, project.settings.kernel, file) if file else KernelSettings()


def waivers_of(project: Project, folded_op: str) -> list[Waiver]:
    file, found = project.settings.file, []
    for table in project.settings.waivers:
        assert file
        given = read_table(_WaiverTable, table, file)
        try:
            waiver = Waiver(given.rule.lower().replace("_", "-"), given.reason, given.tensor)
        except PluginError as error:
            raise TilingRefused(f"{file}: {error}") from None
        if _folded(given.op) in (_ANY_OP, folded_op):
            found.append(waiver)
    return found
