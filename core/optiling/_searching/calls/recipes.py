"""Calls made from the prototype alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from attrs import frozen

from optiling._model.attributes import Attr
from optiling._model.call import tensors_in
from optiling._model.dtypes import DType
from optiling._model.prototype import Operand, Prototype, Signature, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor
from optiling._searching.calls import conventions
from optiling._searching.calls.conventions import OUTPUT_RELATIONS, RELATIONS, SERIES
from optiling._searching.calls.forms import Form, inferred_outputs
from optiling.sampling import Example, Sampler

ABSENT, VALUES = "absent", "values"
# Required attributes follow their names, for all axes or for the last two, or they are all 1.
# "Filled" is by name, and also gives the optional attributes that have no default.
AttrStyle = Literal["by name", "image", "one", "filled"]
_LIST_LENGTHS = (2, 1, 3)


class _Draft(NamedTuple):
    """What all operands of one call share: `length` is that of each list of tensors."""

    shape: Shape
    row: Signature
    formats: Sequence[str]
    length: int


@frozen(kw_only=True)
class Recipe(Form):
    """A call in which each operand's shape has one of `RELATIONS` to the main shape.

    An input may also be `ABSENT`, or have `VALUES`. `outputs` count only where the prototype
    infers none. `roams` varies flags and optional inputs too, and `broadcasts` stretches an input.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attr_style: AttrStyle = "by name"
    roams: bool = False
    broadcasts: bool = False

    def call(self, sampler: Sampler, shape: Shape) -> Example:
        prototype, row = sampler.prototype, sampler.dtypes()
        draft = _Draft(shape, row, _formats(prototype, row), sampler.choice(_LIST_LENGTHS))
        roams = bool(sampler.integer(0, self.roams))
        inputs = list(self._inputs(sampler, draft, roams))
        attrs = dict(self._attrs(prototype, draft)) | (_free_attrs(sampler) if roams else {})
        inferred = inferred_outputs(sampler, inputs, attrs)
        if inferred is None:  # guessed outputs could get an illegal call past the inference
            return Example(inputs, attrs)
        outputs = list(self._outputs(prototype, draft, inferred))
        is_inferred = outputs == inferred or (prototype.infer_dtypes and None not in inferred)
        # A case's size is read from its operands, so those that exceed the inputs are spelled out.
        given, result = _size(inputs), _size(outputs)
        is_implied = is_inferred and any(inputs) and (0 < result <= given or result == given)
        return Example(inputs, attrs, None if is_implied else outputs)

    def _inputs(self, sampler: Sampler, draft: _Draft, roams: bool) -> Iterator[Slot]:
        broadcasts = self.broadcasts and self.inputs.count("same") > 1
        stretched = sampler.choice([None, *range(len(self.inputs) * broadcasts)])
        axes = sampler.integer(1, 2 ** max(self.ranks) if broadcasts else 1)  # a bit for each
        for at, operand in enumerate(sampler.prototype.inputs):
            relation, shape = self.inputs[at], draft.shape
            if relation == ABSENT and roams and sampler.integer(0, 1):
                relation = when_present(operand, conventions.relation_for(operand.name))
            if at == stretched and relation == "same":
                shape = tuple(1 if axes >> axis & 1 else n for axis, n in enumerate(shape))
            # With no tensor before it, `dims` is a shape to fill and not a choice of axes.
            name = "shape" if (at, operand.name) == (0, "dims") else operand.name
            tensor = _input(name, relation, shape, draft.row[at], draft.formats[at])
            yield (tensor,) * draft.length if tensor and operand.dynamic else tensor

    def _outputs(
        self, prototype: Prototype, draft: _Draft, inferred: Sequence[Slot]
    ) -> Iterator[Slot]:
        """The outputs in the row's dtypes, at the inferred shapes or else at guessed ones."""
        described = zip(prototype.outputs, self.outputs, inferred, strict=True)
        for at, (operand, relation, slot) in enumerate(described, len(prototype.inputs)):
            shapes = [tensor.shape for tensor in tensors_in(slot)]
            shapes = shapes or [OUTPUT_RELATIONS[relation](draft.shape)] * draft.length
            tensors = tuple(Tensor(s, draft.row[at], format=draft.formats[at]) for s in shapes)
            yield tensors if operand.dynamic else tensors[0]

    def _attrs(self, prototype: Prototype, draft: _Draft) -> Iterator[tuple[str, Any]]:
        shape, row, _, length = draft
        count = len(prototype.inputs)
        output_is_chosen = sum(other[:count] == row[:count] for other in prototype.dtypes) > 1
        for attr in prototype.attrs:
            is_dtype = attr.type is DType or (
                attr.type is int and conventions.names_a_dtype(attr.name)
            )
            if is_dtype and prototype.outputs and (attr.required or output_is_chosen):
                yield attr.name, row[count] if attr.type is DType else row[count].code
            elif attr.type is int and attr.name == "N" and any(o.dynamic for o in prototype.inputs):
                yield attr.name, length
            elif attr.type is int and attr.name in ("num", "steps") and not prototype.inputs:
                yield attr.name, math.prod(shape)
            elif attr.required or (self.attr_style == "filled" and attr.default is None):
                yield attr.name, _required_value(attr, shape, self.attr_style)


def _size(slots: Sequence[Slot]) -> int:
    return max((tensor.elements for slot in slots for tensor in tensors_in(slot)), default=0)


def _required_value(attr: Attr, shape: Shape, style: AttrStyle) -> Any:
    if attr.choices:
        return attr.choices[0]
    series = conventions.series_for(attr.name) if style != "one" else None
    numbers = SERIES[series or "one"](
        shape[-2:] if style == "image" and series != "axis" else shape
    )
    values = {
        int: numbers[-1] if numbers else 1,
        list[int]: numbers,
        list[list[int]]: [[0, 0]] * len(shape) if series == "pads" else [numbers],
        str: conventions.text_for(attr.name),
        bool: False,
        list[bool]: [False],
    }
    return values.get(attr.type, 1)


def _free_attrs(sampler: Sampler) -> dict[str, Any]:
    """Fresh values for the attributes that nothing ties to the shapes or dtypes."""
    values = sampler.attrs()
    free = (attr.name for attr in sampler.prototype.attrs if _is_free(attr))
    return {name: values[name] for name in free if name in values}


def _is_free(attr: Attr) -> bool:
    if attr.choices or attr.type is not int:
        return bool(attr.choices) or attr.type in (bool, float)
    name = attr.name
    return not (
        name in ("N", "num") or conventions.series_for(name) or conventions.names_a_dtype(name)
    )


def _formats(prototype: Prototype, row: Signature) -> Sequence[str]:
    """The plainest formats that go with these dtypes."""
    operands = (*prototype.inputs, *prototype.outputs)
    paired = [formats for signature, formats in prototype.formats if signature == row]
    each = ["ND" if "ND" in operand.formats else operand.formats[0] for operand in operands]
    return max(paired, key=lambda formats: formats.count("ND")) if paired else each


def _input(name: str, relation: str, shape: Shape, dtype: DType, format: str) -> Tensor | None:
    if relation == ABSENT:
        return None
    if relation != VALUES:
        return Tensor(RELATIONS[relation](shape), dtype, format=format)
    series = conventions.series_for(name) or "one"
    values = [math.prod(shape)] if name == "num" else SERIES[series](shape)
    return Tensor((len(shape), 2) if series == "pads" else (len(values),), dtype, values)


def when_present(operand: Operand, relation: str) -> str:
    """The relation, unless the input must come with its values."""
    return VALUES if operand.value_dependent else relation
