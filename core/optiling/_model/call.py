"""One call of an operator, held to its prototype."""

import operator
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from optiling._model.attributes import MAX_LIST_LENGTH
from optiling._model.errors import OutputsNeeded, PluginError, TilingRefused, brief, listed
from optiling._model.formats import PLAIN_FORMATS
from optiling._model.integers import whole_number
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype, Signature, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor


class Call:
    """The operands and attributes of one call, by name or by position in the prototype.

    `inputs` has one entry for each declared input, and `attrs` one for each attribute, defaults
    included. `given_outputs` are the caller's, or `None`.
    `signature` is the call's row of the prototype's `dtypes`. Shape and dtype inference
    see all but `signature` and the inferred outputs; they see the `platform`, if there is one.
    """

    __slots__ = (
        *("_formats", "_inferred", "_shapes", "attrs", "given_outputs"),
        *("inputs", "platform", "prototype", "signature"),
    )

    def __init__(
        self,
        prototype: Prototype,
        inputs: Any,
        outputs: Any = None,
        attrs: Any = None,
        platform: Platform | None = None,
    ) -> None:
        self.prototype = prototype
        self.platform = platform
        kinds = _kinds(inputs)
        if rows := prototype._fitting.get(kinds):
            self.inputs: tuple[Slot, ...] = tuple(inputs) + prototype._absent[len(inputs) :]
        else:
            rows = self._accept_inputs(inputs, kinds)
        bound = prototype._unset_attrs
        if attrs is not None or bound is None:
            bound = prototype._bind_attrs({} if attrs is None else attrs)
        self.attrs: Mapping[str, Any] = bound
        self.given_outputs = given = None if outputs is None else self._kept_outputs(outputs)
        self._shapes = prototype.infer_shapes(self)
        if prototype.infer_dtypes and (dtypes := prototype.infer_dtypes(self)) is not None:
            rows = self._rows_with(tuple(dtypes), rows)
        if given is not None:
            rows = prototype._narrow("output", given, rows)
            self._compare_shapes(given)
        self.signature: Signature = self._row_by_format(rows) if prototype.formats else rows[0]

    def _accept_inputs(self, inputs: Any, kinds: Hashable) -> list[Signature]:
        prototype = self.prototype
        self.inputs = prototype._coerce("input", inputs)
        dtypes = tuple([slot and tensors_in(slot)[0].dtype for slot in self.inputs])
        if (rows := prototype._by_dtypes.get(dtypes)) is None:
            rows = prototype._narrow("input", self.inputs, prototype.dtypes)
            prototype._by_dtypes[dtypes] = rows
        if kinds is not None and all(map(operator.is_, inputs, self.inputs)):
            prototype._fitting[kinds] = rows
        return rows

    def _kept_outputs(self, outputs: Any) -> tuple[Slot, ...]:
        # CANN's callers drop an output by giving it no elements.
        return tuple(
            None if operand.optional and isinstance(slot, Tensor) and not slot.elements else slot
            for operand, slot in zip(
                self.prototype.outputs, self.prototype._coerce("output", outputs), strict=True
            )
        )

    def _rows_with(self, dtypes: tuple[Any, ...], rows: list[Signature]) -> list[Signature]:
        count = len(self.inputs)
        for row in rows:
            if row[count:] == dtypes:
                return [row, *(other for other in rows if other[count:] == dtypes)]
        fitting = [
            row
            for row in rows
            if all(dtype in (None, own) for dtype, own in zip(dtypes, row[count:], strict=True))
        ]
        if fitting:
            return fitting
        accepted = " or ".join(dict.fromkeys(listed(row[count:]) for row in rows))
        raise TilingRefused(f"the attributes ask for {listed(dtypes)} output; accepted: {accepted}")

    def _row_by_format(self, rows: list[Signature]) -> Signature:
        slots = (*self.inputs, *(self.given_outputs or ()))
        given = [{t.format.partition(":")[0] for t in tensors_in(slot)} for slot in slots]
        paired = [pair for pair in self.prototype.formats if pair[0] in rows]
        for signature, formats in paired:
            if all(
                used <= set(PLAIN_FORMATS if name == "ND" else [name.partition(":")[0]])
                for used, name in zip(given, formats, strict=False)
            ):
                self._formats = formats[len(self.inputs) :]
                return signature
        accepted = " or ".join(f"({', '.join(formats[: len(given)])})" for _, formats in paired)
        shown = ", ".join("+".join(sorted(used)) or "none" for used in given)
        raise TilingRefused(f"the formats are ({shown}); accepted with these dtypes: {accepted}")

    def _compare_shapes(self, given: Sequence[Slot]) -> None:
        if self._shapes is None:
            return
        for operand, slot, inferred in zip(
            self.prototype.outputs, given, self._shapes, strict=True
        ):
            if slot is None or inferred is None:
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
        return self.given_outputs is None or self.given_outputs[at] is not None

    def output_count(self, key: str | int) -> int:
        """How many tensors an output has: as given, or as its `length_from` declares."""
        at = self._at(self.prototype._output_at, key, "output")
        operand = self.prototype.outputs[at]
        if self.given_outputs is not None:
            return len(tensors_in(self.given_outputs[at]))
        if not operand.dynamic:
            return 1
        if operand.length_from is None:
            raise self._needed(at)
        if operand.length_from in self.attrs:
            what = f"attribute {operand.length_from}"
            return whole_number(self.attrs[operand.length_from], what, 0, MAX_LIST_LENGTH)
        return len(self.dynamic_input(operand.length_from))

    def output_shape(self, key: str | int) -> Shape:
        """The inferred shape of an output, without the cost of building its `Tensor`."""
        try:
            return tuple(self._shapes[self.prototype._output_at[key]])  # type: ignore[index]
        except KeyError:
            raise self._no_such("output", key, self.prototype._output_at) from None
        except TypeError:  # it is not inferred
            return self.output(key).shape

    def output(self, key: str | int) -> Tensor:
        """An output that is one tensor, as given or as inferred."""
        slot = self.outputs[self._at(self.prototype._output_at, key, "output")]
        if not isinstance(slot, Tensor):
            raise PluginError(f"output {key!r} is dropped or dynamic; read it from `outputs`")
        return slot

    @property
    def outputs(self) -> tuple[Slot, ...]:
        """One entry for each declared output: a tensor, a tuple of them, or `None` if dropped."""
        if self.given_outputs is not None:
            return self.given_outputs
        if not hasattr(self, "_inferred"):
            self._inferred = tuple(map(self._inferred_output, range(len(self.prototype.outputs))))
        return self._inferred

    def _inferred_output(self, at: int) -> Slot:
        if self._shapes is None or (shape := self._shapes[at]) is None:
            raise self._needed(at)
        dtype = self.signature[len(self.inputs) + at]
        format = self._formats[at] if self.prototype.formats else "ND"
        if self.prototype.outputs[at].dynamic:
            return tuple(Tensor(each, dtype, format=format) for each in shape)
        return Tensor(shape, dtype, format=format)

    def _needed(self, at: int) -> OutputsNeeded:
        names = listed(operand.name for operand in self.prototype.outputs)
        return OutputsNeeded(
            f"output {self.prototype.outputs[at].name} cannot be inferred; give the outputs"
            f" ({names}), on the command line with --output TENSOR for each"
        )


def _kinds(inputs: Any) -> Hashable:
    """All that a prototype checks of a list of single `Tensor`s; `None` for any other inputs."""
    if type(inputs) is not list and type(inputs) is not tuple:
        return None
    kinds: tuple[Hashable, ...] = ()
    for each in inputs:
        if type(each) is Tensor:
            kinds += each._kind
        elif each is None:
            kinds += (None,)
        else:
            return None
    return kinds


def tensors_in(slot: Slot) -> tuple[Tensor, ...]:
    """The tensors that fill one position of a prototype: none, one or several."""
    return (slot,) if isinstance(slot, Tensor) else slot or ()


def _shown(shapes: Sequence[Sequence[int]]) -> str:
    lists = [list(shape) for shape in shapes]
    return brief(lists[0] if len(lists) == 1 else lists)
