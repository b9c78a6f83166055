"""The walk that every broadcast kernel makes."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

from optiling._model.call import Call
from optiling._model.integers import ceil_div
from optiling.kernel import Buffer, Index, Launch, Runs, Step, Steps, cut
from optiling.strategies.broadcast import _records
from optiling.strategies.broadcast._geometry import Geometry
from optiling.strategies.broadcast._terms import Variant


@frozen
class KernelWalk:
    """One launch of the kernel for `variant`, which reads `inputs` and expands some of them."""

    launch: Launch[Any]
    variant: Variant
    inputs: Sequence[str]
    expanded: Sequence[int]
    output: str
    geometry_of: Callable[[Call], Geometry]
    compute: Callable[..., Any] | None

    def walk(self, mode: int) -> None:
        launch, data = self.launch, self.launch.data
        launch.one_block_per_core()
        if self.variant.reserved_bytes:
            launch.buffer("reserved", self.variant.reserved_bytes)
        axes = 1 if mode >= _records.FLAT_FULL else data.shape_len
        launch.expect(
            "the number of fused axes", axes, lambda call: len(self.geometry_of(call).dims)
        )
        if mode == _records.FLAT_SHORT:
            tiles = cut(data.dim_len, data.tile_num)
            self._flat(tiles, ceil_div(tiles.count, data.block_num))
        elif mode == _records.FLAT_FULL:
            count = (data.block_num - 1) * data.block_former + data.block_tail
            self._flat(Steps(count, data.ub_former, data.ub_tail), data.block_former)
        elif 0 <= data.ub_split_axis < axes <= _records.MAX_AXES:
            self._nested(mode, data.ub_split_axis, axes)
        else:
            launch.expect("ubSplitAxis", data.ub_split_axis, f"an axis below {axes}, of 8 at most")

    def _buffers(self, elements: int, more: int = 0) -> Buffer:
        variant, nbytes = self.variant, elements * self.variant.widest_bytes
        if variant.extra_buffers:
            self.launch.buffer("library scratch", nbytes, variant.extra_buffers)
        return self.launch.buffer("tiles", nbytes, variant.buffers + more)

    def _dealing(self, tiles: int, each: int) -> Runs:
        cores = self.launch.data.block_num
        self.launch.expect("blockNum", cores, ceil_div(tiles, each))
        return Runs(each, cores=cores, total=tiles)

    def _flat(self, tiles: Steps, each: int) -> None:
        launch, read = self.launch, 2 ** len(self.inputs)
        flags = launch.data.scalar_flag % read
        launch.expect("scalarFlag", flags, lambda call: self.geometry_of(call).scalar_flags % read)
        buffers = self._buffers(tiles.size)
        for (tile,) in launch.deal(self._dealing(tiles.count, each), tiles):
            loaded = [
                launch.read(name, 0, 1, None)
                if flags >> at & 1
                else launch.read(name, tile.start, tile.length, buffers)
                for at, name in enumerate(self.inputs)
            ]
            self._store(tile.start, tile.length, buffers, loaded)

    def _store(self, start: Index, length: int, buffers: Buffer, loaded: list[Any]) -> None:
        values = self.compute and self.launch.compute(self.compute, *loaded)
        self.launch.write(self.output, start, length, buffers, values)

    def _nested(self, mode: int, split: int, axes: int) -> None:
        launch, data, in_ub = self.launch, self.launch.data, mode >= _records.UB_FIRST
        launch.expect("the key's mode", mode, _records.nested_mode(in_ub, axes - split))
        self._expect_operands(split)
        tiles = data.dim_product_before_ub_inner
        launch.expect(
            "blockTail", data.block_tail, tiles - (data.block_num - 1) * data.block_former
        )
        buffers = self._buffers(data.elem_num, len(self.expanded) * in_ub)
        strides = dict(enumerate(data.input_strides))
        strides |= dict(zip(self.expanded, data.input_brc_strides, strict=True))
        outer = [Steps(extent) for extent in data.output_dims[:split]]
        along = Steps(data.ub_outer, data.ub_former, data.ub_tail)
        for steps in launch.deal(self._dealing(tiles, data.block_former), *outer, along):
            extents = (steps[-1].length, *data.output_dims[split + 1 : axes])
            loaded = []
            for at, name in enumerate(self.inputs):
                span = launch.read(name, *_span(steps, extents, strides[at]), buffers)
                loaded.append(launch.compute(_expand, span, extents, strides[at][split:]))
            self._store(*_span(steps, extents, data.output_strides), buffers, loaded)

    def _expect_operands(self, split: int) -> None:
        data, layout = self.launch.data, self.launch.data.__layout__

        def wrong_fields(call: Call) -> list[str]:
            geometry = self.geometry_of(call)
            if split >= len(geometry.dims):
                return ["ubSplitAxis"]
            arguments = len(self.inputs), self.expanded, split, data.ub_former, data.ub_tail
            needed = geometry.operand_fields(*arguments)
            return [
                f"{each.c_name} = {list(needed[each.name])}"
                for each in layout.fields
                if each.name in needed
                and not _starts_with(getattr(data, each.name), needed[each.name])
            ]

        self.launch.expect("the list of shape fields to correct", [], wrong_fields)


def _span(
    steps: Sequence[Step], extents: Sequence[int], strides: Sequence[int]
) -> tuple[Index, int]:
    """The start and length of what a tile takes of an operand, which is always contiguous."""
    start = sum(step.start * stride for step, stride in zip(steps, strides, strict=False))
    inner = zip(extents, strides[len(steps) - 1 :], strict=False)
    return start, 1 + sum((extent - 1) * stride for extent, stride in inner)


def _expand(span: Any, extents: Sequence[int], strides: Sequence[int]) -> Any:
    import numpy as np

    indices = np.indices(extents, sparse=True)
    offsets = np.asarray(
        sum(index * stride for index, stride in zip(indices, strides, strict=False))
    )
    return span[:, offsets.ravel()]


def _starts_with(stated: Any, needed: Any) -> bool:
    """Whether an array has the needed entries. The kernel does not read the ones after them."""
    if isinstance(needed, int):
        return bool(stated == needed)
    return all(map(_starts_with, stated, needed))
