"""The merged shape, in which even axes are kept and odd ones are reduced."""

from collections.abc import Collection

from optiling._model.integers import align_up, ceil_div
from optiling._model.shapes import Shape

# Kernels exist for 1 to 4, 8 and 9 axes. Other counts get this many axes of 1 in front.
_PADDING = {5: 4, 6: 2, 7: 2}


def merge(shape: Shape, reduced: Collection[int]) -> tuple[list[int], int]:
    """The merged extents, and how many of them are padding."""
    dims = [1]
    for axis, extent in enumerate(shape):
        if extent == 1:
            continue
        if (axis in reduced) == (len(dims) % 2 == 0):
            dims[-1] *= extent
        else:
            dims.append(extent)
    padding = _PADDING.get(len(dims), 0)
    return [1] * padding + dims, padding


class Axes:
    """A merged shape, as it lies in the UB: with its last axis padded to `last_unit` elements.

    For each axis, `inner` is the product of the later padded axes of its kind (kept or reduced),
    and `outer` that of the earlier ones. `line_axis` is the last from which the tensor exceeds a
    cache line, and `line_step` the indices of it that make one. Later axes are never cut.
    """

    __slots__ = ("dims", "inner", "line_axis", "line_step", "outer", "padded", "strides", "units")

    def __init__(self, dims: list[int], last_unit: int, line_elements: int) -> None:
        count = len(dims)
        self.dims = dims
        self.padded = padded = [*dims[:-1], align_up(dims[-1], last_unit)]
        self.units = [1] * (count - 1) + [last_unit]
        self.inner = inner = [1] * count
        self.outer = outer = [1] * count
        for axis in range(2, count):
            outer[axis] = outer[axis - 2] * dims[axis - 2]
            inner[-1 - axis] = inner[1 - axis] * padded[1 - axis]
        self.strides = strides_of(dims)
        self.line_axis, self.line_step = 0, dims[0]
        for axis, stride in enumerate(self.strides):
            if dims[axis] * stride > line_elements:
                self.line_axis, self.line_step = axis, ceil_div(line_elements, stride)

    def pieces(self, axis: int, step: int) -> int:
        """Into how many pieces the axes of one kind fall when `axis` is cut in steps."""
        return -(-self.dims[axis] // (step or 1)) * self.outer[axis]


def strides_of(dims: list[int]) -> list[int]:
    strides = [1] * len(dims)
    for axis in range(len(dims) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * dims[axis]
    return strides
