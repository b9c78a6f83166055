"""`sweep`."""

import json
from pathlib import Path
from typing import Any

import click

import optiling
from optiling._cli.comparing import compare, scan
from optiling._cli.completion import complete_op
from optiling._cli.running import (
    Command,
    complain,
    definition_options,
    encoding_option,
    is_tolerated,
    json_option,
    progress,
    say,
    source_options,
    status_of,
    tiler_option,
)
from optiling._cli.search_options import as_json_line, search_options
from optiling._model.errors import OptilingError, PluginError, TilingRefused, Unsupported, listed
from optiling._registry.catalog import folded
from optiling._registry.registry import Registry


@click.command(cls=Command)
@click.argument("op", required=False, shell_complete=complete_op)
@search_options
@source_options
@tiler_option
@click.option("--cases", "file", type=Path, metavar="FILE", help="Example calls to vary.")
@encoding_option
@click.option("--broadcast", is_flag=True, help="Let the inputs of a guessed call broadcast.")
@definition_options
@click.option("--strict", is_flag=True, help="Also fail on warnings and on what went unchecked.")
@click.option(
    "--min-coverage",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Also fail if less of the real kernel's lines is reached.",
)
@json_option
def sweep(
    op: str | None,
    registry: Registry,
    file: Path | None,
    encoding: str,
    strict: bool,
    min_coverage: float | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Search for cases that break an operator.

    Without OP, it sweeps all that --from PATH holds. It reports faults, crashes, refused legal
    inputs, and keys and lines never reached. Each failure is made small, and printed as a command
    to repeat. Only faults and crashes make the exit status 1.
    """
    if not (op or registry.sources):
        raise click.UsageError("give an operator, or --from PATH to sweep all that it holds")
    socs = options["socs"] or [None]
    try:
        ops = [op] if op else sorted({name for soc in socs for name in registry.held(soc)})
    except Unsupported as error:
        return int(not (_passes_without_report(None, error, as_json) and min_coverage is None))
    if not ops:
        raise OptilingError("the paths hold no operator for this SoC")
    examples = None
    if file:
        examples = list(
            optiling.read_cases(file, soc=socs[0], registry=registry, encoding=encoding)
        )
    # Of a path's operators, perhaps only some need examples.
    served = [
        name
        for name in ops
        if op or any(each.problem or folded(each.op) == folded(name) for each in examples or ())
    ]
    if file and not served:
        raise OptilingError(f"{file} has no call of {listed(ops)} for this SoC")
    passed = True
    for name in ops:
        try:
            with progress(name, counts=False) as show:
                own = examples if name in served else None
                report = optiling.sweep(
                    name, registry=registry, watch=show, examples=own, **options
                )
        except (TilingRefused, PluginError) as error:
            passed &= _passes_without_report(name, error, as_json) and min_coverage is None
        else:
            say(as_json_line(report, status=report.status) if as_json else report)
            passed &= report.strictly_ok if strict else report.ok
            passed &= min_coverage is None or _reaches(report, min_coverage)
    return int(not passed)


def _reaches(report: "optiling.SweepReport", percent: float) -> bool:
    coverage = report.coverage
    if coverage and 100 * coverage.reached >= percent * coverage.lines:
        return True
    found = coverage or "no real kernel ran"
    complain(f"{report.op}: {found}, and --min-coverage asks for {percent:g}%")
    return False


def _passes_without_report(op: str | None, error: OptilingError, as_json: bool) -> bool:
    """Says why a sweep has no report."""
    status = status_of(error)
    complain(f"{status}: {error}")
    if as_json:
        print(json.dumps({"status": status, "op": op, "message": str(error)}))
    return is_tolerated(error)


COMMANDS = (sweep, compare, scan)
