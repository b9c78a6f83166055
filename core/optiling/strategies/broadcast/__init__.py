"""CANN's broadcast rule: fuse the axes, then tile the output flat or along one split axis."""

from optiling.strategies.broadcast._operator import Broadcast
from optiling.strategies.broadcast._terms import Variant

__all__ = ["Broadcast", "Variant"]
