"""From a file of unit tests to a program that records their calls."""

from pathlib import Path

from attrs import evolve

from optiling_ascendc import cache, compiler
from optiling_ascendc.compiler import COMMON_CPP, Options
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.host import toolchain as host
from optiling_ascendc.project import Project
from optiling_ascendc.shipped.include_names import include_files

CPP = Path(__file__).with_name("cpp")
_OURS = (CPP, host.CPP, COMMON_CPP)
# Tests read private members, and are built with few warnings as errors.
_FLAGS = ("-O0", "-fno-pie", "-fno-access-control", "-fpermissive", "-Wno-narrowing")
# No tiler is linked. A test that calls into one crashes, and the file's other tests go on.
_LINK_FLAGS = ("-Wl,--unresolved-symbols=ignore-all",)


def recording_program(project: Project, source: Path, arch: int | None) -> tuple[Path, list[Path]]:
    """The program, and the files that it depends on."""
    prelude, recorder = compiler.in_parallel(lambda step: step(), (_prelude, _recorder))
    try:
        toolchain, compiled = _compile(project, source, arch, prelude, ours_first=False)
    except CompileError as error:
        if not host.blames_shared_header(project, error):
            raise
        toolchain, compiled = _compile(project, source, arch, prelude, ours_first=True)
    objects = [compiled, recorder, toolchain.runtime]
    inputs = [path for made in (*objects, prelude) for path in compiler.inputs_of(made)]
    # The worker's main() gives way to the recorder's.
    flags = [flag.replace("--wrap=main,", "") for flag in toolchain.link_flags]
    try:
        return compiler.link(objects, (*flags, *_LINK_FLAGS)), inputs
    except CompileError as error:
        raise CompileError(str(error), error.output, inputs) from None


def _prelude() -> Path:
    return compiler.precompile(CPP / "optiling_tests/prelude.h", Options(_FLAGS, _OURS))


def _recorder() -> Path:
    return host.compile_together(sorted((CPP / "recorder").glob("*.cpp")), _OURS)


def _compile(
    project: Project, source: Path, arch: int | None, prelude: Path, ours_first: bool
) -> tuple[host.Toolchain, Path]:
    toolchain = host.toolchain(project, ours_first, arch)
    options = evolve(
        toolchain.options,
        flags=_FLAGS,
        include_dirs=(cache.written(include_files()), *toolchain.options.include_dirs, *_OURS),
        defines=(*project.defines, "main=optiling_unused_main"),
        precompiled=prelude,
    )
    return toolchain, toolchain.compile(source, options)
