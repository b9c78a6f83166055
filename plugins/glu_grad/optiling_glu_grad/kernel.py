"""What the kernel does with a tiling."""

from typing import Any

from optiling import BLOCK_BYTES, Call, align_up
from optiling.kernel import Index, Launch, RoundRobin, Steps

from .prototype import grid
from .tiling import KEY, GluGradTilingData


def describe(launch: Launch[GluGradTilingData]) -> None:
    data, dtype, key = launch.data, launch.dtype("self"), KEY.decode(launch.key)
    block, half = BLOCK_BYTES // dtype.bytes, data.ny
    launch.expect("the key's dtype", key["dtype"], dtype)
    launch.expect("blockSize", data.block_size, block)
    launch.expect("ny", half, lambda call: grid(call)[1])
    tile_rows = 1 if key["big"] else data.group
    nbytes = tile_rows * align_up(data.split_size, block) * dtype.bytes
    queues = launch.buffer("five queues", nbytes, copies=10)
    in_blocks = not key["big"] and half % block == 0

    def process(row: Index, rows: int, column: Index, length: int) -> None:
        copy: dict[str, Any] = {"rows": rows, "how": "blocks" if in_blocks else "exact"}
        a_start = row * 2 * half + column
        a = launch.read("self", a_start, length, queues, pitch=2 * half, **copy)
        b = launch.read("self", a_start + half, length, queues, pitch=2 * half, **copy)
        g = launch.read("grad_out", row * half + column, length, queues, pitch=half, **copy)
        for start, gradient in ((a_start, _a_gradient), (a_start + half, _b_gradient)):
            values = launch.compute(gradient, a, b, g)
            launch.write("out", start, length, queues, values, pitch=2 * half, **copy)

    def process_groups(first_core: int, stop_core: int, full_groups: int, rest: int) -> None:
        for core in launch.cores(first_core, stop_core):
            for group in launch.loop(Steps.with_rest(full_groups, data.group, rest)):
                process(core * data.num_per_core + group.start, group.length, 0, data.split_size)

    if key["big"]:
        pieces = Steps.with_rest(data.group, data.split_size, data.tail_loop_num)
        for row, piece in launch.deal(
            RoundRobin(data.loop_num, data.real_core_num), Steps(), pieces
        ):
            process(row.number, 1, piece.start, piece.length)
    else:
        full_cores = data.real_core_num - bool(data.tail_loop_num or data.last_tail_group)
        process_groups(0, full_cores, data.loop_num, data.n_last_tail_group)
        process_groups(full_cores, data.real_core_num, data.tail_loop_num, data.last_tail_group)


def _gate(b: Any, precision: str) -> Any:
    import numpy as np

    return 1 / (1 + np.exp(-b.astype(precision)))


def _a_gradient(a: Any, b: Any, g: Any) -> Any:
    return g.astype("float32") * _gate(b, "float32")


def _b_gradient(a: Any, b: Any, g: Any) -> Any:
    gate = _gate(b, "float32")
    return (1 - gate) * gate * a.astype("float32") * g.astype("float32")


def define(call: Call, grad_out: Any, x: Any) -> list[Any]:
    import numpy as np

    a, b = np.split(x.astype("float64"), 2, axis=call.attrs["dim"])
    gate, g = _gate(b, "float64"), grad_out.astype("float64")
    return [np.concatenate([g * gate, g * a * gate * (1 - gate)], axis=call.attrs["dim"])]
