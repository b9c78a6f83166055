"""`sweep`."""

import json

import click
from attrs import asdict

import optiling
from optiling._cli.running import Command, json_option, progress, say, tiler_option
from optiling._model.errors import listed


@click.command(cls=Command)
@click.argument("op")
@click.option(
    "--soc", "socs", multiple=True, metavar="SOC", help="Default: those the kernels are built for."
)
@tiler_option
@click.option("-n", "--count", type=click.IntRange(1), default=500, metavar="N", help="Cases: 500.")
@click.option("--seed", type=int, default=0, metavar="N", help="The same seed repeats a sweep.")
@json_option
def sweep(
    op: str, socs: tuple[str, ...], tiler: str | None, count: int, seed: int, as_json: bool
) -> int:
    """Search for cases that break an operator.

    It reports faults, crashes, refused legal inputs and keys never reached. Each failure is shrunk
    and printed as a command to repeat. Only faults and crashes make the exit status 1.
    """
    with progress(op, count) as advance:
        report = optiling.sweep(
            op, cases=count, seed=seed, socs=socs, tiler=tiler, progress=advance
        )
    if as_json:
        print(json.dumps(asdict(report, filter=lambda field, _: field.name != "example")))
        return int(not report.ok)
    for failure in report.failures:
        say(f"{failure.rule or failure.kind} in {failure.count} of the cases: {failure.message}")
        say(f"  {failure.command}")
    if report.unreached_keys:
        say(f"keys never reached: {listed(report.unreached_keys)}")
    verdict = "no fault or crash found" if report.ok else "FAILED"
    unchecked = f", {report.unchecked} unchecked for want of a kernel" if report.unchecked else ""
    say(f"{report.op}: {verdict} in {report.cases} cases with {len(report.keys)} keys{unchecked}")
    return int(not report.ok)


COMMANDS = (sweep,)
