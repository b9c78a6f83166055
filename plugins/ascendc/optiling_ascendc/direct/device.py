"""The device as one host process sees it: the rules on its allocations, copies and crashes."""

from collections.abc import Iterator, Sequence

from optiling import Finding, Platform
from optiling.schedule import Family, Region
from optiling_ascendc.direct.memory import DeviceAllocation, Extents, Kind, Memory
from optiling_ascendc.direct.ordering import Operation
from optiling_ascendc.direct.places import Places
from optiling_ascendc.direct.splits import Splits
from optiling_ascendc.verdicts import KEPT_BYTES

_MAKERS = {"device": "aclrtMalloc", "pinned": "aclrtMallocHost", "shared": "GmAlloc"}
_FREERS = {"device": "aclrtFree", "pinned": "aclrtFreeHost", "shared": "GmFree"}
# Each run of a kernel copies the values of its allocations.
MOST_BYTES_WITH_VALUES = 2**32
_NEAR_NULL = 2**16


class Refused(Exception):
    """A call that does nothing, because of this error finding."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class Device:
    def __init__(self, memory: Memory, places: Places, platform: Platform) -> None:
        self.memory, self.places, self.platform = memory, places, platform
        self.splits = Splits()

    def allocate(
        self, kind: Kind, nbytes: int, address: int, keeps_values: bool, stack: Sequence[int]
    ) -> int:
        """Returns the address, or 0 if there is no room. The host has mapped pinned memory."""
        if kind == "pinned":
            self.memory.add(DeviceAllocation(kind, address, nbytes, 0, stack, has_values=True))
            return address
        if not (placed := self.memory.place(nbytes)):
            return 0
        has_values = nbytes <= (MOST_BYTES_WITH_VALUES if keeps_values else KEPT_BYTES)
        allocation = DeviceAllocation(kind, placed[0], nbytes, placed[1], stack, has_values)
        # What the host writes into shared memory is not seen.
        if kind == "device" and has_values:
            allocation.unwritten = Extents([(0, nbytes)])
        self.memory.add(allocation)
        return allocation.address

    def free(
        self, kind: Kind, address: int, is_ordered: bool, operation: Operation
    ) -> list[Finding]:
        allocation, name = self.memory.around(address), _FREERS[kind]
        if allocation is None:
            cause = f"an address that is not from {_MAKERS[kind]}, or that was freed"
        elif allocation.kind != kind:
            cause = f"memory of {_MAKERS[allocation.kind]}"
        elif allocation.is_freed:
            cause = f"{self.label(allocation)} again"
        elif allocation.address != address:
            cause = (
                f"byte {address - allocation.address} of {self.label(allocation)}, not its start"
            )
        else:
            whole = [_access(0, allocation.nbytes, True)]
            operation = operation._replace(name=name)
            findings = [] if is_ordered else [*self.races(allocation, operation, whole)]
            self.memory.free(allocation, operation.stack)
            return findings
        raise Refused(
            self.finding("wrong-memory", f"{name} is given {cause}", operation.stack, allocation)
        )

    def copy(
        self, dst: int, dst_max: int, src: int | None, count: int, operation: Operation
    ) -> tuple[list[Finding], bool]:
        """The findings on a copy or, with no `src`, a fill, and whether it has values to move."""
        if count > dst_max:
            message = f"{operation.name} is to write {count} bytes, but its destMax is {dst_max}"
            raise Refused(
                self.finding("out-of-bounds", message, operation.stack, self.memory.around(dst))
            )
        target = self._holder(dst, count, "writes", operation)
        source = None if src is None else self._holder(src, count, "reads", operation)
        findings: list[Finding] = []
        holes = []
        if source and src:
            first = src - source.address
            findings += self.races(source, operation, [_access(first, count, False)])
            unwritten = source.unwritten.within(first, first + count)
            self.memory.poison(source, unwritten)
            holes = [(low - first, high - first) for low, high in unwritten]
            if unwritten and not self.memory.is_on_device(dst):
                findings.append(self._fetched_unwritten(source, unwritten[0], operation))
        has_values = all(each.has_values for each in (source, target) if each)
        if target:
            first = dst - target.address
            findings += self.races(target, operation, [_access(first, count, True)])
            target.unwritten.assign(first, first + count, False)
            if target.kind == "device" and not has_values:
                self.memory.drop_values(target)
            elif target.kind == "device":
                is_kept = target.is_valid or count == target.nbytes
                target.is_valid = is_kept and (source is None or source.is_valid)
                for low, high in holes:
                    target.unwritten.assign(first + low, first + high, True)
        return findings, has_values

    def crash(self, what: str, address: int, stack: Sequence[int]) -> Finding:
        if not self.memory.is_on_device(address):
            return self.finding("host-crash", what, stack)
        allocation = self.memory.around(address)
        place = (
            f"byte {address - allocation.address} of {self.label(allocation)}, which is "
            if allocation
            else ""
        )
        message = f"the host uses {place}the device's memory; only aclrtMemcpy and kernels can"
        return self.finding("wrong-memory", message, stack, allocation)

    def label(self, allocation: DeviceAllocation) -> str:
        site = (
            None
            if allocation.name or allocation.is_freed
            else self.places.innermost(allocation.stack)
        )
        return allocation.name or (
            f"the allocation of line {site.line}" if site else "an allocation"
        )

    def finding(
        self,
        rule: str,
        message: str,
        stack: Sequence[int],
        allocation: DeviceAllocation | None = None,
    ) -> Finding:
        """Its earlier site is where the allocation was made or freed."""
        return Finding(
            rule,
            message,
            tensor=allocation.name if allocation else None,
            site=self.places.innermost(stack),
            earlier=self.places.innermost(allocation.stack) if allocation else None,
        )

    def races(
        self, allocation: DeviceAllocation, operation: Operation, families: Sequence[Family]
    ) -> Iterator[Finding]:
        if race := allocation.history.add(operation, families, allocation.nbytes, self.platform):
            remedy = "another stream, and no event or wait orders the two"
            if not operation.moment.party:
                remedy = "a stream that the host has not waited for"
            yield Finding(
                "stream-race",
                f"{operation.name} meets {race.earlier.name} at byte {race.byte} of"
                f" {self.label(allocation)}; that is on {remedy}",
                tensor=allocation.name,
                element=race.byte,
                site=self.places.innermost(operation.stack),
                earlier=self.places.innermost(race.earlier.stack),
                lowered_to="warning" if race.is_harmless else None,
            )

    def _holder(
        self, address: int, count: int, verb: str, operation: Operation
    ) -> DeviceAllocation | None:
        """The allocation of one end of a copy. Of other host memory we know nothing."""
        allocation, rule = self.memory.around(address), "out-of-bounds"
        if address < _NEAR_NULL:
            rule, what = "wrong-memory", "through a null pointer"
        elif allocation is None:
            if not self.memory.is_on_device(address):
                return None
            what = "device memory that is not allocated"
        elif allocation.is_freed:
            what = f"{self.label(allocation)} after it was freed"
        elif not 0 <= (first := address - allocation.address) <= allocation.nbytes - count:
            what = f"bytes {first} to {first + count} of {self.label(allocation)}"
            what += f", which has {allocation.nbytes}"
        else:
            return allocation
        raise Refused(
            self.finding(rule, f"{operation.name} {verb} {what}", operation.stack, allocation)
        )

    def _fetched_unwritten(
        self, source: DeviceAllocation, extent: tuple[int, int], operation: Operation
    ) -> Finding:
        return Finding(
            "output-unwritten",
            f"{operation.name} fetches bytes {extent[0]} to {extent[1]} of {self.label(source)},"
            " which nothing has written",
            tensor=source.name,
            element=extent[0],
            site=self.places.innermost(operation.stack),
            lowered_to="warning",
        )


def _access(first: int, count: int, writes: bool) -> Family:
    return Family(Region("", "workspace", None), writes, first, count)
