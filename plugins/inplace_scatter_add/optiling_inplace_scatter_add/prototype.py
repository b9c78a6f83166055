"""The legal calls: `updates` has a row of `var` for each index."""

from optiling import Call, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler


def infer_shapes(call: Call) -> list[Shape]:
    var, indices, updates = call.input("var"), call.input("indices"), call.input("updates")
    if len(indices.shape) != 1:
        raise TilingRefused(f"input indices is {indices}; accepted: one axis")
    if not var.shape or (indices.elements and not var.shape[0]):
        raise TilingRefused(f"input var is {var}; accepted: a first axis that an index can name")
    if updates.shape != (rows := indices.shape + var.shape[1:]):
        raise TilingRefused(
            f"input updates is {updates}; accepted: {list(rows)}, a row of var for each index"
        )
    return [var.shape]


PROTOTYPE = Prototype(
    "InplaceScatterAdd",
    inputs=["var", "indices", "updates"],
    outputs=["var"],
    dtypes=[
        (values, indices, values, values)
        for values in ("float32", "int32")
        for indices in ("int32", "int64")
    ],
    infer_shapes=infer_shapes,
)


def generate(sampler: Sampler) -> Example:
    dtype, index_dtype, _, _ = sampler.dtypes()
    rows, count = sampler.extent(1, 2**24), sampler.extent(0, 2**24)
    row = sampler.shape(max_rank=2, max_elements=2**20)
    var, updates = Tensor((rows, *row), dtype), Tensor((count, *row), dtype)
    return Example([var, Tensor((count,), index_dtype), updates])
