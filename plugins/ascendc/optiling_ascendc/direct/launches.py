"""A host's launch as a `Launch`: its allocations go in, it is judged, and they come back."""

import copy
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from optiling import Finding, Platform, Report, TilingRefused
from optiling.schedule import Family, Region, Schedule, Site, Waiver
from optiling_ascendc.direct import splits
from optiling_ascendc.direct.device import Device
from optiling_ascendc.direct.memory import DeviceAllocation, Extents
from optiling_ascendc.direct.ordering import Operation
from optiling_ascendc.direct.rewriting import KernelFacts
from optiling_ascendc.kernel import tracing
from optiling_ascendc.kernel.building import Program
from optiling_ascendc.kernel.launch import POISON, Launch, Placement
from optiling_ascendc.kernel.names import NEWER_ARCH
from optiling_ascendc.kernel.planning import SYSTEM_WORKSPACE_BYTES
from optiling_ascendc.kernel.record import Record
from optiling_ascendc.kernel.task_types import TaskType
from optiling_ascendc.verdicts import KEPT_BYTES

# From a request, any other arguments than the host's, and a limit in seconds to a run's record.
Runner = Callable[[bytes, bytes, float], bytes]
_MOST_BLOCKS = 2**32
# What g++ and clang put into a variable that has no value.
_NEVER_SET = (0xFEFE_FEFE_FEFE_FEFE, 0xAAAA_AAAA_AAAA_AAAA)


class PassedArgument(NamedTuple):
    """The value that it has `held`, and for an integer what was `given`, without any fraction.

    Its bytes hold the `addresses`.
    """

    is_pointer: bool
    nbytes: int
    held: float
    given: float | None
    addresses: Sequence[int]


class Blocks(NamedTuple):
    """What stands between the brackets: a block dim, or else a `grid` and its `threads`."""

    stated: int
    dynamic_ub_bytes: int  # below 0 if it is not stated
    grid: Sequence[int]
    threads: Sequence[int]

    @property
    def total(self) -> int:
        return math.prod(self.grid) if self.grid else self.stated


class Judged(NamedTuple):
    """A launch's `report`, what it has `printed`, and why its values are not valid, if so."""

    report: Report
    printed: Sequence[str] = ()
    invalid_because: str | None = None


class _InHost(Program):
    """A kernel that lies in a host, which forks for each run. It is its own `Entry`."""

    def __init__(
        self, kernel: KernelFacts, task_type: TaskType, device: Device, runner: Runner
    ) -> None:
        super().__init__(Path(kernel.name), task_type, [*kernel.unchecked], has_hooks=True)
        self._device, self._runner, self._arguments = device, runner, b""

    def given(self, arguments: bytes) -> "_InHost":
        other = copy.copy(self)
        other._arguments = arguments
        return other

    @property
    def platform(self) -> Platform:
        return self._device.platform

    def program(self, hooks: bool) -> Program:
        return self

    def sites(self, addresses: Iterable[int]) -> dict[int, Site | None]:
        return self._device.places.sites(addresses)

    def answer(self, request: bytes, files: Sequence[int], wall_seconds: float) -> bytes:
        return self._runner(request, self._arguments, wall_seconds)


class ProgramKernel:
    """One kernel of one host process. If it states no type, it has `task_type` if that is given."""

    def __init__(
        self,
        description: KernelFacts,
        device: Device,
        runner: Runner,
        waivers: Sequence[Waiver],
        time_limit_seconds: float,
        task_type: str | None,
    ) -> None:
        self._description, self._device, self._waivers = description, device, waivers
        own = TaskType(description.task_type, description.is_assumed)
        self._task_type = (
            TaskType(task_type) if task_type and (own.is_assumed or not own.name) else own
        )
        self._entry = _InHost(description, self._task_type, device, runner)
        self._empty = Launch(
            self._entry,
            1,
            [],
            [],
            time_limit_seconds=time_limit_seconds,
            auto_sync=not description.sync_turned_off_by,
            auto_sync_source=description.sync_turned_off_by or "",
        )

    def launch(
        self,
        blocks: Blocks,
        parameters: Sequence[PassedArgument],
        arguments: bytes,
        keeps_values: bool,
        timed: bool,
        operation: Operation,
    ) -> Judged:
        """`arguments` has the bytes of all parameters, as they lie in the host."""
        bare = evolve(self._configured(blocks), timed=timed)
        names = [
            name or f"argument {at + 1}" for at, name in enumerate(self._description.parameters)
        ]
        names += [f"argument {at + 1}" for at in range(len(names), len(parameters))]  # of a pack
        named = [*zip(names, parameters, strict=False)]
        findings = [*self._of_arguments(blocks.total, named, operation)]
        try:
            self._require_builds()
            wrong = (each for each in findings if each.rule == "wrong-memory")
            if bare.can_start and all(each.severity != "error" for each in wrong):
                return self._run(bare, named, arguments, keeps_values, findings, operation)
        except TilingRefused as error:
            findings.append(Finding("unchecked", f"not checked: {self._description.name}: {error}"))
        for allocation in self._named_allocations(named):
            if any(allocation.unwritten):
                self._device.memory.invalidate(allocation)
        report = bare.judge(Schedule(findings=findings, finished=False, traced=True), self._waivers)
        kept = tuple(each for each in report.findings if each.rule != "not-finished")
        return Judged(evolve(report, findings=kept), (), "was not run")

    def _require_builds(self) -> None:
        self._task_type.require_model(self._description.arch)
        if self._task_type.cube_cores and not self._description.has_cube_build:
            raise TilingRefused(
                f"task_type is {self._task_type.name}, but its source has no code for the cube"
                " cores; state the type in the kernel"
            )

    def _configured(self, blocks: Blocks) -> Launch:
        launch = evolve(self._empty, block_dim=blocks.total % _MOST_BLOCKS)
        if self._device.platform.npu_arch != NEWER_ARCH:
            return launch
        return evolve(
            launch,
            grid=blocks.grid if blocks.grid and blocks.total < _MOST_BLOCKS else None,
            threads=blocks.threads or None,
            dynamic_ub_bytes=blocks.dynamic_ub_bytes if blocks.dynamic_ub_bytes >= 0 else None,
        )

    def _of_arguments(
        self, blocks: int, named: Sequence[tuple[str, PassedArgument]], operation: Operation
    ) -> Iterator[Finding]:
        kernel = self._description
        found = functools.partial(self._device.finding, stack=operation.stack)
        if kernel.arch != self._device.platform.npu_arch:
            message = f"not checked: {kernel.name} was built for architecture {kernel.arch}"
            yield found("unchecked", f"{message}, which {self._device.platform.name} has not")
        if not 0 <= blocks < _MOST_BLOCKS:
            yield found("integer-wrap", f"the block dim {blocks} becomes {blocks % _MOST_BLOCKS}")
        for name, each in named:
            if each.is_pointer and each.held % 2**64 in _NEVER_SET:  # a fault only if it is used
                message = f"{kernel.name} is given a pointer as {name} that was never set"
                yield evolve(found("wrong-memory", message), tensor=name, lowered_to="warning")
            elif each.is_pointer and each.held and not each.addresses:
                message = f"{kernel.name} is given an address as {name} that is not the device's"
                yield evolve(
                    found("wrong-memory", message + "; allocate it with aclrtMalloc"), tensor=name
                )
            is_truth = each.nbytes == 1 and each.held == 1
            if each.given is not None and each.given != each.held and not is_truth:
                message = f"{name} of {kernel.name} cannot hold {each.given}, and gets {each.held}"
                # All its bits arrive, and -1 is a usual way to write a mask.
                keeps_bits = -(2 ** (8 * each.nbytes - 1)) <= each.given < 0
                finding = evolve(found("integer-wrap", message), tensor=name)
                yield evolve(finding, lowered_to="warning") if keeps_bits else finding

    def _named_allocations(
        self, named: Sequence[tuple[str, PassedArgument]]
    ) -> list[DeviceAllocation]:
        takers: defaultdict[DeviceAllocation, list[str]] = defaultdict(list)
        for name, parameter in named:
            for at, address in enumerate(parameter.addresses):
                if allocation := self._device.memory.around(address):
                    takers[allocation].append(f"{name}[{at}]" if parameter.addresses[1:] else name)
        for allocation, names in takers.items():
            allocation.name = "+".join(names)
        return [*takers]

    def _run(
        self,
        bare: Launch,
        named: Sequence[tuple[str, PassedArgument]],
        arguments: bytes,
        keeps_values: bool,
        findings: Sequence[Finding],
        operation: Operation,
    ) -> Judged:
        allocations = self._named_allocations(named)
        run = _Run(bare, allocations, keeps_values, self._device)
        others = [each for each in self._device.memory.on_device() if each not in run.regions]
        if run.is_stopped and others:  # perhaps by an address that it has read from memory
            touched = _Run(bare, [*allocations, *others], keeps_values, self._device).families
            if more := [each for each in others if each in touched]:
                run = _Run(bare, [*allocations, *more], keeps_values, self._device)
        turned = self._device.splits.turned(bare.block_dim, run.launch.values, arguments)
        if turned and (faults := self._faults(run)):
            entry = self._entry.given(turned.arguments)
            bare = evolve(bare, entry=entry, block_dim=turned.block_dim)
            other = _Run(bare, [*run.regions], keeps_values, self._device, turned.values)
            if other.schedule.finished and not self._faults(other):
                run, findings = other, [*findings, *map(splits.doubted, faults)]
        own = [each for each in run.schedule.findings if self._applies(each)]
        if run.schedule.needs_system_workspace:
            own += self._of_system_workspace(named, operation)
        races = [
            race
            for allocation, families in run.families.items()
            if not allocation.is_freed
            for race in self._device.races(allocation, operation, families)
        ]
        run.store()
        schedule = evolve(run.schedule, findings=[*findings, *races, *own])
        return Judged(run.launch.judge(schedule, self._waivers), run.printed, run.invalid_because)

    def _of_system_workspace(
        self, named: Sequence[tuple[str, PassedArgument]], operation: Operation
    ) -> Iterator[Finding]:
        """If no parameter is known to be the workspace, any may be."""
        marked = [(name, each) for name, each in named if name in self._description.workspaces]
        rooms = [
            allocation.address + allocation.nbytes - address
            for _, each in marked or named
            for address in each.addresses
            if (allocation := self._device.memory.around(address))
        ]
        if (room := max(rooms, default=0)) < SYSTEM_WORKSPACE_BYTES:
            lack = f"{marked[-1][0]} has {room}" if marked else "no argument has so many"
            message = (
                f"the Matmul object needs the system's {SYSTEM_WORKSPACE_BYTES} bytes of workspace,"
                f" but {lack}; allocate GetLibApiWorkSpaceSize() bytes for it"
            )
            finding = self._device.finding("workspace-too-small", message, operation.stack)
            yield finding if marked else evolve(finding, lowered_to="warning")

    def _faults(self, run: "_Run") -> list[Finding]:
        return [*filter(self._applies, run.launch.judge(run.schedule, self._waivers).faults)]

    def _applies(self, finding: Finding) -> bool:
        """Unwritten bytes that merely end in a workspace harm nobody."""
        reaches = finding.rule == "read-unwritten" and "they reach" in finding.message
        is_harmless = reaches and finding.tensor in self._description.workspaces
        return not is_harmless and finding.rule != "barrier-without-batch"


class _Run:
    """A launch that has been run with some allocations. None of them has changed before `store`."""

    def __init__(
        self,
        bare: Launch,
        allocations: Sequence[DeviceAllocation],
        keeps_values: bool,
        device: Device,
        other_values: Mapping[str, Any] | None = None,
    ) -> None:
        self._memory, self._keeps_values = device.memory, keeps_values
        self.regions: dict[DeviceAllocation, Region] = {}
        taken: set[str] = set()
        for at, each in enumerate(allocations):
            name = each.name or "an allocation"
            name = f"{name} {at + 1}" if name in taken or not each.name else name
            taken.add(name)
            name, nbytes = (f"{name} (freed)", 0) if each.is_freed else (name, each.nbytes)
            self.regions[each] = Region(name, "output", nbytes, in_place_of=name, partial=True)
        self.launch = self._launch(bare)
        if other_values:
            self.launch = evolve(self.launch, values=other_values)
        self._record: Record | None = None
        self._outputs: Sequence[Any] | None = None
        self.printed: Sequence[str] = ()
        self.invalid_because: str | None = None
        if keeps_values and all(_is_known(each) or each.is_freed for each in allocations):
            execution, self._record = tracing.run_recorded(self.launch, POISON)
            self.schedule, self._outputs, skipped, _, self.printed = execution
            if self._outputs is None:
                self.invalid_because = f"skipped {skipped[0]}" if skipped else "did not finish"
        else:
            self.schedule = self.launch.trace()
            self.invalid_because = "had no values" if keeps_values else None
        self.is_stopped = not self.schedule.finished and all(
            each.rule != "not-finished" for each in self.schedule.findings
        )
        owners = {region.name: allocation for allocation, region in self.regions.items()}
        self.families: defaultdict[DeviceAllocation, list[Family]] = defaultdict(list)
        for family in self.schedule.families:
            if owner := owners.get(family.region.name):
                self.families[owner].append(family)

    def _launch(self, bare: Launch) -> Launch:
        outputs = [*self.regions.values()]
        inputs = [Region(region.name, "input", region.elements) for region in outputs]
        pairs = self.regions.items()
        return evolve(
            bare,
            regions=inputs + outputs,
            values={r.name: self._memory.values(each) for each, r in pairs if _is_known(each)},
            placements={
                region.name: Placement(each.address, each.margin, [*each.unwritten])
                for each, region in pairs
            },
        )

    def store(self) -> None:
        holes = defaultdict(list)
        for row in self._record.reply.unwritten if self._record else ():
            holes[row.region].append((row.first, row.stop))
        for at, allocation in enumerate(self.regions):
            spans = [each.span() for each in self.families.get(allocation, ()) if each.writes]
            if allocation.is_freed:
                continue
            if self._outputs is not None and spans:
                first = max(min(low for low, _ in spans), 0)
                self._memory.store(
                    allocation, first, self._outputs[at][first : max(first, *(s for _, s in spans))]
                )
                allocation.unwritten = Extents(holes[at])
            elif spans and not self._keeps_values and allocation.nbytes > KEPT_BYTES:
                self._memory.drop_values(allocation)
            elif spans or (any(allocation.unwritten) and not self.schedule.finished):
                self._memory.invalidate(allocation)


def _is_known(allocation: DeviceAllocation) -> bool:
    return allocation.has_values and allocation.is_valid
