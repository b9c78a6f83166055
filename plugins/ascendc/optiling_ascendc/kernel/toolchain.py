"""The headers of a kernel's build, and the flags that it is compiled with."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from optiling import DType, TilingRefused
from optiling.layouts import format_name
from optiling_ascendc import cache, compiler, headers, symbols
from optiling_ascendc.compiler import Options
from optiling_ascendc.kernel.process import debugger
from optiling_ascendc.project import Project

CPP = Path(__file__).with_name("cpp")
_HEADER = CPP / "include/kernel_operator.h"
# It turns a build into the one for the cube cores.
CUBE_CORE = CPP / "include/optiling_cube_core.h"
_LANGUAGE = ("-std=gnu++20", "-fno-char8_t", "-fno-strict-aliasing")
# The same objects go into a kernel's program, and into the shared library that hosts link.
SHARED_FLAGS = (*_LANGUAGE, "-fPIC", "-fno-semantic-interposition")
# Unoptimised, so that it builds fast, overflows wrap, and each call has a line of its own. The
# runtime defines all that the compiler's checks call, so no sanitizer's library is linked.
_KERNEL_FLAGS = (
    *_LANGUAGE,
    *("-O0", "-fwrapv", "-fpermissive", "-Wno-narrowing", "-fno-builtin"),
    *("-fsanitize=integer-divide-by-zero,return,bounds", "-fsanitize-coverage=trace-pc"),
)
_PROGRAM_FLAGS = ("-fno-pie", "-fno-threadsafe-statics")
_WITHOUT_HOST_FLAGS = ("-fno-exceptions", "-fno-rtti")
# Host code must compile, and the linker then drops it.
_WITH_HOST_FLAGS = ("-ffunction-sections", "-fdata-sections", "-U__SANITIZE_THREAD__")
_HOOK_FLAGS = {
    # g++ has no hook where a call takes a struct from memory, or returns one straight into it.
    # Kernels do that with every `half`, so their copies must be made apart.
    "gcc": ("-fsanitize=thread", "-fno-elide-constructors"),
    "clang": ("-fsanitize=thread", "-mllvm", "-tsan-instrument-read-before-write"),
}
_TYPE_FLAGS = {"gcc": ("-g2",), "clang": ("-g2", "-fstandalone-debug")}
# Flags that we can do without, and the first version that knows each.
_NEWER_FLAGS = {
    # A variable that is never set then holds a value that shows, and the same in every run.
    "-ftrivial-auto-var-init=pattern": {"gcc": 12, "clang": 8},
    "--param=tsan-instrument-func-entry-exit=0": {"gcc": 11},
    # Such symbols could not be made an object's own.
    "-fno-gnu-unique": {"gcc": 0},
}
_ARCH_MACROS = {
    1001: ("__CCE_AICORE__=100", "__DAV_C100__"),
    2002: ("__CCE_AICORE__=200", "__DAV_M200__"),
    2201: ("__CCE_AICORE__=220", "__DAV_C220_VEC__", "__DAV_VEC__"),
    3002: ("__CCE_AICORE__=300", "__DAV_M300__"),
    3510: ("__CCE_AICORE__=310", "__DAV_C310__", "__DAV_C310_VEC__", "__DAV_VEC__"),
}
_CANN_SPELLINGS = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
_FORMAT_COUNT = 55

# All of these come with the toolkit. What kernels use of them, kernel_operator.h has.
_TOOLKIT = re.compile(
    r"(.*/)?(kernel_\w+|template_argument|tilingdata_base|c_types|asc_\w+)\.h"
    r"|(lib|adv_api|basic_api|simt_api|micro_api|reg_compute|graph|register|impl|utils/std)/.*"
    r"|std/algorithm\.h|quantization/ascend_\w+\.h|platform/platform_info(s_def)?\.h|acl/acl\.h"
    r"|(math/erf|pad/broadcast|utils/init_global_memory|tiling/tiling_api)\.h"
)
_REPOSITORY_UTILITIES = re.compile(
    r"(op_kernel|(\.\./)+inc)/(platform_util|math_util|platform|kernel_utils)\.h"
)
_C_API = re.compile(r"(.*/)?(c_api/[\w/]+|asc_simd)\.h")
_MATMUL_HEADER = re.compile(r"(lib|adv_api)/((matrix/)?matmul/\w+|matmul(_intf)?)\.h")
# CANN installs a repository's common/inc/op_kernel beside the operators, as inc.
_SHARED = re.compile(r"(?:\.\./)+inc/(.+)")
_SIBLING = re.compile(r"\.\./(\w+)/(.+)")


def dtype_macro(dtype: DType) -> str:
    return f"DT_{_CANN_SPELLINGS.get(dtype, dtype.upper())}"


def _codes() -> Path:
    """The numbers of dtypes and formats, as macros, since kernels test them with `#if`."""
    codes = {dtype_macro(dtype): dtype.code for dtype in DType}
    codes |= {f"FORMAT_{format_name(code)}": code for code in range(_FORMAT_COUNT)}
    lines = (f"#define {c}{name} {code}\n" for name, code in codes.items() for c in ("", "C_"))
    return cache.written({"codes.h": "".join(lines)}) / "codes.h"


def arch_defines(arch: int | None) -> tuple[str, ...]:
    if arch not in _ARCH_MACROS:
        raise TilingRefused(
            f"a real kernel cannot be traced on architecture {arch or 'None'};"
            " accepted: 2201 and 3510, and in part 1001, 2002 and 3002"
        )
    return f"__NPU_ARCH__={arch}", *_ARCH_MACROS[arch], "ASC_DEVKIT_MAJOR=9", "__NPU_DEVICE__"


def for_cube_cores(options: Options, *more: Path) -> Options:
    """The user's own forced headers may ask for the kind of core, so they come later."""
    return evolve(options, force_include=(CUBE_CORE, *more, *options.force_include))


def set_apart(whole: Path, result: Path, *options: str) -> None:
    """Makes all symbols of an object its own, but for those that the `options` of objcopy keep.

    The builds for two kinds of core have inline functions of one name, with different bodies.
    """
    compiler.run_tool("ld", "-r", "--force-group-allocation", whole, "-o", result)
    compiler.run_tool("objcopy", "--keep-global-symbol=optiling_none", *options, result)


def scan_options(project: Project, folders: tuple[Path, ...], arch: int | None) -> Options:
    defines = ("OPTILING_SCAN", *arch_defines(arch), *project.defines)
    return Options(_LANGUAGE, folders, defines, None, (_HEADER, _codes()))


def kernel_flags(hooks: bool) -> tuple[str, ...]:
    found = compiler.find()
    flags: tuple[str, ...] = (*_KERNEL_FLAGS, *symbols.LINE_FLAGS, *(["-g"] if debugger() else []))
    for flag, since in _NEWER_FLAGS.items():
        if found.version[0] >= since.get(found.family, math.inf):
            flags += (flag,)
    return flags + _HOOK_FLAGS[found.family] if hooks else flags


def build_options(
    project: Project,
    folders: tuple[Path, ...],
    arch: int | None,
    hooks: bool,
    with_types: bool,
    has_host_code: bool,
) -> Options:
    flags = kernel_flags(hooks) + _PROGRAM_FLAGS
    flags += _WITH_HOST_FLAGS if has_host_code else _WITHOUT_HOST_FLAGS
    prelude = compiler.precompile(_HEADER, Options(flags, (), arch_defines(arch)))
    if with_types:  # the same precompiled header serves
        flags += _TYPE_FLAGS[compiler.find().family]
    defines = (*arch_defines(arch), *project.defines)
    # A host has enumerators with the names of those macros.
    return Options(flags, folders, defines, prelude, () if has_host_code else (_codes(),))


def include_dirs(project: Project, entry: Path, supplied: Path) -> tuple[Path, ...]:
    """A toolkit on the include path must not replace our kernel_operator.h, so that comes first."""
    own = filter(None, (entry.parent, project.kernel))
    return (_HEADER.parent, *dict.fromkeys([*own, *project.include_dirs]), supplied)


def missing_headers(
    project: Project, sources: list[Path], first: headers.Supplier = lambda _: None
) -> headers.Supplied:
    """The headers that the sources name, but only CANN's build would have on its path.

    `first` is asked before our own rules.
    """
    search = headers.HeaderSearch(project, "op_kernel")

    def supplier(name: str) -> Path | str | None:
        if given := first(name):
            return given
        if _REPOSITORY_UTILITIES.fullmatch(name):
            return f'#include "{CPP}/api/repository_utilities.h"\n'
        if _C_API.fullmatch(name):
            return f'#include "{CPP}/api/c_api.h"\n'
        if sibling := next(_siblings(project, name), None):
            return sibling
        if (shared := _SHARED.fullmatch(name)) and (
            found := search.find(f"inc/op_kernel/{shared[1]}")
        ):
            return found
        if _MATMUL_HEADER.fullmatch(name):
            return headers.include_line(CPP / "api/matmul.h")
        return "" if _TOOLKIT.fullmatch(name) else search.find(name)

    return headers.supply(sources, project.include_dirs, supplier)


def _siblings(project: Project, name: str) -> Iterator[Path]:
    """CANN installs each operator's op_kernel/ under the operator's name, side by side."""
    if match := _SIBLING.fullmatch(re.sub(r"^(\.\./)+", "../", name)):
        tail = f"{match[1]}/op_kernel/{match[2]}"
        yield from project.root.parent.glob(tail)
        if project.checkout:
            for pattern in (f"*/{tail}", f"*/*/{tail}"):
                yield from sorted(project.checkout.glob(pattern))
