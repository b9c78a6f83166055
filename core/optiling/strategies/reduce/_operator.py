"""From a reducing operator's declaration to its tiler."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Literal

from attrs import field, frozen

from optiling._model.attributes import Attr
from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling._model.errors import TilingRefused
from optiling._model.prototype import Operand, Prototype
from optiling._model.result import Tiling
from optiling._model.shapes import Shape, normalize_axes
from optiling._model.tensor import Tensor
from optiling._registry.contexts import TilingContext
from optiling._registry.tiler import Tiler, impl_op_optiling
from optiling.sampling import Example, Sampler
from optiling.strategies import _family
from optiling.strategies.reduce import _rule
from optiling.strategies.reduce._terms import ReduceOpTilingData, Variant

MAX_RANK = 8
# The rule is known to match CANN's only within these.
MIN_CORES, MAX_ELEMENTS = 3, 2**56 - 1
BATCH_CONSISTENT = 3
NOOP = "noop_with_empty_axes"


@frozen(kw_only=True)
class Reduce:
    """An operator that reduces `x` over the constant tensor `axes` to `y`, with `keep_dims`.

    - `op`, `variants`: its name, and a kernel for each dtype.
    - `noop_default`: if given, it has the attribute `noop_with_empty_axes`, with this default.
      An empty `axes` reduces all axes where that is false, and otherwise none.
    - `empty_axes_shape`: which axes an empty `axes` takes out of the output's shape, `none` or
      `all`, where CANN's inference differs from its tiling.
    - `has_batch_invariant_mode`: CANN tiles it another way at deterministic level 3, which is
      refused here.
    """

    op: str = field(kw_only=False)
    variants: Sequence[Variant]
    noop_default: bool | None = None
    empty_axes_shape: Literal["none", "all"] | None = None
    has_batch_invariant_mode: bool = False

    def tiler(self, name: str = "reduce", **registration: Any) -> Tiler:
        """The tiler, which describes no kernel. The arguments are `impl_op_optiling`'s."""
        noop = [] if self.noop_default is None else [Attr(NOOP, bool, self.noop_default)]
        prototype = Prototype(
            self.op,
            inputs=["x", Operand("axes", value_dependent=True)],
            outputs=["y"],
            attrs=[Attr("keep_dims", bool, False), *noop],
            dtypes=[(v.x, axes, v.y) for v in self.variants for axes in ("int32", "int64")],
            infer_shapes=self._infer_shapes,
        )
        variants = {DType.parse(variant.x): variant for variant in self.variants}
        return (
            impl_op_optiling(prototype, name, **registration)
            .tiling_parse(_family.prepare)
            .tiling(lambda context: self._tile(context, variants[context.signature[0]]))
            .layout(ReduceOpTilingData)
            .cases(_generate)
        )

    def _infer_shapes(self, call: Call) -> list[Shape]:
        x = call.input("x")
        if len(x.shape) > MAX_RANK:
            raise _family.rank_too_high("x", x.shape, MAX_RANK)
        reduced = _reduced_axes(call, self.empty_axes_shape)
        if call.attrs["keep_dims"]:
            return [tuple([1 if at in reduced else n for at, n in enumerate(x.shape)])]
        return [tuple([extent for at, extent in enumerate(x.shape) if at not in reduced])]

    def _tile(self, context: TilingContext[_family.VectorCores], variant: Variant) -> Tiling:
        x, info = context.input("x"), context.compile_info
        if self.has_batch_invariant_mode and context.deterministic_level == BATCH_CONSISTENT:
            raise TilingRefused("deterministic level 3 is not covered; accepted: 0 to 2")
        if info.cores < MIN_CORES:
            raise TilingRefused(
                f"{info.cores} cores are not covered; accepted: {MIN_CORES} or more"
            )
        if (x.elements or math.prod(filter(None, x.shape))) > MAX_ELEMENTS:
            raise TilingRefused(f"input x is {x}; accepted: fewer than 2**56 elements")
        # CANN takes an output of one element to mean all axes, whatever `axes` holds.
        single = math.prod(context.output_shape(0)) == 1
        reduced = range(MAX_RANK) if single else _reduced_axes(context)
        return _rule.plan(x, reduced, variant, info)


def _reduced_axes(call: Call, if_empty: str | None = None) -> Collection[int]:
    if axes := call.input("axes").const_value:
        return normalize_axes(axes, len(call.input("x").shape) or 1, "input axes")
    reduces_all = if_empty == "all" if if_empty else not call.attrs.get(NOOP, True)
    return range(MAX_RANK if reduces_all else 0)


def _generate(sampler: Sampler) -> Example:
    x_dtype, axes_dtype, _ = sampler.dtypes()
    shape, mask = sampler.shape(max_rank=MAX_RANK), sampler.integer(0, 2**MAX_RANK - 1)
    axes = [axis for axis in range(len(shape)) if mask >> axis & 1]
    return Example([Tensor(shape, x_dtype), Tensor([len(axes)], axes_dtype, axes)], sampler.attrs())
