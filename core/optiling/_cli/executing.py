"""`run`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from optiling._cases.writing import write_together
from optiling._cli.cases import call_options, chip_of, cores_option
from optiling._cli.checking import report_as_json
from optiling._cli.completion import complete_op
from optiling._cli.running import (
    Command,
    json_option,
    say,
    source_options,
    status_of,
    tiler_option,
)
from optiling._model.errors import OptilingError, PluginError, TilingRefused
from optiling._model.notation import parse_attrs, parse_operand
from optiling._registry.registry import Registry


def _named(arrays: Mapping[str, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in arrays.items():
        members = enumerate(value) if isinstance(value, list) else ()
        named |= {f"{name}[{at}]": each for at, each in members} or {name: value}
    return named


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@click.argument("files", nargs=-1, metavar="[INPUT]...")
@call_options
@source_options
@tiler_option
@cores_option
@click.option("-o", "--out", type=Path, metavar="FILE.npz", help="Save the outputs, by name.")
@json_option
def run(
    op: str,
    files: tuple[str, ...],
    soc: str | None,
    attrs: tuple[str, ...],
    outputs: tuple[str, ...],
    registry: Registry,
    tiler: str | None,
    cores: int | None,
    out: Path | None,
    as_json: bool,
) -> int:
    """Run a kernel on NumPy arrays, with no NPU.

    Give the inputs in the prototype's order: `x.npy`, `arrays.npz:x`, or `float16:8x2048=x.bin`
    for raw bytes. Write `none` for an absent one, `a.npy+b.npy` for a list, and `int32:2=0,1` for
    a few values in place. One .npz file may hold them all, under their names.
    """
    from optiling._checking import extras

    extras.require_for_values()
    from optiling._checking.run import outcome, plain_arrays
    from optiling._checking.subject import subject_of
    from optiling._cli.arrays import read_inputs

    if out and out.suffix.lower() != ".npz":
        raise OptilingError(f"cannot save the outputs as {out}; accepted: a .npz file")
    try:
        chip = chip_of(soc, cores)
        inputs = read_inputs(
            files, lambda: registry.tilers(op, soc=chip, tiler=tiler)[0].prototype.inputs
        )
        call = plain_arrays(op, inputs), list(map(parse_operand, outputs)) or None
        values = parse_attrs(attrs)
        report, results = outcome(subject_of(op, *call, values, chip, tiler, None, registry))
    except (TilingRefused, PluginError) as error:
        if not as_json:
            raise
        print(json.dumps({"status": status_of(error), "message": str(error), "findings": []}))
        return 1
    arrays = _named(results or {})
    if out and results is not None:
        from optiling._checking.evidence import archive

        write_together({out: archive(arrays)})
    if as_json:
        shapes = {n: {"shape": a.shape, "dtype": a.dtype.name} for n, a in arrays.items()}
        print(json.dumps(report_as_json(report) | {"outputs": shapes}))
    else:
        for finding in report.findings:
            say(finding)
        for name, array in arrays.items():
            say(f"{name}: {array.dtype.name} {list(array.shape)}" + ("" if out else f"\n{array}"))
    return int(results is None or bool(report.faults))
