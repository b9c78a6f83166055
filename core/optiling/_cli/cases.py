"""The arguments that name a case or a file of them, and running a command over those."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.files import read_cases
from optiling._cli.completion import complete_op
from optiling._cli.running import (
    complain,
    encoding_option,
    is_tolerated,
    progress,
    say,
    soc_option,
    source_options,
    stacked,
    status_of,
    tiler_option,
)
from optiling._model.errors import OptilingError, PluginError, TilingRefused
from optiling._model.notation import parse_attrs, parse_operand
from optiling._model.platform import Platform
from optiling._model.socs import Soc, platform
from optiling._registry.hooks import broken
from optiling._registry.registry import Registry

TENSOR_HELP = """\b
Write each TENSOR, in the prototype's order, as DTYPE:SHAPE:
  float16:1024x4096    a tensor           float32:             a scalar
  int32:2=0,1          with its values    none                 an absent input
  fp16:8+fp16:3x4      a list input       fp16:1x3x8x8@NCHW    with a format
  int32:64=0..9        drawn in a range   fp16:64=with-nan     or inf, zero, large
"""
call_options = stacked(
    soc_option,
    click.option("--attr", "attrs", multiple=True, metavar="NAME=VALUE", help="An attribute."),
    click.option(
        "--output", "outputs", multiple=True, metavar="TENSOR", help="An output, if not inferred."
    ),
)
cores_option = click.option(
    "--cores", type=int, metavar="N", help="Use only this many vector cores."
)
_parameters = stacked(
    click.argument("op", required=False, shell_complete=complete_op),
    click.argument("tensors", nargs=-1, metavar="[TENSOR]..."),
    call_options,
    source_options,
    tiler_option,
    cores_option,
)


def cases_option(command: Callable[..., Any]) -> Callable[..., Any]:
    about = "A JSON Lines or TTK .csv file, or -."
    option = click.option("--cases", "file", type=Path, metavar="FILE", help=about)
    return option(encoding_option(command))


class CaseSource(NamedTuple):
    """The cases of one command, and the file that they come from, if any."""

    cases: Iterable[Case]
    file: Path | None

    def only_case(self, option: str) -> Case:
        if self.file:
            raise click.UsageError(f"{option} takes one case, given as arguments, not --cases")
        return next(iter(self.cases))


def case_parameters(command: Callable[..., int]) -> Callable[..., int]:
    """Gives a command the arguments of a case, which it receives as one `CaseSource`."""

    @functools.wraps(command)
    def with_source(
        op: str | None,
        tensors: tuple[str, ...],
        soc: str | None,
        attrs: tuple[str, ...],
        outputs: tuple[str, ...],
        tiler: str | None,
        cores: int | None,
        registry: Registry,
        file: Path | None = None,
        encoding: str = "UTF-8",
        **options: Any,
    ) -> int:
        cases: Iterable[Case]
        if file and not (op or attrs or outputs):
            cases = read_cases(file, soc=soc, tiler=tiler, registry=registry, encoding=encoding)
        elif op and not file:
            case = Case(registry=registry, op=op, soc=soc, tiler=tiler)
            cases = [_with_operands(case, tensors, outputs, attrs)]
        else:
            raise click.UsageError("give an operator and its tensors, or else --cases FILE")
        if cores is not None:
            cases = (_with_cores(case, cores) for case in cases)
        return command(CaseSource(cases, file), **options)

    return _parameters(with_source)


def _with_operands(
    case: Case, inputs: Iterable[str], outputs: Iterable[str], attrs: Iterable[str]
) -> Case:
    try:
        return evolve(
            case,
            inputs=list(map(parse_operand, inputs)),
            outputs=list(map(parse_operand, outputs)) or None,
            attrs=parse_attrs(attrs),
        )
    except TilingRefused as error:
        return evolve(case, problem=TilingRefused(f"{case.op}: {error}"))


def chip_of(soc: Soc, cores: int | None) -> Platform:
    """The platform that `--soc` and `--cores` name."""
    return platform(soc) if cores is None else platform(soc).limit_cores(cores)


def _with_cores(case: Case, cores: int) -> Case:
    try:
        return evolve(case, soc=chip_of(case.soc, cores))
    except TilingRefused as error:
        return evolve(case, problem=case.problem or error)


def label(case: Case) -> str:
    return " ".join(filter(None, (f"line {case.line}", case.name, case.op)))


def unnumbered(case: Case, message: object) -> str:
    """A message to print after `label`, which already has the line's number."""
    return str(message).removeprefix(f"line {case.line}: ")


def counted(cases: Iterable[Case], file: Path | None) -> Iterator[Case]:
    """The cases, with a progress display if they come from a file."""
    if not file:
        yield from cases
        return
    with progress(str(file)) as advance:
        for case in cases:
            yield case
            advance()


def run_cases(
    source: CaseSource,
    outcome: Callable[[Case], dict[str, Any]],
    show: Callable[[Case, dict[str, Any]], None] | None,
    failed: dict[str, Any],
) -> int:
    """Prints each case's outcome, through `show` or else as JSON, and returns the exit status.

    A case that raises has the keys of `failed` beside its status and message.
    """
    seen = set()
    for case in counted(*source):
        try:
            line = outcome(case)
        except (TilingRefused, PluginError) as error:
            line = {"status": status_of(error), "message": str(error), **failed}
            if not is_tolerated(error):
                seen.add("error")
        except (OptilingError, OSError):
            raise
        except Exception as error:  # our own bug, which must not cost the other cases
            failure = broken("optiling", error)
            failure.__cause__ = error
            line = {"status": status_of(failure), "message": str(failure), **failed}
        seen.add(line["status"])
        if show is None:
            print(json.dumps(({"name": case.name} if case.name else {}) | line))
        elif "message" not in line:
            show(case, line)
        elif source.file:
            say(f"{label(case)}: {line['status']}: {unnumbered(case, line['message'])}")
        else:
            complain(f"{line['status']}: {line['message']}")
    if not seen:
        complain(f"warning: {source.file} holds no enabled cases")
    return int(bool(seen & {"refused", "error", "fault"}))
