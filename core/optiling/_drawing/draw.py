"""`draw`: a picture of a schedule."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from optiling._checking import extras
from optiling._checking.check import judge, subject_of
from optiling._model.errors import OptilingError, TilingRefused
from optiling._model.result import Tiling
from optiling._model.socs import Soc
from optiling._registry.registry import Registry
from optiling.schedule._report import Report


def draw(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    path: str | os.PathLike[str],
    soc: Soc = None,
    tiler: str | None = None,
    result: Tiling | None = None,
    registry: Registry | None = None,
) -> Report:
    """Saves which core writes which part of the first output, and the UB's use, as PNG or SVG.

    It returns the report of `check`, whose faults the picture marks.
    """
    if Path(path).suffix.lower() not in (".png", ".svg"):
        raise OptilingError(f"cannot draw to {os.fspath(path)!r}; accepted: a .png or .svg file")
    extras.require("draw", "matplotlib")
    from optiling._drawing.picture import picture

    subject = subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry)
    report, schedule = judge(subject)
    if subject.kernel is None:
        raise TilingRefused(f"{subject.tiler} describes no kernel, so there is nothing to draw")
    try:
        picture(subject, report, schedule).savefig(path, dpi=110)
    except OSError as error:
        raise OptilingError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None
    return report
