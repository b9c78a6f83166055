"""Lanes from the examples that the caller gives."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from optiling._cases.case import Case
from optiling._cases.files import read_cases
from optiling._cases.lines import CaseFile
from optiling._model.errors import OptilingError, TilingRefused, brief
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype
from optiling._model.socs import Soc, platform
from optiling._registry.catalog import folded
from optiling._searching.calls.drawing import Patterns
from optiling._searching.calls.learning import Sample, learn
from optiling._searching.calls.pattern import Pattern
from optiling._searching.engine.effort import FRUGAL, USUAL
from optiling._searching.engine.trials import Lane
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
            pattern = _pattern_of(example, prototype, chip)
            rows = [row for row in prototype.dtypes if pattern and pattern.fits(row)]
            lane = Lane(
                target=target,
                platform=chip,
                effort=FRUGAL if checks and target.is_traced(chip) else USUAL,
                source="examples",
                rows=tuple(rows[:1]) or prototype.dtypes[:1],
                origin=origin,
                patterns=Patterns((pattern,)) if pattern else None,
                given=(example,),
                line=line,
            )
            lanes.append(lane)
    return lanes


def _pattern_of(example: Example, prototype: Prototype, chip: Platform) -> Pattern | None:
    """An example that does not fit the prototype has none, and is only run as it is."""
    try:
        sample = Sample.of(example, prototype)
        row = prototype._narrow("input", sample.inputs, prototype.dtypes)[0]
    except TilingRefused:
        return None
    return learn([sample], prototype, chip, row, exact=True).pattern
