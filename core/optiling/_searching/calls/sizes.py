"""How large a case is, and the shapes that every guessed call is tried at."""

from collections.abc import Iterator
from typing import Literal

from optiling._model.platform import Platform
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor, as_tensor
from optiling.sampling import Example

Shapes = Literal["ordinary", "special", "empty", "huge"]
SHAPES: tuple[Shapes, ...] = ("ordinary", "special", "empty", "huge")
HUGE_BYTES = 2**31
# Well past 2^32, since a core's offset wraps later than the total does.
HUGE_ELEMENTS = 9 * 2**29
_HUGE_ROW = 4096
# Aligned, and with no extent twice. A failure shrinks towards the earlier ranks.
PLAIN_SHAPES: dict[int, Shape] = {
    1: (24576,),
    2: (96, 256),
    3: (4, 24, 256),
    4: (2, 16, 24, 32),
    5: (2, 4, 8, 12, 32),
    0: (),
}


def tensors_of(example: Example) -> Iterator[Tensor]:
    for slot in (*example.inputs, *(example.outputs or ())):
        if slot is not None:
            yield from map(as_tensor, slot if isinstance(slot, list | tuple) else [slot])


def is_same(first: Example, second: Example) -> bool:
    def absent(example: Example) -> list[bool]:
        return [slot is None for slot in (*example.inputs, *(example.outputs or ()))]

    return (
        list(tensors_of(first)) == list(tensors_of(second))
        and absent(first) == absent(second)
        and repr(first.attrs) == repr(second.attrs)
    )


def elements_of(example: Example) -> int:
    """The elements of the largest operand."""
    return max((tensor.elements for tensor in tensors_of(example)), default=0)


def shapes_of(example: Example) -> Shapes:
    # An empty list of axes does not make a case empty, unless such lists are all that it has.
    tensors = list(tensors_of(example))
    data = [tensor for tensor in tensors if tensor.const_value is None] or tensors
    if any(tensor.elements == 0 for tensor in data):
        return "empty"
    if any(tensor.elements * tensor.dtype.bits >= 8 * HUGE_BYTES for tensor in data):
        return "huge"
    return "special" if any(tensor.special for tensor in data) else "ordinary"


def telling_shapes(rank: int, platform: Platform) -> list[Shape]:
    """The shapes at which real tilers and kernels most often fail."""
    cores = max(platform.vector_cores, 1)
    matrices = (
        (1, 1),
        (0, 256),
        (max(cores // 8, 1), 256),  # fewer rows than cores
        (3, 17),
        (2 * cores + 1, 333),
        (4100, 40),  # more rows than one copy has bursts
        (2, platform.ub_bytes + 8),  # a row longer than the UB
        (1024, 1024),  # full tiles
        (2053, 1031),  # full tiles, and a ragged one
    )
    return [_with_rank(rank, *matrix) for matrix in matrices] if rank else []


def huge_shape(rank: int) -> Shape:
    return _with_rank(rank, HUGE_ELEMENTS // _HUGE_ROW, _HUGE_ROW)


def _with_rank(rank: int, rows: int, columns: int) -> Shape:
    return (rows * columns,) if rank == 1 else (*[1] * (rank - 2), rows, columns)
