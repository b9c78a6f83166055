"""The reducing operators of Ascend950, each built from its row of operators.json."""

from importlib.resources import files
from typing import Any

from optiling import Tiler
from optiling.strategies import operators_from_table
from optiling.strategies.reduce import Reduce, Variant


def _build(op: str, row: dict[str, Any]) -> Tiler:
    source = row.pop("source")
    row["variants"] = [Variant(**variant) for variant in row["variants"]]
    return Reduce(op, **row).tiler(archs=[3510], source=source)


__getattr__ = operators_from_table(files(__name__) / "operators.json", _build)
