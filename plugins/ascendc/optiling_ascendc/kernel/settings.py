"""The `[kernel]` table and the `[[waivers]]` of `optiling.toml`."""

import functools
import runpy
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from optiling import OptilingWarning, PluginError, Prototype, TilingRefused
from optiling.kernel import Definition
from optiling.schedule import Waiver
from optiling_ascendc.kernel.names import folded
from optiling_ascendc.project import Project
from optiling_ascendc.settings import number, paths, read_table, setting, strings, wrong

_ANY_OP = ""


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
        found[op] = paths(file, base)[0], function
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
        by_op = {folded(op): function for op, function in self.definition.items()}
        named = by_op.get(folded_op) or by_op.get(_ANY_OP)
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


def _waiver_tables(project: Project) -> list[_WaiverTable]:
    file, tables = project.settings.file, project.settings.waivers
    return [read_table(_WaiverTable, table, file) for table in tables] if file else []


def waivers_of(project: Project, folded_op: str) -> list[Waiver]:
    found = []
    for given in _waiver_tables(project):
        try:
            waiver = Waiver(given.rule.lower().replace("_", "-"), given.reason, given.tensor)
        except PluginError as error:
            raise TilingRefused(f"{project.settings.file}: {error}") from None
        if folded(given.op) in (_ANY_OP, folded_op):
            found.append(waiver)
    return found


def check_operator_names(project: Project, settings: KernelSettings, ops: Sequence[str]) -> None:
    """Refuses a definition of no operator, since a replay would pass without it."""
    known: dict[str, str] = {}
    for op in ops:
        known.setdefault(folded(op), op)
    if not known:  # nothing is loaded, which has a message of its own
        return
    for op in settings.definition:
        if op and folded(op) not in known:
            raise TilingRefused(_stray(project, "definition", op, "operator", known.values()))
    for waiver in _waiver_tables(project):
        if waiver.op and folded(waiver.op) not in known:
            _warn(_stray(project, "a waiver's op", waiver.op, "operator", known.values()))


def check_tensor_names(
    project: Project, settings: KernelSettings, prototypes: Sequence[Prototype]
) -> None:
    """Warns of a setting that names no tensor, and so has no effect."""
    outputs = [operand.name for each in prototypes for operand in each.outputs]
    for name in settings.initialised:
        if name not in outputs:
            _warn(_stray(project, "initialised", name, "output", outputs))
    for waiver in _waiver_tables(project):
        own = [each for each in prototypes if folded(waiver.op) in (_ANY_OP, folded(each.op))]
        names = [*(o.name for each in own for o in each.inputs + each.outputs), "workspace"]
        name = (waiver.tensor or "").partition("[")[0]
        if name and own and name not in names and not _names_buffer(project, name):
            _warn(_stray(project, "a waiver's tensor", name, "operand or buffer", names))


def _names_buffer(project: Project, name: str) -> bool:
    """Whether a kernel's source has the name. Which buffers it makes is known only as it runs."""
    from optiling_ascendc import syntax

    words = syntax.tokens(name).words
    folders = [*filter(None, [project.kernel]), *project.settings.include_dirs]
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return name.startswith("the ") or any(  # such as "the buffer of line 19"
        name in syntax.text_of(path) and syntax.read(path).has(*words) for path in files
    )


def _stray(project: Project, key: str, name: str, kind: str, known: Iterable[str]) -> str:
    accepted = ", ".join(dict.fromkeys(known))
    return f"{project.settings.file}: {key} names {name!r}, which is no {kind}; known: {accepted}"


def _warn(message: str) -> None:
    warnings.warn(message, OptilingWarning, stacklevel=3)
