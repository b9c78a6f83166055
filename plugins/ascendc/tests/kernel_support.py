"""The tests' C++ kernels, each under a tiler that is written here."""

import re
from pathlib import Path

from optiling import Prototype, Registry, impl_op_optiling
from optiling.loading import Source

KERNELS = Path(__file__).with_name("kernels")
EXAMPLE = Path(__file__).parents[3] / "docs/examples/add_custom"


def source_of(name):
    (path,) = (KERNELS / name / "op_kernel").glob("*.cpp")
    return path


def cases_of(name):
    """The kernel's cases, in the order of its table."""
    return re.findall(r"&[A-Z]\w+::(\w+)", source_of(name).read_text("utf-8"))


def marked_line(name, mark):
    """The line that ends in a comment of this one word, if there is one."""
    lines = enumerate(source_of(name).read_text("utf-8").splitlines(), 1)
    return next((number for number, line in lines if line.endswith(f"// {mark}")), None)


def with_tiler(path, op, tile, **prototype):
    registry = Registry(discover=False)
    tiler = impl_op_optiling(Prototype(op, **prototype)).tiling(tile)
    registry.register([tiler, Source(KERNELS / path)])
    return registry
