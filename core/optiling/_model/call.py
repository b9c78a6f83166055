"""One call of an operator, held to its prototype."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, brief, listed
from optiling._model.prototype import Prototype, Signature, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor


class Call:
    """The operands and attributes of one call, by name or by position in the prototype.

    `inputs` has one entry for each declared input, and `attrs` one for each attribute, defaults
    included. `signature` is the call's row of the prototype's `dtypes`. Shape and dtype inference
    see all but `signature` and the outputs.
    """

    __slots__ = ("_given", "_shapes", "attrs", "inputs", "prototype", "signature")

    def __init__(
        self, prototype: Prototype, inputs: Any, outputs: Any = None, attrs: Any = None
    ) -> None:
        self.prototype = prototype
        try:
            kinds: tuple[Hashable, ...] = ()
            for tensor in inputs[:]:  # the slice turns away iterators, which looping would use up
                kinds += tensor._kind
            rows = prototype._fitting[kinds]
            self.inputs: tuple[Slot, ...] = tuple(inputs)
        except (AttributeError, LookupError, TypeError):
            rows = self._accept_inputs(inputs)
        bound = prototype._unset_attrs
        if attrs is not None or bound is None:
            bound = prototype._bind_attrs({} if attrs is None else attrs)
        self.attrs: Mapping[str, Any] = bound
        self._given = None if outputs is None else self._kept_outputs(outputs)
        self._shapes = prototype.infer_shapes(self)
        if prototype.infer_dtypes:
            rows = self._rows_with(tuple(prototype.infer_dtypes(self)), rows)
        if self._given is not None:
            rows = prototype._narrow("output", self._given, rows)
            self._compare_shapes(self._given)
        self.signature: Signature = rows[0]

    def _accept_inputs(self, inputs: Any) -> list[Signature]:
        prototype = self.prototype
        self.inputs = prototype._coerce("input", inputs)
        rows = prototype._narrow("input", self.inputs, prototype.dtypes)
        tensors = [slot for slot in self.inputs if isinstance(slot, Tensor)]
        if len(tensors) == len(self.inputs):
            prototype._fitting[tuple(tensor._kind[0] for tensor in tensors)] = rows
        return rows

    def _kept_outputs(self, outputs: Any) -> tuple[Slot, ...]:
        # CANN's callers drop an output by giving it no elements.
        return tuple(
            None if operand.optional and isinstance(slot, Tensor) and not slot.elements else slot
            for operand, slot in zip(
                self.prototype.outputs, self.prototype._coerce("output", outputs), strict=True
            )
        )

    def _rows_with(self, dtypes: tuple[DType, ...], rows: list[Signature]) -> list[Signature]:
        count = len(self.inputs)
        for row in rows:
            if row[count:] == dtypes:
                return [row]
        accepted = " or ".join(dict.fromkeys(listed(row[count:]) for row in rows))
        raise TilingRefused(f"the attributes ask for {listed(dtypes)} output; accepted: {accepted}")

    def _compare_shapes(self, given: Sequence[Slot]) -> None:
        for operand, slot, inferred in zip(
            self.prototype.outputs, given, self._shapes, strict=True
        ):
            if slot is None:
                continue
            shapes = [slot.shape] if isinstance(slot, Tensor) else [each.shape for each in slot]
            wanted = inferred if operand.dynamic else [inferred]
            # A scalar and [1] are the same memory, and CANN's callers write either.
            if [shape or (1,) for shape in shapes] != [tuple(shape) or (1,) for shape in wanted]:
                raise TilingRefused(
                    f"output {operand.name} has shape {_shown(shapes)};"
                    f" accepted: the inferred {_shown(wanted)}"
                )

    def _no_such(self, role: str, key: object, positions: Mapping[str | int, int]) -> PluginError:
        names = listed(name for name in positions if isinstance(name, str))
        return PluginError(f"{self.prototype.op} has no {role} {key!r}; it has {names}")

    def _at(self, positions: Mapping[str | int, int], key: str | int, role: str) -> int:
        if key not in positions:
            raise self._no_such(role, key, positions)
        return positions[key]

    def input(self, key: str | int) -> Tensor:
        """A required input."""
        try:
            slot = self.inputs[self.prototype._input_at[key]]
        except KeyError:
            raise self._no_such("input", key, self.prototype._input_at) from None
        if type(slot) is not Tensor and not isinstance(slot, Tensor):
            raise PluginError(f"input {key!r} needs optional_input() or dynamic_input()")
        return slot

    def optional_input(self, key: str | int) -> Tensor | None:
        """An optional input, or `None` if it is absent."""
        absent = self.inputs[self._at(self.prototype._input_at, key, "input")] is None
        return None if absent else self.input(key)

    def dynamic_input(self, key: str | int) -> tuple[Tensor, ...]:
        """The tensors of a dynamic input."""
        return tensors_in(self.inputs[self._at(self.prototype._input_at, key, "input")])

    def attr(self, key: str | int) -> Any:
        """An attribute's value, or its default."""
        at = self._at(self.prototype._attr_at, key, "attribute")
        return self.attrs[self.prototype.attrs[at].name]

    def wants(self, key: str | int) -> bool:
        """Whether an output is to be written: false for an optional one that was dropped."""
        at = self._at(self.prototype._output_at, key, "output")
        return self._given is None or self._given[at] is not None

    def output_shape(self, key: str | int) -> Shape:
        """The inferred shape of an output, without the cost of building its `Tensor`."""
        try:
            return tuple(self._shapes[self.prototype._output_at[key]])
        except KeyError:
            raise self._no_such("output", key, self.prototype._output_at) from None

    def output(self, key: str | int) -> Tensor:
        """An output that is one tensor, as given or as inferred."""
        slot = self.outputs[self._at(self.prototype._output_at, key, "output")]
        if not isinstance(slot, Tensor):
            raise PluginError(f"output {key!r} is dropped or dynamic; read it from `outputs`")
        return slot

    @property
    def outputs(self) -> tuple[Slot, ...]:
        """One entry for each declared output: a tensor, a tuple of them, or `None` if dropped."""
        if self._given is None:
            dtypes = self.signature[len(self.inputs) :]
            self._given = tuple(
                tuple(Tensor(each, dtype) for each in shape) if o.dynamic else Tensor(shape, dtype)
                for o, shape, dtype in zip(
                    self.prototype.outputs, self._shapes, dtypes, strict=True
                )
            )
        return self._given


def tensors_in(slot: Slot) -> tuple[Tensor, ...]:
    """The tensors that fill one position of a prototype: none, one or several."""
    return (slot,) if isinstance(slot, Tensor) else slot or ()


def _shown(shapes: Sequence[Sequence[int]]) -> str:
    lists = [list(shape) for shape in shapes]
    return brief(lists[0] if len(lists) == 1 else lists)
