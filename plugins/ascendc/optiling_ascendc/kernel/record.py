"""The record of one run, in the terms of a `Schedule`."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from optiling import BLOCK_BYTES, Finding
from optiling.schedule import Allocation, Family, Loop, Region, Site
from optiling_ascendc import syntax
from optiling_ascendc.kernel.building import Program
from optiling_ascendc.kernel.protocol import NONE, Allocated, Doubt, FindingRow, Reply, Shape


class Record:
    """The runtime's `reply`, with its addresses turned into source lines.

    `memories` has the region of each of its numbers. If it `has_clocks`, the runtime has judged
    the races, and the phases of its families mean nothing. Those that `starts_written` numbers
    had no unwritten byte.
    """

    def __init__(
        self,
        reply: Reply,
        program: Program,
        memories: Sequence[Region],
        ub_bytes: int,
        outputs: Sequence[memoryview],
        has_clocks: bool,
        has_warm_l2: bool,
        starts_written: Container[int],
    ) -> None:
        self.reply, self.program, self.memories = reply, program, memories
        self.outputs, self.has_clocks, self.has_warm_l2 = outputs, has_clocks, has_warm_l2
        self.starts_written = starts_written
        (self.summary,) = reply.summary
        self.outcome, self.steered = self.summary.outcome, Doubt(self.summary.steered)
        # A copy to a tensor that is placed by its address has the whole UB around it.
        self._ub = Allocation("the UB", ub_bytes, address=0)

    @functools.cached_property
    def sites(self) -> Mapping[int, Site | None]:
        reply = self.reply
        located = reply.shapes, reply.rounded_down, reply.allocations, reply.gaps, reply.suspects
        return self.program.sites(
            itertools.chain(
                (row.site for rows in (*located, reply.waiting) for row in rows),
                (site for row in reply.findings for site in (row.earlier, *row.sites)),
                [*self.summary.waited_at, self.summary.signalled_at],
            )
        )

    def innermost(self, stack: Sequence[int]) -> Site | None:
        """The first of some return addresses that lies in the user's code."""
        return next(filter(None, map(self.sites.get, stack)), None)

    @functools.cached_property
    def names(self) -> dict[int, str]:
        """Of each allocation."""
        on_line: defaultdict[Site | None, set[int]] = defaultdict(set)
        for row in self.reply.allocations:
            on_line[self.sites[row.site]].add(row.site)
        return {
            row.id: _name(self.program, site, row.placed, sorted(on_line[site]).index(row.site))
            for row in self.reply.allocations
            for site in [self.sites[row.site]]
        }

    @functools.cached_property
    def buffers(self) -> list[tuple[int, Allocation]]:
        """Each allocation names the one before it, so each that none follows ends a stage."""
        rows = {row.id: row for row in self.reply.allocations if row.memory}
        last = sorted(rows.keys() - {row.previous for row in rows.values()})
        found = []
        for stage, at in enumerate(last):
            chain = [rows[at]]
            while chain[-1].previous != NONE:
                chain.append(rows[chain[-1].previous])
            found += [(row.id, self._buffer(row, stage)) for row in reversed(chain)]
        return found

    def _buffer(self, row: Allocated, stage: int) -> Allocation:
        name, site = self.names[row.id], self.sites[row.site]
        return Allocation(
            name, row.nbytes, row.copies, row.address, row.position, stage, site, row.memory
        )

    def families(self, memories: Sequence[Region]) -> list[Family]:
        """`memories` may say more of the regions than the launch knew."""
        buffers = dict(reversed(self.buffers))
        shapes = [self._first_copy(row, memories, buffers) for row in self.reply.shapes]
        families = []
        for shape, first, core, cores, core_stride, counts, strides in self.reply.families:
            region, writes, length, loops, rest = shapes[shape]
            if counts or cores > 1:
                across = (Loop(cores, core_stride, 1),) if cores > 1 else ()
                loops = (*across, *map(Loop, counts, strides), *loops)
            families.append(Family(region, writes, first, length, core, loops, *rest))
        return families

    def _first_copy(
        self, row: Shape, memories: Sequence[Region], buffers: Mapping[int, Allocation]
    ) -> tuple[Region, bool, int, tuple[Loop, ...], tuple[Any, ...]]:
        """The parts of a family that its shape gives. The last has the fields after its loops."""
        family = Family(
            memories[row.region],
            row.writes,
            0,
            row.length,
            loops=tuple(map(Loop, row.counts, row.strides)),
            bursts=row.bursts,
            pitch=row.pitch,
            kind=row.kind,
            buffer=None if row.allocation == NONE else buffers.get(row.allocation, self._ub),
            ub_offset=row.ub_offset,
            ub_pitch=row.ub_pitch if row.bursts > 1 else None,
            phase=row.phase,
            atomic=row.atomic or None,
            site=self.sites[row.site],
            constant=row.constant,
        )
        rest = family[Family._fields.index("loops") + 1 :]
        return family.region, family.writes, family.length, family.loops, rest

    def findings(self) -> Iterator[Finding]:
        return map(self._finding, self.reply.findings)

    def _finding(self, row: FindingRow) -> Finding:
        tensor, element = self.names.get(row.allocation), None
        subject = tensor and repr(tensor)
        if row.region != NONE:
            region = self.memories[row.region]
            tensor, element = region.name, region.element_at(row.byte)
            subject = f"element {element} of {tensor}"
        message = row.message.replace("{}", subject) if subject else row.message
        if row.rule == "deadlock":
            message += "".join(self._others_waiting(row.core))
        message += "" if row.same_value is None else "; all store the same value"
        return Finding(
            row.rule,
            f"core {row.core}: {message}",
            row.core,
            tensor=tensor,
            element=element,
            site=self.innermost(row.sites),
            earlier=self.sites[row.earlier],
            lowered_to="warning" if row.severity == "warning" else None,
        )

    def _others_waiting(self, core: int) -> Iterator[str]:
        """The first core at each wait that is not this core's."""
        first: dict[tuple[int, str], int] = {}
        for row in sorted(self.reply.waiting, key=lambda row: row.core != core):
            first.setdefault((row.site, row.what), row.core)
        for (site, what), other in first.items():
            if other != core:
                yield f"; on core {other}, {what} at {self.sites[site]}"

    def compare_stores(self, other: "Record") -> None:
        """Threads that store one value race after all, if other inputs make that another value."""
        stored = [
            {(row.sites[0], row.same_value) for row in each.reply.findings if row.is_within_core}
            for each in (self, other)
        ]
        sites = [{site for site, value in each if value is not None} for each in stored]
        varying = (sites[0] & sites[1]) - {site for site, _ in stored[0] & stored[1]}
        for rows in (self.reply.findings, other.reply.findings):
            for at, row in enumerate(rows):
                if row.same_value is not None and row.sites[0] in varying:
                    rows[at] = row._replace(severity="error", same_value=None)

    def rounded_down(self, families: Sequence[Family]) -> Iterator[Finding]:
        """Block copies of a ragged length: faults, unless the rest is moved by another copy."""
        for row in self.reply.rounded_down:
            region, rest = self.memories[row.region], row.nbytes % BLOCK_BYTES
            missed = row.first + row.nbytes - rest
            is_lost = missed < (region.nbytes or 0) and not any(
                next(each.turns_at(missed), None) is not None
                for each in families
                if each.region[:2] == region[:2] and each.writes == row.writes
            )
            yield Finding(
                "misaligned",
                f"core {row.core}: a DataCopy of {row.nbytes} bytes of {region.name} moves only"
                f" whole blocks of 32, and leaves out the last {rest}",
                row.core,
                tensor=region.name,
                site=self.sites[row.site],
                lowered_to=None if is_lost else "warning",
            )

    def gaps(self, *kinds: str) -> list[str]:
        """What was not run, computed or checked, each with its first place."""
        return [
            f"{row.what} ({self.sites[row.site]})" if self.sites[row.site] else row.what
            for row in self.reply.gaps
            if row.kind in kinds
        ]

    def printed(self) -> tuple[str, ...]:
        """The lines of each core in turn."""
        texts: defaultdict[int, str] = defaultdict(str)
        for row in self.reply.printed:
            texts[row.core] += row.text
        lines = [f"core {at}: {line}" for at in sorted(texts) for line in texts[at].splitlines()]
        if any(row.is_cut for row in self.reply.printed):
            lines.append("the kernel has printed 64 KiB; the rest is left out")
        return tuple(lines)

    def is_like(self, other: "Record") -> bool:
        """Whether two runs have done the same with the chip's memories."""
        same_tables = self.reply._replace(coverage=[]) == other.reply._replace(coverage=[])
        return same_tables or self.uses() == other.uses()

    def uses(self) -> dict[str, set[object]]:
        """All that was done with each region and buffer, by name. The rest has an empty name."""
        buffers = [buffer for _, buffer in self.buffers]
        uses: dict[str, set[object]] = {region.name: set() for region in self.memories}
        uses |= {name: set() for name in self.names.values()} | {"": {self.outcome, *buffers}}
        for family in self.families(self.memories):
            uses[family.region.name].add(family._replace(constant=None))
        for finding in self.findings():
            uses[finding.tensor or ""].add(finding)
        return uses


@functools.lru_cache(maxsize=1024)
def _name(program: Program, site: Site | None, placed: bool, ordinal: int) -> str:
    """`ordinal` counts the calls on the line. Each instance of a template repeats them.

    The source is read once for each `program`, as an edit makes another.
    """
    if site is None:
        return "the free UB" if placed else "a buffer"
    calls = [] if placed else syntax.call_arguments(site.file, site.line, "InitBuffer")
    if calls and (arguments := calls[ordinal % len(calls)]):
        return arguments[0].removeprefix("this->")
    return f"the {'tensor' if placed else 'buffer'} of line {site.line}"
