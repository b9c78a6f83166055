"""The legal calls, and the geometry of their matrices."""

import math
from typing import NamedTuple

from optiling import Attr, Call, Prototype, Shape, Tensor, TilingRefused
from optiling.sampling import Example, Sampler

DTYPES = (
    *("int8", "uint8", "bool", "float16", "bfloat16", "int16", "uint16"),
    *("float32", "int32", "uint32", "complex32", "float64", "int64", "uint64", "complex64"),
)


class Matrices(NamedTuple):
    """A batch of matrices, of which Triu (`upper`) or Tril keeps one side of `diagonal`."""

    upper: bool
    batch: int
    rows: int
    columns: int
    diagonal: int

    @property
    def all_zeroed(self) -> bool:
        return self.diagonal >= self.columns if self.upper else self.diagonal <= -self.rows

    @property
    def all_kept(self) -> bool:
        return self.diagonal <= 1 - self.rows if self.upper else self.diagonal >= self.columns - 1

    def kept_bits(self) -> int:
        """One bit for each element of a matrix, in row-major order: 1 where it is kept."""
        bits, whole_row = 0, (1 << self.columns) - 1 if self.rows else 0
        for row in range(self.rows if self.columns else 0):
            edge = row + self.diagonal + (not self.upper)
            left = (1 << min(max(edge, 0), self.columns)) - 1
            bits |= (whole_row - left if self.upper else left) << row * self.columns
        return bits

    def kept_words(self, count: int) -> list[int]:
        """The same bits in words of 64, lowest first, for a matrix that fits so many."""
        words = [0] * count
        for row in range(self.rows if self.columns else 0):
            edge = min(max(row + self.diagonal + (not self.upper), 0), self.columns)
            start = row * self.columns + (edge if self.upper else 0)
            stop = row * self.columns + (self.columns if self.upper else edge)
            while start < stop:
                word, bit = start // 64, start % 64
                length = min(stop - start, 64 - bit)
                words[word] |= (1 << length) - 1 << bit
                start += length
        return words

    def bands(self) -> tuple[int, int, int, int]:
        """The rows above, on and below the diagonal, and the column of the first one's edge."""
        head = max(-self.diagonal, 0)
        tail = max(self.rows - self.columns + self.diagonal, 0)
        return head, self.rows - head - tail, tail, max(self.diagonal, 0) + (not self.upper)


def matrices_in(op: str, shape: Shape, diagonal: int) -> Matrices:
    return Matrices(op == "Triu", math.prod(shape[:-2]), shape[-2], shape[-1], diagonal)


def matrices_of(call: Call) -> Matrices:
    return matrices_in(call.prototype.op, call.input("x").ori_shape, call.attrs["diagonal"])


def _infer_shapes(call: Call) -> list[Shape]:
    x = call.input("x")
    if len(x.ori_shape) < 2:
        raise TilingRefused(f"input x has shape {list(x.ori_shape)}; accepted: rank 2 or more")
    if x.ori_shape != x.shape and math.prod(x.ori_shape) != x.elements:
        raise TilingRefused(
            f"input x has ori_shape {list(x.ori_shape)}; accepted: one of {x.elements} elements"
        )
    return [x.shape]


def prototype(op: str) -> Prototype:
    attrs = [Attr("diagonal", int, 0)]
    return Prototype(
        op, inputs=["x"], outputs=["y"], attrs=attrs, dtypes=DTYPES, infer_shapes=_infer_shapes
    )


def generate(sampler: Sampler) -> Example:
    x = Tensor(sampler.shape(min_rank=2, max_rank=3), sampler.dtypes()[0])
    rows, columns = x.shape[-2:]
    edges = (0, 0, 0, 1, -1, columns // 2, -(rows // 2), columns - 1, columns, 1 - rows, -rows)
    return Example([x], {"diagonal": sampler.choice(edges)})
