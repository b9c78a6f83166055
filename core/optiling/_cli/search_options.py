"""What the commands that try many cases share."""

import json
from typing import Any

import click
from attrs import asdict

from optiling._cli.completion import complete_soc
from optiling._cli.running import stacked

search_options = stacked(
    click.option(
        "--soc",
        "socs",
        multiple=True,
        metavar="SOC",
        shell_complete=complete_soc,
        help="A SoC; repeat it for several. Default: those that the kernels are for.",
    ),
    click.option(
        "-n",
        "--count",
        "cases",
        type=click.IntRange(1),
        metavar="N",
        help="Random cases: 500, or 40 in a sweep of a real kernel.",
    ),
    click.option("--seed", type=int, default=0, metavar="N", help="The same seed repeats a run."),
    click.option(
        "--time-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop after about this long on an operator, and report what was found.",
    ),
    click.option("--all-dtypes", is_flag=True, help="Build a real kernel for every dtype."),
)


def as_json_line(report: Any, **first: object) -> str:
    """A report without its examples, which the commands in it spell out."""

    def plain(_owner: object, _field: object, value: Any) -> Any:
        if isinstance(value, tuple) and any(hasattr(each, "as_dict") for each in value):
            return [each and each.as_dict() for each in value]
        return value.as_dict() if hasattr(value, "as_dict") else value

    kept = asdict(report, filter=lambda field, _: field.name != "example", value_serializer=plain)
    return json.dumps(first | kept)
