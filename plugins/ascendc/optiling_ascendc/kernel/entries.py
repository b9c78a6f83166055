"""The `__global__` functions of a file, which belong to no registered operator."""

import functools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from attrs import evolve

import optiling
from optiling import OptilingError, Platform, Soc, TilingRefused
from optiling.loading import BuildFailed, Source
from optiling.schedule import Waiver
from optiling_ascendc import syntax
from optiling_ascendc.direct import toolkit
from optiling_ascendc.host import dwarf
from optiling_ascendc.kernel import scan, task_types, toolchain, unit
from optiling_ascendc.kernel.binding import Parameter
from optiling_ascendc.kernel.building import KernelSource, Program
from optiling_ascendc.kernel.calling import Blocks, Launcher
from optiling_ascendc.project import Project
from optiling_ascendc.settings import Settings

_HOST_HEADER = re.compile(r"acl/\w+\.h|(.*/)?(platform_ascendc|tiling_api)\.h")


class NoSuchFunction(BuildFailed, AttributeError):
    """So `hasattr` works on the kernels of a file."""


class Function:
    """A `__global__` function for one chip. `function[block_dim](*arguments)` runs it.

    It is also the `Entry` of a `Launch`. It is built when it is first needed.
    """

    def __init__(self, kernels: "Kernels", entry: scan.GlobalFunction, name: str) -> None:
        self._kernels, self._entry = kernels, entry
        self.name, self.platform = name, kernels._platform

    def __repr__(self) -> str:
        return f"<Function {self.name} of {self._kernels._source.name}>"

    def __getitem__(self, block_dim: Blocks) -> Launcher:
        return Launcher(self, block_dim, self._kernels._waivers, self._kernels._auto_sync)

    def __call__(self, *_: object, **__: object) -> None:
        raise TilingRefused(f"a launch needs its block dim: write {self.name}[8](...)")

    @functools.cached_property
    def parameters(self) -> list[Parameter]:
        """The names come from the source, and the types from the build's debug information."""
        types = dwarf.parameter_types(self.program(False).path, unit.SIGNATURE)
        return [Parameter(*pair) for pair in zip(self._entry.parameters, types, strict=True)]

    def program(self, hooks: bool) -> Program:
        source = self._kernels._source
        return source.once((self.name, hooks), self.platform.npu_arch, lambda: self._build(hooks))

    def _body(self, code: syntax.Code) -> syntax.Code:
        """Another kernel of the file may state another type."""
        head = self._entry.head
        return code.inside(code.starts.index(head.starts[0]) + len(head))

    def _build(self, hooks: bool) -> Program:
        source, arch = self._kernels._source, self.platform.npu_arch
        text = source.scan("", arch)
        call = unit.entry_call(self.name, range(len(self._entry.parameters)))
        stated = task_types.task_type_of(0, text.only(self._body(text.code)), self._entry, None)
        return source.build(
            "",
            arch,
            source.task_type(stated, self._entry.name, "", arch),
            hooks,
            before=unit.struct_macro(text, None, None),
            after=unit.field_comparison(None) + call + unit.signature(self.name),
            with_types=True,
        )


class Kernels:
    """The `Function`s of a file: `kernels.add`, or `kernels["add<half, 256>"]` for a template."""

    def __init__(
        self, source: KernelSource, platform: Platform, waivers: Sequence[Waiver], auto_sync: bool
    ) -> None:
        self._source, self._platform = source, platform
        self._waivers, self._auto_sync = waivers, auto_sync
        code = source.scan("", platform.npu_arch).code
        self._entries = [
            ("::".join([*scan.namespaces_around(code, entry.head), entry.name]), entry)
            for entry in scan.entries(code)
        ]
        self._functions: dict[str, Function] = {}

    def __repr__(self) -> str:
        return f"<Kernels of {self._source.name}: {self._names()}>"

    def __dir__(self) -> list[str]:
        return [entry.name for _, entry in self._entries]

    def __getattr__(self, name: str) -> Function:
        if name.startswith("__") or "_entries" not in vars(self):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, spelling: str) -> Function:
        if not (isinstance(spelling, str) and spelling.isprintable()):
            raise TilingRefused(f"{spelling!r} names no kernel; accepted: {self._names()}")
        if spelling not in self._functions:
            name, bracket, arguments = spelling.partition("<")
            qualified, entry = self._find("".join(name.split()).removeprefix("::"), bool(bracket))
            self._functions[spelling] = Function(self, entry, qualified + bracket + arguments)
        return self._functions[spelling]

    def _names(self) -> str:
        names = (name + ("<...>" if entry.takes_types else "") for name, entry in self._entries)
        return ", ".join(dict.fromkeys(names)) or "none"

    def _find(self, name: str, is_instance: bool) -> tuple[str, scan.GlobalFunction]:
        """A name may leave out its outer namespaces."""
        named = [each for each in self._entries if each[0] == name] or [
            each for each in self._entries if each[0].endswith(f"::{name}")
        ]
        if not named:
            raise NoSuchFunction(
                f"{self._source.name} has no __global__ function {name}; it has {self._names()}"
            )
        fitting = [each for each in named if bool(each[1].takes_types) == is_instance]
        if len(fitting) > 1:
            raise TilingRefused(
                f"{name} stands for several functions: {', '.join(each for each, _ in fitting)}."
                " Name its namespace; overloads cannot be told apart"
            )
        if fitting:
            return fitting[0]
        if is_instance:
            raise TilingRefused(f"{name} is no template, so it takes no <...>")
        raise TilingRefused(f'{name} is a template; name an instance: kernels["{name}<...>"]')


def load_kernels(
    path: str | os.PathLike[str],
    *,
    soc: Soc = None,
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    defines: Iterable[str] | Mapping[str, object] = (),
    waivers: Sequence[Waiver] = (),
    auto_sync: bool = True,
    task_type: str | None = None,
) -> Kernels:
    """The `__global__` functions of a file, to be called from Python.

    `auto_sync` is whether CANN's compiler would add its own waits between pipes. A kernel that
    states no type has `task_type`, such as `MIX_AIC_1_2`, or else the one that its code suggests.
    A launch runs that code with your rights: it is no sandbox.
    """
    if task_type is not None and task_type not in [*task_types.BLOCKS]:
        raise TilingRefused(f"task_type is {task_type!r}; accepted: {', '.join(task_types.BLOCKS)}")
    source = Source(path, include_dirs, defines)
    file = Path(source.path).resolve()
    if not file.is_file():
        raise OptilingError(f"cannot load {source}: there is no such file")
    project = Project(
        file.parent, Settings(), None, None, None, source.include_dirs, source.defines
    )
    if has_host_code := _has_host_code(file, project):
        project = evolve(project, include_dirs=(toolkit.include_dir(), *project.include_dirs))
    kernels = KernelSource(project, [file], has_host_code, task_type)
    return Kernels(kernels, optiling.platform(soc), waivers, auto_sync)


def _has_host_code(file: Path, project: Project) -> bool:
    files = map(syntax.read, toolchain.missing_headers(project, [file]).read)
    return any(
        code.has("main", "(") or any(map(_HOST_HEADER.fullmatch, code.includes())) for code in files
    )
