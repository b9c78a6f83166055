"""The legal calls: `k_cache` and `size_splits` fix every other shape but the length of `qkv`."""

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler

INPUTS = {
    "qkv": "float16",
    "cos": "float16",
    "sin": "float16",
    "quant_scale": "float32",
    "quant_offset": "int32",
    "k_cache": "int8",
    "v_cache": "int8",
    "indice": "int32",
}
OUTPUTS = {"q": "float16", "k": "float16", "v": "float16", "k_cache": "int8", "v_cache": "int8"}


def _input_shapes(cache: Shape, length: int, row: int) -> tuple[Shape, ...]:
    batch, _, _, width = cache
    angles = (batch, length, 1, width)
    return (batch, length, row), angles, angles, (width,), (width,), cache, cache, (batch,)


def infer_shapes(call: Call) -> list[Shape]:
    qkv, cache, splits = call.input("qkv"), call.input("k_cache"), call.attrs["size_splits"]
    if len(cache.shape) != 4 or 0 in cache.shape[1:] or cache.shape[3] % 2:
        raise TilingRefused(
            f"input k_cache is {cache}; accepted: [B, L, heads, D] with an even D, where only B"
            " may be 0"
        )
    batch, room, kv_heads, width = cache.shape
    kv_row = kv_heads * width
    if splits[1:] != (kv_row, kv_row) or splits[0] <= 0 or splits[0] % width:
        raise TilingRefused(
            f"attribute size_splits is {list(splits)};"
            f" accepted with this k_cache: [query heads * {width}, {kv_row}, {kv_row}]"
        )
    if len(qkv.shape) != 3 or not 1 <= (length := qkv.shape[1]) <= room:
        raise TilingRefused(f"input qkv is {qkv}; accepted: [B, S, row] with S from 1 to {room}")
    for name, shape in zip(INPUTS, _input_shapes(cache.shape, length, sum(splits)), strict=True):
        given = call.input(name)
        if given.shape != shape and (name, given.shape) != ("indice", (batch, 1)):
            raise TilingRefused(f"input {name} is {given}; accepted: {list(shape)}")
    kv = (batch, length, kv_heads, width)
    return [(batch, length, splits[0] // width, width), kv, kv, cache.shape, cache.shape]


PROTOTYPE = Prototype(
    "RopeQuantKvcache",
    inputs=INPUTS,
    outputs=OUTPUTS,
    attrs=[
        Attr("size_splits", list[int], []),
        Attr("layout", str, "BSND", choices=["BSND", "BNSD"]),
        Attr("kv_output", bool, False),
    ],
    dtypes=[(*INPUTS.values(), *OUTPUTS.values())],
    infer_shapes=infer_shapes,
)


def generate(sampler: Sampler) -> Example:
    # Mostly what the kernel is written for: one token, and heads of whole blocks.
    length, kv_output = sampler.choice((1,) * 7 + (2,)), sampler.choice((False,) * 7 + (True,))
    width = sampler.choice((32, 64, 96, 128, 128, 128, 256, 80, 2))
    batch, room = sampler.extent(0, 2**15), sampler.extent(length, 2**24)
    query_heads, kv_heads = sampler.extent(1, 300), sampler.extent(1, 300)
    splits = [query_heads * width, kv_heads * width, kv_heads * width]
    shapes = _input_shapes((batch, room, kv_heads, width), length, sum(splits))
    attrs = {"size_splits": splits, "kv_output": kv_output}
    return Example(list(map(Tensor, shapes, INPUTS.values())), attrs)
