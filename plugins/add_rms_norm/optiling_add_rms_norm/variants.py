"""The legal calls. The outputs that a caller drops choose one of three variants."""

import attrs

from optiling import (
    Attr,
    Call,
    DType,
    Operand,
    Prototype,
    Shape,
    Tensor,
    TilingParseContext,
    TilingRefused,
    to_float32,
)
from optiling.sampling import Example, Sampler

# What each variant adds to the tiling key: pre drops rstd, and post drops x too.
PLAIN, PRE, POST = 0, 100, 1000
ARCH_310P = 2002  # which has no bfloat16, and no exact copy
MAX_RANK = 8
RESERVED_UB_BYTES = 1024
WORKSPACES = (16 * 2**20 + 256,)


def variant_of(call: Call) -> int:
    if call.given_outputs is None:
        return PLAIN
    # By position, as InplaceAddRmsNorm has another name for x.
    wants_rstd, wants_x = call.wants(1), call.wants(2)
    if wants_rstd and not wants_x:
        raise TilingRefused("output x is dropped, but rstd is not; accepted: rstd alone, or both")
    return PLAIN if wants_rstd else PRE if wants_x else POST


def _infer_shapes(call: Call) -> list[Shape]:
    x1, x2, gamma = call.input("x1"), call.input("x2"), call.input("gamma")
    rank, row_rank = len(x1.shape), len(gamma.shape)
    if not 1 <= rank <= MAX_RANK:
        raise TilingRefused(f"input x1 has rank {rank}; accepted: 1 to {MAX_RANK}")
    if x1.elements == 0:
        raise TilingRefused(f"input x1 is {x1}, which is empty; accepted: one element or more")
    if x2.shape != x1.shape:
        raise TilingRefused(f"input x2 is {x2}; accepted: {x1}, as x1 is")
    if call.attrs["epsilon"] < 0:
        raise TilingRefused(f"attribute epsilon is {call.attrs['epsilon']:g}; accepted: 0 or more")
    if variant_of(call) != PLAIN:
        if gamma.shape != (1, x1.shape[-1]):
            raise TilingRefused(
                f"input gamma is {gamma}; accepted where rstd is dropped: [1, {x1.shape[-1]}]"
            )
    elif gamma.shape != x1.shape[-row_rank:] or not row_rank:
        raise TilingRefused(f"input gamma is {gamma}; accepted: the last axes of {list(x1.shape)}")
    return [x1.shape, x1.shape[:-row_rank] + (1,) * row_rank, x1.shape]


PROTOTYPE = Prototype(
    "AddRmsNorm",
    inputs=["x1", "x2", "gamma"],
    outputs=["y", Operand("rstd", optional=True), Operand("x", optional=True)],
    attrs=[Attr("epsilon", float, 1e-6)],
    dtypes=[(t, t, t, t, "float32", t) for t in ("float16", "bfloat16", "float32")],
    infer_shapes=_infer_shapes,
)
# Its kernel has only the plain variant, so no output may be dropped.
IN_PLACE = Prototype(
    "InplaceAddRmsNorm",
    inputs=PROTOTYPE.inputs,
    outputs=["x1", "rstd", "x2"],
    attrs=PROTOTYPE.attrs,
    dtypes=PROTOTYPE.dtypes,
    infer_shapes=_infer_shapes,
)


def average_factor(count: int) -> float:
    return 1 / to_float32(count)


def generate(sampler: Sampler) -> Example:
    return _example(sampler, (PLAIN, PLAIN, PRE, POST))


def generate_in_place(sampler: Sampler) -> Example:
    return _example(sampler, (PLAIN,))


def _example(sampler: Sampler, variants: tuple[int, ...]) -> Example:
    dtype, variant = sampler.dtypes()[0], sampler.choice(variants)
    if dtype is DType.BFLOAT16 and sampler.platform.npu_arch == ARCH_310P:
        dtype = DType.FLOAT16
    x = Tensor((*sampler.shape(1, 2, 2**24), sampler.extent(1, 2**18)), dtype)
    if variant == PLAIN:
        return Example([x, x, Tensor(x.shape[-sampler.choice((1, 1, 1, 2)) :], dtype)])
    # Outputs are dropped as CANN's callers do it, so that its own tiler takes the call too.
    outputs = [x, Tensor((0,), "float32"), x if variant == PRE else Tensor((0,), dtype)]
    return Example([x, x, Tensor((1, x.shape[-1]), dtype)], outputs=outputs)


@attrs.frozen
class CompileInfo:
    cores: int
    usable_bytes: int
    is_310p: bool


def prepare(context: TilingParseContext) -> CompileInfo:
    platform = context.platform
    usable = platform.ub_bytes - RESERVED_UB_BYTES
    return CompileInfo(platform.require_vector_cores(), usable, platform.npu_arch == ARCH_310P)
