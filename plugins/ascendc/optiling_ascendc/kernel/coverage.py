"""Which lines of a kernel a launch has run. Nothing is read until somebody asks."""

import bisect
import functools
import re
import struct
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from optiling.schedule import Site
from optiling_ascendc import compiler

# With this the program keeps a relocation for each call of the hook that starts a basic block.
LINK_FLAG = "-Wl,--emit-relocs"
_HOOK = b"__sanitizer_cov_trace_pc"
# A call's relocation ends where it returns to, and the call starts at most a byte before it.
_RELOCATION_BYTES, _CALL_BYTES = 4, 5
_FUNCTION = 2  # STT_FUNC
_LINE_ROW = re.compile(rb"^\S.*?\s\d+\s+0x([0-9a-f]+)", re.M)


class Lines(Set[Site]):
    """A set that is found when it is first looked at. It travels as a `frozenset`."""

    def __init__(self, find: Callable[[], frozenset[Site]]) -> None:
        self._find = functools.cache(find)

    def __contains__(self, site: object) -> bool:
        return site in self._find()

    def __iter__(self) -> Iterator[Site]:
        return iter(self._find())

    def __len__(self) -> int:
        return len(self._find())

    def __reduce__(self) -> tuple[Any, ...]:
        return frozenset, (self._find(),)

    @classmethod
    def _from_iterable(cls, sites: Iterable[Any]) -> frozenset[Any]:
        return frozenset(sites)


class BlockTable:
    """The user's lines in each basic block of a program. `sites` finds those of addresses."""

    def __init__(
        self, program: Path, sites: Callable[[Iterable[int]], Mapping[int, Site | None]]
    ) -> None:
        self._program, self._sites = program, sites
        self.lines = Lines(lambda: frozenset().union(*self._blocks.values()))

    def reached(self, blocks: Iterable[int]) -> Lines:
        return Lines(lambda: frozenset().union(*(self._blocks.get(each, ()) for each in blocks)))

    @functools.cached_property
    def _blocks(self) -> dict[int, set[Site]]:
        """By the address that each block's hook returns to."""
        hooks, functions = _hooks_and_functions(self._program)
        command = [compiler.tool("readelf"), "-W", "--debug-dump=decodedline", str(self._program)]
        table = subprocess.run(command, capture_output=True).stdout
        starts = {int(address, 16) for address in _LINE_ROW.findall(table)}
        sites = self._sites(start + 1 for start in starts)
        blocks = defaultdict(set)
        for start in starts:
            at = bisect.bisect_right(hooks, start + _CALL_BYTES) - 1
            function = functions[bisect.bisect_right(functions, start) - 1]
            # A function's first lines lie before its first hook, and are no statements.
            if (site := sites[start + 1]) and at >= 0 and hooks[at] > function:
                blocks[hooks[at]].add(site)
        return blocks


def _hooks_and_functions(program: Path) -> tuple[list[int], list[int]]:
    """Their addresses, in order. The tables are unpacked whole, as they have many entries."""
    from elftools.elf.elffile import ELFFile

    with program.open("rb") as file:
        sections = {section.name: section for section in ELFFile(file).iter_sections()}
        names, symbols, relocations = (
            sections[name].data() for name in (".strtab", ".symtab", ".rela.text")
        )
    table = list(struct.iter_unpack("<IBxxxQ8x", symbols))
    hook = next(at for at, (name, _, _) in enumerate(table) if names.startswith(_HOOK, name))
    calls = struct.iter_unpack("<Q4xI8x", relocations)
    return (
        sorted(offset + _RELOCATION_BYTES for offset, symbol in calls if symbol == hook),
        sorted(address for _, kind, address in table if kind & 0xF == _FUNCTION),
    )
