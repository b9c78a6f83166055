"""What the kernel does with a tiling."""

from typing import Any

from optiling import Call
from optiling.kernel import Index, Launch, cut

from .tiling import SigmoidTilingData


def describe(launch: Launch[SigmoidTilingData]) -> None:
    data, dtype = launch.data, launch.dtype("x")
    launch.expect("the key's dtype code", launch.key, dtype.code)
    queue = launch.buffer("data queue", data.tile_length * dtype.bytes, copies=2)
    launch.buffer("ones", data.tile_length * 4)
    if dtype != "float32":
        launch.buffer("float32 copy", data.tile_length * 4)

    def walk(start: Index, length: int) -> None:
        for tile in launch.loop(cut(length, data.tile_length)):
            x = launch.read("x", start + tile.start, tile.length, queue)
            launch.write("y", start + tile.start, tile.length, queue, launch.compute(sigmoid, x))

    for core in launch.cores(0, data.former_num):
        walk(core * data.former_length, data.former_length)
    for _ in launch.cores(data.former_num):  # each further core repeats the tail
        walk(data.former_num * data.former_length, data.tail_length)


def sigmoid(x: Any, precision: str = "float32") -> Any:
    import numpy as np

    return 1 / (1 + np.exp(-x.astype(precision)))


def define(call: Call, x: Any) -> list[Any]:
    return [sigmoid(x, "float64")]
