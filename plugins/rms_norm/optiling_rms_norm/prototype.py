"""The legal calls: `gamma` has the last axes of `x`, which make one row."""

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler

from .tiling import ARCH_310P

MAX_RANK = 8


def infer_shapes(call: Call) -> list[Shape]:
    x, gamma, epsilon = call.input("x"), call.input("gamma"), call.attrs["epsilon"]
    rank, row_rank = len(x.shape), len(gamma.shape)
    if not 1 <= rank <= MAX_RANK:
        raise TilingRefused(f"input x has rank {rank}; accepted: 1 to {MAX_RANK}")
    if x.elements == 0:
        raise TilingRefused(f"input x is {x}, which is empty; accepted: one element or more")
    if row_rank == 0 or gamma.shape != x.shape[-row_rank:]:
        raise TilingRefused(f"input gamma is {gamma}; accepted: the last axes of x, which is {x}")
    if epsilon < 0:
        raise TilingRefused(f"attribute epsilon is {epsilon:g}; accepted: 0 or more")
    return [x.shape, x.shape[:-row_rank] + (1,) * row_rank]


def _prototype(op: str, dtypes: list[tuple[str, str]]) -> Prototype:
    return Prototype(
        op,
        inputs=["x", "gamma"],
        outputs=["y", "rstd"],
        attrs=[Attr("epsilon", float, 1e-6)],
        dtypes=[(x, gamma, x, "float32") for x, gamma in dtypes],
        infer_shapes=infer_shapes,
    )


# The dtypes of x and gamma.
_ALIKE = [("float16", "float16"), ("float32", "float32"), ("bfloat16", "bfloat16")]
_MIXED = [("float16", "float32"), ("bfloat16", "float32")]
ON_910B = _prototype("RmsNorm", _ALIKE + _MIXED)
ON_310P = _prototype("RmsNorm", _ALIKE[:2])
GEMMA = _prototype("GemmaRmsNorm", _ALIKE)


def generate(sampler: Sampler) -> Example:
    x_dtype, gamma_dtype = sampler.dtypes()[:2]
    shortest = 16 if sampler.platform.npu_arch == ARCH_310P else 1
    outer, length = sampler.shape(0, 2, 2**30), sampler.extent(shortest, 2**18)
    # Two keys serve only a narrow band: rows of 128 on Ascend310P, and mixed rows near 13,000.
    row = sampler.choice(((length,), (length,), (length,), (2, length), (128,), (13000,)))
    return Example([Tensor((*outer, *row), x_dtype), Tensor(row, gamma_dtype)])
