"""`check`, `replay` and `draw`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from attrs import asdict, evolve

import optiling
from optiling._cases.case import Case
from optiling._cli.cases import (
    TENSOR_HELP,
    Source,
    case_parameters,
    cases_option,
    label,
    run_cases,
)
from optiling._cli.running import Command, json_option, say
from optiling._model.errors import OptilingError
from optiling._model.result import Tiling

if TYPE_CHECKING:
    from optiling._checking.report import Report

MAX_DATA_BYTES = 2**24
_RESULT_OPTIONS = (
    click.option("--data", type=Path, metavar="FILE.bin", help="Judge these bytes, not ours."),
    click.option("--key", type=int, metavar="K", help="The tiling key of --data."),
    click.option("--block-dim", type=int, metavar="N", help="The block dim of --data."),
    click.option("--workspace", type=int, metavar="BYTES", help="The workspace of --data."),
    click.option("--schedule-mode", type=int, metavar="M", help="The schedule mode of --data."),
)


def read_data(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_DATA_BYTES + 1)
    except OSError as error:
        raise OptilingError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_DATA_BYTES:
        raise OptilingError(f"{path} is larger than the limit of {MAX_DATA_BYTES} bytes")
    return data


def _result_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives a command the options of a result from elsewhere, which join its one case."""

    @functools.wraps(command)
    def with_result(
        source: Source,
        data: Path | None,
        key: int | None,
        block_dim: int | None,
        workspace: int | None,
        schedule_mode: int | None,
        **options: Any,
    ) -> int:
        if data and key is not None and block_dim is not None:
            result = Tiling(read_data(data), key, block_dim, [workspace or 0], schedule_mode or 0)
            source = Source([evolve(source.only_case("--data"), result=result)], None)
        elif {data, key, block_dim, workspace, schedule_mode} != {None}:
            raise click.UsageError("a result needs all of --data, --key and --block-dim")
        return command(source, **options)

    for option in reversed(_RESULT_OPTIONS):
        with_result = option(with_result)
    return with_result


def _report_on(source: Source, judge: "Callable[..., Report]", as_json: bool, scope: str) -> int:
    def outcome(case: Case) -> dict[str, Any]:
        report = judge(**case.arguments())
        findings = [
            {"severity": f.severity, **asdict(f, filter=lambda _, value: value is not None)}
            for f in report.findings
        ]
        figures = ("tiler", "cores_used", "balance", "ub_bytes", "ub_limit")
        return {"status": report.status, "findings": findings} | {
            name: getattr(report, name) for name in figures
        }

    def show(case: Case, line: dict[str, Any]) -> None:
        verdict = {"ok": f"no fault found {scope}", "fault": "FAULT", "unchecked": "unchecked"}
        parts = [verdict[line["status"]]]
        if line["status"] == "unchecked" and not line["findings"]:
            parts.append(f"the tiler {line['tiler']!r} describes no kernel")
        if line["cores_used"] is not None:
            parts.append(f"cores used {line['cores_used']}, balance {line['balance']:.0%}")
        if line["ub_bytes"] is not None:
            parts.append(f"UB {line['ub_bytes']} of {line['ub_limit']} bytes")
        say((f"{label(case)}: " if source.file else "") + "; ".join(parts))
        for finding in line["findings"]:
            say(f"  {finding['severity']} {finding['rule']}: {finding['message']}")

    return run_cases(source, outcome, None if as_json else show, {"findings": []})


@click.command(cls=Command, epilog=TENSOR_HELP)
@case_parameters
@cases_option
@_result_options
@json_option
def check(source: Source, as_json: bool) -> int:
    """Check a tiling against its kernel, with no NPU.

    It judges where data moves and whether it fits, at any size, but not what is computed.
    """
    return _report_on(source, optiling.check, as_json, "(values not checked)")


@click.command(cls=Command, epilog=TENSOR_HELP)
@case_parameters
@cases_option
@_result_options
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Of the input values.")
@click.option(
    "--max-mib", type=click.IntRange(1), default=2048, metavar="N", help="Memory limit: 2048 MiB."
)
@json_option
def replay(source: Source, seed: int, max_mib: int, as_json: bool) -> int:
    """Run a schedule tile by tile in NumPy.

    The outputs are compared with the operator's plain definition.
    """
    judge = functools.partial(optiling.replay, seed=seed, max_bytes=max_mib * 2**20)
    return _report_on(source, judge, as_json, "and the values agree")


@click.command(cls=Command, epilog=TENSOR_HELP)
@case_parameters
@_result_options
@click.option("-o", "--out", type=Path, required=True, metavar="FILE", help="A .png or .svg file.")
@json_option
def draw(source: Source, out: Path, as_json: bool) -> int:
    """Draw which core writes which part of the output.

    The picture also shows the UB's use, and marks any faults.
    """
    judge = functools.partial(optiling.draw, path=out)
    return _report_on(source, judge, as_json, "(values not checked)")


COMMANDS = (check, replay, draw)
