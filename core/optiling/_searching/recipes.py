"""Calls made from the prototype alone, and the order in which they are worth trying."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve, frozen

from optiling._model.attributes import Attr
from optiling._model.call import tensors_in
from optiling._model.dtypes import DType
from optiling._model.prototype import Operand, Prototype, Signature, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor
from optiling._searching import conventions
from optiling._searching.conventions import RELATIONS, SERIES
from optiling._searching.forms import Form, inferred_outputs
from optiling._searching.sizes import PLAIN_SHAPES
from optiling.sampling import Example, Sampler

_ATTR_STYLES = ("by name", "image", "one")
_COMBINED_INPUTS = 3
_RANKS = (2, 1, 4, 3, 5)
_LIST_LENGTHS = (2, 1, 3)
_OUTPUT_RELATIONS = ("one", "leading", "column", "last")
ABSENT, VALUES = "absent", "values"


@frozen(kw_only=True)
class Recipe(Form):
    """A call in which each operand's shape has one of `RELATIONS` to the main shape.

    An input may also be `ABSENT`, or have `VALUES`. `outputs` count only where the prototype
    infers none. Required attributes follow their names, for all axes or for the last two as in
    an image, or they are all 1, as `attrs` says.
    `roams` varies flags and optional inputs too, and `broadcasts` stretches an input.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attrs: str = "by name"
    roams: bool = False
    broadcasts: bool = False

    def call(self, sampler: Sampler, shape: Shape) -> Example:
        prototype, row = sampler.prototype, sampler.dtypes()
        length = sampler.choice(_LIST_LENGTHS)
        stretched = sampler.integer(0, len(self.inputs) if self.broadcasts else 0) - 1
        axes = sampler.integer(1, 2 ** max(self.ranks) if self.broadcasts else 1)
        roams = sampler.integer(0, self.roams)
        formats = _formats(prototype, row)
        inputs: list[Slot] = []
        for at, (operand, relation) in enumerate(zip(prototype.inputs, self.inputs, strict=True)):
            if relation == ABSENT and roams and sampler.integer(0, 1):
                relation = _present(operand, conventions.relation_for(operand.name))
            own = shape
            if at == stretched and relation == "same" and self.inputs.count("same") > 1:
                own = tuple(1 if axes >> axis & 1 else n for axis, n in enumerate(shape))
            # With no tensor before it, `dims` is a shape to fill and not a choice of axes.
            name = "shape" if (at, operand.name) == (0, "dims") else operand.name
            tensor = _input(name, relation, own, row[at], formats[at])
            inputs.append((tensor,) * length if tensor and operand.dynamic else tensor)
        attrs = dict(self._attrs(prototype, row, shape, length))
        if roams:
            attrs |= _free_attrs(sampler)
        inferred, outputs = inferred_outputs(sampler, inputs, attrs), []
        if inferred is None:  # guessed outputs could get an illegal call past the inference
            return Example(inputs, attrs)
        for at, (operand, slot) in enumerate(zip(prototype.outputs, inferred, strict=True)):
            shapes = [tensor.shape for tensor in tensors_in(slot)]
            guessed = [RELATIONS[self.outputs[at]](shape)] * length
            dtype, format = row[len(inputs) + at], formats[len(inputs) + at]
            tensors = tuple(Tensor(each, dtype, format=format) for each in shapes or guessed)
            outputs.append(tensors if operand.dynamic else tensors[0])
        is_inferred = outputs == inferred or (prototype.infer_dtypes and None not in inferred)
        # A case's size is read from its operands, so those that exceed the inputs are spelled out.
        given, result = _size(inputs), _size(outputs)
        is_implied = is_inferred and any(inputs) and (0 < result <= given or result == given)
        return Example(inputs, attrs, None if is_implied else outputs)

    def _attrs(
        self, prototype: Prototype, row: Signature, shape: Shape, length: int
    ) -> Iterator[tuple[str, Any]]:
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
            elif attr.required:
                yield attr.name, _required_value(attr, shape, self.attrs)


def _size(slots: Sequence[Slot]) -> int:
    return max((tensor.elements for slot in slots for tensor in tensors_in(slot)), default=0)


def _required_value(attr: Attr, shape: Shape, style: str) -> Any:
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
    return {
        attr.name: values[attr.name]
        for attr in sampler.prototype.attrs
        if attr.name in values
        and (
            attr.choices
            or attr.type in (bool, float)
            or (
                attr.type is int
                and attr.name not in ("N", "num")
                and not conventions.series_for(attr.name)
                and not conventions.names_a_dtype(attr.name)
            )
        )
    }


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


def _present(operand: Operand, relation: str) -> str:
    return VALUES if operand.value_dependent else relation


def candidates(prototype: Prototype, row: Signature) -> Iterator[Recipe]:
    """Every recipe to try, the likeliest first. Several may give the same call."""
    outputs = ("same",) * len(prototype.outputs)
    relations = list(dict.fromkeys(_input_relations(prototype.inputs, row)))
    has_names = any(
        conventions.relation_for(o.name) != "same" for o in prototype.inputs[1:] if not o.optional
    )
    styles = _ATTR_STYLES if any(attr.required for attr in prototype.attrs) else _ATTR_STYLES[:1]
    # At rank 1 a `bias` has the shape of its input, which works but leaves only a single row.
    early = itertools.product(relations[: 1 + has_names], _ATTR_STYLES[:1], _RANKS[:1])
    for inputs, style, rank in (*early, *itertools.product(relations, styles, _RANKS)):
        plain = PLAIN_SHAPES[rank]
        recipe = Recipe(plain=plain, ranks=(rank,), inputs=inputs, outputs=outputs, attrs=style)
        yield recipe
        for changed in _one_changed(outputs, _OUTPUT_RELATIONS) if rank == _RANKS[0] else ():
            yield evolve(recipe, outputs=changed)


def _input_relations(operands: Sequence[Operand], row: Signature) -> Iterator[tuple[str, ...]]:
    def alike(operand: Operand, dtype: DType) -> str:
        # A tiler may read the values of an integer input without having declared that.
        is_series = dtype.startswith("int") and conventions.series_for(operand.name)
        return VALUES if is_series and operand.may_read_values else _present(operand, "same")

    def required(relations: Sequence[str]) -> tuple[str, ...]:
        return tuple(ABSENT if o.optional else r for o, r in zip(operands, relations, strict=True))

    same = tuple(map(alike, operands, row))
    named = same[:1] + tuple(
        conventions.relation_for(operand.name) if relation == "same" else relation
        for operand, relation in zip(operands[1:], same[1:], strict=True)
    )
    yield from (required(same), required(named), named, same)
    for start in (required(named), required(same)):
        for changed in _one_changed(start, (*RELATIONS, VALUES)):
            pairs = zip(operands, changed, start, strict=True)
            if all(new == old or _may_be(operand, new) for operand, new, old in pairs):
                yield changed
    for relation in RELATIONS:  # as in an optimiser or a normalisation
        yield required([*same[:1], *(_present(operand, relation) for operand in operands[1:])])
    if len(operands) <= _COMBINED_INPUTS:  # as in an outer product
        for each in itertools.product(("same", "leading", "last", "one"), repeat=len(operands)):
            yield required(list(map(_present, operands, each)))


def _may_be(operand: Operand, relation: str) -> bool:
    return operand.may_read_values if relation == VALUES else not operand.value_dependent


def _one_changed(start: tuple[str, ...], relations: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for relation, at in itertools.product(relations, reversed(range(len(start)))):
        yield (*start[:at], relation, *start[at + 1 :])
