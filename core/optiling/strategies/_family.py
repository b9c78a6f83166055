"""What the three whole strategies share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from optiling._model.call import Call, tensors_in
from optiling._model.errors import TilingRefused
from optiling._model.prototype import Operand
from optiling._model.tensor import Tensor
from optiling._registry.contexts import TilingParseContext

WORKSPACE_BYTES = 16 * 2**20

# One dtype for every operand, or those of the inputs and then of the outputs.
DTypes = Sequence[str | Sequence[str]]


class VectorCores(NamedTuple):
    """The compile info of every strategy."""

    cores: int
    ub_bytes: int


def prepare(context: TilingParseContext) -> VectorCores:
    return VectorCores(context.platform.require_vector_cores(), context.platform.ub_bytes)


def no_room(info: VectorCores) -> TilingRefused:
    return TilingRefused(f"a UB of {info.ub_bytes} bytes holds no tile")


def empty(call: Call) -> TilingRefused:
    name, tensor = next((n, t) for n, t in named_inputs(call) if not t.elements)
    return empty_input(name, tensor)


def empty_input(name: str, tensor: Tensor) -> TilingRefused:
    return TilingRefused(f"input {name} is {tensor}, which is empty; accepted: one element or more")


def named_inputs(call: Call) -> list[tuple[str, Tensor]]:
    slots = zip(call.prototype.inputs, call.inputs, strict=True)
    return [(operand.name, tensor) for operand, slot in slots for tensor in tensors_in(slot)]


def rank_too_high(name: str, shape: Sequence[int], max_rank: int) -> TilingRefused:
    return TilingRefused(f"input {name} has rank {len(shape)}; accepted: {max_rank} at most")


def not_single(name: str, tensor: Tensor) -> TilingRefused:
    return TilingRefused(f"input {name} has shape {list(tensor.shape)}; accepted: one element")


def in_any_format(operands: Iterable[str | Operand]) -> list[Operand]:
    """The operands of a rule that sees only shapes, and never a format."""
    named = (Operand(each) if isinstance(each, str) else each for each in operands)
    return [evolve(each, any_format=True) for each in named]
