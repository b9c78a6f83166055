"""The broadcasting operators of Ascend950, each built from its row of operators.json."""

import functools
from pathlib import Path
from typing import Any

from optiling import Call, Tiler, TilingRefused
from optiling.strategies import operators_from_table
from optiling.strategies.broadcast import Broadcast, Variant


def _build(op: str, row: dict[str, Any]) -> Tiler:
    source = row.pop("source")
    row["variants"] = [Variant(**variant) for variant in row["variants"]]
    if "non_negative" in row:
        row["require"] = functools.partial(_require_non_negative, row.pop("non_negative"))
    return Broadcast(op, **row).tiler(archs=[3510], source=source)


def _require_non_negative(names: list[str], call: Call) -> None:
    for name in names:
        if call.attrs[name] < 0:
            raise TilingRefused(f"attribute {name} is {call.attrs[name]:g}; accepted: 0 or more")


__getattr__ = operators_from_table(Path(__file__).with_name("operators.json"), _build)
