"""What the framework hands to a tiler's two functions."""

from typing import Generic, TypeVar

from attrs import frozen

from optiling._model.call import Call
from optiling._model.platform import Platform

CompileInfo = TypeVar("CompileInfo", covariant=True)


@frozen
class TilingParseContext:
    """What TilingParse sees: the platform, and the JSON text that compiling the operator left."""

    op: str
    tiler: str
    platform: Platform
    compiled_json: str


class TilingContext(Call, Generic[CompileInfo]):
    """What Tiling sees: the call, the `platform`, and the `compile_info` from TilingParse.

    `tiler` names the tiler that is being asked. `deterministic_level` is 0 (off), 1
    (deterministic), 2 (strongly consistent) or 3 (batch-consistent).
    """

    __slots__ = ("compile_info", "deterministic_level", "tiler")

    compile_info: CompileInfo
    deterministic_level: int
    platform: Platform
    tiler: str

    @property
    def op(self) -> str:
        """The operator's name."""
        return self.prototype.op
