"""Records of every kind, for the tests of layouts and of headers."""

from collections.abc import Sequence
from typing import Annotated

from optiling import Length, float32, float64, int8, int64, tiling_data, uint8, uint16, uint32


def nested(suffix, **style):
    """The worked example of a nested layout, in one style."""

    @tiling_data(name=f"Inner{suffix}", **style)
    class Inner:
        x: uint32
        y: uint32
        z: uint16

    @tiling_data(name=f"Outer{suffix}", **style)
    class Outer:
        flag: uint8
        inner: Inner
        arr: Annotated[Sequence[uint16], Length(3)]
        s: float32

    return Outer(1, Inner(2, 3, 4), (5, 6, 7), 0.5)


@tiling_data
class Pair:
    low: int8
    high: uint16


@tiling_data(c_names={"odd": "odd_Name"})
class Everything:
    is_set: bool
    grid: Annotated[Sequence[Sequence[int64]], Length(2, 3)]
    nothing: Annotated[Sequence[Sequence[int64]], Length(0, 8)]
    label: Annotated[bytes, Length(5)]
    pairs: Annotated[Sequence[Pair], Length(2)]
    odd: float64


EVERYTHING = Everything(True, [[1, -2, 3], [4]], [], b"ab", [Pair(-1, 65535)], 0.25)
