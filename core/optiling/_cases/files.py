"""Reading a case file of either kind."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from optiling._cases.case import Case
from optiling._cases.jsonl import read_json, starts_as_json
from optiling._cases.lines import MAX_TITLE_LINES, CaseFile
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
    encoding: str = "UTF-8",
) -> Iterator[Case]:
    """The cases of a JSON Lines or TTK `.csv` file, gzipped or not, one at a time and in order.

    `soc` and `tiler` fill in for cases that name none. A line that cannot be read still gives a
    `Case`, whose methods raise; only a file that cannot be used at all raises here.
    """
    defaults = Case(registry=registry or default_registry, soc=soc, tiler=tiler)
    return _read(CaseFile(Path(path), encoding), defaults)


def _read(file: CaseFile, defaults: Case) -> Iterator[Case]:
    lines, head = file.lines(), []
    for line in itertools.islice(lines, MAX_TITLE_LINES):
        head.append(line)
        if starts_as_json(line):
            break
    # Standard input has no suffix, so several lines with no JSON among them are a table too.
    is_table = sum(map(bool, map(str.strip, head))) > 1 and not starts_as_json(head[-1])
    if is_table or is_ttk(file.path):
        from optiling._cases.ttk.reader import read_ttk

        yield from read_ttk(file, itertools.chain(head, lines), defaults)
    else:
        yield from read_json(file, itertools.chain(head, lines), defaults)
