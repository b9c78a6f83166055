"""Builds unmodified Ascend C projects with the host's C++ compiler, and loads them."""

import importlib
from typing import TYPE_CHECKING, Any

# The loader is imported by every command that has a path, and most need none of these.
_LATER = {"Entry": "launch", "Launch": "launch", "TensorList": "launch", "load_entry": "entries"}
__all__ = ["Entry", "Launch", "TensorList", "load_entry"]

if TYPE_CHECKING:
    from optiling_ascendc.kernel.entries import load_entry
    from optiling_ascendc.kernel.launch import Entry, Launch, TensorList


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.kernel.{_LATER[name]}"), name)
