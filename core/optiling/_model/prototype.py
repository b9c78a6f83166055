"""An operator's prototype: its operands, attributes and legal dtypes."""

import contextlib
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from optiling._model.attributes import MAX_LIST_LENGTH, Attr
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, brief, listed, unknown
from optiling._model.formats import PLAIN_FORMATS, parse_format
from optiling._model.tensor import Tensor, as_tensor, is_dense, warn_if_strided

if TYPE_CHECKING:
    from optiling._model.call import Call

# What fills one position: a tensor, a dynamic operand's list, or nothing.
Slot = Tensor | tuple[Tensor, ...] | None
Signature = tuple[DType, ...]
# Undeclared values are axes, sizes and scalars. Reading more would slow down every call.
_FEW_VALUES = 1024


def as_list(operands: Any) -> Any:
    """Operands from an iterator or a view as a list. Anything else is left for the prototype."""
    if operands is None or isinstance(operands, list | tuple | str | bytes | Mapping | set):
        return operands
    if hasattr(operands, "shape") or not isinstance(operands, Iterable):
        return operands
    return list(itertools.islice(operands, MAX_LIST_LENGTH))


def _several(given: Any) -> Any:
    """One name stands for a list of itself, and not for its letters."""
    return [given] if isinstance(given, str | Operand) else given


def _accepted_formats(formats: Iterable[str]) -> tuple[str, ...]:
    names = tuple(map(parse_format, _several(formats)))
    return tuple(dict.fromkeys(names + PLAIN_FORMATS)) if "ND" in names else names


@frozen
class Operand:
    """An input or output that needs more than a name.

    An `optional` input may be `None`; an optional output is one that the caller may drop. A
    `dynamic` operand is a list of tensors. A `value_dependent` input must come with its values;
    with `may_read_values`, a small array brings them along but need not. A dynamic output has as
    many tensors as `length_from` says, which names a dynamic input or an integer attribute.
    With `any_format`, the tiler reads no format, so all are accepted.
    """

    name: str
    optional: bool = field(default=False, kw_only=True)
    dynamic: bool = field(default=False, kw_only=True)
    value_dependent: bool = field(default=False, kw_only=True)
    formats: tuple[str, ...] = field(default=("ND",), kw_only=True, converter=_accepted_formats)
    may_read_values: bool = field(default=False, kw_only=True)
    length_from: str | None = field(default=None, kw_only=True)
    any_format: bool = field(default=False, kw_only=True)


class Prototype:
    """What an operator takes and gives. Every call is held to it before the tiler runs.

    `dtypes` lists the legal combinations, each as the dtypes of the inputs and then of the
    outputs, or as one dtype for all. `infer_shapes(call)` returns the outputs' shapes and
    refuses inputs that do not go together; by default all operands share one shape. The outputs'
    dtypes come from `infer_dtypes(call)` if it is given. Otherwise they are those of the first
    combination that fits the inputs, or of a later one if the caller gives such outputs.

    Either function may return `None`, for all outputs or for one, where it cannot tell; the
    caller's are then taken. `formats` has a row for each row of `dtypes`, where they go together.
    """

    def __init__(
        self,
        op: str,
        *,
        inputs: Iterable[str | Operand],
        outputs: Iterable[str | Operand],
        dtypes: Iterable[str | Sequence[str]],
        attrs: Iterable[Attr] = (),
        infer_shapes: "Callable[[Call], Sequence[Any] | None] | None" = None,
        infer_dtypes: "Callable[[Call], Sequence[DType | None] | None] | None" = None,
        formats: Iterable[str | Sequence[str]] = (),
    ) -> None:
        if not (isinstance(op, str) and op.isascii() and op.isidentifier()):
            raise PluginError(f"the operator name {brief(op)} is not an identifier")
        self.op = op
        self.inputs: tuple[Operand, ...]
        self.outputs: tuple[Operand, ...]
        self.inputs, self.outputs = (
            tuple(Operand(each) if isinstance(each, str) else each for each in operands)
            for operands in (_several(inputs), _several(outputs))
        )
        self.attrs = tuple(attrs)
        signatures = list(map(self._signature, _several(dtypes)))
        self.dtypes = tuple(dict.fromkeys(signatures))
        self.formats = self._pair_formats(signatures, list(_several(formats)))
        self.infer_shapes = infer_shapes or self._one_shape
        self.infer_dtypes = infer_dtypes
        self._input_at, self._output_at, self._attr_at = (
            self._positions(named) for named in (self.inputs, self.outputs, self.attrs)
        )
        self._defaults = {a.name: None if a.required else a.convert(a.default) for a in self.attrs}
        self._attr_named = {attr.name: attr for attr in self.attrs}
        self._required_attrs = [attr for attr in self.attrs if attr.required]
        self._unset_attrs: Mapping[str, Any] | None = (
            None if self._required_attrs else MappingProxyType(self._defaults)
        )
        self._absent = (None,) * len(self.inputs)
        # The combinations that fit the `_kinds` of inputs seen so far: only legal ones get here.
        self._fitting: dict[Hashable, list[Signature]] = {}
        # The same by dtypes alone, which also serves lists and absent inputs once they are checked.
        self._by_dtypes: dict[Hashable, list[Signature]] = {}

    def __repr__(self) -> str:
        return f"<Prototype {self.op}>"

    def _signature(self, row: str | Sequence[str]) -> Signature:
        return tuple(map(DType.parse, self._row("dtypes", row)))

    def _row(self, what: str, row: str | Sequence[str]) -> Sequence[str]:
        count = len(self.inputs) + len(self.outputs)
        entries = [row] * count if isinstance(row, str) else list(row)
        if len(entries) != count:
            raise PluginError(f"{self.op}: {what} {row} need one entry for each input and output")
        return entries

    def _pair_formats(
        self, signatures: Sequence[Signature], rows: Sequence[str | Sequence[str]]
    ) -> tuple[tuple[Signature, tuple[str, ...]], ...]:
        """Each row of dtypes with its formats. An operand then accepts those of all its rows."""
        if not rows:
            return ()
        if len(rows) != len(signatures):
            raise PluginError(f"{self.op}: formats needs one row for each row of dtypes")
        parsed = [tuple(map(parse_format, self._row("formats", row))) for row in rows]
        operands = tuple(
            evolve(operand, formats=dict.fromkeys(row[at] for row in parsed))
            for at, operand in enumerate((*self.inputs, *self.outputs))
        )
        self.inputs, self.outputs = operands[: len(self.inputs)], operands[len(self.inputs) :]
        return tuple(dict.fromkeys(zip(signatures, parsed, strict=True)))

    def _positions(self, named: Sequence[Operand | Attr]) -> dict[str | int, int]:
        names = [each.name for each in named]
        if len(set(names)) != len(names):
            raise PluginError(f"{self.op}: a name stands twice in {names}")
        return {key: at for at, name in enumerate(names) for key in (name, at)}

    def _one_shape(self, call: "Call") -> Sequence[Any] | None:
        for first in call.inputs:
            if first is not None:
                break
        else:
            return None
        shape = first.shape if type(first) is Tensor else _shapes(first)
        for other in call.inputs:
            if other is not first and other is not None and _shapes(other) != shape:
                name, own = (self.inputs[call.inputs.index(each)].name for each in (other, first))
                raise TilingRefused(
                    f"input {name} has shape {_shown(other)};"
                    f" accepted: that of {own}, {_shown(first)}"
                )
        return (shape,) * len(self.outputs)

    def _coerce(self, role: str, given: Any) -> tuple[Slot, ...]:
        """The caller's inputs or outputs as tensors, one slot for each operand."""
        operands = self.inputs if role == "input" else self.outputs
        if not isinstance(given, (list, tuple)):
            raise TilingRefused(f"{role}s is {brief(given)}; accepted: a list of tensors")
        omitted = operands[len(given) :]
        if len(given) > len(operands) or (omitted and not all(each.optional for each in omitted)):
            names = listed(f"{o.name} (optional)" if o.optional else o.name for o in operands)
            raise TilingRefused(f"got {len(given)} {role}(s); accepted: {len(operands)} ({names})")
        slots = []
        for at, value in enumerate(given):
            operand = operands[at]
            try:
                slots.append(_fill(operand, value))
            except TilingRefused as error:
                raise TilingRefused(f"{role} {operand.name}: {error}") from None
        return tuple(slots) + (None,) * len(omitted)

    def _shapes_tell_all(self, inputs: Sequence[Any], outputs: Sequence[Any] | None) -> bool:
        """Whether another call with arrays of these shapes and dtypes would go the same way."""
        return all(map(_shape_tells_all, self.inputs, inputs)) and (
            outputs is None or all(map(_shape_tells_all, self.outputs, outputs))
        )

    def _narrow(
        self, role: str, slots: Sequence[Slot], rows: Sequence[Signature]
    ) -> list[Signature]:
        """The combinations among `rows` that have the dtypes of these inputs or outputs."""
        operands, first = (self.inputs, 0) if role == "input" else (self.outputs, len(self.inputs))
        fitting = list(rows)
        for at, (operand, slot) in enumerate(zip(operands, slots, strict=True), first):
            if slot is None:
                continue
            dtype = (slot if isinstance(slot, Tensor) else slot[0]).dtype
            accepted = [row[at] for row in fitting]
            if dtype not in accepted:
                anywhere = any(row[at] is dtype for row in self.dtypes)
                beside = " with these inputs and attributes" if anywhere else ""
                raise TilingRefused(
                    f"{role} {operand.name} has dtype {dtype}; accepted{beside}: {listed(accepted)}"
                )
            fitting = [row for row in fitting if row[at] is dtype]
        return fitting

    def _bind_attrs(self, given: Any) -> Mapping[str, Any]:
        if type(given) is not dict and not isinstance(given, Mapping):
            raise TilingRefused(f"attrs is {brief(given)}; accepted: values by name")
        values = self._defaults.copy()
        for name, value in given.items():
            attr = self._attr_named.get(name) or self._loose_attr(name)
            values[attr.name] = attr.convert(value)
        for attr in self._required_attrs:
            if values[attr.name] is None:
                raise TilingRefused(f"attribute {attr.name} is required")
        return MappingProxyType(values)

    def _loose_attr(self, name: object) -> Attr:
        for attr in self.attrs:
            if attr.name.lower() == str(name).strip().lower():
                return attr
        raise unknown("attribute", name, self._defaults)


def _shapes(slot: Any) -> Any:
    return slot.shape if isinstance(slot, Tensor) else [tensor.shape for tensor in slot]


def _shown(slot: Any) -> str:
    return brief(list(_shapes(slot)))


def _fill(operand: Operand, value: Any) -> Slot:
    is_list = isinstance(value, (list, tuple))
    if value is None or (is_list and not value and operand.dynamic):
        if not operand.optional:
            raise TilingRefused("it is required, but no tensor was given")
        return None
    if not operand.dynamic:
        if is_list:
            raise TilingRefused(f"got the list {brief(value)}; accepted: one tensor")
        return _one_tensor(operand, value)
    if is_list and len(value) > MAX_LIST_LENGTH:
        raise TilingRefused(f"got {len(value)} tensors; accepted: {MAX_LIST_LENGTH} at most")
    tensors = tuple(_one_tensor(operand, each) for each in (value if is_list else [value]))
    if len(dtypes := dict.fromkeys(tensor.dtype for tensor in tensors)) > 1:
        raise TilingRefused(f"its tensors are {listed(dtypes)}; accepted: one dtype for all")
    return tensors


def _reads_values(operand: Operand, tensor: Any) -> bool:
    if operand.may_read_values and math.prod(tensor.shape) <= _FEW_VALUES:
        return True
    return operand.value_dependent


def _shape_tells_all(operand: Operand, given: Any) -> bool:
    if given is None or isinstance(given, Tensor):
        return True
    if isinstance(given, (list, tuple)):
        return all(_shape_tells_all(operand, each) for each in given)
    return is_dense(given) and not _reads_values(operand, given)


def _one_tensor(operand: Operand, value: Any) -> Tensor:
    tensor = as_tensor(value, operand.value_dependent)
    if tensor is not value:
        warn_if_strided(value, operand.name)
        if tensor.const_value is None and _reads_values(operand, tensor):
            with contextlib.suppress(TilingRefused):  # such as complex values
                tensor = as_tensor(value, with_values=True)
    if (
        tensor.format not in operand.formats
        and not operand.any_format
        and tensor.format.partition(":")[0] not in operand.formats
    ):
        raise TilingRefused(f"its format is {tensor.format}; accepted: {listed(operand.formats)}")
    if operand.value_dependent and tensor.const_value is None:
        if tensor.elements:
            raise TilingRefused("the tiling depends on its values; give them as const_value")
        return Tensor(tensor.shape, tensor.dtype, ())
    return tensor
