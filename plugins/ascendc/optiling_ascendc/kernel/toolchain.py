"""Our own parts of a kernel's build, and the flags that it is compiled with."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from optiling import DType, TilingRefused
from optiling.layouts import format_name
from optiling_ascendc import cache, compiler, syntax
from optiling_ascendc.compiler import Options
from optiling_ascendc.project import Project

CPP = Path(__file__).with_name("cpp")
_HEADER = CPP / "kernel_operator.h"
_LANGUAGE = ("-std=gnu++20", "-fno-char8_t", "-fno-pie", "-fno-strict-aliasing")
# Unoptimised, so that it builds fast, overflows wrap, and each call has a line of its own.
_KERNEL_FLAGS = (
    *_LANGUAGE,
    *("-O0", "-g1", "-fwrapv", "-fpermissive", "-Wno-narrowing", "-fno-builtin"),
    *("-fno-exceptions", "-fno-rtti", "-fsanitize=integer-divide-by-zero"),
)
# The address sanitizer in its call-only form: the runtime defines the functions that it calls.
_HOOK_FLAGS = (
    *("-fsanitize=kernel-address", "--param=asan-instrumentation-with-call-threshold=0"),
    *("--param=asan-stack=0", "--param=asan-globals=0"),
)
_ARCH_MACROS = {
    1001: ("__CCE_AICORE__=100", "__DAV_C100__"),
    2002: ("__CCE_AICORE__=200", "__DAV_M200__"),
    2201: ("__CCE_AICORE__=220", "__DAV_C220_VEC__", "__DAV_VEC__"),
    3002: ("__CCE_AICORE__=300", "__DAV_M300__"),
    3510: ("__CCE_AICORE__=310", "__DAV_C310__", "__DAV_C310_VEC__", "__DAV_VEC__"),
}
_CANN_SPELLINGS = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
_FORMAT_COUNT = 55

# All of these come with the toolkit, and declare parts of what kernel_operator.h has.
_TOOLKIT = re.compile(
    r"(.*/)?(kernel_\w+|template_argument|tilingdata_base|c_types|asc_\w+)\.h"
    r"|(lib|adv_api|basic_api|simt_api|micro_api|reg_compute|graph|register|impl|utils/std)/.*"
)
_REPOSITORY_UTILITIES = re.compile(
    r"(op_kernel|(\.\./)+inc)/(platform_util|math_util|platform|kernel_utils)\.h"
)
_SIBLING = re.compile(r"\.\./(\w+)/(.+)")
# Generated headers lie this deep, so that a name may start with `../`.
_DEPTH = "a/b/c/d"


def dtype_macro(dtype: DType) -> str:
    return f"DT_{_CANN_SPELLINGS.get(dtype, dtype.upper())}"


def _codes() -> Path:
    """The numbers of dtypes and formats, as macros, since kernels test them with `#if`."""
    codes = {dtype_macro(dtype): dtype.code for dtype in DType}
    codes |= {f"FORMAT_{format_name(code)}": code for code in range(_FORMAT_COUNT)}
    lines = (f"#define {c}{name} {code}\n" for name, code in codes.items() for c in ("", "C_"))
    return cache.written({"codes.h": "".join(lines)}) / "codes.h"


def _defines(arch: int | None) -> tuple[str, ...]:
    if arch not in _ARCH_MACROS:
        raise TilingRefused(
            f"a real kernel cannot be traced on architecture {arch or 'None'};"
            " accepted: 2201 and 3510, and in part 1001, 2002 and 3002"
        )
    return f"__NPU_ARCH__={arch}", *_ARCH_MACROS[arch], "ASC_DEVKIT_MAJOR=9", "__NPU_DEVICE__"


def runtime_steps() -> list[Callable[[], Path]]:
    """Each gives one object of the runtime. Its files are joined, as their headers take long."""
    names = sorted(path.name for path in CPP.glob("runtime/*.cpp"))

    def compiled(part: list[str]) -> Path:
        text = "".join(f'#include "runtime/{name}"\n' for name in part)
        unit = cache.written({"kernel_runtime.cpp": text}) / "kernel_runtime.cpp"
        return compiler.compile_object(unit, Options((*_LANGUAGE, "-O2"), (CPP,)))

    return [functools.partial(compiled, names[half::2]) for half in (0, 1)]


def scan_options(project: Project, folders: tuple[Path, ...], arch: int | None) -> Options:
    defines = ("OPTILING_SCAN", *_defines(arch), *project.defines)
    return Options(_LANGUAGE, folders, defines, None, (_HEADER, _codes()))


def build_options(
    project: Project, folders: tuple[Path, ...], arch: int | None, hooks: bool
) -> Options:
    flags = _KERNEL_FLAGS + (_HOOK_FLAGS if hooks else ())
    prelude = compiler.precompile(_HEADER, Options(flags, (CPP,), _defines(arch)))
    defines = (*_defines(arch), *project.defines)
    return Options(flags, folders, defines, prelude, (_codes(),))


def include_dirs(project: Project, entry: Path, headers: Path) -> tuple[Path, ...]:
    """A toolkit on the include path must not replace our kernel_operator.h, so that comes first."""
    own = filter(None, (entry.parent, project.kernel))
    return (CPP, *dict.fromkeys([*own, *project.include_dirs]), headers / _DEPTH)


def stand_in_headers(project: Project, sources: list[Path]) -> tuple[Path, list[Path]]:
    """A folder with each header that the sources name but only an installed CANN would have.

    Beside it come the sources and all the headers of the user's that they may include.
    """
    made, waiting = {f"{_DEPTH}/.keep": ""}, [*sources]
    read: dict[Path, None] = {}
    while waiting:
        path = waiting.pop()
        if path in read:
            continue
        read[path] = None
        for name in syntax.read(path).includes():
            places = (folder / name for folder in (path.parent, *project.include_dirs))
            if found := next((place for place in places if place.is_file()), None):
                waiting.append(found.resolve())
            elif name.count("../") > _DEPTH.count("/") or name.startswith("/"):
                continue
            elif _REPOSITORY_UTILITIES.fullmatch(name):
                made[f"{_DEPTH}/{name}"] = '#include "optiling_kernel/repository_utilities.h"\n'
            elif sibling := next(_siblings(project, name), None):
                made[f"{_DEPTH}/{name}"] = f'#include "{sibling}"\n'
                waiting.append(sibling)
            elif _TOOLKIT.fullmatch(name):
                made[f"{_DEPTH}/{name}"] = ""
    return cache.written(made), list(read)


def _siblings(project: Project, name: str) -> Iterator[Path]:
    """CANN installs each operator's op_kernel/ under the operator's name, side by side."""
    if match := _SIBLING.fullmatch(re.sub(r"^(\.\./)+", "../", name)):
        tail = f"{match[1]}/op_kernel/{match[2]}"
        yield from project.root.parent.glob(tail)
        if project.checkout:
            for pattern in (f"*/{tail}", f"*/*/{tail}"):
                yield from sorted(project.checkout.glob(pattern))
