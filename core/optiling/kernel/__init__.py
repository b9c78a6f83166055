"""The vocabulary of kernel descriptions.

A description is a function of a `Launch`. It reads like the kernel: it allocates buffers, loops
over cores and tiles, and copies.
"""

from typing import TYPE_CHECKING

from optiling._model.lazy import on_first_use
from optiling.kernel._kernel import Definition, Execution, Kernel, Subject, Tolerance

# The registry imports this package, and needs none of these.
_LATER = {
    "Buffer": "_buffer",
    "Index": "_index",
    "Launch": "_launch",
    "RoundRobin": "_dealing",
    "Runs": "_dealing",
    "Step": "_steps",
    "Steps": "_steps",
    "cut": "_steps",
}
if TYPE_CHECKING:
    from optiling.kernel._buffer import Buffer
    from optiling.kernel._dealing import RoundRobin, Runs
    from optiling.kernel._index import Index
    from optiling.kernel._launch import Launch
    from optiling.kernel._steps import Step, Steps, cut
else:
    __getattr__ = on_first_use(__name__, _LATER)

__all__ = [
    "Buffer",
    "Definition",
    "Execution",
    "Index",
    "Kernel",
    "Launch",
    "RoundRobin",
    "Runs",
    "Step",
    "Steps",
    "Subject",
    "Tolerance",
    "cut",
]
