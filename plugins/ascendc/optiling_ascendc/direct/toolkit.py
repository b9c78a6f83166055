"""A folder that stands in for CANN's installation: compiler, headers, libraries and CMake files."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from optiling import Platform
from optiling_ascendc import cache, compiler
from optiling_ascendc.compiler import COMMON_CPP, Options
from optiling_ascendc.headers import include_line
from optiling_ascendc.host import toolchain as host_toolchain
from optiling_ascendc.host.include_names import include_files
from optiling_ascendc.kernel import runtime, toolchain
from optiling_ascendc.progress import building

HEADERS = Path(__file__).with_name("cpp") / "optiling_direct"
_CMAKE = Path(__file__).with_name("cmake")
LIBRARY = "optiling_runtime"
# Our one library stands in for all of these.
LIBRARIES = (
    *("ascendcl", "acl_rt", "runtime", "ascendc_runtime", "tiling_api", "register", "platform"),
    *("graph_base", "graph", "unified_dlog", "ascendalog", "c_sec", "error_manager", "mmpa"),
    *("profapi", "ascend_dump", "nnopbase", "opapi"),
)
_HOME_VARIABLES = (
    *("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_CANN_PACKAGE_PATH"),
)
_HOST_SOURCES = (
    *("platform", "types", "securec", "wire", "matmul"),
    *("library_elementwise", "library_rows", "library_shapes"),
)
_DRIVER = """import sys
from optiling_ascendc.direct.driver import main
sys.exit(main(sys.argv[1:]))
"""


def _headers() -> dict[str, str]:
    """By the names under which sources include them."""
    host = host_toolchain.CPP / "optiling_host"
    acl = include_line(HEADERS / "acl.h")
    headers = {
        name: include_line(host / "platform.h" if "platform" in name else HEADERS / "host_api.h")
        for name in include_files()
        if name.startswith(
            ("tiling/", "platform", "graph/", "register/tilingdata_base", "lib/math")
        )
    }
    headers |= {f"acl/{name}.h": acl for name in ("acl", "acl_rt", "acl_base", "acl_base_rt")}
    return headers | {
        "kernel_tiling/kernel_tiling.h": include_line(
            COMMON_CPP / "optiling_common/kernel_tiling.h"
        ),
        "securec.h": include_line(host / "checked_strings.h"),
        "tikicpulib.h": include_line(HEADERS / "cpu_debug.h"),
        "cpu_debug_launch.h": "",
        "optiling_launch.h": acl + include_line(HEADERS / "launch.h"),
        "optiling_framework.h": include_line(HEADERS / "framework.h"),
    }


def launch_header(kernel: str) -> str:
    """The text of aclrtlaunch_KERNEL.h."""
    return f'#pragma once\n#include "optiling_launch.h"\nOPTILING_DECLARE_KERNEL({kernel})\n'


def include_dir() -> Path:
    return cache.written(_headers())


def _library() -> Path:
    own = sorted(HEADERS.with_name("runtime").glob("*.cpp"))
    sources = [*own, *(host_toolchain.CPP / f"runtime/{name}.cpp" for name in _HOST_SOURCES)]
    unit = cache.written({"acl.cpp": "".join(map(include_line, sources))}) / "acl.cpp"
    options = Options(toolchain.SHARED_FLAGS, (toolchain.CPP, COMMON_CPP))
    objects = runtime.for_library([lambda: compiler.compile_object(unit, options)])
    # Its own functions must not give way to a kernel's copies of them, which have hooks.
    flags = (
        "-shared",
        "-pthread",
        f"-Wl,-soname,lib{LIBRARY}.so,-Bsymbolic-functions,-z,now,-z,defs",
    )
    return compiler.link(objects, flags)


def toolkit() -> Path:
    """The folder. It is built first if the cache lacks it."""
    compiler.require_for_kernels()
    with building("the runtime"):
        library = _library()
    cxx, python = shlex.quote(shlex.join(compiler.find().command)), shlex.quote(sys.executable)
    cmake = {path.name: path.read_text("utf-8") for path in _CMAKE.iterdir()}
    older = 'include("${CMAKE_CURRENT_LIST_DIR}/../../../lib64/cmake/ascendc.cmake")\n'
    files = {
        # A build may well set CXX to this very script.
        "bin/bisheng": f'#!/bin/sh\nCXX={cxx} exec {python} "${{0%/*}}/driver.py" "$@"\n',
        "bin/driver.py": _DRIVER,
        **dict.fromkeys(("bin/setenv.bash", "set_env.sh"), ""),
        **{f"include/{name}": text for name, text in _headers().items()},
        **{f"lib64/lib{name}.so": f"INPUT(lib{LIBRARY}.so)\n" for name in LIBRARIES},
        **{f"lib64/cmake/{name}": text for name, text in cmake.items()},
        **{
            f"{at}/tikcpp/ascendc_kernel_cmake/ascendc.cmake": older for at in ("tools", "compiler")
        },
    }
    texts = cache.written(files)

    def make(into: Path) -> list[Path]:
        shutil.copytree(texts, into, dirs_exist_ok=True)
        shutil.copy(library, library_in(into))
        (into / "bin/bisheng").chmod(0o755)
        return []

    return cache.cached(["toolkit", texts, library], make)


def library_in(home: Path) -> Path:
    return home / f"lib64/lib{LIBRARY}.so"


def link_flags(home: Path) -> list[str]:
    folder = home / "lib64"
    return [f"-L{folder}", f"-l{LIBRARY}", "-pthread", "-ldl", "-Xlinker", f"-rpath={folder}"]


def environment(home: Path, platform: Platform) -> dict[str, str]:
    """The variables by which a command's builds find the folder, and its programs our library."""

    def first(name: str, folder: Path) -> tuple[str, str]:
        return name, os.pathsep.join(filter(None, (str(folder), os.environ.get(name))))

    return {
        **dict.fromkeys(_HOME_VARIABLES, str(home)),
        **dict([first("PATH", home / "bin"), first("LD_LIBRARY_PATH", home / "lib64")]),
        **dict.fromkeys(("ASC_DIR", "AICPU_DIR"), str(home / "lib64/cmake")),
        "OPTILING_TOOLKIT": str(home),
        "OPTILING_ARCH": str(platform.npu_arch),
        "OPTILING_SOC": platform.name,
    }
