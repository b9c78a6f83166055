"""The operands of a broadcast, with their axes fused."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from optiling._model.shapes import Shape


class Geometry(NamedTuple):
    """The output's `dims` and `strides`, and those of each input. A stretched axis has stride 0."""

    dims: list[int]
    strides: list[int]
    input_dims: list[list[int]]
    input_strides: list[list[int]]

    @property
    def scalar_flags(self) -> int:
        """For one axis: a bit for each input that is a single element."""
        return sum(1 << at for at, dims in enumerate(self.input_dims) if dims[0] == 1)

    def operand_fields(
        self, inputs: int, expanded: Sequence[int], split: int, step: int, last_step: int
    ) -> dict[str, Any]:
        """The nested layout's arrays. An input is in the `brc` rows or else in the plain ones."""
        tile_lengths: list[Sequence[int]] = [()] * inputs
        strides: list[Sequence[int]] = [()] * inputs
        for at in range(inputs):
            if at not in expanded:
                dims = self.input_dims[at]
                inner = math.prod(dims[split + 1 :])
                stretched = dims[split] == 1
                tile_lengths[at] = (
                    (inner, inner) if stretched else (step * inner, last_step * inner)
                )
                strides[at] = self.input_strides[at]
        return {
            "output_dims": self.dims,
            "output_strides": self.strides,
            "input_dims": tile_lengths,
            "input_brc_dims": [self.input_dims[at] for at in expanded],
            "input_vec_brc_dims": (),
            "input_strides": strides,
            "input_brc_strides": [self.input_strides[at] for at in expanded],
            "input_vec_brc_strides": (),
        }


def fuse(output: Shape, inputs: Sequence[Shape]) -> Geometry:
    """Drops the output's axes of 1, and fuses neighbours along which the same inputs stretch."""
    dims: list[int] = []
    patterns: list[int] = []
    for axis, extent in enumerate(output, -len(output)):
        if extent == 1:
            continue
        stretched = 0
        for at, shape in enumerate(inputs):
            if -axis > len(shape) or shape[axis] == 1:
                stretched |= 1 << at
        if patterns and patterns[-1] == stretched:
            dims[-1] *= extent
        else:
            dims.append(extent)
            patterns.append(stretched)
    if not dims:
        dims, patterns = [1], [0]
    input_dims = [
        [1 if pattern >> at & 1 else extent for extent, pattern in zip(dims, patterns, strict=True)]
        for at in range(len(inputs))
    ]
    return Geometry(dims, _strides(dims), input_dims, list(map(_strides, input_dims)))


def _strides(dims: list[int]) -> list[int]:
    strides, inner = [], 1
    for extent in reversed(dims):
        strides.append(inner if extent > 1 else 0)
        inner *= extent
    return strides[::-1]
