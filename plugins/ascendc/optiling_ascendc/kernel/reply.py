"""From the record of a launch to a `Schedule`."""

import functools
import itertools
import linecache
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from optiling import BLOCK_BYTES, Finding
from optiling.schedule import Allocation, Family, Loop, Region, Schedule, Site, VectorUse
from optiling_ascendc.kernel.programs import Program

# In the order of the runtime's enumerations.
_KINDS = ("blocks", "exact", "compact", "nd", "fill", "scalar")
_ATOMICS = (None, "add", "max", "min")
_NO_BUFFER = -1
_WITHOUT_BUFFER = ("nd", "fill", "scalar")
_BUFFER_NAME = re.compile(r"InitBuffer\s*\(\s*(?:this\s*->\s*)?([\w.>-]+)")


@functools.lru_cache(maxsize=4096)
def _buffer_name(site: Site | None) -> str:
    if site is None:
        return "a buffer"
    lines = "".join(linecache.getline(site.file, site.line + ahead) for ahead in (0, 1))
    found = _BUFFER_NAME.search(lines)
    return found[1] if found else f"the buffer of line {site.line}"


class Record:
    """What the runtime wrote down, with its addresses turned into source lines."""

    def __init__(self, record: Mapping[str, Any], program: Program, ub_bytes: int) -> None:
        self._record = record
        self._sites = program.sites(
            itertools.chain(
                (row[0] for part in ("shapes", "uses", "rounded_down") for row in record[part]),
                (row[1] for part in ("buffers", "skipped", "unchecked") for row in record[part]),
                (address for row in record["findings"] for address in row[-1]),
            )
        )
        # Tensors that are placed by address have the whole UB around them.
        self._buffers = {_NO_BUFFER: Allocation("the UB", ub_bytes, address=0)}
        self._staged = list(self._stages())

    def schedule(
        self, regions: Sequence[Region], memories: Sequence[Region], **more: Any
    ) -> Schedule:
        """`memories` has the region of each of the runtime's numbers."""
        record = self._record
        return Schedule(
            regions,
            self.families(memories),
            self._staged,
            vector_uses=self._vector_uses(),
            barrier=record["barrier"] or None,
            traced=True,
            # Skipped code may touch any part of its buffers.
            ub_touched=None if record["skipped"] else record["ub_touched"],
            **more,
        )

    def uses(self, memories: Sequence[Region]) -> dict[str, set[object]]:
        """All that was done with each region and buffer, by name. The rest has an empty name."""
        uses: dict[str, set[object]] = {region.name: set() for region in memories}
        uses |= {buffer.name: set() for buffer in self._staged} | {"": set(self._staged)}
        for family in self.families(memories):
            uses[family.region.name].add(family)
        for use in self._vector_uses():
            uses.setdefault(use.buffer.name, set()).add(use)
        for finding in self.findings():
            uses.setdefault(finding.tensor or "", set()).add(finding)
        return uses

    def _vector_uses(self) -> Iterator[VectorUse]:
        for site, at, offset, nbytes, name, core, scratch, aligned in self._record["uses"]:
            place = self._buffers[at], offset, nbytes
            yield VectorUse(*place, name, core, self._sites[site], bool(scratch), bool(aligned))

    def findings(self) -> Iterator[Finding]:
        for rule, is_warning, message, core, at, addresses in self._record["findings"]:
            site = next(filter(None, map(self._sites.get, addresses)), None)
            name = self._buffers[at].name
            yield Finding(
                rule,
                f"core {core}: {message.replace('{}', repr(name))}",
                core,
                tensor=None if at == _NO_BUFFER else name,
                site=site,
                lowered_to="warning" if is_warning else None,
            )

    def rounded_down(self, memories: Sequence[Region]) -> Iterator[Finding]:
        """Block copies of a ragged length: faults, unless the rest is moved by another copy."""
        rows = self._record["rounded_down"]
        families = list(self.families(memories)) if rows else []
        for site, at, first, nbytes, writes, core in rows:
            region, rest = memories[at] if at >= 0 else None, nbytes % BLOCK_BYTES
            missed = first + nbytes - rest
            others = (each for each in families if each.region == region and each.writes == writes)
            is_lost = region is not None and missed < (region.nbytes or 0)
            is_lost = is_lost and not any(
                next(f.turns_at(missed), None) is not None for f in others
            )
            what = f" of {region.name}" if region else ""
            yield Finding(
                "misaligned",
                f"core {core}: a DataCopy of {nbytes} bytes{what} moves only whole blocks of 32,"
                f" and leaves out the last {rest}",
                core,
                tensor=region.name if region else None,
                site=self._sites[site],
                lowered_to=None if is_lost else "warning",
            )

    def named(self, part: str) -> list[str]:
        """What was `skipped` or left `unchecked`, each with its first place."""
        return [
            f"{what} ({self._sites[address]})" if self._sites[address] else what
            for what, address in self._record[part]
        ]

    def _stages(self) -> Iterator[Allocation]:
        """Each allocation names the one before it, so each that none follows ends a stage."""
        rows = {row[0]: row[1:] for row in self._record["buffers"]}
        followed = {row[1] for row in rows.values()}
        for stage, last in enumerate(sorted(rows.keys() - followed)):
            chain = [last]
            while rows[chain[-1]][1] != _NO_BUFFER:
                chain.append(rows[chain[-1]][1])
            for at in reversed(chain):
                address_of_call, _, address, nbytes, copies, position = rows[at]
                site = self._sites[address_of_call]
                buffer = Allocation(
                    _buffer_name(site), nbytes, copies, address, position, stage, site
                )
                self._buffers.setdefault(at, buffer)
                yield buffer

    def families(self, memories: Sequence[Region]) -> Iterator[Family]:
        shapes = [self._shape(row, memories) for row in self._record["shapes"]]
        for at, first, core, cores, core_stride, *loops in self._record["families"]:
            region, writes, length, own_loops, rest = shapes[at]
            if loops or cores > 1:
                across = (Loop(cores, core_stride, 1),) if cores > 1 else ()
                own_loops = (*across, *_loops(loops), *own_loops)
            yield Family(region, writes, first, length, core, own_loops, *rest)

    def _shape(self, row: Sequence[int], memories: Sequence[Region]) -> tuple[Any, ...]:
        site, region, at, phase, kind, writes, atomic, length, bursts, pitch, *rest = row
        ub_offset, ub_pitch, *loops = rest
        buffer = None if _KINDS[kind] in _WITHOUT_BUFFER else self._buffers[at]
        in_ub = buffer, ub_offset, ub_pitch if bursts > 1 else None
        after_loops = (
            bursts,
            pitch,
            _KINDS[kind],
            *in_ub,
            phase,
            _ATOMICS[atomic],
            self._sites[site],
        )
        return memories[region], bool(writes), length, _loops(loops), after_loops


def _loops(figures: Sequence[int]) -> tuple[Loop, ...]:
    return tuple(map(Loop, figures[::2], figures[1::2]))
