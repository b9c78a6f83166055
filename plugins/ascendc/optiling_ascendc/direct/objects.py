"""The object file of one source, which may hold both host code and device code."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve, frozen

from optiling.loading import BuildFailed, Unsupported
from optiling_ascendc import cache, compiler, headers, symbols, syntax
from optiling_ascendc.compiler import Options
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.direct import namesakes, rewriting, toolkit
from optiling_ascendc.kernel import conditionals, dialect, inference, scan, task_types, toolchain
from optiling_ascendc.kernel.names import CUBE_ARCH
from optiling_ascendc.kernel.task_types import TaskType
from optiling_ascendc.project import Project
from optiling_ascendc.settings import Settings

PRELUDE = toolkit.HEADERS / "prelude.h"
_HOST_FLAGS = ("-std=gnu++17", "-fPIC", *symbols.LINE_FLAGS, "-fsanitize=integer-divide-by-zero")
# The C++ library would otherwise call the real sanitizer.
_DEVICE_FLAGS = ("-fPIC", "-U__SANITIZE_THREAD__")
_ASSERT = f'#include_next <assert.h>\n#include "{toolchain.CPP}/api/assertion.h"\n'
# A source with none of these has no kernel for the cube cores.
_SIGNS_OF_CUBE = (
    *("__cube__", "__mix__", *inference.SIGNS),
    *(f"KERNEL_TYPE_{name}" for name, (cubes, _) in task_types.BLOCKS.items() if cubes),
)
_LAUNCH_HEADER = re.compile(r"aclrtlaunch_(\w+)\.h")
# Each object has its own of what comes from a library's headers, so no other needs it.
_OF_LIBRARIES = re.compile(r"_Z+N?[KVRO]*(S[a-z]|9__gnu_cxx|7AscendC|15optiling_(kernel|direct))")


@frozen
class Unit:
    """A `source` with its own options. All paths are absolute.

    `flags` go to the compiler as they are. One with device code starts with its `prelude`, which
    is precompiled with those flags, and must include `PRELUDE`. Any other may start with a
    `host_prelude`. Unless `has_device_code` says so, the source itself decides which it is.
    `sync_turned_off_by` names what gave `--cce-auto-sync=off`.
    """

    source: Path
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    force_include: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    prelude: Path = PRELUDE
    host_prelude: Path | None = None
    has_device_code: bool = False
    sync_turned_off_by: str | None = None


class Object(NamedTuple):
    """The `path` of an object file, and the user's files that it may depend on."""

    path: Path
    read: list[Path]


def supplied_headers(unit: Unit) -> headers.Supplied:
    """Those that only CANN's build would have on its path, or would generate."""

    def generated(name: str) -> str | None:
        match = _LAUNCH_HEADER.fullmatch(name)
        return match and toolkit.launch_header(match[1])

    folders = (toolkit.include_dir(), *unit.include_dirs)
    project = Project(unit.source.parent, Settings(), None, None, None, folders, ())
    return toolchain.missing_headers(project, [unit.source, *unit.force_include], generated)


def has_device_code(unit: Unit, supplied: headers.Supplied) -> bool:
    """A host's source that merely declares a kernel has none."""
    if unit.has_device_code or unit.source.suffix == ".asc":
        return True
    if any(name.endswith("kernel_operator.h") for name in supplied.stand_ins):
        return True
    parts = (part for path in supplied.read for part in syntax.read(path).with_directives())
    return any(any(scan.launch_sites(part)) or any(scan.entries(part)) for part in parts)


def object_of(unit: Unit, arch: int | None) -> Object:
    if unit.source.suffix == ".aicpu":
        raise Unsupported(f"{unit.source.name} holds kernels of the AI CPU, which optiling lacks")
    supplied = supplied_headers(unit)
    # Ours come first, so that a toolkit on the include path does not replace them.
    folders = (toolkit.include_dir(), *unit.include_dirs, supplied.folder)
    options = Options(unit.flags, folders, unit.defines, None, unit.force_include)
    try:
        if has_device_code(unit, supplied):
            path = _with_device_code(unit, options, arch, _may_use_cube(supplied.read))
        else:
            flags = (*_HOST_FLAGS, *unit.flags)
            prelude = unit.host_prelude and compiler.precompile(unit.host_prelude, Options(flags))
            options = evolve(options, flags=flags, precompiled=prelude)
            path = compiler.compile_object(unit.source, options)
    except CompileError as error:
        _refuse_templates_by_name(supplied.read)
        explained = task_types.explained(error, arch)
        raise (
            explained if isinstance(explained, BuildFailed) else Unsupported(str(explained))
        ) from None
    return Object(path, supplied.read)


def _refuse_templates_by_name(files: Sequence[Path]) -> None:
    """The kernel's file cannot know which instances another file needs."""
    for file in files:
        code = syntax.read(file)
        for at in code.find("ACLRT_LAUNCH_KERNEL", "("):
            if "<" in code[at : code.closing(at + 1) + 2]:
                raise Unsupported(
                    f"{file}:{code.line(at)}: optiling lacks ACLRT_LAUNCH_KERNEL for a template;"
                    " launch it with <<<...>>>"
                )


def _may_use_cube(files: Sequence[Path]) -> bool:
    texts = map(syntax.text_of, files)
    return any(sign in text for text in texts for sign in _SIGNS_OF_CUBE)


def _with_device_code(unit: Unit, own: Options, arch: int | None, may_use_cube: bool) -> Path:
    found, defines = compiler.find(), toolchain.arch_defines(arch)
    debugs = tuple(flag for flag in unit.flags if flag == "-g")  # the same prelude serves
    flags = (*toolchain.kernel_flags(hooks=True), *_DEVICE_FLAGS)
    flags += tuple(flag for flag in unit.flags if flag not in debugs)
    ours = cache.written({"assert.h": _ASSERT, "marks.h": rewriting.KEEP_MARKS})
    folders = (toolchain.CPP / "include", ours)
    prelude = compiler.precompile(
        unit.prelude, Options(flags, (*folders, own.include_dirs[0]), defines)
    )
    options = Options(
        flags + debugs,
        (*folders, *own.include_dirs),
        (*defines, *own.defines),
        prelude,
        (ours / "marks.h", *own.force_include),
    )
    kinds = [options]
    if may_use_cube and arch == CUBE_ARCH:
        kinds.append(toolchain.for_cube_cores(options, toolkit.HEADERS / "twin.h"))
    texts = [
        compiler.preprocessed_file(unit.source, each, dialect.PREPROCESSING[found.family])
        for each in kinds
    ]
    build = rewriting.Build(arch, _workspace(unit.defines), unit.sync_turned_off_by, {})

    def make(into: Path) -> list[Path]:
        _make_object(unit.source.name, texts, build, may_use_cube, options.flags, into)
        modules = rewriting, namesakes, scan, inference, task_types, toolchain
        return [
            Path(__file__),
            *dialect.SOURCES,
            *(Path(str(module.__file__)) for module in modules),
        ]

    return cache.cached(["rewritten", *texts, repr(build)], make) / "object.o"


def _make_object(
    name: str,
    texts: Sequence[Path],
    build: rewriting.Build,
    may_use_cube: bool,
    flags: tuple[str, ...],
    into: Path,
) -> None:
    """`texts` are preprocessed for the vector cores and then, if need be, for the cube cores."""
    wholes = [text.read_text("utf-8", "surrogateescape") for text in texts]
    parts = [*map(rewriting.device_part, wholes)]
    stated = [*rewriting.stated_types(parts[0])]
    inferred = {
        kernel: inference.inferred(kernel, (part.code for part in parts))
        for kernel, task_type in stated
        if may_use_cube and not task_type
    }
    types = [*(TaskType(task_type) for _, task_type in stated), *inferred.values()]
    has_cube = len(texts) > 1 and any(each.cube_cores for each in types)
    has_twin = has_cube and any(each.vector_cores for each in types)
    twin = f"OptilingTwin{hashlib.sha256(bytes(texts[0])).hexdigest()[:16]}" if has_twin else ""

    def compiled(for_cube: bool) -> Path:
        weak = into / f"weak{for_cube:d}.o"
        own = build._replace(inferred=inferred, twin=twin, for_cube=for_cube)
        code = rewriting.rewritten(wholes[for_cube], parts[for_cube], own)
        conditionals.compile_text(code, Options(flags).arguments(), weak, name)
        return weak

    weak, *second = compiler.in_parallel(compiled, [False, True] if has_twin else [has_cube])
    if not second:
        _keep_own_functions(weak, into / "object.o")
        return
    _keep_own_functions(weak, into / "vector.o")
    # Its host code never runs, so its global objects must not be built a second time.
    toolchain.set_apart(second[0], into / "cube.o", "--remove-section=.init_array")
    compiler.run_tool("ld", "-r", into / "vector.o", into / "cube.o", "-o", into / "object.o")
    for each in (*second, into / "vector.o", into / "cube.o"):
        each.unlink()


def _workspace(defines: Sequence[str]) -> int | None:
    names = {define.partition("=")[0] for define in defines}
    return (2 if "HAVE_TILING" in names else 1) if "HAVE_WORKSPACE" in names else None


def _keep_own_functions(weak: Path, result: Path) -> None:
    """Makes an object use its own inline functions and constants, as each kernel file does.

    If two files each had a class `Op`, the linker would keep one, and the wrong kernel would run.
    Other objects can still find them, since an explicit instantiation looks just the same.
    """
    compiler.run_tool("ld", "-r", "--force-group-allocation", weak, "-o", result)
    options = []
    for row in compiler.run_tool("nm", "--format=sysv", "--defined-only", result).splitlines():
        match [cell.strip() for cell in row.split("|")]:
            case [name, value, "W" | "V", kind, _, _, section]:
                if kind == "FUNC" or section.startswith(".rodata"):
                    options.append(f"--localize-symbol={name}")
                    if not _OF_LIBRARIES.match(name):
                        kind = "function" if kind == "FUNC" else "object"
                        options.append(f"--add-symbol={name}={section}:0x{value},weak,{kind}")
    weak.write_text("\n".join([*options, "--preserve-dates"]), "utf-8")
    compiler.run_tool("objcopy", f"@{weak}", result)
    weak.unlink()


def defines_main(path: Path) -> bool:
    listing = compiler.run_tool("nm", "--portability", "--defined-only", "--extern-only", path)
    return any(row.startswith("main T") for row in listing.splitlines())
