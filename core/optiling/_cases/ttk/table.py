"""A TTK file as a table: its header, and its rows with their line numbers."""

import collections
import csv
import difflib
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optiling._cases.lines import MAX_TITLE_LINES, CaseFile
from optiling._model.errors import OptilingError, OptilingWarning, listed

REQUIRED = ("op_name", "input_shapes", "input_dtypes")
_ATTRIBUTES = ("attributes", *(f"attributes{number}" for number in range(1, 10)))
_TENSORS = [
    f"{role}_{what}"
    for role in ("input", "output")
    for what in ("shapes", "dtypes", "formats", "ori_shapes", "ori_formats")
]
_READ = ("op_name", "is_enabled", "soc_series", *_TENSORS, *_ATTRIBUTES)


class Header(NamedTuple):
    """`attribute_columns` are in the order in which they are merged."""

    line: int
    delimiter: str
    columns: list[str]
    attribute_columns: list[str]


def column_name(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


def find_header(file: CaseFile, lines: Iterator[str]) -> Header:
    for number, line in enumerate(itertools.islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            columns = [column_name(title.strip().strip("\"'")) for title in line.split(delimiter)]
            if "api_name" in columns and "op_name" not in columns:
                raise OptilingError(
                    f"{file} holds aclnn cases or a framework's (it has the column api_name). They"
                    " are API calls, which do not map to one tiler; use the kernel case file"
                )
            if "op_name" in columns and len(columns) > 1:
                _require_columns(file, columns)
                attributes = _misnamed(file, columns) + [c for c in _ATTRIBUTES if c in columns]
                return Header(number, delimiter, columns, attributes)
    raise OptilingError(
        f"{file} is no TTK file, and no JSON Lines: its first {MAX_TITLE_LINES} lines hold no"
        f" header with the columns {listed(REQUIRED)}"
    )


def _require_columns(file: CaseFile, columns: Sequence[str]) -> None:
    if missing := [name for name in REQUIRED if name not in columns]:
        legacy = " (stc_inputs marks TTK's legacy format)" if "stc_inputs" in columns else ""
        raise OptilingError(f"{file} lacks the column {listed(missing)}{legacy}")
    if twice := [name for name in _READ if columns.count(name) > 1]:
        raise OptilingError(f"{file} has the column {listed(twice)} twice")


def _misnamed(file: CaseFile, columns: Sequence[str]) -> list[str]:
    """Warns of each column that is nearly one of TTK's. Those of attributes are read anyway."""
    absent, attributes = [name for name in _READ if name not in columns], []
    for column in dict.fromkeys(each for each in columns if each not in _READ):
        near = difflib.get_close_matches(column[:100], absent, 1, 0.9)
        if re.fullmatch(r"(op_)?att?r(ibute)?s?_?\d*", column) or {*near} & {*_ATTRIBUTES}:
            attributes.append(column)
            message = f"the column {column!r} is read as 'attributes'; TTK itself skips it"
        elif near:
            message = f"the column {column!r} is skipped; did you mean {near[0]!r}?"
        else:
            continue
        warnings.warn(f"{file}: {message}", OptilingWarning, stacklevel=2)
    return attributes


def rows(lines: Iterator[str], header: Header) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each row's first line number, with its cells by column or with why it cannot be read."""
    waiting: collections.deque[str] = collections.deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := waiting.popleft() if waiting else next(lines, None)) is not None:
            taken.append(line)
            yield line

    number = header.line + 1
    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True))
            if len(taken) > 1:
                _require_closed_quotes(taken, header.delimiter)
        except StopIteration:
            return
        except csv.Error as error:
            # An open quote has swallowed the rows below, which are now read by themselves.
            waiting.extendleft(reversed(taken[1:]))
            yield number, "a quote is opened and not closed" if len(taken) > 1 else str(error)
            number += 1
        else:
            yield number, dict(zip(header.columns, map(str.strip, cells), strict=False))
            number += len(taken)


def _require_closed_quotes(lines: Sequence[str], delimiter: str) -> None:
    tight = (re.sub(f'" +(?=[{delimiter}\r\n]|$)', '"', line) for line in lines)
    next(csv.reader(tight, delimiter=delimiter, skipinitialspace=True, strict=True))
