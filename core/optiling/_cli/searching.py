"""`sweep`."""

import json
from pathlib import Path
from typing import Any

import click
from attrs import asdict

import optiling
from optiling._cli.running import (
    Command,
    complain,
    json_option,
    progress,
    say,
    source_options,
    status_of,
    tiler_option,
)
from optiling._model.errors import OptilingError, PluginError, TilingRefused
from optiling._registry.catalog import folded
from optiling._registry.registry import Registry

_SEARCH_OPTIONS = (
    click.option(
        "--soc", "socs", multiple=True, metavar="SOC", help="Default: those the kernels are for."
    ),
    click.option(
        "-n",
        "--count",
        "cases",
        type=click.IntRange(1),
        metavar="N",
        help="Random cases: 500, or 40 with a real kernel.",
    ),
    click.option("--seed", type=int, default=0, metavar="N", help="The same seed repeats a run."),
    click.option(
        "--time-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop after this long, and report what was found.",
    ),
    click.option("--all-dtypes", is_flag=True, help="Build a real kernel for every dtype."),
)


def search_options(command: Any) -> Any:
    for option in reversed(_SEARCH_OPTIONS):
        command = option(command)
    return command


def report_json(report: Any, **more: object) -> str:
    """A report without its examples, which the commands in it spell out."""
    return json.dumps(more | asdict(report, filter=lambda field, _: field.name != "example"))


@click.command(cls=Command)
@click.argument("op", required=False)
@search_options
@source_options
@tiler_option
@click.option("--cases", "file", type=Path, metavar="FILE", help="Example calls to vary.")
@click.option("--broadcast", is_flag=True, help="Let the inputs of a guessed call broadcast.")
@click.option("--strict", is_flag=True, help="Also fail on warnings and on what went unchecked.")
@json_option
def sweep(
    op: str | None,
    registry: Registry,
    file: Path | None,
    strict: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Search for cases that break an operator, or all that --from PATH holds.

    It reports faults, crashes, refused legal inputs and keys never reached. Each failure is shrunk
    and printed as a command to repeat. Only faults and crashes make the exit status 1.
    """
    if not (op or registry.sources):
        raise click.UsageError("give an operator, or --from PATH to sweep all that it holds")
    socs = options["socs"] or [None]
    ops = [op] if op else sorted({name for soc in socs for name in registry.held(soc)})
    if not ops:
        raise OptilingError("the paths hold no operator for this SoC")
    examples = file and list(optiling.read_cases(file, soc=socs[0], registry=registry))
    passed = True
    for name in ops:
        # A file of examples may be needed for only some of a path's operators.
        is_given = op or any(
            case.problem or folded(case.op) == folded(name) for case in examples or ()
        )
        try:
            total = options["cases"] or (None if registry.sources else 500)
            with progress(name, total) as advance:
                report = optiling.sweep(
                    name,
                    registry=registry,
                    progress=advance,
                    examples=examples if is_given else None,
                    **options,
                )
        except (TilingRefused, PluginError) as error:
            passed = False
            status = status_of(error)
            complain(f"{status}: {error}")
            if as_json:
                print(json.dumps({"op": name, "status": status, "message": str(error)}))
            continue
        say(report_json(report, status=report.status) if as_json else report)
        passed &= report.strictly_ok if strict else report.ok
    return int(not passed)


COMMANDS = (sweep,)
