"""A launch's regions and arguments, as the runtime is told of them."""

import functools
import itertools
import struct
from typing import NamedTuple

from optiling import DType, align_up
from optiling.schedule import SYSTEM_WORKSPACE, Region
from optiling_ascendc.kernel.launch import Address, Argument, Launch, Struct, TensorList
from optiling_ascendc.kernel.protocol import NONE, ArgumentPlan, Doubt, Extent, Pointer, RegionPlan
from optiling_ascendc.tensors import is_whole, packed

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
_SYSTEM_WORKSPACE = Region(SYSTEM_WORKSPACE, "workspace", SYSTEM_WORKSPACE_BYTES, initialised=True)
# A region's values are mapped from a file, which is fastest from the start of a huge page.
HUGE_PAGE_BYTES = 2**21


class Invention(NamedTuple):
    """What the inputs hold whose values are not given."""

    integer: int
    real: float


class MemoryPlan:
    """`memories` has the region of each of the runtime's numbers.

    An output that is in place of an input is one memory with it. The values that are given, and
    the outputs if they are `returned`, lie in one file of `file_bytes`, at their `offsets`.
    """

    def __init__(self, launch: Launch, returned: bool) -> None:
        self._launch = launch
        shared = {region.in_place_of: region for region in launch.regions if region.in_place_of}
        memory_of = {
            region: shared.get(region.name, region) if region.role == "input" else region
            for region in launch.regions
        }
        own = [region for region in launch.regions if memory_of[region] == region]
        self.memories = [*own, _SYSTEM_WORKSPACE]
        numbers = {region: at for at, region in enumerate(own)}
        self._numbers = {region: numbers[memory] for region, memory in memory_of.items()}
        self.given = {
            region: launch.values[name]
            for region in own
            if (name := _input_in(region)) and name in launch.values
        }
        self.offsets: dict[Region, int] = {}
        self.file_bytes = 0
        for region in own:
            if region.nbytes and (region in self.given or (returned and region.role == "output")):
                self.offsets[region] = self.file_bytes
                self.file_bytes += align_up(region.nbytes, HUGE_PAGE_BYTES)

    def written(self, region: Region) -> list[Extent]:
        """The parts of a region's given values that mean something."""
        placement = self._launch.placements.get(region.name)
        holes = itertools.chain(*placement.unwritten) if placement else ()
        bounds = [0, *holes, region.nbytes or 0]
        return [*map(Extent, bounds[::2], bounds[1::2])]

    def requests(
        self, invention: Invention, poison: int
    ) -> tuple[list[RegionPlan], list[ArgumentPlan]]:
        regions = [self._region(region, invention, poison) for region in self.memories]
        return regions, [self._argument(each, regions) for each in self._launch.arguments]

    def _region(self, region: Region, invention: Invention, poison: int) -> RegionPlan:
        role = "system" if region is _SYSTEM_WORKSPACE else region.role
        plan = RegionPlan(role, region.nbytes or 0, file_offset=self.offsets.get(region, NONE))
        if placement := self._launch.placements.get(region.name):
            unwritten = [*itertools.starmap(Extent, placement.unwritten)]
            plan = plan._replace(
                address=placement.address, margin=placement.margin, unwritten=unwritten
            )
        whole = is_whole(region.dtype)
        if region in self.given:
            doubt = Doubt.GIVEN_INTEGERS if whole else Doubt.NONE
            return plan._replace(starts_written=True, doubt=doubt, is_given=True)
        if _input_in(region):
            doubt = Doubt.INVENTED_INTEGERS if whole else Doubt.INVENTED_FLOATS
            value = invention.integer if whole else invention.real
        elif region.initialised:
            doubt, value = Doubt.NONE, self._launch.initial_values.get(region.operand, 0)
        else:
            return plan._replace(pattern=int.from_bytes(bytes([poison] * 8), "little"))
        pattern = _pattern(value, region.dtype)
        return plan._replace(starts_written=True, doubt=doubt, pattern=pattern)

    def _argument(self, argument: Argument, regions: list[RegionPlan]) -> ArgumentPlan:
        """An argument that has bytes adds a region for them."""
        if argument is None or isinstance(argument, Region):
            return ArgumentPlan("address", self._numbers[argument] if argument else NONE)
        if isinstance(argument, Address):
            return ArgumentPlan("address", self._numbers[argument.region], argument.offset)
        if isinstance(argument, int):
            return ArgumentPlan("integer", integer=argument)
        if isinstance(argument, float):
            return ArgumentPlan("real", real=argument)
        if isinstance(argument, TensorList):
            argument = _descriptor(argument)
        data, addresses = argument if isinstance(argument, Struct) else (argument, {})
        content, pointers = bytearray(data), []
        for at, (region, offset) in addresses.items():
            struct.pack_into("<q", content, at, offset)
            pointers.append(Pointer(at, self._numbers[region]))
        plan = RegionPlan("argument", len(data), True, content=bytes(content), pointers=pointers)
        regions.append(plan)
        return ArgumentPlan("bytes", len(regions) - 1)


def _input_in(region: Region) -> str | None:
    return region.name if region.role == "input" else region.in_place_of


@functools.cache
def _pattern(value: float, dtype: DType) -> int:
    element = packed([int(value) if is_whole(dtype) else value], dtype)
    return int.from_bytes((element * 8)[:8], "little")


def _descriptor(tensors: TensorList) -> Struct:
    """A list's shapes and then its data pointers, as ListTensorDesc in tensors.h explains."""
    words = [
        word
        for at, shape in enumerate(tensors.shapes)
        for word in (len(shape) | (at or len(tensors.shapes)) << 32, *shape)
    ]
    head = struct.pack(f"<{1 + len(words)}Q", 8 * (1 + len(words)), *words)
    pointers = {len(head) + 8 * at: Address(each, 0) for at, each in enumerate(tensors.regions)}
    return Struct(head + bytes(8 * len(pointers)), pointers)
