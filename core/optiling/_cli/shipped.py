"""`cases`."""

import gzip
import json
from pathlib import Path
from typing import Any

import click

from optiling._cases.writing import write_together
from optiling._cli.completion import complete_op
from optiling._cli.running import Command, complain, soc_option, source_options
from optiling._model.errors import OptilingError
from optiling._model.platform import Platform
from optiling._model.socs import platform
from optiling._model.tensor import as_tensor
from optiling._registry.registry import Registry
from optiling.sampling import CallSource, ShippedCall


@click.command(cls=Command)
@click.argument("op", required=False, shell_complete=complete_op)
@soc_option
@source_options
@click.option("-o", "--out", type=Path, metavar="FILE", help="Write here, and not to the terminal.")
def cases(op: str | None, soc: str | None, registry: Registry, out: Path | None) -> int:
    """Write the calls that a project ships as a case file.

    They are those of its tiling unit tests and TTK files for this SoC. Each has the status and the
    tiling key that its test expects, so 'verify' can run it. This builds and runs the tests.
    """
    if not registry.sources:
        raise click.UsageError("give the project with --from PATH")
    chip, lines = platform(soc), []
    for name in [op] if op else registry.held(chip):
        tiler = registry.tilers(name, soc=chip)[0]
        calls, gaps = (tiler.call_source or CallSource()).tested(chip)
        for gap in gaps:
            complain(f"warning: {gap}")
        lines += [json.dumps(_case(tiler.prototype.op, chip, call)) + "\n" for call in calls]
    if not lines:
        raise OptilingError(f"found no calls for {chip.name} in tiling unit tests or TTK files")
    if out is None or str(out) == "-":
        print(*lines, sep="", end="")
    else:
        content = "".join(lines).encode()
        write_together({out: gzip.compress(content, mtime=0) if out.suffix == ".gz" else content})
        print(f"wrote {len(lines)} case{'' if len(lines) == 1 else 's'} to {out}")
    return 0


def _case(op: str, chip: Platform, call: ShippedCall) -> dict[str, Any]:
    inputs, attrs, outputs = call.example
    case = {
        "name": call.origin,
        "op": op,
        "soc": (call.platform or chip).spelling(),
        "inputs": _operand(inputs),
        "outputs": _operand(outputs),
        "attrs": dict(attrs or {}) or None,
        "expect": dict(call.expect or {"status": "ok"}),
    }
    return {key: value for key, value in case.items() if value is not None}


def _operand(given: Any) -> Any:
    if given is None or isinstance(given, list | tuple):
        return given and [_operand(each) for each in given]
    tensor = as_tensor(given)
    keys = {
        "shape": tensor.shape,
        "dtype": str(tensor.dtype),
        "const_value": tensor.const_value,
        "format": None if tensor.format == "ND" else tensor.format,
        "ori_shape": None if tensor.ori_shape == tensor.shape else tensor.ori_shape,
        "ori_format": None if tensor.ori_format == tensor.format else tensor.ori_format,
        "value_range": tensor.value_range,
    }
    return {key: value for key, value in keys.items() if value is not None}
