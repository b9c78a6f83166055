"""What the kernel does with a tiling."""

from typing import Any

from optiling import Call
from optiling.kernel import Launch, RoundRobin, cut

from .tiling import AdjacentDifferenceTilingData

WIDENING_BYTES = 64  # int64 flags are first stored as int32 further up their buffer


def describe(launch: Launch[AdjacentDifferenceTilingData]) -> None:
    data, y_size = launch.data, launch.dtype("y").bytes
    x_queue = launch.buffer("x queue", data.tiling_num * launch.dtype("x").bytes)
    y_queue = launch.buffer("y queue", data.tiling_num * y_size + WIDENING_BYTES * (y_size == 8))
    zero = launch.buffer("first flag", y_size)
    if data.total_size > 1:
        # A window has one element more than it has pairs, so neighbouring windows overlap by one.
        windows = cut(data.total_size - 1, data.tiling_num - 1)
        for (pairs,) in launch.deal(RoundRobin(windows.count, data.core_num), windows):
            x = launch.read("x", pairs.start, pairs.length + 1, x_queue)
            y = launch.compute(lambda window: window[:, 1:] != window[:, :-1], x)
            launch.write("y", pairs.start + 1, pairs.length, y_queue, y)
    if data.total_size > 0:
        for _ in launch.cores(0, 1):
            launch.write("y", 0, 1, zero, 0)


def define(call: Call, x: Any) -> list[Any]:
    import numpy as np

    changed = x.ravel() != np.roll(x.ravel(), 1)
    changed[:1] = False
    return [changed]
