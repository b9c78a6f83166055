"""Reading a case file of either kind."""

import os
from collections.abc import Iterator
from pathlib import Path

from optiling._cases.case import Case
from optiling._cases.jsonl import read_jsonl
from optiling._model.socs import Soc
from optiling._registry.registry import Registry, default_registry


def is_ttk(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))


def read_cases(
    path: str | os.PathLike[str],
    *,
    soc: Soc = None,
    tiler: str | None = None,
    registry: Registry | None = None,
) -> Iterator[Case]:
    """The cases of a JSON Lines or TTK `.csv` file, gzipped or not, one at a time and in order.

    `soc` and `tiler` fill in for cases that name none. A line that cannot be read still gives a
    `Case`, whose methods raise; only a file that cannot be used at all raises here.
    """
    defaults = Case(registry=registry or default_registry, soc=soc, tiler=tiler)
    if is_ttk(Path(path)):
        from optiling._cases.ttk import read_ttk

        return read_ttk(Path(path), defaults)
    return read_jsonl(Path(path), defaults)
