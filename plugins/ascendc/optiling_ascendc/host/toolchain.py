"""Our own parts of every host build: the headers, their precompiled form, and the runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from optiling_ascendc import cache, compiler, diagnostics, headers, syntax
from optiling_ascendc.compiler import COMMON_CPP, Options
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.host.include_names import JSON_HEADER, include_files, repository_files
from optiling_ascendc.project import Project

CPP = Path(__file__).with_name("cpp")
# Fixed addresses, so that those of a crashed worker's stack can be looked up in the program.
_LINK_FLAGS = ("-no-pie", "-pthread", "-Wl,--wrap=main,--gc-sections,-z,now", "-ldl")
# With no shared libraries a fork costs half as much. Before glibc 2.34, threads then need all of
# their library.
_STATIC_FLAGS = ("-static", "-Wl,--whole-archive,-lpthread,--no-whole-archive")
_CODE_FLAGS = ("-fno-pie", "-ffunction-sections", "-fdata-sections")
# faults.cpp defines the checks' handlers, so they need no library.
_CHECK_FLAGS = ("-O0", "-g", "-fsanitize=integer-divide-by-zero,null,return")
_LIMITS = ("INT_MAX", "INT_MIN", "UINT_MAX", "LONG_MAX", "LONG_MIN", "ULONG_MAX", "CHAR_BIT")
_BOUNDS_FLAGS = ("-fsanitize=bounds", "-D_GLIBCXX_ASSERTIONS")


class Toolchain(NamedTuple):
    """The `options` for a project's host sources, and the `runtime` and flags to link them with."""

    options: Options
    runtime: Path
    link_flags: tuple[str, ...]
    search: headers.HeaderSearch

    def compile(self, source: Path, options: Options | None = None) -> Path:
        """The object of a source, with the headers that it needs from elsewhere in the checkout."""
        options, ours = options or self.options, repository_files()
        supplied = headers.supply(
            [source, *options.force_include],
            options.include_dirs,
            lambda name: self.search.find(name) or ours.get(name),
        )
        include_dirs = (*options.include_dirs, supplied.folder)
        forced = (*options.force_include, *_without_own_limits(source))
        try:
            return compiler.compile_object(
                source, evolve(options, include_dirs=include_dirs, force_include=forced)
            )
        except CompileError as error:
            used = ", ".join(sorted({*supplied.stand_ins} & {*ours} - {JSON_HEADER}))
            if not used or diagnostics.missing_header(error.output):
                raise
            hint = f"optiling stood in for {used}. If you have your own, give its folder with -I."
            raise type(error)(f"{error}\n  {hint}", error.output, error.inputs) from None


def _without_own_limits(source: Path) -> list[Path]:
    """Our prelude has <climits>, which only some of CANN's headers bring, so sources differ."""
    code = syntax.read(source)
    text = "".join(f"#undef {name}\n" for name in _LIMITS if code.has(name, "="))
    return [cache.written({"limits_of_source.h": text}) / "limits_of_source.h"] if text else []


def _flags(project: Project) -> tuple[str, ...]:
    return (*_CODE_FLAGS, *_CHECK_FLAGS, *(_BOUNDS_FLAGS if project.settings.bounds_checks else ()))


def compile_together(sources: Sequence[Path], include_dirs: tuple[Path, ...]) -> Path:
    """One object of our own sources, each of which would parse the same headers again."""
    whole = cache.written({"runtime.cpp": "".join(f'#include "{path}"\n' for path in sources)})
    return compiler.compile_object(whole / "runtime.cpp", Options(_CODE_FLAGS, include_dirs))


def blames_shared_header(project: Project, error: CompileError) -> bool:
    """Whether a build failed in the checkout's common headers.

    Those use more of CANN than its operators do, and we have stand-ins for the usual ones.
    """
    file = diagnostics.first_error_file(error.output)
    return bool(file and any(map(file.is_relative_to, project.shared_headers)))


def _runtime() -> Path:
    return compile_together(sorted((CPP / "runtime").glob("*.cpp")), (CPP, COMMON_CPP))


def toolchain(project: Project, ours_first: bool, arch: int | None = None) -> Toolchain:
    """Builds what the cache lacks. The project's folders go before ours, unless `ours_first`."""
    compiler.require_for_tilers()
    flags = _flags(project)
    steps = (lambda: compiler.precompile(CPP / "optiling_host/prelude.h", Options(flags)), _runtime)
    prelude, runtime = compiler.in_parallel(lambda step: step(), steps)
    ours = (
        cache.written(include_files() | (repository_files() if ours_first else {})),
        CPP,
        COMMON_CPP,
    )
    include_dirs = (*ours, *project.include_dirs) if ours_first else (*project.include_dirs, *ours)
    forced = project.settings.force_include
    options = Options(flags, include_dirs, project.defines, prelude, forced)
    link_flags = compiler.static_if_possible([runtime], _LINK_FLAGS, _STATIC_FLAGS)
    return Toolchain(options, runtime, link_flags, headers.HeaderSearch(project, "op_host", arch))
