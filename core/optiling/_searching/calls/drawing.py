"""Drawing a call from patterns, as a generator does: with no other choices than a sampler's."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from optiling._model.attributes import MAX_LIST_LENGTH, Attr
from optiling._model.call import Call, tensors_in
from optiling._model.dtypes import DType
from optiling._model.errors import OutputsNeeded, PluginError, TilingRefused
from optiling._model.platform import Platform
from optiling._model.prototype import Operand, Prototype, Signature, Slot
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor
from optiling._registry.hooks import blaming
from optiling._searching.calls.contents import filled
from optiling._searching.calls.expressions import Sizes, value_of
from optiling._searching.calls.pattern import Dims, Pattern, TensorPattern, holds_integers
from optiling.sampling import _MAX_ELEMENTS, Example, Sampler

Script = tuple[int, ...]


@frozen
class Patterns:
    """Some patterns, such as one for each rank. A failure shrinks towards the earlier ones.

    The choices are the pattern, its sizes, the row of dtypes, and then all others. Zeros for
    those give the plain call.
    """

    each: tuple[Pattern, ...]
    usual_at: int = 0

    @property
    def usual(self) -> Pattern:
        return self.each[self.usual_at]

    def generate(self, sampler: Sampler) -> Example:
        pattern, sizes = sampler.choice(self.each), dict[str, int]()
        room = max(_MAX_ELEMENTS, math.prod(filter(None, pattern.start.values())))
        for name in pattern.names:
            low, high = (value_of(bound, sizes) for bound in pattern.bounds(name))
            if low > high:
                raise TilingRefused(f"{name} has no size from {low} to {high}")
            if not pattern.is_free(name):
                sizes[name] = low
            elif name in pattern.counts:
                sizes[name] = sampler.integer(low, high)
            else:
                sizes[name] = sampler.extent(low, max(min(high, room), low))
                room //= max(sizes[name], 1)
        for _ in range(self._unused(pattern)):
            sampler.extent(0, room)
        return _Drawing(pattern, sampler, sizes, sampler.dtypes()).example()

    def script(self, wanted: Sizes | None = None, row: int = 0) -> Script:
        """The choices that give the usual pattern's plain call, at these sizes and this row."""
        pattern = self.usual
        sizes = [size for name, size in pattern.sizes(wanted).items() if pattern.is_free(name)]
        return (self.usual_at, *sizes, *[1] * self._unused(pattern), row)

    def _unused(self, pattern: Pattern) -> int:
        """All make as many choices, so that another pattern does not shift the later ones."""
        return max(len(each.axes) for each in self.each) - len(pattern.axes)


def plain_call(
    pattern: Pattern, platform: Platform, row: Signature, wanted: Sizes | None = None
) -> Example:
    """The call with every choice at its first option."""
    sampler = Sampler(pattern.prototype, platform, ())
    return _Drawing(pattern, sampler, pattern.sizes(wanted), row).example()


def inferred_outputs(
    prototype: Prototype, platform: Platform, inputs: Sequence[Any], attrs: Mapping[str, Any] | None
) -> list[Slot] | None:
    """Each output as inferred, or `None` where it is not; `None` for all if inference fails."""
    outputs: list[Slot] = [None] * len(prototype.outputs)
    try:
        with blaming("the prototype"), contextlib.suppress(OutputsNeeded):
            call = Call(prototype, inputs, None, attrs, platform)
            for at in range(len(outputs)):
                with contextlib.suppress(OutputsNeeded):
                    outputs[at] = call._inferred_output(at)
    except (TilingRefused, PluginError):
        return None
    return outputs


def usual_formats(prototype: Prototype, row: Signature) -> Sequence[str]:
    """The plainest formats that go with these dtypes."""
    operands = (*prototype.inputs, *prototype.outputs)
    paired = [formats for signature, formats in prototype.formats if signature == row]
    each = ["ND" if "ND" in operand.formats else operand.formats[0] for operand in operands]
    return max(paired, key=lambda formats: formats.count("ND")) if paired else each


class _Drawing:
    """One call of a pattern, whose sizes and dtypes are chosen."""

    def __init__(self, pattern: Pattern, sampler: Sampler, sizes: Sizes, row: Signature) -> None:
        self._pattern, self._sampler, self._sizes, self._row = pattern, sampler, sizes, row
        self._prototype = sampler.prototype
        self._formats = usual_formats(self._prototype, row)

    def example(self) -> Example:
        inputs, attrs = list(self._inputs()), dict(self._attrs())
        inferred = inferred_outputs(self._prototype, self._sampler.platform, inputs, attrs)
        # Given outputs could get an illegal call past the inference.
        if inferred is None and not (self._pattern.outputs and self._inference_always_fails()):
            return Example(inputs, attrs)
        inferred = inferred or [None] * len(self._prototype.outputs)
        outputs = list(self._outputs(inferred))
        pairs = zip(self._prototype.outputs, outputs, strict=True)
        if any(slot is None and not operand.optional for operand, slot in pairs):
            return Example(inputs, attrs)
        is_whole = None not in (*inferred, *outputs)
        is_inferred = outputs == inferred or (
            self._prototype.infer_dtypes and shapes_in(outputs) == shapes_in(inferred)
        )
        # A case's size is read from its operands, so those that exceed the inputs are spelled out.
        given, result = _size(inputs), _size(outputs)
        is_implied = is_inferred and any(inputs) and (0 < result <= given or result == given)
        return Example(inputs, attrs, None if is_implied and is_whole else outputs)

    def _inference_always_fails(self) -> bool:
        platform = self._sampler.platform
        sampler = Sampler(self._prototype, platform, ())
        first = _Drawing(self._pattern, sampler, self._pattern.sizes(), self._row)
        inputs, attrs = list(first._inputs()), dict(first._attrs())
        return inferred_outputs(self._prototype, platform, inputs, attrs) is None

    def _inputs(self) -> Iterator[Slot]:
        listed, sampler = self._pattern.inputs, self._sampler
        stretchy = [name for name, entry in listed.items() if entry[0].broadcasts]
        stretched = sampler.choice([None, *stretchy])
        # A bit for each axis.
        ones = sampler.integer(
            1, 2 ** max((len(listed[n][0].shape or ()) for n in stretchy), default=0)
        )
        for at, operand in enumerate(self._prototype.inputs):
            entry = listed.get(operand.name, ())
            tensors: list[Tensor] = []
            for each in entry if self._is_present(entry) else ():
                shape = self._shape(each.shape or ())
                if operand.name == stretched:
                    shape = tuple(1 if ones >> axis & 1 else n for axis, n in enumerate(shape))
                tensor = filled(self._tensor(each, shape, at), each, self._sizes, sampler)
                tensors += [tensor] * self._count(each)
            yield _slot(operand, tensors)

    def _outputs(self, inferred: Sequence[Slot]) -> Iterator[Slot]:
        """The outputs at the shapes of the pattern, or else at the inferred ones."""
        listed, first = self._pattern.outputs, len(self._prototype.inputs)
        for at, (operand, slot) in enumerate(zip(self._prototype.outputs, inferred, strict=True)):
            entry = listed.get(operand.name, ())
            if operand.optional and listed and not self._is_present(entry):
                members = []
            elif slot is not None and not (entry and entry[0].shape is not None):
                members = [((*entry, TensorPattern())[0], t.shape) for t in tensors_in(slot)]
            else:
                shaped = [
                    (each, self._shape(each.shape)) for each in entry if each.shape is not None
                ]
                members = [member for member in shaped for _ in range(self._count(member[0]))]
            yield _slot(operand, [self._tensor(*member, first + at) for member in members])

    def _is_present(self, entry: Sequence[TensorPattern]) -> bool:
        return bool(entry) and (not entry[0].optional or self._sampler.choice((False, True)))

    def _count(self, tensor: TensorPattern) -> int:
        if not 0 <= (count := value_of(tensor.count, self._sizes)) <= MAX_LIST_LENGTH:
            raise TilingRefused(f"a list has {count} tensors; accepted: 0 to {MAX_LIST_LENGTH}")
        return count

    def _shape(self, extents: Dims) -> Shape:
        return tuple(value_of(extent, self._sizes) for extent in extents)

    def _tensor(self, pattern: TensorPattern, shape: Shape, at: int) -> Tensor:
        dtype, format = pattern.dtype or self._row[at], pattern.format or self._formats[at]
        tensor = Tensor(shape, dtype, format=format, ori_format=pattern.ori_format)
        if pattern.ori_shape is None:
            return tensor
        return evolve(tensor, ori_shape=self._shape(pattern.ori_shape))

    def _attrs(self) -> Iterator[tuple[str, Any]]:
        names = [operand.name for operand in (*self._prototype.inputs, *self._prototype.outputs)]
        # An output goes before an input of the same name.
        dtypes = dict(zip(names, self._row, strict=True))
        for attr in self._prototype.attrs:
            if (pattern := self._pattern.attrs.get(attr.name)) is None:
                continue
            if pattern.dtype_of:
                dtype = dtypes[pattern.dtype_of]
                yield attr.name, dtype if attr.type is DType else dtype.code
                continue
            options = (None, *pattern.choices) if pattern.optional else pattern.choices
            if (value := self._sampler.choice(options)) is not None:
                yield attr.name, attr_value(attr, value, self._sizes)


def attr_value(attr: Attr, value: Any, sizes: Sizes) -> Any:
    if isinstance(value, tuple):
        return [attr_value(attr, each, sizes) for each in value]
    return value_of(value, sizes) if holds_integers(attr.type) else value


def _slot(operand: Operand, tensors: Sequence[Tensor]) -> Slot:
    if not tensors:
        return None
    return tuple(tensors) if operand.dynamic else tensors[0]


def shapes_in(slots: Sequence[Slot]) -> list[list[Shape]]:
    return [[tensor.shape for tensor in tensors_in(slot)] for slot in slots]


def _size(slots: Sequence[Slot]) -> int:
    return max((tensor.elements for slot in slots for tensor in tensors_in(slot)), default=0)
