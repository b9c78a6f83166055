"""The three layouts, and an operator's own fields after them."""

from collections.abc import Sequence
from typing import Annotated, Any

from optiling._model.layout import layout_of
from optiling._model.records import Length, int32, int64, tiling_data, uint64
from optiling.strategies.elementwise._terms import Extra


@tiling_data(name="EleBaseTilingData16B")
class Short:
    dim0: int64
    core_num: int32
    ub_former: int32


@tiling_data(name="EleBaseTilingData")
class Full(Short):
    block_former: int64
    block_num: int64
    ub_loop_of_former_block: int64
    ub_loop_of_tail_block: int64
    ub_tail_of_former_block: int64
    ub_tail_of_tail_block: int64
    elem_num: int64
    sche_mode: uint64


@tiling_data
class Flat:
    dim0: int64
    block_former: int64
    ub_former: int64
    ub_loop_of_former_block: int64
    ub_loop_of_tail_block: int64
    ub_tail_of_former_block: int64
    ub_tail_of_tail_block: int64
    elem_num: int64


BASES: dict[str, type] = {"short": Short, "full": Full, "flat": Flat}


def record_class(op: str, base: type, extras: Sequence[Extra], data_bytes: int | None) -> type:
    """`base`, continued by the extra fields and by zeros up to `data_bytes`."""
    if not extras and not data_bytes and base is not Flat:
        return base

    def declare(fields: dict[str, Any], **defaults: object) -> type:
        body = {"__annotations__": fields, **defaults}
        return tiling_data(camel_case=False)(type(f"{op}TilingData", (base,), body))

    fields = {extra.c_name: extra.type for extra in extras}
    record = declare(fields)
    layout = layout_of(record)
    if data_bytes is None or data_bytes == layout.size:
        return record
    spare = data_bytes - layout.fields[-1].offset - layout.fields[-1].size
    return declare(fields | {"unused": Annotated[bytes, Length(spare)]}, unused=b"")
