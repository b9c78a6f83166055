"""The vocabulary of kernel descriptions.

A description is a function of a `Launch`. It reads like the kernel: it allocates buffers, loops
over cores and tiles, and copies.
"""

from optiling.kernel._buffer import Buffer
from optiling.kernel._dealing import RoundRobin, Runs
from optiling.kernel._index import Index
from optiling.kernel._kernel import Definition, Execution, Kernel, Subject
from optiling.kernel._launch import Launch
from optiling.kernel._steps import Step, Steps, cut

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
    "cut",
]
