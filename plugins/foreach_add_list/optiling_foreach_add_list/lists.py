"""What both tilers share: the legal calls, and a list's tensors as one run of elements."""

import bisect
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from optiling import Call, Operand, Prototype, Shape, Tensor, TilingRefused
from optiling.kernel import Launch
from optiling.sampling import Example, Sampler

MAX_TENSORS = 256
ALPHA_DTYPES = {"float16": "float16", "float32": "float32", "bfloat16": "float32"}

Position = tuple[int, int]  # a tensor, and an offset within it


def _infer_shapes(call: Call) -> list[list[Shape]]:
    first, second, alpha = call.dynamic_input("x1"), call.dynamic_input("x2"), call.input("alpha")
    if len(first) > MAX_TENSORS:
        raise TilingRefused(f"input x1 has {len(first)} tensors; accepted: {MAX_TENSORS} at most")
    if len(second) != len(first):
        raise TilingRefused(
            f"input x2 has {len(second)} tensors; accepted: {len(first)}, as x1 has"
        )
    for at, (x1, x2) in enumerate(zip(first, second, strict=True)):
        if x1.shape != x2.shape:
            raise TilingRefused(f"input x2[{at}] is {x2}; accepted: {x1}, as x1[{at}] is")
    if alpha.elements != 1:
        raise TilingRefused(f"input alpha is {alpha}; accepted: one element")
    return [[tensor.shape for tensor in first]]


def prototype(dtypes: Iterable[str]) -> Prototype:
    return Prototype(
        "ForeachAddList",
        inputs=[Operand("x1", dynamic=True), Operand("x2", dynamic=True), "alpha"],
        outputs=[Operand("y", dynamic=True)],
        dtypes=[(each, each, ALPHA_DTYPES.get(each, "int32"), each) for each in dtypes],
        infer_shapes=_infer_shapes,
    )


def generate(sampler: Sampler) -> Example:
    dtype, _, alpha_dtype, _ = sampler.dtypes()
    repeats, count = sampler.choice((1, 1, 1, 1, 7, 60)), sampler.integer(1, 4)
    tensors = [Tensor([sampler.extent(0, 2**34)], dtype) for _ in range(count)] * repeats
    return Example([tensors, tensors, Tensor([1], alpha_dtype)])


class Run:
    """The tensors of x1, end to end."""

    def __init__(self, call: Call) -> None:
        self.counts = [tensor.elements for tensor in call.dynamic_input("x1")]
        *self._starts, self.total = itertools.accumulate(self.counts, initial=0)

    def at(self, element: int) -> Position:
        """Where an element lies, which is never in an empty tensor."""
        tensor = bisect.bisect_right(self._starts, element) - 1
        return tensor, element - self._starts[tensor]


def core_lists(firsts: list[Position], lasts: list[Position]) -> dict[str, Any]:
    """Each core's first and last position, as the four fields that both layouts have."""
    return {
        "tensor_start_list": [tensor for tensor, _ in firsts],
        "tensor_end_list": [tensor for tensor, _ in lasts],
        "tensor_start_offset_list": [offset for _, offset in firsts],
        "tensor_end_offset_list": [offset for _, offset in lasts],
    }


def pieces(launch: Launch[Any], cores: int) -> Iterator[tuple[int, int, int]]:
    """On each core in turn, `(tensor, start, length)` for every tensor that it visits."""
    data = launch.data
    room = len(data.tensor_start_list)
    launch.expect("the number of cores with a list entry", cores, min(cores, room))
    for core in range(min(cores, room)):
        first, last = data.tensor_start_list[core], data.tensor_end_list[core]
        for _ in launch.cores(core, core + 1):
            launch.read("alpha", 0, 1, None)
            launch.expect("the last tensor", last, min(last, MAX_TENSORS - 1))
            for tensor in range(first, min(last + 1, MAX_TENSORS)):
                start = data.tensor_start_offset_list[core] if tensor == first else 0
                stop = data.tensor_data_count_list[tensor]
                stop = data.tensor_end_offset_list[core] + 1 if tensor == last else stop
                yield tensor, start, stop - start
