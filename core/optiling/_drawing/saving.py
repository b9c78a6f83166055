"""Writing a figure to a file. Nothing here imports matplotlib."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from optiling._cases.writing import write_together
from optiling._checking import extras
from optiling._model.errors import OptilingError
from optiling._registry.sources import AnyPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def require_drawable(path: AnyPath | None) -> None:
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg"):
        raise OptilingError(f"cannot draw to {os.fspath(path)!r}; accepted: a .png or .svg file")
    extras.require("draw", "matplotlib")


def rendered(figure: "Figure", format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=110)
    return content.getvalue()


def save(figure: "Figure", path: AnyPath) -> None:
    """Replaces the file only by a whole picture."""
    content = rendered(figure, Path(path).suffix.lower().removeprefix("."))
    write_together({Path(path): content})
