"""The foreach operators, each built from its row of operators.json."""

from importlib.resources import files
from typing import Any

from optiling import Tiler
from optiling.strategies import operators_from_table
from optiling.strategies.foreach import Foreach, Variant

from .special import BY_OPERATOR


def _build(op: str, row: dict[str, Any]) -> Tiler:
    source, archs = row.pop("source"), row.pop("archs", [2201])
    row["variants"] = [Variant(**variant) for variant in row["variants"]]
    return BY_OPERATOR.get(op, Foreach)(op, **row).tiler(archs=archs, source=source)


__getattr__ = operators_from_table(files(__name__) / "operators.json", _build)
