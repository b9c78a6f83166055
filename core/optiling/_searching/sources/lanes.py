"""Where a search's cases come from: examples, a generator, or a guess."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.files import read_cases
from optiling._cases.lines import CaseFile
from optiling._model.dtypes import DType
from optiling._model.errors import OptilingError, TilingRefused, brief
from optiling._model.platform import Platform
from optiling._model.prototype import Signature
from optiling._model.socs import Soc, platform
from optiling._registry.catalog import folded
from optiling._searching.calls.examples import form_of
from optiling._searching.engine.trials import Lane, Probe
from optiling._searching.sources.guessing import Guess, guess
from optiling._searching.target import Target
from optiling.sampling import Example

Examples = str | os.PathLike[str] | CaseFile | Iterable[Case | Example]


class Given(NamedTuple):
    """An example, with the SoC and the line that its file gives."""

    example: Example
    soc: Soc = None
    line: int | None = None
    expects_refusal: bool = False


def read_examples(examples: Examples, target: Target, platforms: Sequence[Platform]) -> list[Given]:
    """The examples that are calls of the target."""
    if isinstance(examples, str | os.PathLike):
        examples = CaseFile(Path(examples))
    if isinstance(examples, CaseFile):
        soc, (path, encoding) = platforms[0] if platforms else None, examples
        examples = read_cases(path, soc=soc, registry=target.registry, encoding=encoding)
    found, op = [], target.op
    for each in [examples] if isinstance(examples, Example | Case) else examples:
        if isinstance(each, Example):
            found.append(Given(each))
        elif not isinstance(each, Case):
            raise TilingRefused(f"the example {brief(each)} is no Case and no Example")
        elif each.problem and folded(each.op) in ("", folded(op)):
            raise OptilingError(f"cannot use the examples: {each.problem}")
        elif folded(each.op) == folded(op):
            example, status = Example(each.inputs, each.attrs, each.outputs), each.expectation()[0]
            found.append(Given(example, each.soc, each.line or None, status == "refused"))
    return found


def example_lanes(
    target: Target, examples: Sequence[Given], platforms: Sequence[Platform], checks: bool
) -> list[Lane]:
    """A lane for each example, on `platforms` or else on its own SoC or the usual ones.

    `checks` says that each case will run the kernel.
    """
    lanes = []
    usual = platforms or (target.usual_platforms() if any(not e.soc for e in examples) else [])
    for origin, (example, soc, line, _) in enumerate(examples):
        for chip in usual if platforms or not soc else [platform(soc)]:
            prototype = target.tilers(chip)[0].prototype
            form, rows = form_of(example, prototype), prototype.dtypes[:1]
            costly = checks and target.is_traced(chip)
            lanes.append(Lane(target, chip, origin, form, rows, costly, line=line))
    return lanes


def generated_lanes(
    target: Target,
    platforms: Sequence[Platform],
    probe: Probe,
    deadline: float | None,
    checks: bool,
    all_dtypes: bool = False,
) -> tuple[list[Lane], list[Guess]]:
    """A lane for each platform, from the tiler's generator or from one guess for each tiler."""
    lanes: list[Lane] = []
    guesses: dict[object, Guess] = {}
    for chip in platforms:
        tiler, costly = target.tilers(chip)[0], checks and target.is_traced(chip)
        # A platform that the tiler cannot be loaded for is the caller's mistake, not a finding.
        target.registry.load(target.op, soc=chip, tiler=target.tiler)
        rows = tiler.prototype.dtypes
        rows = tuple(by_element_sizes(rows)) if costly and not all_dtypes else rows
        if tiler.generator:
            lanes.append(Lane(target, chip, 0, None, rows, costly))
            continue
        if (tiler, costly) not in guesses:
            guesses[tiler, costly] = guess(
                Lane(target, chip, 0, None, rows, costly), probe, deadline
            )
        origin = 1 + list(guesses).index((tiler, costly))
        lanes.append(evolve(guesses[tiler, costly].lane, platform=chip, origin=origin))
    return lanes, list(guesses.values())


def by_element_sizes(rows: Iterable[Signature]) -> Iterator[Signature]:
    """One row for each combination of element sizes. Kernels treat bfloat16 apart."""
    seen = set()
    for row in rows:
        sizes = tuple("bfloat16" if dtype is DType.BFLOAT16 else dtype.bits for dtype in row)
        if sizes not in seen:
            seen.add(sizes)
            yield row
