"""`compare` and `scan`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optiling._cases.lines import CaseFile
from optiling._cli.cases import TENSOR_HELP, call_options, chip_of, cores_option
from optiling._cli.completion import complete_op
from optiling._cli.running import (
    Command,
    encoding_option,
    json_option,
    path_options,
    progress,
    registry_of,
    say,
    table,
)
from optiling._cli.search_options import as_json_line, search_options
from optiling._model.integers import INT64_MAX
from optiling._model.notation import parse_attrs, parse_operand
from optiling._registry.registry import Registry
from optiling.sampling import Example

if TYPE_CHECKING:
    from optiling._searching.commands.sides import SideName

_RANGE = re.compile(r"([0-9]{1,19})\.\.([0-9]{1,19})")


def _open(
    sides: Sequence[str], paths: Sequence[str], include_dirs: Sequence[str], defines: Sequence[str]
) -> "tuple[list[SideName], Registry]":
    """The sides, and the registry of `installed`. `-I` and `-D` hold for every path."""
    from optiling._searching.commands.sides import source_of

    registry = registry_of(paths, include_dirs, defines)
    return [source_of(side, include_dirs, defines) or side for side in sides], registry


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@click.argument("left")
@click.argument("right")
@search_options
@path_options
@click.option(
    "--cases", "file", type=Path, metavar="FILE", help="Compare these cases; -n varies them."
)
@encoding_option
@click.option("--strict", is_flag=True, help="Also fail if something could not be compared.")
@json_option
def compare(
    op: str,
    left: str,
    right: str,
    paths: Sequence[str],
    include_dirs: Sequence[str],
    defines: Sequence[str],
    file: Path | None,
    encoding: str,
    strict: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Search for cases on which two tilers or kernels differ.

    LEFT and RIGHT are each 'installed', 'installed:TILER' or a path, whose code is run. Each
    difference is shrunk and shown by field name, and makes the exit status 1.
    """
    from optiling import search

    sides, registry = _open((left, right), paths, include_dirs, defines)
    options["examples"] = file and CaseFile(file, encoding)
    with progress(op, options["cases"]) as advance:
        report = search.compare(op, *sides, registry=registry, progress=advance, **options)
    say(as_json_line(report, status=report.status) if as_json else report)
    return int(report.status != "ok" if strict else not report.ok)


def _ranged_case(
    inputs: Sequence[str], outputs: Sequence[str], attrs: Sequence[str]
) -> tuple[Callable[[int], Example], range]:
    """The case as a function of the shortest range in it. The others keep in step with that."""
    found = _RANGE.findall(" ".join([*inputs, *outputs, *attrs]))
    ranges = sorted(((int(low), int(high)) for low, high in found), key=lambda r: r[1] - r[0])
    if not ranges:
        raise click.UsageError("write one extent as a range, such as float16:1..4096x22016")
    first, last = ranges[0]
    if not first < last < INT64_MAX:
        raise click.UsageError(f"the range {first}..{last} must rise, and stay within int64")
    for low, high in ranges:
        if (high - low) % (last - first):
            raise click.UsageError(
                f"the ranges {first}..{last} and {low}..{high} cannot keep in step;"
                " the length of each must be a multiple of the shortest"
            )

    def case(extent: int) -> Example:
        def value(match: re.Match[str]) -> str:
            low, high = map(int, match.groups())
            return str(low + (extent - first) * ((high - low) // (last - first)))

        words = [[_RANGE.sub(value, word) for word in each] for each in (inputs, outputs, attrs)]
        tensors = [list(map(parse_operand, each)) for each in words[:2]]
        return Example(tensors[0], parse_attrs(words[2]), tensors[1] or None)

    case(first)  # a word that cannot be read is refused once, and not at every point
    return case, range(first, last + 1)


@click.command(cls=Command, epilog=TENSOR_HELP)
@click.argument("op", shell_complete=complete_op)
@click.argument("tensors", nargs=-1, required=True, metavar="TENSOR...")
@call_options
@path_options
@click.option(
    "--tiler",
    "tilers",
    multiple=True,
    metavar="NAME",
    help="A tiler to show; repeat it for several.",
)
@click.option("--side", "others", multiple=True, metavar="SIDE", help="A side, as in compare.")
@cores_option
@click.option("--points", type=int, default=32, metavar="N", help="How many extents: 32.")
@click.option("-o", "--out", type=Path, metavar="FILE", help="Also plot, to a .png or .svg file.")
@json_option
def scan(
    op: str,
    tensors: Sequence[str],
    soc: str | None,
    attrs: Sequence[str],
    outputs: Sequence[str],
    paths: Sequence[str],
    include_dirs: Sequence[str],
    defines: Sequence[str],
    tilers: Sequence[str],
    others: Sequence[str],
    cores: int | None,
    points: int,
    out: Path | None,
    as_json: bool,
) -> int:
    """Show how good the tiling is over a range of one extent.

    Write that extent as a range, as in float16:1..4096x22016. A star marks each change of key.
    """
    from optiling import search
    from optiling._drawing.saving import require_drawable

    if out:
        require_drawable(out)
    case, extents = _ranged_case(tensors, outputs, attrs)
    named = [*(f"installed:{tiler}" for tiler in tilers), *others]
    sides, registry = _open(named, paths, include_dirs, defines)
    chip = chip_of(soc, cores)
    with progress(op) as advance:
        options: Any = {"sides": sides, "points": points, "registry": registry}
        result = search.scan(op, case, extents, soc=chip, progress=advance, **options)
    if as_json:
        for point in result.points:
            say(as_json_line(point))
    else:
        headers, *rows = result.table()
        table(headers, rows)
    if out:
        search.plot(result, out)
    return int(any(point.status not in ("ok", "unchecked") for point in result.points))
