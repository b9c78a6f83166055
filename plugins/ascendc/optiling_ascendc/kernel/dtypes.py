"""The runtime's table of the types that each instruction takes, from dtypes.json.

There an instruction has an entry for each architecture that has it. The entry lists `dtypes`, or
`rows` of a source's type up to the destination's, or `casts` with their rounding modes; one with
none of these takes any type. The figures are those of CANN's manual.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from optiling_ascendc import cache

_TABLE = Path(__file__).with_name("dtypes.json")
_ROUNDINGS = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID")
_ANY_MODE, _ONLY_EQUAL = 0xFFFF, 1 << 2  # bits of RoundMode or of CMPMODE
# There a call is legal if any form of its name allows it.
_POOLING_ARCH = "3510"


class DtypeRow(NamedTuple):
    """The members of `DtypeRow` in isa/dtypes.h."""

    instruction: str
    architecture: int
    source: str = ""
    destination: str = ""
    modes: int = _ANY_MODE
    count_form_only: bool = False


def rows() -> list[DtypeRow]:
    """Sorted by instruction."""
    table = json.loads(_TABLE.read_bytes())
    found: dict[DtypeRow, None] = {}
    for name, by_arch in sorted(table.items()):
        family = name.split("/")[:2]
        forms = [each for other, each in table.items() if other.split("/")[:2] == family]
        for arch, own in by_arch.items():
            pooled = [each[arch] for each in forms if arch == _POOLING_ARCH and each.get(arch)]
            for entry in pooled or [own]:
                found |= dict.fromkeys(_rows_of(DtypeRow(name, int(arch)), entry))
    return list(found)


def _rows_of(row: DtypeRow, entry: Mapping[str, Any]) -> Iterator[DtypeRow]:
    def typed(source: str, destination: str = "", modes: int = _ANY_MODE) -> DtypeRow:
        only = not {source, destination}.isdisjoint(entry.get("count_form_only", ()))
        return row._replace(
            source=source, destination=destination, modes=modes, count_form_only=only
        )

    if not entry:
        yield row
    for dtype in (*entry.get("dtypes", ()), *entry.get("headers_also_accept", ())):
        yield typed(dtype, modes=_ONLY_EQUAL if dtype in entry.get("only_EQ", ()) else _ANY_MODE)
    for source, *_, destination in entry.get("rows", ()):
        yield typed(source, destination)
    for pair, modes in entry.get("casts", {}).items():
        source, destination = pair.split(">")
        bits = (_ANY_MODE if mode == "any" else 1 << _ROUNDINGS.index(mode) for mode in modes)
        yield typed(source, destination, sum(bits))


def table_source() -> Path:
    """A file in the cache, as to work the rows out would slow each process's first kernel."""

    def make(into: Path) -> list[Path]:
        (into / "dtype_rows.cpp").write_text(_table_text())
        return [_TABLE, Path(__file__)]

    return cache.cached(["dtype rows", _TABLE], make) / "dtype_rows.cpp"


def _table_text() -> str:
    lines = (
        "{" + ", ".join(f".{name} = {json.dumps(value)}" for name, value in row.items()) + "},\n"
        for row in map(DtypeRow._asdict, rows())
    )
    return (
        '#include "isa/dtypes.h"\nnamespace optiling_kernel {\n'
        f"constexpr DtypeRow kRows[] = {{\n{''.join(lines)}}};\n"
        "const std::span<const DtypeRow> kDtypeRows = kRows;\n}\n"
    )
