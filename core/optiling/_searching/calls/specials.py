"""A call with special values in its inputs."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from optiling._model.tensor import Tensor, as_tensor
from optiling.sampling import Example

# An input that is this much smaller than another is spread over it, so that one NaN there would
# leave nothing to compare.
_SMALLER = 16


class Special(NamedTuple):
    """A `kind` of special values, for the inputs that hold `integers` or else for the floats."""

    kind: str
    integers: bool = False

    def added_to(self, example: Example) -> Example | None:
        """`None` if no input can take them. One with given values or a range keeps to those."""
        slots = [
            list(map(as_tensor, slot if isinstance(slot, list | tuple) else [slot]))
            for slot in example.inputs
            if slot is not None
        ]
        largest = max((t.elements for slot in slots for t in slot if self._suits(t)), default=0)

        def marked(slot: Any) -> Any:
            if isinstance(slot, list | tuple):
                return list(map(marked, slot))
            tensor = None if slot is None else as_tensor(slot)
            if tensor and self._suits(tensor) and _SMALLER * tensor.elements >= largest:
                return evolve(tensor, special=self.kind)
            return slot

        return example._replace(inputs=list(map(marked, example.inputs))) if largest else None

    def _suits(self, tensor: Tensor) -> bool:
        if tensor.const_value is not None or tensor.value_range:
            return False
        if self.integers:
            return tensor.dtype.startswith(("int", "uint"))
        return tensor.dtype in ("float16", "bfloat16", "float32", "float64", "complex64")


def specials_of(kinds: Sequence[str]) -> Iterator[Special]:
    yield from map(Special, kinds)
    yield from (Special(kind, True) for kind in kinds if kind in ("zero", "large"))
