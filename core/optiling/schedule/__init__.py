"""What a kernel does in one launch, as a value, and the rules that judge it.

Reading a description gives a `Schedule`, and so does tracing a kernel. Anyone may build one.
"""

import importlib
from typing import TYPE_CHECKING, Any

from optiling.schedule._family import (
    Allocation,
    Choice,
    Dealing,
    Family,
    Loop,
    Region,
    regions_of,
)
from optiling.schedule._findings import RULES, Site, Waiver

# Every plugin imports this package, and tiling needs none of these.
_LATER = {
    "Indices": "_schedule",
    "Schedule": "_schedule",
    "Thresholds": "_traffic",
    "Traffic": "_traffic",
    "VectorUse": "_schedule",
    "judge": "_judge",
    "user_workspace_bytes": "_limits",
}
if TYPE_CHECKING:
    from optiling.schedule._judge import judge
    from optiling.schedule._limits import user_workspace_bytes
    from optiling.schedule._schedule import Indices, Schedule, VectorUse
    from optiling.schedule._traffic import Thresholds, Traffic
else:

    def __getattr__(name: str) -> Any:
        if name not in _LATER:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LATER[name]}"), name)


__all__ = [
    "RULES",
    "Allocation",
    "Choice",
    "Dealing",
    "Family",
    "Indices",
    "Loop",
    "Region",
    "Schedule",
    "Site",
    "Thresholds",
    "Traffic",
    "VectorUse",
    "Waiver",
    "judge",
    "regions_of",
    "user_workspace_bytes",
]
