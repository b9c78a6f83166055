"""The legal calls: `[B, S, heads, 128]` each, where `cos` and `sin` have one head."""

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler

HEAD = 128  # elements
BSND = 1


def infer_shapes(call: Call) -> list[Shape]:
    query, key = call.input("query"), call.input("key")
    for name, tensor in (("query", query), ("key", key)):
        if len(tensor.shape) != 4 or tensor.shape[3] != HEAD or not tensor.elements:
            raise TilingRefused(
                f"input {name} is {tensor}; accepted: [B, S, heads, {HEAD}], not empty"
            )
    tokens = query.shape[:2]
    if key.shape[:2] != tokens:
        raise TilingRefused(f"input key is {key}; accepted: the B and S of query, {list(tokens)}")
    rows = (*tokens, 1, HEAD)
    for name in ("cos", "sin"):
        if call.input(name).shape != rows:
            raise TilingRefused(f"input {name} is {call.input(name)}; accepted: {list(rows)}")
    return [query.shape, key.shape]


def prototype(dtypes: list[str]) -> Prototype:
    return Prototype(
        "ApplyRotaryPosEmb",
        inputs=["query", "key", "cos", "sin"],
        outputs=["query", "key"],
        attrs=[
            Attr("layout", int, BSND, choices=[BSND]),
            Attr("rotary_mode", str, "half", choices=["half"]),
        ],
        dtypes=dtypes,
        infer_shapes=infer_shapes,
    )


def generate(sampler: Sampler) -> Example:
    dtype, batch = sampler.dtypes()[0], sampler.choice((1, 2, 7))
    most = 152 if dtype == "float16" else 76  # the heads that fit Ascend910B's UB at any length
    query_heads = sampler.extent(1, most - 1)
    key_heads = sampler.extent(1, most - query_heads)
    length = sampler.extent(1, 2**26)
    heads = (query_heads, key_heads, 1, 1)
    return Example([Tensor((batch, length, each, HEAD), dtype) for each in heads])
