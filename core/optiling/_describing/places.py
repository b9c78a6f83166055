"""Where a description is: in which loops, and on which line."""

import sys
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import NamedTuple

from optiling.kernel._index import Index, LoopVariable, Point, affine
from optiling.schedule import Dealing, Site

_OURS = ("optiling._describing.", "optiling.kernel.", "optiling._checking.")

# A loop of the description: its code, and the offset at which that asks for the next turn.
Statement = tuple[CodeType, int]


class LoopFrame(NamedTuple):
    """An open loop. `number` is its step or its dealt tile, in terms of `loops`.

    The outermost frame decides the core: it is `core` or, for a `dealing`, that of the tile.
    """

    number: Index | None
    loops: tuple[LoopVariable, ...] = ()
    core: Index | None = None
    dealing: Dealing | None = None
    statement: Statement | None = None


def locate(frames: Sequence[LoopFrame], point: Point) -> tuple[int | None, str | None]:
    """The core and the tile at a point of these loops. Nested tiles read as `12.3`."""
    if not frames:
        return None, None
    numbers = [affine(frame.number).at(point) for frame in frames if frame.number is not None]
    core, dealing = frames[0].core, frames[0].dealing
    core = dealing.core_of(numbers[0]) if dealing else affine(0 if core is None else core).at(point)
    return core, ".".join(map(str, numbers)) or None


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_OURS)


def calling_frame() -> FrameType:
    """The innermost running frame of the description."""
    frame = sys._getframe(2)
    while is_ours(frame) and frame.f_back:
        frame = frame.f_back
    return frame


def calling_statement() -> Statement:
    frame = calling_frame()
    return frame.f_code, frame.f_lasti


def site_of(frame: FrameType) -> Site:
    return Site(frame.f_code.co_filename, frame.f_lineno)
