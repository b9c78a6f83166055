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


def _read_input(word: str) -> Any:
    """An array, `None`, a list of arrays from `a.npy+b.npy`, or a tensor with its values."""
    if Path(word).is_file():
        return _read_array(Path(word))
    if ".npy+" in word.lower():
        return [_read_array(Path(name)) for name in word.split("+")]
    if word.lower() in ("none", "null") or (":" in word and not word.lower().endswith(".npy")):
        return parse_operand(word)
    return _read_array(Path(word))


def _read_array(path: Path) -> Any:
    import ml_dtypes
    import numpy as np

    try:
        array = np.asarray(np.lib.format.open_memmap(path, mode="r"), order="C")
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"it is no .npy file of numbers ({error})"
        raise OptilingError(f"cannot read {path}: {cause}") from None
    if array.dtype.kind == "V" and array.itemsize == 2:  # how NumPy saves bfloat16
        return array.view(ml_dtypes.bfloat16)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _named(arrays: Mapping[str, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in arrays.items():
        members = enumerate(value) if isinstance(value, list) else ()
        named |= {f"{name}[{at}]": each for at, each in members} or {name: value}
    return named


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@click.argument("files", nargs=-1, metavar="[INPUT.npy]...")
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

    Give a .npy file for each input, in the prototype's order: `none` for an absent one,
    `a.npy+b.npy` for a list, and `int32:2=0,1` for a few values in place.
    """
    from optiling._checking import extras
    from optiling._checking.run import outcome
    from optiling._checking.subject import subject_of

    extras.require("replay", "numpy", "ml_dtypes")
    if out and out.suffix.lower() != ".npz":
        raise OptilingError(f"cannot save the outputs as {out}; accepted: a .npz file")
    try:
        chip = chip_of(soc, cores)
        call = list(map(_read_input, files)), list(map(parse_operand, outputs)) or None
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
