"""Shipping a Python tiler as C++."""

from optiling._export.errors import NotExportable
from optiling._export.files import Exported, export, sources

__all__ = ["Exported", "NotExportable", "export", "sources"]
