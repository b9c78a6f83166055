"""A pattern of legal calls: named extents with their bounds, and operands made of them."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from optiling._model.dtypes import DType
from optiling._model.errors import TilingRefused
from optiling._model.prototype import Prototype, Signature
from optiling._searching.calls.expressions import Expression, Sizes, names_in, value_of
from optiling.sampling import _MAX_ELEMENTS

Dims = tuple[Expression, ...]
# A float, for the values of a tensor of floats.
Value = Expression | float


class Bounds(NamedTuple):
    """The sizes that a name may take. With equal bounds it is fixed, or follows other names."""

    low: Expression
    high: Expression


ANY_SIZE, ANY_COUNT = Bounds(0, _MAX_ELEMENTS), Bounds(1, 3)
# The first call's sizes where none are given, from the last axis on.
_FIRST_SIZES, _FIRST_OUTER_SIZE, _FIRST_COUNT = (256, 96), 4, 2


@frozen(kw_only=True)
class TensorPattern:
    """An operand, or `count` equal members of a list. docs/legal-calls.md explains each field."""

    shape: Dims | None = None
    dtype: DType | None = None
    format: str | None = None
    ori_shape: Dims | None = None
    ori_format: str | None = None
    count: Expression = 1
    optional: bool = False
    broadcasts: bool = False
    values: tuple[Value, ...] | None = None
    range: tuple[Value, Value] | None = None
    distinct: bool = False
    offsets_to: Expression | None = None

    @property
    def is_free(self) -> bool:
        """Whether nothing is said of its values."""
        return self.values is None and self.range is None and self.offsets_to is None

    def expressions(self) -> Iterator[Value | None]:
        for several in (self.shape, self.ori_shape, self.values, self.range):
            yield from several or ()
        yield from (self.count, self.offsets_to)


@frozen
class AttrPattern:
    """One of the `choices`, or the dtype of the operand `dtype_of`. It may be `optional`.

    In the choices of an attribute of integers, a string is an expression.
    """

    choices: tuple[Any, ...] = ()
    optional: bool = False
    dtype_of: str | None = None


# Each operand that is listed, with one entry or, for a list, perhaps several.
Operands = Mapping[str, tuple[TensorPattern, ...]]


@frozen(kw_only=True)
class Pattern:
    """Calls of one prototype. `start` has the sizes of the first call that is tried."""

    prototype: Prototype = field(eq=False, repr=False)
    extents: Mapping[str, Bounds] = field(factory=dict)
    start: Sizes = field(factory=dict)
    inputs: Operands = field(factory=dict)
    outputs: Operands = field(factory=dict)
    attrs: Mapping[str, AttrPattern] = field(factory=dict)

    def tensors(self) -> list[TensorPattern]:
        return [each for entry in (*self.inputs.values(), *self.outputs.values()) for each in entry]

    def bounds(self, name: str) -> Bounds:
        return self.extents.get(name, ANY_COUNT if name in self.counts else ANY_SIZE)

    def is_free(self, name: str) -> bool:
        low, high = self.bounds(name)
        return low != high

    def is_fixed(self, operand: str) -> bool:
        """Whether an operand's shape is stated, and the same in every call."""

        def varies(extent: object) -> bool:
            return any(self.is_free(n) or varies(self.bounds(n).low) for n in names_in(extent))

        entry = self.inputs.get(operand) or self.outputs.get(operand) or ()
        return bool(entry) and all(
            each.shape is not None and not any(map(varies, each.shape)) for each in entry
        )

    @functools.cached_property
    def counts(self) -> tuple[str, ...]:
        """The names that give the lengths of lists."""
        return tuple(name for tensor in self.tensors() for name in names_in(tensor.count))

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        """Every name, after those that its bounds use. The last axis of the main input is early."""
        inputs = [each for entry in self.inputs.values() for each in entry]
        by_rank = sorted(inputs, key=lambda tensor: -len(tensor.shape or ()))
        used: list[object] = [*self.counts]
        used += [extent for t in (*by_rank, *self.tensors()) for extent in (t.shape or ())[::-1]]
        used += [each for tensor in self.tensors() for each in tensor.expressions()]
        for attr in self.prototype.attrs:
            if attr.name in self.attrs and holds_integers(attr.type):
                used += _leaves(self.attrs[attr.name].choices)
        ordered: dict[str, None] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                raise TilingRefused(f"the extent {name} depends on itself")
            if name not in ordered:
                for bound in self.bounds(name):
                    for other in names_in(bound):
                        visit(other, (*path, name))
                ordered[name] = None

        for expression in used:
            for name in names_in(expression):
                visit(name, ())
        return tuple(ordered)

    @functools.cached_property
    def axes(self) -> tuple[str, ...]:
        """The extents that vary. The main input's come last, as its rows and columns."""
        return tuple(n for n in self.names[::-1] if self.is_free(n) and n not in self.counts)

    def sizes(self, wanted: Sizes | None = None) -> dict[str, int]:
        """A size for each name: as wanted or else as in the first call, and within its bounds."""
        usual = dict.fromkeys(self.counts, _FIRST_COUNT)
        usual |= zip(reversed(self.axes), _FIRST_SIZES, strict=False)
        usual |= {**self.start, **(wanted or {})}
        sizes: dict[str, int] = {}
        for name in self.names:
            try:
                low, high = (value_of(bound, sizes) for bound in self.bounds(name))
            except TilingRefused:  # the call itself will be refused
                low = high = 0
            sizes[name] = max(min(usual.get(name, _FIRST_OUTER_SIZE), high), low)
        return sizes

    def elements(self, sizes: Sizes) -> int:
        """The elements of the largest operand that is listed."""
        shapes = (tensor.shape or () for tensor in self.tensors())
        return max((math.prod(value_of(e, sizes) for e in shape) for shape in shapes), default=0)

    def fits(self, row: Signature) -> bool:
        """Whether a row of the prototype has the dtypes that are stated."""
        entries = [self.inputs.get(operand.name, ()) for operand in self.prototype.inputs]
        entries += [self.outputs.get(operand.name, ()) for operand in self.prototype.outputs]
        pairs = zip(entries, row, strict=True)
        return all(tensor.dtype in (None, dtype) for entry, dtype in pairs for tensor in entry)

    def bounded(self, name: str, low: Expression, high: Expression) -> "Pattern":
        start = {other: size for other, size in self.start.items() if other != name or low != high}
        return evolve(self, extents={**self.extents, name: Bounds(low, high)}, start=start)

    def tidied(self) -> "Pattern":
        """The pattern without the bounds and sizes of names that it no longer uses."""
        extents = {name: each for name, each in self.extents.items() if name in self.names}
        start = {name: size for name, size in self.start.items() if name in self.names}
        return evolve(self, extents=extents, start=start)

    def with_input(self, name: str, tensor: TensorPattern) -> "Pattern":
        return evolve(self, inputs={**self.inputs, name: (tensor,)})

    def with_attr(self, name: str, value: object) -> "Pattern":
        return evolve(self, attrs={**self.attrs, name: AttrPattern((value,))})


def holds_integers(kind: object) -> bool:
    return kind in (int, list[int], list[list[int]])


def _leaves(value: object) -> list[object]:
    return [x for each in value for x in _leaves(each)] if isinstance(value, tuple) else [value]
