"""A call's tensors as the memory that a kernel is launched on."""

import itertools
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from optiling import DType, Tensor, TilingRefused
from optiling.kernel import Subject
from optiling.schedule import Region, regions_of, user_workspace_bytes
from optiling_ascendc.kernel.process import Doubt, Memory
from optiling_ascendc.tensors import STRUCT_CODES, as_bfloat16, tensors_in

POISON = 0xFF  # NaN in every float type
_ABSENT = -1
_MOST_WORKSPACE_BYTES = 2**45


def _packed(values: Sequence[Any], dtype: DType) -> bytes:
    """The values' bytes; none for a type that `struct` cannot pack."""
    try:
        if dtype is DType.BFLOAT16:
            return as_bfloat16(_packed(values, DType.FLOAT32))
        code = STRUCT_CODES.get(dtype)
        return struct.pack(f"<{len(values)}{code}", *values) if code else b""
    except OverflowError:
        raise TilingRefused(f"a value in {list(values)[:8]} does not fit {dtype}") from None


def _pattern(value: float, dtype: DType) -> bytes:
    return (_packed([int(value) if _is_whole(dtype) else value], dtype) * 8)[:8] or bytes(8)


def _is_whole(dtype: DType) -> bool:
    return "int" in dtype or dtype is DType.BOOL


def given_values(subject: Subject) -> list[list[bytes]]:
    """For each input, the bytes of each tensor whose values the caller gave, and else none."""
    found = []
    for slot, value in itertools.zip_longest(subject.call.inputs, subject.values):
        arrays = value if isinstance(value, list | tuple) else itertools.repeat(value)
        found.append([_bytes_of(*pair) for pair in zip(tensors_in(slot), arrays, strict=False)])
    return found


def _bytes_of(tensor: Tensor, array: Any) -> bytes:
    if hasattr(array, "tobytes") and tensor.dtype.bytes:
        return bytes(array.tobytes())
    return _packed(tensor.const_value or (), tensor.dtype)


class Operands:
    """The `regions` of a launch, and for each of the kernel's memories the region that it is.

    An output with the name of an input is in place: the two share one memory.
    """

    def __init__(self, subject: Subject, initial_values: Mapping[str, float]) -> None:
        call = self._call = subject.call
        self._initial_values = initial_values
        regions = regions_of(call)
        inputs = {region.name: region for region in regions if region.role == "input"}
        self.regions: list[Region] = []
        for region in regions:
            if region.role == "output" and region.name in inputs:
                region = region._replace(in_place_of=region.name)
            elif region.role == "output" and region.operand in initial_values:
                region = region._replace(initialised=True)
            self.regions.append(region)
        size = min(user_workspace_bytes(subject.tiling, subject.platform), _MOST_WORKSPACE_BYTES)
        self.regions.append(Region("workspace", "workspace", size))
        shared = {region.name for region in self.regions if region.in_place_of}
        self.memories = [r for r in self.regions if r.role != "input" or r.name not in shared]
        self.elements = sum(region.elements or 0 for region in self.memories[:-1])

    def arguments(self) -> list[int]:
        """The entry's arguments, except the workspace and the tiling data, as request words."""
        call = self._call
        memory_at = {(r.role, r.name): at for at, r in enumerate(self.memories)}
        regions = iter(self.regions)
        words = [len(call.inputs) + len(call.outputs)]
        for slot in (*call.inputs, *call.outputs):
            places = [
                memory_at.get((region.role, region.name), memory_at.get(("output", region.name), 0))
                for region in itertools.islice(regions, len(tensors_in(slot)))
            ]
            if isinstance(slot, tuple):
                described = _list_words(slot) + places
                words += [-len(described), *described]
            else:
                words += places or [_ABSENT]
        return words

    def contents(
        self, given: Sequence[Sequence[bytes]], whole_number: int, poison: int | None
    ) -> list[Memory]:
        """Inputs that are not `given` hold 1.0 or `whole_number`. With `poison`, outputs return."""
        names = (region.name for region in self.regions if region.role == "input")
        values = dict(zip(names, itertools.chain(*given), strict=True))
        memories = []
        for region in self.memories:
            dtype, nbytes = region.dtype, region.nbytes or 0
            returned = poison is not None and region.role == "output"
            if region.role == "input" or region.in_place_of:
                data = values[region.name][:nbytes]
                doubt = _doubt(dtype, bool(data))
                pattern = _pattern(whole_number if _is_whole(dtype) else 1, dtype)
                memories.append(Memory(nbytes, pattern, doubt, True, returned, data))
            elif region.initialised:
                pattern = _pattern(self._initial_values[region.operand], dtype)
                memories.append(Memory(nbytes, pattern, is_returned=returned))
            else:
                # Outputs start alike under any poison, so that their unwritten parts compare equal.
                byte = POISON if returned else poison or 0
                memories.append(Memory(nbytes, bytes([byte] * 8), is_returned=returned))
        return memories


def _doubt(dtype: DType, is_given: bool) -> Doubt:
    if _is_whole(dtype):
        return Doubt.GIVEN_INTEGERS if is_given else Doubt.INVENTED_INTEGERS
    return Doubt.NONE if is_given else Doubt.INVENTED_FLOATS


def _list_words(tensors: Sequence[Tensor]) -> list[int]:
    """A list's descriptor up to its data pointers, which ListTensorDesc in tensors.h explains."""
    words = [
        word
        for at, tensor in enumerate(tensors)
        for word in (tensor.rank | (at or len(tensors)) << 32, *tensor.shape)
    ]
    return [8 * (1 + len(words)), *words]
