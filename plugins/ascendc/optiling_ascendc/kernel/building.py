"""From a kernel's source to a program: reading it as the compiler will, and building it."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from optiling import Finding, OptilingError
from optiling.schedule import Site
from optiling_ascendc import cache, compiler, symbols
from optiling_ascendc.compiler import Options
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.kernel import (
    conditionals,
    coverage,
    dialect,
    inference,
    process,
    runtime,
    task_types,
    toolchain,
    unit,
)
from optiling_ascendc.kernel.attributes import ignored_attributes
from optiling_ascendc.kernel.device_code import require_device_cpp
from optiling_ascendc.kernel.keys import NoKernel
from optiling_ascendc.kernel.names import CUBE_ARCH
from optiling_ascendc.kernel.scan import Preprocessed
from optiling_ascendc.kernel.task_types import TaskType
from optiling_ascendc.kernel.unexpanded import Unexpanded
from optiling_ascendc.progress import building
from optiling_ascendc.project import Project

_LINK_FLAGS = ("-no-pie", coverage.LINK_FLAG)
# To load the shared C++ library would take a quarter of a usual run.
_STATIC = ("-static-libstdc++",)
# The symbols of `Enter` and `EnterCube` in api/entry.h.
_ENTER, _ENTER_CUBE = (
    f"_ZN15optiling_kernel{n}EPKNS_8ArgumentEm" for n in ("5Enter", "9EnterCube")
)
_WITHOUT_MAIN = "#define main OptilingUnusedMain\n"


class Program:
    """A built kernel, and the source lines of its addresses.

    `task_type` says which cores a block has.
    `unchecked` names what the source says and the build does not follow.
    With `has_hooks` it announces raw loads and stores.
    """

    def __init__(
        self, path: Path, task_type: TaskType, unchecked: list[str], has_hooks: bool
    ) -> None:
        self.has_hooks = has_hooks
        self.path, self.task_type, self.unchecked = path, task_type, unchecked
        # By key: why CANN's build may not have this kernel.
        self.findings: dict[int, list[Finding]] = {}
        self._sites: dict[int, Site | None] = {0: None}
        self.blocks = coverage.BlockTable(path, self.sites)

    def sites(self, addresses: Iterable[int]) -> dict[int, Site | None]:
        """The line that each return address follows; `None` for one outside the user's code."""
        if new := sorted(set(addresses) - self._sites.keys()):
            lines = symbols.source_lines(self.path, [address - 1 for address in new])
            for address, line in zip(new, lines, strict=True):
                self._sites[address] = Site(os.path.realpath(line[0]), line[1]) if line else None
        return self._sites

    def answer(self, request: bytes, files: Sequence[int], wall_seconds: float) -> bytes:
        """The record of one run, which may use the descriptors `files`."""
        return process.answer(self.path, request, files, wall_seconds)


class KernelSource:
    """The `files` of one kernel, which end with that of its entry. Host code is not run.

    A kernel that states no type has `task_type`, if that is given.
    """

    def __init__(
        self,
        project: Project,
        files: Sequence[Path],
        has_host_code: bool = False,
        task_type: str | None = None,
    ) -> None:
        self._task_type = task_type
        self._project, self.name, self._has_host_code = project, files[-1].name, has_host_code
        first = _WITHOUT_MAIN if has_host_code else ""
        self._includes = first + "".join(map(unit.inclusion, files))
        supplied = toolchain.missing_headers(project, [*files])
        self._folders = toolchain.include_dirs(project, files[-1], supplied.folder)
        self.unexpanded = Unexpanded(supplied.read)
        self._texts: dict[object, Preprocessed] = {}
        self._inferred: dict[object, TaskType] = {}
        self._built: dict[tuple[Path, TaskType], Program] = {}
        # Failures are kept as well, or each case of a sweep would repeat a failing build.
        self._outcomes: dict[object, Program | OptilingError | NoKernel] = {}
        self._lock = threading.Lock()

    def once(self, key: object, arch: int | None, make: Callable[[], Program]) -> Program:
        """What `make` gives or raises, the first time that this key is asked for."""
        with self._lock:
            outcome = self._outcomes.get(key)
            if outcome is None or (isinstance(outcome, Program) and not outcome.path.exists()):
                try:
                    with building(self.name):
                        outcome = make()
                except CompileError as error:
                    outcome = task_types.explained(error, arch)
                except (OptilingError, NoKernel) as error:
                    outcome = error
                self._outcomes[key] = outcome
        if isinstance(outcome, Exception):
            raise outcome.with_traceback(None)
        return outcome

    def scan(self, macros: str, arch: int | None, of_cube: bool = False) -> Preprocessed:
        if (macros, arch, of_cube) not in self._texts:
            compiler.require_for_kernels()
            code = unit.KEEP_QUALIFIERS + macros + self._includes
            source = cache.written({self.name: code}) / self.name
            options = toolchain.scan_options(self._project, self._folders, arch)
            options = toolchain.for_cube_cores(options) if of_cube else options
            text = Preprocessed(compiler.preprocess(source, options, mode=()))
            require_device_cpp(text)
            self._texts[macros, arch, of_cube] = text
        return self._texts[macros, arch, of_cube]

    def task_type(self, stated: str | None, entry: str, macros: str, arch: int | None) -> TaskType:
        if (
            stated
            or self._task_type
            or not any(sign in self.unexpanded for sign in inference.SIGNS)
        ):
            return TaskType(stated or self._task_type)
        if (entry, macros, arch) not in self._inferred:
            kinds = (False, True) if arch == CUBE_ARCH else (False,)
            texts = (self.scan(macros, arch, of_cube).code for of_cube in kinds)
            self._inferred[entry, macros, arch] = inference.inferred(entry, texts)
        return self._inferred[entry, macros, arch]

    def build(
        self,
        macros: str,
        arch: int | None,
        task_type: TaskType,
        hooks: bool,
        *,
        before: str = "",
        after: str,
        with_types: bool = False,
    ) -> Program:
        """Builds the files between generated code. `after` must define `Enter`.

        `with_types` puts the types into the debug information too, beside the lines.
        """
        task_type.require_model(arch)
        text = self.scan(macros, arch)
        before = unit.leaked_constants(text) + before
        rewrites = dialect.needs_rewriting(text)

        def source(marks: str) -> Path:
            code = [macros, unit.DROP_QUALIFIERS, marks, before, self._includes, after]
            return cache.written({self.name: "".join(code)}) / self.name

        def compile_object(options: Options) -> Path:
            if not rewrites:
                try:
                    return compiler.compile_object(source(""), options)
                except CompileError as error:
                    if not conditionals.mixed_lines(error):
                        raise
            return dialect.compile_object(source(dialect.OPERATOR_MARKS), options)

        def compiled(of_cube: bool) -> Path:
            options = toolchain.build_options(
                self._project, self._folders, arch, hooks, with_types, self._has_host_code
            )
            if not of_cube:
                return compile_object(options)
            whole = compile_object(toolchain.for_cube_cores(options))
            return _as_second_build(whole) if task_type.vector_cores else whole

        kinds = {False: task_type.vector_cores, True: task_type.cube_cores}
        steps = [functools.partial(compiled, of_cube) for of_cube, count in kinds.items() if count]
        objects = runtime.for_program(steps)
        flags = (*_LINK_FLAGS, *(["-Wl,--gc-sections"] if self._has_host_code else []))
        path = compiler.link(objects, compiler.static_if_possible(objects, flags, _STATIC))
        program = Program(path, task_type, ignored_attributes(text), hooks)
        return self._built.setdefault((path, task_type), program)


def _as_second_build(whole: Path) -> Path:
    def make(into: Path) -> list[Path]:
        renamed = f"--redefine-sym={_ENTER}={_ENTER_CUBE}", f"--keep-global-symbol={_ENTER_CUBE}"
        toolchain.set_apart(whole, into / "object.o", *renamed)
        return [Path(__file__), Path(toolchain.__file__)]

    return cache.cached(["second build", whole], make) / "object.o"
