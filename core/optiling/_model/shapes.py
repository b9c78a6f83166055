"""Shapes, and the rules about them that operators share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from optiling._model.errors import TilingRefused, brief
from optiling._model.integers import INT64_MAX, whole_number

Shape = tuple[int, ...]
MAX_RANK = 25


def parse_shape(given: Any, what: str = "shape") -> Shape:
    """A caller's shape as a tuple of plain integers within CANN's limits."""
    if type(given) is not tuple:
        if type(given) is not list and (
            isinstance(given, (str, bytes, Mapping, set))
            or not hasattr(given, "__len__")
            or getattr(given, "ndim", 1) != 1
        ):
            raise TilingRefused(f"{what} is {brief(given)}; accepted: a list of integers")
        if len(given) <= MAX_RANK:
            given = tuple(given)
    if len(given) > MAX_RANK:
        raise TilingRefused(f"{what} has rank {len(given)}; accepted: rank {MAX_RANK} at most")
    shape: Shape = given
    for extent in shape:
        if type(extent) is not int or not 0 <= extent <= INT64_MAX:
            shown = brief(list(shape))
            return tuple(
                whole_number(extent, f"dim {axis} of {what} {shown}")
                for axis, extent in enumerate(shape)
            )
    return shape


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    """NumPy's broadcast of the shapes. Refuses shapes that do not broadcast."""
    if len(set(shapes)) == 1:
        return shapes[0]
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = extent
            elif extent != 1 and extent != result[axis]:
                raise TilingRefused(
                    f"shapes {' and '.join(str(list(each)) for each in shapes)} do not broadcast;"
                    " counted from the last axis, extents must be equal or 1"
                )
    return tuple(result)


def normalize_axes(axes: Iterable[int], rank: int, what: str = "axes") -> list[int]:
    """The axes counted from 0. Refuses one that is out of range or named twice."""
    found: list[int] = []
    for axis in axes:
        if not -rank <= axis < rank:
            accepted = f"{-rank} to {rank - 1} at rank {rank}" if rank else "none for a scalar"
            raise TilingRefused(f"{what} names axis {axis}; accepted: {accepted}")
        if axis % rank in found:
            raise TilingRefused(f"{what} names axis {axis % rank} twice; accepted: distinct axes")
        found.append(axis % rank)
    return found


def known_shape(shape: Any) -> Any:
    """An original shape, or `None` for one with the -1 or -2 of a dynamic build."""
    is_dynamic = isinstance(shape, list | tuple) and any(extent in (-1, -2) for extent in shape)
    return None if is_dynamic else shape
