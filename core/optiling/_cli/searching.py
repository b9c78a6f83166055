"""`sweep`."""

from pathlib import Path
from typing import Any

import click

from optiling._cli.comparing import compare, scan
from optiling._cli.completion import complete_op
from optiling._cli.running import (
    Command,
    Decorator,
    definition_options,
    encoding_option,
    json_option,
    source_options,
    tiler_option,
)
from optiling._cli.search_options import search_options


def _file_option(name: str, about: str) -> Decorator:
    return click.option(name, type=Path, metavar="FILE", help=about)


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
@click.option(
    "--skip-shapes",
    type=click.Choice(["empty", "huge"], case_sensitive=False),
    multiple=True,
    help="Leave out such cases; repeat it for both.",
)
@click.option(
    "--changed-since", metavar="REV", help="Only operators changed since this git revision."
)
@_file_option("--baseline", "Fail only on new findings, and on operators no longer checked.")
@_file_option("--write-baseline", "Record the findings as known, or update such a file.")
@_file_option("--sarif", "Write the findings as SARIF.")
@_file_option("--junit", "Write the verdicts as JUnit XML.")
@_file_option("--save-failures", "Write the failing cases, for 'check --cases'.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Operators at a time; 1 uses one process. Default: one for each core.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Sweep on the workers of this Dask scheduler.")
@json_option
def sweep(**options: Any) -> int:
    """Search for cases that break an operator.

    Without OP, it sweeps all that --from PATH holds, which may be a folder of projects. It reports
    faults, crashes, refused legal inputs, and keys and lines never reached. Each failure is made
    small, and printed as a command to repeat. By default only faults, crashes and code that does
    not build make the exit status 1.
    """
    if not (options["op"] or options["registry"].sources):
        raise click.UsageError("give an operator, or --from PATH to sweep all that it holds")
    if options["changed_since"] is not None and not options["registry"].sources:
        raise click.UsageError("--changed-since is for the projects of --from PATH")
    from optiling._cli.sweeping import run

    return run(options)


COMMANDS = (sweep, compare, scan)
