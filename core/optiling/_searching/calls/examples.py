"""Varying the shapes of an example, while keeping what it shows of how they go together."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from attrs import frozen

from optiling._model.attributes import Attr
from optiling._model.call import tensors_in
from optiling._model.errors import TilingRefused
from optiling._model.prototype import Operand, Prototype, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor
from optiling._searching.calls.conventions import series_for
from optiling._searching.calls.forms import Form, inferred_outputs
from optiling.sampling import Example, Sampler

# An extent as a factor times the product of smaller extents.
Term = tuple[int, tuple[int, ...]]


@frozen(kw_only=True)
class Verbatim(Form):
    """An example that is not varied, because it does not fit the prototype."""

    example: Example

    def call(self, sampler: Sampler, shape: Shape) -> Example:
        return self.example


@frozen(kw_only=True)
class Pattern(Form):
    """An example whose free extents are `plain`. Those in `terms` follow them; the rest stay."""

    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...] | None
    attrs: dict[str, Any]
    terms: dict[int, Term]

    def call(self, sampler: Sampler, shape: Shape) -> Example:
        if shape == self.plain:
            return Example(self.inputs, self.attrs, self.outputs)
        free = dict(zip(self.plain, shape, strict=True))

        def follow(extent: int) -> int:
            if extent in self.terms:
                factor, parts = self.terms[extent]
                return factor * math.prod(map(follow, parts))
            return free.get(extent, extent)

        prototype = sampler.prototype
        inputs = _varied(prototype.inputs, self.inputs, follow)
        attrs = {
            name: _followed(value, follow) if series_for(name) == "extents" else value
            for name, value in self.attrs.items()
        }
        if self.outputs is None:
            return Example(inputs, attrs)
        outputs = _varied(prototype.outputs, self.outputs, follow)
        inferred = inferred_outputs(sampler, inputs, attrs)
        if inferred is None:
            # If inference takes the example, then this variation of it is illegal.
            is_illegal = inferred_outputs(sampler, self.inputs, self.attrs) is not None
            return Example(inputs, attrs, None if is_illegal else outputs)
        return Example(inputs, attrs, list(map(_reshaped, outputs, inferred)))


def form_of(example: Example, prototype: Prototype) -> Form:
    try:
        inputs = prototype._coerce("input", example.inputs)
        outputs = None if example.outputs is None else prototype._coerce("output", example.outputs)
        bound = prototype._bind_attrs(example.attrs or {})
    except TilingRefused:
        return Verbatim(plain=(), ranks=(0,), example=example)
    given = {str(name).strip().lower() for name in example.attrs or ()}
    attrs = {name: value for name, value in bound.items() if name.lower() in given}
    tensors = sorted(_tensors(inputs), key=lambda tensor: tensor.elements)
    shapes = [tensor.shape for tensor in tensors if _may_vary(tensor)]
    results = [tensor.shape for tensor in _tensors(outputs or ())]
    terms = _terms(shapes, results)
    fixed = {*_stated(prototype.attrs, bound), *_unexplained(shapes, results, terms)}
    fixed |= {extent for t in tensors if t.ori_shape != t.shape for extent in t.shape}
    for extent in sorted(terms, reverse=True):
        fixed.update(terms[extent][1] if extent in fixed else ())
    # The largest input's extents come last, where the sweep puts its rows and columns.
    last_first = dict.fromkeys(extent for shape in shapes[::-1] for extent in shape[::-1])
    plain = tuple(e for e in reversed(last_first) if e > 1 and e not in terms and e not in fixed)
    return Pattern(
        plain=plain, ranks=(len(plain),), inputs=inputs, outputs=outputs, attrs=attrs, terms=terms
    )


def _tensors(slots: Sequence[Slot]) -> list[Tensor]:
    return [tensor for slot in slots for tensor in tensors_in(slot)]


def _may_vary(tensor: Tensor) -> bool:
    return tensor.const_value is None and tensor.ori_shape == tensor.shape


def _terms(inputs: Sequence[Shape], outputs: Sequence[Shape]) -> dict[int, Term]:
    """Extents that are a multiple of another operand's on that axis, or a product of its axes."""
    terms: dict[int, Term] = {}
    for source, target in itertools.product(dict.fromkeys(inputs), dict.fromkeys(inputs)):
        if len(source) == len(target):
            for small, large in zip(source, target, strict=True):
                if 1 < small < large and large % small == 0:
                    terms.setdefault(large, (large // small, (small,)))
    extents = {extent for shape in (*inputs, *outputs) for extent in shape}
    for source in dict.fromkeys(inputs):
        for start, stop in itertools.combinations(range(len(source) + 1), 2):
            run = tuple(extent for extent in source[start:stop] if extent > 1)
            if len(run) > 1 and math.prod(run) in extents - set(source):
                terms[math.prod(run)] = (1, run)
    return terms


def _stated(attrs: Sequence[Attr], values: Mapping[str, Any]) -> Iterator[int]:
    """The numbers in attributes, such as a count of groups, that an extent may have to equal."""
    for attr in attrs:
        if attr.type in (int, list[int]) and series_for(attr.name) not in ("axis", "extents"):
            yield from [values[attr.name]] if attr.type is int else values[attr.name] or ()


def _unexplained(
    inputs: Sequence[Shape], outputs: Sequence[Shape], terms: Mapping[int, Term]
) -> Iterator[int]:
    """The inputs' extents on each axis where an output has an extent that none of them gives."""
    known = {0, 1, *terms, *itertools.chain(*inputs)}
    for result, shape in itertools.product(outputs, inputs):
        for theirs, ours in zip(reversed(result), reversed(shape), strict=False):
            if theirs not in known:
                yield ours


def _followed(value: Any, follow: Callable[[int], int]) -> Any:
    if isinstance(value, tuple):
        return [_followed(each, follow) for each in value]
    return follow(value) if type(value) is int else value


def _varied(
    operands: Sequence[Operand], slots: Sequence[Slot], follow: Callable[[int], int]
) -> list[Slot]:
    def varied(name: str, tensor: Tensor) -> Tensor:
        if _may_vary(tensor):
            return _with_shape(tensor, tuple(map(follow, tensor.shape)))
        if tensor.const_value is not None and series_for(name) == "extents":
            return Tensor(tensor.shape, tensor.dtype, _followed(tensor.const_value, follow))
        return tensor

    return [
        varied(operand.name, slot)
        if isinstance(slot, Tensor)
        else slot and tuple(varied(operand.name, tensor) for tensor in slot)
        for operand, slot in zip(operands, slots, strict=True)
    ]


def _reshaped(slot: Slot, inferred: Slot) -> Slot:
    """The example's output, with its dtype and format, at the inferred shape if there is one."""
    if inferred is None:
        return slot
    pairs = zip(tensors_in(slot), tensors_in(inferred), strict=False)
    tensors = tuple(_with_shape(tensor, like.shape) for tensor, like in pairs)
    return tensors[0] if tensors and isinstance(slot, Tensor) else tensors or None


def _with_shape(tensor: Tensor, shape: Shape) -> Tensor:
    return Tensor(shape, tensor.dtype, format=tensor.format, ori_format=tensor.ori_format)
