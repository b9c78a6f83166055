"""A foreach operator, made from its figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, listed
from optiling._model.integers import BLOCK_BYTES, align_down
from optiling._model.layout import layout_of
from optiling._model.prototype import Operand, Prototype, Signature
from optiling._model.result import Tiling
from optiling._model.shapes import Shape
from optiling._model.tensor import Tensor
from optiling._registry.contexts import TilingContext
from optiling._registry.tiler import Tiler, impl_op_optiling
from optiling.kernel import Launch
from optiling.sampling import Example, Sampler
from optiling.strategies.foreach._kernel import describe_tiles
from optiling.strategies.foreach._rule import MAX_TENSORS, ForeachCommonTilingData, deal
from optiling.strategies.foreach._terms import KEYS, Kind, Variant, Wrap

_MAX_RANK = 8
_WORKSPACES = (32,)
_RECORD_BYTES = layout_of(ForeachCommonTilingData).size


class Foreach:
    """The operator `op`, which works element by element on lists of up to 256 tensors.

    `inputs` gives each name's kind: a `list` of tensors, a tensor of `one` element, or one with an
    element `per_tensor`. The `output` is a list like the first one. With `None`, that first list
    is overwritten and not read. `variants` has the legal dtypes with their figures.

    `wrap` names a narrow integer of the kernel: `tile16` for a tile's number, `offset32` for its
    start within a piece, or `write32` for that start in writes alone.

    `prototype` is made from these, and `keys` gives the tiling key of each of its `dtypes`.
    """

    def __init__(
        self,
        op: str,
        *,
        inputs: Mapping[str, Kind],
        variants: Iterable[Variant],
        output: str | None = "y",
        wrap: Wrap | None = None,
    ) -> None:
        if "list" not in inputs.values() or not {*inputs.values()} <= {*get_args(Kind)}:
            raise PluginError(f"{op}: inputs needs a list, and kinds of {listed(get_args(Kind))}")
        if wrap not in (None, *get_args(Wrap)):
            raise PluginError(f"{op}: wrap is {wrap!r}; accepted: {listed(get_args(Wrap))}")
        self._inputs, self._output, self._wrap = dict(inputs), output, wrap
        self._lead, *self._other_lists = (name for name in inputs if inputs[name] == "list")
        self._scalars = [name for name in inputs if inputs[name] != "list"]
        rows = [(row, variant) for variant in variants for row in variant.dtypes]
        self.prototype = Prototype(
            op,
            inputs=[Operand(name, dynamic=kind == "list") for name, kind in inputs.items()],
            outputs=[Operand(output, dynamic=True)] if output else [],
            dtypes=[row for row, _ in rows],
            infer_shapes=self._infer_shapes,
        )
        self._variants = {self.prototype._signature(row): variant for row, variant in rows}
        self.keys = {signature: self._key(signature) for signature in self._variants}

    def _key(self, signature: Signature) -> int:
        dtype = signature[list(self._inputs).index(self._lead)]
        pair = dtype, signature[-1] if self._output else dtype
        if pair not in KEYS:
            raise PluginError(f"{self.prototype.op}: the rule has no key for {' to '.join(pair)}")
        return KEYS[pair]

    def tiler(self, name: str = "blocks", **registration: Any) -> Tiler:
        """The tiler, with its kernel and cases. It takes the options of `impl_op_optiling`."""
        return (
            impl_op_optiling(self.prototype, name, **registration)
            .tiling(self.tile)
            .layout(ForeachCommonTilingData, self.keys.values())
            .kernel(self.describe)
            .cases(self.generate)
        )

    def _infer_shapes(self, call: Call) -> list[list[Shape]]:
        lead, tensors = self._lead, call.dynamic_input(self._lead)
        shapes, count = [tensor.shape for tensor in tensors], len(tensors)
        if count > MAX_TENSORS:
            raise TilingRefused(
                f"input {lead} has {count} tensors; accepted: {MAX_TENSORS} at most"
            )
        for name in self._other_lists:
            others = call.dynamic_input(name)
            if len(others) != count:
                raise TilingRefused(
                    f"input {name} has {len(others)} tensors; accepted: {count}, as {lead} has"
                )
            for at, other in enumerate(others):
                if other.shape != shapes[at]:
                    accepted = f"{tensors[at]}, as {lead}[{at}] is"
                    raise TilingRefused(f"input {name}[{at}] is {other}; accepted: {accepted}")
        for name in self._scalars:
            is_one = self._inputs[name] == "one"
            if call.input(name).elements != (1 if is_one else count):
                accepted = "one element" if is_one else f"an element for each of {count} tensors"
                raise TilingRefused(f"input {name} is {call.input(name)}; accepted: {accepted}")
        return [shapes] if self._output else []

    def counts(self, call: Call) -> list[int]:
        """The elements of each tensor of the first list. It refuses a rank above 8."""
        tensors = call.dynamic_input(self._lead)
        _require_rank(self._lead, tensors)
        for name in self._scalars:
            _require_rank(name, [call.input(name)])
        return [tensor.elements for tensor in tensors]

    def usable_bytes(self, ub_bytes: int, variant: Variant, dtype: DType) -> int:
        """What is divided into the variant's parts, of the `ub_bytes` beside the tiling data."""
        return ub_bytes - variant.reserved

    def tile(self, context: TilingContext[None]) -> Tiling:
        """The tiling of a call, by the block rule."""
        platform, variant = context.platform, self._variants[context.signature]
        counts, dtype = self.counts(context), context.dynamic_input(self._lead)[0].dtype
        ub_bytes, part = platform.ub_bytes - _RECORD_BYTES, -1
        if ub_bytes > 0:
            part = self.usable_bytes(ub_bytes, variant, dtype) // variant.parts - variant.minus
        if part < 0:
            raise TilingRefused(f"a UB of {platform.ub_bytes} bytes holds no tile of {dtype}")
        unit, block = align_down(part, variant.align), BLOCK_BYTES // dtype.bytes
        data, cores = deal(counts, block, platform.require_vector_cores(), unit)
        return Tiling(data, self.keys[context.signature], cores, _WORKSPACES)

    def describe(self, launch: Launch[ForeachCommonTilingData]) -> None:
        """The description of the kernel."""
        names = [*self._inputs, self._output] if self._output else self._inputs
        signature = tuple(map(launch.dtype, names))
        launch.expect("the tiling key", launch.key, self.keys[signature])
        describe_tiles(launch, self._inputs, self._output, self._variants[signature], self._wrap)

    def generate(self, sampler: Sampler) -> Example:
        """A legal case for `sweep`."""
        signature = sampler.dtypes()
        repeats, count = sampler.choice((1, 1, 1, 1, 7, 60)), sampler.integer(1, 4)
        most = 2**38 if self._wrap else 2**34  # a wrap needs up to 2^32 elements on every core
        sizes = [sampler.extent(0, most) for _ in range(count)]

        def operand(kind: Kind, dtype: DType) -> Tensor | list[Tensor]:
            if kind == "list":
                return [Tensor([size], dtype) for size in sizes] * repeats
            return Tensor([1 if kind == "one" else count * repeats], dtype)

        inputs = list(map(operand, self._inputs.values(), signature))
        return Example(inputs, None, [operand("list", signature[-1])] if self._output else None)


def _require_rank(name: str, tensors: Sequence[Tensor]) -> None:
    for tensor in tensors:
        if len(tensor.shape) > _MAX_RANK:
            raise TilingRefused(
                f"input {name} has rank {tensor.rank}; accepted: {_MAX_RANK} at most"
            )
