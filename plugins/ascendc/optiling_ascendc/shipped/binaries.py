"""The dtypes that a chip has binaries for, from `op_host/config/CHIP/NAME_binary.json`."""

import json
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from optiling import DType, Operand, OptilingWarning, Platform, Prototype, TilingRefused
from optiling_ascendc import syntax
from optiling_ascendc.host.definition import config_family
from optiling_ascendc.project import Project

Row = tuple[DType, ...]


def dtype_rows(project: Project, prototype: Prototype, platform: Platform) -> list[Row] | None:
    """The definition's rows that some binary serves. `None` if no file tells."""
    rows: set[Row] = set()
    for path in sorted(project.host.glob("config/*/*_binary.json")) if project.host else ():
        if config_family({"soc": path.parent.name}) != platform.short_soc_version.lower():
            continue
        try:
            rows.update(_served(json.loads(syntax.text_of(path), strict=False), prototype))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "it is no list of binaries"
            message = f"{path} is not used, so all dtypes of the definition are tried: {cause}"
            warnings.warn(message, OptilingWarning, stacklevel=2)
            return None
    return [row for row in prototype.dtypes if row in rows] or None


def _served(listing: Any, prototype: Prototype) -> Iterator[Row]:
    if listing["op_type"] != prototype.op:
        return
    for binary in listing["op_list"]:
        entries = [
            *_entries(binary.get("inputs") or (), prototype.inputs),
            *_entries(binary.get("outputs") or (), prototype.outputs),
        ]
        yield from (row for row in prototype.dtypes if all(map(_serves, entries, row)))


def _entries(listed: Sequence[Any], operands: Sequence[Operand]) -> list[Any]:
    """One for each operand. That of a dynamic one stands in a list, and an absent one is null."""
    entries = [next(iter(each), None) if isinstance(each, list) else each for each in listed]
    return [*entries, *[None] * len(operands)][: len(operands)]


def _serves(entry: Any, dtype: DType) -> bool:
    if not entry:
        return True
    try:
        listed = DType.parse(entry["dtype"])
    except TilingRefused:  # then it is none of the definition's
        return False
    if entry.get("dtype_match_mode") == "DtypeByte":  # a kernel that only moves data
        return listed.bytes == dtype.bytes
    return listed is dtype
