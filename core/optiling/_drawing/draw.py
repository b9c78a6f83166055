"""`draw`: a picture of a schedule."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, overload

from optiling._checking.check import judge
from optiling._checking.estimate import timed
from optiling._checking.subject import subject_of
from optiling._drawing.saving import require_drawable, save
from optiling._model.errors import TilingRefused
from optiling._model.result import Tiling
from optiling._model.socs import Soc
from optiling._registry.registry import Registry
from optiling._registry.sources import AnyPath
from optiling.schedule._report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from typing_extensions import Unpack


class _Options(TypedDict, total=False):
    soc: Soc
    tiler: str | None
    result: Tiling | None
    registry: Registry | None


@overload
def draw(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    path: AnyPath,
    **options: "Unpack[_Options]",
) -> Report: ...


@overload
def draw(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    path: None = None,
    **options: "Unpack[_Options]",
) -> "Figure": ...


def draw(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    *,
    path: AnyPath | None = None,
    soc: Soc = None,
    tiler: str | None = None,
    result: Tiling | None = None,
    registry: Registry | None = None,
) -> "Report | Figure":
    """Draws which core writes which part of the first output, each core's load and the UB's use.

    Where there is an estimate of the time, a further panel has its timeline.
    With a `path` it saves a PNG or SVG and returns the report of `check`, whose faults the picture
    marks. Without one it returns the matplotlib figure, which a notebook shows.
    """
    require_drawable(path)
    from optiling._drawing.picture import picture

    subject = subject_of(op, inputs, outputs, attrs, soc, tiler, result, registry)
    if subject.kernel is None:
        raise TilingRefused(f"{subject.tiler} has no kernel, so there is nothing to draw")
    report, schedule = judge(timed(subject))
    figure = picture(subject, report, schedule)
    if path is None:
        return figure
    save(figure, path)
    return report
