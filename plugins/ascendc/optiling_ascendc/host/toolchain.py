"""Our own parts of every host build: the headers, their precompiled form, and the runtime."""

from pathlib import Path
from typing import NamedTuple

from optiling_ascendc import cache, compiler
from optiling_ascendc.compiler import Options
from optiling_ascendc.host.include_names import include_files
from optiling_ascendc.project import Project

CPP = Path(__file__).with_name("cpp")
# Fixed addresses, so that those of a crashed worker's stack can be looked up in the program.
LINK_FLAGS = ("-no-pie", "-pthread", "-Wl,--wrap=main", "-Wl,--gc-sections", "-Wl,-z,now", "-ldl")
_CODE_FLAGS = ("-fno-pie", "-ffunction-sections", "-fdata-sections")
# faults.cpp defines the checks' handlers, so they need no library.
_CHECK_FLAGS = ("-O0", "-g", "-fsanitize=integer-divide-by-zero,null,return")
_BOUNDS_FLAGS = ("-fsanitize=bounds", "-D_GLIBCXX_ASSERTIONS")


class Toolchain(NamedTuple):
    """The `options` for a project's host sources, and the `runtime` object to link them with."""

    options: Options
    runtime: Path


def _flags(project: Project) -> tuple[str, ...]:
    return (*_CODE_FLAGS, *_CHECK_FLAGS, *(_BOUNDS_FLAGS if project.settings.bounds_checks else ()))


def _runtime() -> Path:
    # One translation unit, since each of the sources would parse the same headers again.
    names = sorted(path.name for path in (CPP / "runtime").glob("*.cpp"))
    whole = cache.written({"runtime.cpp": "".join(f"#include <runtime/{n}>\n" for n in names)})
    return compiler.compile_object(whole / "runtime.cpp", Options(_CODE_FLAGS, (CPP,)))


def toolchain(project: Project) -> Toolchain:
    """Builds what the cache lacks. The project's folders are searched before ours."""
    flags = _flags(project)
    steps = (lambda: compiler.precompile(CPP / "optiling_host/prelude.h", Options(flags)), _runtime)
    prelude, runtime = compiler.in_parallel(lambda step: step(), steps)
    include_dirs = (*project.include_dirs, cache.written(include_files()), CPP)
    forced = project.settings.force_include
    return Toolchain(Options(flags, include_dirs, project.defines, prelude, forced), runtime)
