"""Turning a description's copies, which count elements, into a schedule, which counts bytes."""

from typing import Any

from optiling._describing.following import BaseLaunch
from optiling._describing.places import calling_frame, site_of
from optiling._model.integers import BLOCK_BYTES, ceil_div
from optiling.kernel import Subject
from optiling.kernel._index import Affine, Lookup, affine
from optiling.kernel._launch import Copy
from optiling.schedule import Choice, Family, Loop, Region, Schedule
from optiling.schedule._family import Kind
from optiling.schedule._findings import Finding
from optiling.schedule._limits import limits_of


class Recorder(BaseLaunch):
    """Keeps each copy as a family, under the loops that are open around it."""

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data, subject)
        self.families: list[Family] = []
        self._limits = limits_of(subject.platform)
        # Set by a copy that starts inside a byte, whose addresses a schedule cannot hold.
        self._blurred = False

    def schedule(self, **changes: Any) -> Schedule:
        hardware = "hardware" in self._limits.barriers or not self._limits.barriers
        fields: dict[str, Any] = {
            "regions": [*self.in_role("input"), *self.in_role("output"), *self._own_workspace()],
            "families": () if self.halted else self.families,
            "buffers": self.buffers,
            "vector_uses": self.vector_uses,
            "indices": self.indices,
            "findings": self.findings,
            "waivers": self.waivers,
            "margins": self.margins.items(),
            "barrier": ("hardware" if hardware else "software") if self.waits else None,
            "needs_own_cores": self.needs_own_cores,
            "simt": self.has_simt,
            "direct_launch": self.is_direct,
            "padding_unit": self.unit,
        }
        fields |= changes
        fields["finished"] = fields.get("finished", True) and not (self.halted or self._blurred)
        if fields["finished"] and fields.get("phases_known", True):
            fields["findings"] = [*self.findings, *self._deadlocks()]
        return Schedule(**fields)

    def _own_workspace(self) -> list[Region]:
        """The regions, less a first one that only stands for the system's part."""
        regions, system = self.in_role("workspace"), self._limits.system_workspace_bytes
        if (
            regions
            and system
            and not self.is_direct
            and ("workspace", regions[0].name) not in self.used
        ):
            return regions[
                regions[0].nbytes in (system, self.subject.platform.lib_api_workspace_bytes) :
            ]
        return regions

    def _deadlocks(self) -> list[Finding]:
        if not self.own_barriers:
            return []
        met = self.own_barriers
        most, least = max(met, key=met.__getitem__), min(range(self.block_dim), key=met.__getitem__)
        if met[most] == met[least]:
            return []
        message = f"core {most} meets more barriers than core {least}, and would wait for ever"
        return [Finding("deadlock", message, most)]

    def _move(self, copy: Copy, region: Region, values: Any) -> None:
        start, bits = affine(copy.start), region.dtype.bits
        pitch = copy.pitch if copy.rows > 1 else 0
        if bits % 8:
            moves = [stride for loop, stride in start.strides.items() if loop.count > 1]
            if any(offset * bits % 8 for offset in (start.base, *moves, pitch)):
                what = f"the {'write' if copy.writes else 'read'} of {region.name}"
                message = f"{what} starts inside a byte of {bits}-bit elements"
                self._find("misaligned", message, tensor=region.name)
                self._blurred = True
        length = ceil_div(copy.length * bits, 8)
        ub_pitch = None if copy.ub_pitch is None else copy.ub_pitch * bits // 8
        kind: Kind = "fill" if copy.fills else copy.how
        packed = copy.rows > 1 and ub_pitch == length and length % BLOCK_BYTES
        if packed and kind == "exact" and self._limits.flexible_copies:
            kind = "compact"
        buffer, ub_offset = (None, 0) if copy.buffer is None else self._room(copy.buffer)
        family = Family(
            region,
            copy.writes,
            start.base * bits // 8,
            length,
            self._taker().base,
            self._loops(start, bits),
            copy.rows,
            pitch * bits // 8,
            kind,
            buffer,
            ub_offset,
            ub_pitch,
            self.phase,
            copy.atomic,
            site_of(calling_frame()),
            self._frames[0].dealing,
            self._choices(start, bits) if self.indices else (),
        )
        self.families.append(family)

    def _taker(self) -> Affine:
        """The core or, under a dealing, the tile."""
        outermost = self._frames[0]
        taker = outermost.number if outermost.core is None else outermost.core
        assert taker is not None
        return affine(taker)

    def _loops(self, index: Affine, bits: int) -> tuple[Loop, ...]:
        """The open loops, with the bytes by which each moves an index of such elements."""
        outermost, strides, steps = self._frames[0], index.strides, self._taker().strides
        loops = [
            Loop(loop.count, strides.get(loop, 0) * bits // 8, steps[loop])
            for loop in outermost.loops
        ]
        # A tile that is followed by itself has no dealing to name it, so a loop of one turn does.
        for frame in self._frames[bool(outermost.loops) :]:
            if isinstance(frame.number, Affine):
                (loop,), first = frame.loops, frame.number.base
                loops.append(Loop(loop.count, strides.get(loop, 0) * bits // 8, 0, first))
            elif frame.number is not None:
                loops.append(Loop(1, 0, 0, frame.number))
        return tuple(loops)

    def _choices(self, start: Affine, bits: int) -> tuple[Choice, ...]:
        return tuple(
            Choice(
                lookup.count,
                stride * bits // 8,
                lookup.position.base,
                tuple(loop.stride for loop in self._loops(lookup.position, 8)),
                lookup.unique,
            )
            for lookup, stride in start.strides.items()
            if isinstance(lookup, Lookup) and stride
        )
