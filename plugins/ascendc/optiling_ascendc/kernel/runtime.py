"""The objects of the runtime. A part that few kernels call is built when the first one does."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from optiling_ascendc import cache, compiler
from optiling_ascendc.compiler import COMMON_CPP, Options
from optiling_ascendc.kernel import dtypes
from optiling_ascendc.kernel.toolchain import CPP, SHARED_FLAGS

Step = Callable[[], Path]
# Each folder is compiled as one unit, as their headers take long. The slowest come first.
_USUAL_PARTS = ("observers", "isa", "machine")
_RARE_PARTS = ("library", "registers", "cube")
_FLAGS = (
    *SHARED_FLAGS,
    *("-O2", "-ftree-vectorize", "-fno-math-errno", "-ffp-contract=off", "-fno-exceptions"),
)
# The symbol of a function or class of ours has the length of its name, and then the name.
_OUR_SYMBOL = re.compile(r"_ZNK?15optiling_kernel(\d+)(\w+)")
_SYMBOL_ROW = re.compile(r" (?:GLOBAL|WEAK) .* (\w+) (\S+)$", re.MULTILINE)


class _Symbols(NamedTuple):
    defined: frozenset[str]
    used: frozenset[str]


def for_program(own: Sequence[Step]) -> list[Path]:
    """The objects of a kernel's `own` steps, and then those of the runtime that they need."""
    objects = _run([*own, *_steps(*_USUAL_PARTS, "program"), _dtype_rows])
    left = [*_RARE_PARTS]
    while names := _missing_names(objects):
        if not (needed := [part for part in left if names & _words_in(part)]):
            break  # the linker will say what is missing
        objects += _run(_steps(*needed))
        left = [part for part in left if part not in needed]
    return objects


def for_library(own: Sequence[Step]) -> list[Path]:
    """All objects of the runtime but that of `main`, and then those of the `own` steps."""
    return _run([*_steps(*_USUAL_PARTS, *_RARE_PARTS), _dtype_rows, *own])


def _run(steps: Sequence[Step]) -> list[Path]:
    return compiler.in_parallel(lambda step: step(), steps)


def _steps(*parts: str) -> list[Step]:
    return [functools.partial(_object_of, part) for part in parts]


def _sources(part: str) -> list[Path]:
    return sorted(CPP.glob(f"{part}/*.cpp"))


def _object_of(part: str) -> Path:
    name = f"{part}.cpp"
    text = "".join(f'#include "{part}/{path.name}"\n' for path in _sources(part))
    return _compiled(cache.written({name: text}) / name)


def _dtype_rows() -> Path:
    return _compiled(dtypes.table_source())


def _compiled(unit: Path) -> Path:
    return compiler.compile_object(unit, Options(_FLAGS, (CPP, COMMON_CPP)))


@functools.cache
def _words_in(part: str) -> frozenset[str]:
    """Among them is the name of all that the part defines."""
    return frozenset(re.findall(r"\w+", "".join(p.read_text("utf-8") for p in _sources(part))))


def _missing_names(objects: Sequence[Path]) -> set[str]:
    """Of our functions and classes that the objects use, and that none of them defines."""
    tables = [*map(_symbols_of, objects)]
    missing = {symbol for table in tables for symbol in table.used}
    missing.difference_update(*(table.defined for table in tables))
    return {*filter(None, map(_name_in, missing))}


def _name_in(symbol: str) -> str | None:
    found = _OUR_SYMBOL.match(symbol)
    return found[2][: int(found[1])] if found else None


@functools.lru_cache(maxsize=32)
def _symbols_of(compiled: Path) -> _Symbols:
    def make(into: Path) -> list[Path]:
        # Not nm, which first loads the plugins of every installed compiler.
        listing = compiler.run_tool("readelf", "--wide", "--symbols", compiled)
        (into / "symbols").write_text(listing, "utf-8")
        return []

    listing = (cache.cached(["symbol table", compiled], make) / "symbols").read_text("utf-8")
    rows = _SYMBOL_ROW.findall(listing)
    used = frozenset(symbol for section, symbol in rows if section == "UND")
    return _Symbols(frozenset(symbol for _, symbol in rows) - used, used)
