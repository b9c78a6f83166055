"""From a project's host sources to a worker program and its description: the uncached work."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from optiling import PluginError
from optiling.loading import BuildFailed, Unsupported
from optiling_ascendc import compiler, diagnostics, gaps, headers, syntax
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.host import dwarf, replies, wire
from optiling_ascendc.host.finder import SHAPE_INFERENCE, Claim, Finder
from optiling_ascendc.host.sources import candidates
from optiling_ascendc.host.toolchain import blames_shared_header, toolchain
from optiling_ascendc.host.worker import Worker
from optiling_ascendc.project import Project

_MOST_BORROWED = 40


def write_program(
    project: Project, arch: int | None, program: Path, description: Path
) -> list[Path]:
    """Writes the two files. Returns the paths that they depend on."""
    try:
        return _with_either_headers(project, arch, program, description)
    except CompileError as error:
        raise gaps.for_host(error) from None


def _with_either_headers(
    project: Project, arch: int | None, program: Path, description: Path
) -> list[Path]:
    try:
        return _Build(project, arch, ours_first=False).write(program, description)
    except CompileError as error:
        if not blames_shared_header(project, error):
            raise
        file = diagnostics.first_error_file(error.output)
        warning = f"optiling's headers are used before the checkout's, as {file} does not compile"
        with contextlib.suppress(CompileError):
            inputs = _Build(project, arch, ours_first=True).write(program, description, warning)
            return [*inputs, *error.inputs]
        raise


class _Build:
    """One build. It starts with the project's own sources, and borrows what they need."""

    def __init__(self, project: Project, arch: int | None, ours_first: bool) -> None:
        self._project, self._finder = project, Finder(project, arch)
        self._toolchain = toolchain(project, ours_first, arch)
        self._own = self._finder.own()
        self._borrowed: list[Path] = []
        self._objects: dict[Path, Path] = {}
        self._failures: dict[Path, CompileError] = {}

    def write(self, program: Path, description: Path, *warnings: str) -> list[Path]:
        self._compile(self._own)
        unbuilt = self._operators_that_failed()
        doubled = self._doubled()
        try:
            linked, described = self._link_and_describe()
        except CompileError as error:  # such as a function that both define
            raise BuildFailed(next(iter(doubled.values()))) if doubled else error from None
        if self._borrow_tilers(described["operators"]):
            linked, described = self._link_and_describe()
        if self._failures and not any(_is_whole(op) for op in described["operators"]):
            raise next(iter(self._failures.values()))
        unclear = {each.op: why for each, why in doubled.items() if each.part != SHAPE_INFERENCE}
        operators = [op for op in described["operators"] if op["name"] not in unclear]
        if unclear and not any(map(_is_whole, operators)):
            raise BuildFailed(next(iter(unclear.values())))
        unbuilt |= {op: {"message": why, "is_gap": False} for op, why in unclear.items()}
        warnings += tuple(why for each, why in doubled.items() if each.op not in unclear)
        skipped = [
            gaps.for_host(error)
            for path, error in self._failures.items()
            if path in self._own and not self._finder.is_essential(path)
        ]
        described |= {
            "operators": operators,
            # As the worker's replies spell them, if a name is not UTF-8.
            "own": [os.fsencode(path).decode(errors="replace") for path in self._own],
            "structs": dwarf.tiling_structs(linked, self._project.settings.tiling_structs),
            "unbuilt": unbuilt,
            "warnings": [*warnings, *(f"going on without a source: {each}" for each in skipped)],
        }
        shutil.copy(linked, program)
        description.write_text(json.dumps(described))
        failed = [path for error in self._failures.values() for path in error.inputs]
        runtime = compiler.inputs_of(self._toolchain.runtime)
        return [*candidates(self._project), *self._read(), *failed, *runtime]

    def _compile(self, sources: list[Path]) -> None:
        def attempt(source: Path) -> Path | CompileError:
            try:
                return self._toolchain.compile(source)
            except CompileError as error:
                return error

        new = [path for path in sources if path not in self._objects | self._failures]
        for source, outcome in zip(new, compiler.in_parallel(attempt, new), strict=True):
            if isinstance(outcome, Path):
                self._objects[source] = outcome
            else:
                self._failures[source] = outcome

    def _operators_that_failed(self) -> dict[str, dict[str, object]]:
        """An operator in one file may fail alone. The loss of any other tiling code is fatal."""
        unbuilt: dict[str, dict[str, object]] = {}
        for source, error in self._failures.items():
            operators = self._finder.whole_operators(source)
            if self._finder.is_essential(source) and not operators:
                raise error
            cause = gaps.for_host(error)
            failure = {"message": str(cause), "is_gap": isinstance(cause, Unsupported)}
            unbuilt |= dict.fromkeys(operators, failure)
        return unbuilt

    def _doubled(self) -> dict[Claim, str]:
        """What two different sources register, as a file and its stray copy do, with a message."""
        owners: dict[Claim, dict[bytes, Path]] = {}
        for source in (path for path in self._own if path in self._objects):
            for claim in sorted(self._finder.claims(source)):
                # An `#if` may have left it out, and then the object lacks the operator's name.
                if f"{claim.op}\0".encode() in self._objects[source].read_bytes():
                    owners.setdefault(claim, {}).setdefault(source.read_bytes(), source)
        files = {claim: [*map(str, paths.values())] for claim, paths in owners.items()}
        return {
            claim: f"{claim.op} has {claim.part} in each of {' and '.join(names)};"
            " remove the one that is not meant, or name it under `exclude` in optiling.toml"
            for claim, names in files.items()
            if len(names) > 1
        }

    def _read(self) -> list[Path]:
        return [path for made in self._objects.values() for path in compiler.inputs_of(made)]

    def _headers(self) -> list[Path]:
        return [path for path in dict.fromkeys(self._read()) if path.exists()]

    def _link_and_describe(self) -> tuple[Path, Any]:
        program = self._link()
        worker = Worker(program, self._project.settings)
        try:
            reply = worker.ask(wire.DESCRIBE)
            replies.raise_fault(reply, program, "registering the operators")
        except Unsupported:
            raise
        except PluginError as error:
            raise BuildFailed(str(error)) from error
        finally:
            worker.close()
        return program, reply

    def _link(self) -> Path:
        while True:
            # Registrations run in this order, and the last wins.
            sources = [path for path in (*self._borrowed, *self._own) if path in self._objects]
            # The runtime comes last, so that inline functions are kept in their checked form.
            objects = [*map(self._objects.__getitem__, sources), self._toolchain.runtime]
            try:
                return compiler.link(objects, self._toolchain.link_flags)
            except CompileError as error:
                missing = diagnostics.undefined_symbols(error.output)
                if not [symbol for symbol in missing if self._borrow(symbol)]:
                    raise self._cause_of(missing) or error from None

    def _borrow(self, symbol: str) -> bool:
        """Whether a source that defines the symbol has joined the build."""
        for source in self._finder.defining(symbol, self._headers()):
            if source in self._own or len(self._objects) > len(self._own) + _MOST_BORROWED:
                continue
            if _loads_library(source, self._toolchain.search):
                raise Unsupported(
                    f"{source}: {symbol.partition('(')[0]} comes from a library of CANN's that is"
                    " loaded at run time, which optiling lacks and does not guess"
                )
            self._compile([source])
            if source in self._objects and symbol in _defined_in(self._objects[source]):
                if source in self._borrowed:
                    return False
                self._borrowed.append(source)
                return True
        return False

    def _cause_of(self, missing: list[str]) -> CompileError | None:
        """The failure of a source that would have defined one of these symbols."""
        in_use = self._headers()
        sources = (path for symbol in missing for path in self._finder.defining(symbol, in_use))
        return next((self._failures[path] for path in sources if path in self._failures), None)

    def _borrow_tilers(self, operators: list[Any]) -> bool:
        wanting = [op["name"] for op in operators if op["definition"] and not op["tiling_files"]]
        found = [path for op in wanting for path in self._finder.registering(op, self._headers())]
        new = [path for path in dict.fromkeys(found) if path not in self._own + self._borrowed]
        self._compile(new)
        for source in new:
            if source in self._failures and self._finder.is_essential(source):
                raise self._failures[source]
        self._borrowed += new
        return bool(new)


def _loads_library(source: Path, search: headers.HeaderSearch) -> bool:
    """Such a wrapper would find no library here, and the tiler would go on without its answer."""
    named = map(search.find, syntax.read(source).includes())
    files = [source, *(each for each in named if isinstance(each, Path))]
    return any(syntax.read(file).mentions("dlsym", "(") for file in files)


def _is_whole(operator: Any) -> bool:
    return bool(operator["definition"] and operator["tiling_files"])


def _defined_in(compiled: Path) -> set[str]:
    command = [compiler.tool("nm"), "--demangle", "--defined-only", "--extern-only", str(compiled)]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    return {line.split(" ", 2)[-1] for line in listing.splitlines()}
