"""A family of operators that is kept as a table."""

import functools
import json
from collections.abc import Callable
from typing import Any, Protocol

from optiling._model.attributes import Attr
from optiling._model.dtypes import DType
from optiling._registry.tiler import Tiler

_ATTR_TYPES = {
    "int": int,
    "float": float,
    "bool": bool,
    "str": str,
    "list[int]": list[int],
    "dtype": DType,
}


class _File(Protocol):
    """A `Path`, or a package's resource, which may lie in a zip archive."""

    @property
    def name(self) -> str: ...

    def read_bytes(self) -> bytes: ...


def operators_from_table(
    path: _File, build: Callable[[str, dict[str, Any]], Tiler]
) -> Callable[[str], Tiler]:
    """A module's `__getattr__` that builds an operator only when its entry point is loaded.

    The JSON file maps each operator's name to a row, which `build(op, row)` receives. A row's
    `attrs` are first made into `Attr`s, from their `name`, `type`, `default` and `choices`.
    """

    @functools.cache
    def table() -> dict[str, Any]:
        return json.loads(path.read_bytes())  # type: ignore[no-any-return]

    @functools.cache
    def operator(op: str) -> Tiler:
        # Importing asks for names such as `__path__`, which should not cost a read.
        if op.startswith("_") or op not in table():
            raise AttributeError(f"{path.name} has no operator {op!r}")
        row = dict(table()[op])
        if "attrs" in row:
            row["attrs"] = [Attr(**a | {"type": _ATTR_TYPES[a["type"]]}) for a in row["attrs"]]
        return build(op, row)

    return operator
