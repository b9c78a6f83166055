"""The legal calls: `k` indices for each token, and as many weights or, with `k = 1`, none."""

from optiling import Attr, Call, Operand, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler

MAX_TOP_K = 512


def infer_shapes(call: Call) -> list[Shape]:
    rows, indices = call.input("permuted_tokens"), call.input("sorted_indices")
    if len(rows.shape) != 2:
        raise TilingRefused(f"input permuted_tokens is {rows}; accepted: two axes")
    if len(indices.shape) != 1:
        raise TilingRefused(f"input sorted_indices is {indices}; accepted: one axis")
    if call.attrs["restore_shape"]:
        shown = list(call.attrs["restore_shape"])
        raise TilingRefused(f"attribute restore_shape is {shown}; accepted: the empty list")
    probs = call.optional_input("probs")
    if probs is None:
        return [(indices.elements, rows.shape[1])]
    if len(probs.shape) != 2 or not 1 <= probs.shape[1] <= MAX_TOP_K:
        raise TilingRefused(
            f"input probs is {probs}; accepted: [tokens, k] with k from 1 to {MAX_TOP_K}"
        )
    if indices.elements != probs.elements:
        raise TilingRefused(
            f"input sorted_indices is {indices}; accepted: [{probs.elements}], one for each weight"
        )
    return [(probs.shape[0], rows.shape[1])]


def prototype(dtypes: list[str]) -> Prototype:
    return Prototype(
        "MoeTokenUnpermute",
        inputs=["permuted_tokens", "sorted_indices", Operand("probs", optional=True)],
        outputs=["unpermuted_tokens"],
        attrs=[
            Attr("padded_mode", bool, False, choices=[False]),
            Attr("restore_shape", list[int], []),
        ],
        dtypes=[(rows, "int32", probs, rows) for rows in dtypes for probs in dtypes],
        infer_shapes=infer_shapes,
    )


def generate(sampler: Sampler) -> Example:
    dtype, _, probs_dtype, _ = sampler.dtypes()
    top_k = sampler.choice((None, 1, 2, 6, 8, MAX_TOP_K))
    tokens, width = sampler.extent(0, 2**22), sampler.extent(0, 2**17)
    indices = tokens * (top_k or 1)
    rows = sampler.choice((indices, indices, indices // 2))  # fewer where tokens were dropped
    probs = Tensor((tokens, top_k), probs_dtype) if top_k else None
    return Example([Tensor((rows, width), dtype), Tensor((indices,), "int32"), probs])
