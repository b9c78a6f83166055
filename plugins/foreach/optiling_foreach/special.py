"""The operators that depart from the rule."""

from typing import Any

from optiling import REGISTER_BYTES, DType, Tiler, Tiling, TilingContext
from optiling.kernel import Launch
from optiling.strategies.foreach import Foreach, ForeachCommonTilingData, Variant

TINY_KEY = 17
TINY_ELEMENTS = 64
TINY_TENSORS = 50


class HalvedReserve(Foreach):
    """The reserve is halved until the UB has room for it."""

    def usable_bytes(self, ub_bytes: int, variant: Variant, dtype: DType) -> int:
        reserved = variant.reserved
        while reserved >= ub_bytes:
            reserved //= 2
        return ub_bytes - reserved


class RoundOffNumber(Foreach):
    """Half the UB is used, less two elements for every 256 bytes."""

    def usable_bytes(self, ub_bytes: int, variant: Variant, dtype: DType) -> int:
        fraction = REGISTER_BYTES / (REGISTER_BYTES + 2 * dtype.bytes)  # a double in CANN too
        return int(fraction * (ub_bytes // 2)) - variant.reserved


class MulList(Foreach):
    """In a tiny list of int8, each tensor gets a block to itself."""

    def tiler(self, name: str = "blocks", **registration: Any) -> Tiler:
        return super().tiler(name, **registration).layout(ForeachCommonTilingData, [TINY_KEY])

    def tile(self, context: TilingContext[None]) -> Tiling:
        usual = super().tile(context)
        if context.signature[0] != "int8":
            return usual
        counts = self.counts(context)
        if len(counts) > TINY_TENSORS or 0 in counts or sum(counts) > TINY_ELEMENTS:
            return usual
        data = ForeachCommonTilingData(
            inputs_tensor_ub_size=TINY_ELEMENTS,
            tensor_data_count_list=counts,
            tensor_start_list=range(len(counts)),
            tensor_end_list=range(len(counts)),
            tensor_start_offset_list=[],
            tensor_end_offset_list=[count - 1 for count in counts],
        )
        return Tiling(data, TINY_KEY, len(counts), usual.workspaces)

    def describe(self, launch: Launch[ForeachCommonTilingData]) -> None:
        if launch.key != TINY_KEY:
            super().describe(launch)
            return
        launch.expect("the key's dtype", "int8", launch.dtype("x1"))
        buffers = launch.buffer("x1, x2 and y", TINY_ELEMENTS, 3)
        for tensor, count in enumerate(launch.data.tensor_data_count_list):
            for _ in launch.cores(tensor, tensor + 1):
                launch.read(("x1", tensor), 0, count, buffers)
                launch.read(("x2", tensor), 0, count, buffers)
                launch.write(("y", tensor), 0, count, buffers)


BY_OPERATOR: dict[str, type[Foreach]] = {
    "ForeachAtan": HalvedReserve,
    "ForeachMulList": MulList,
    "ForeachRoundOffNumber": RoundOffNumber,
    "ForeachTan": HalvedReserve,
}
