"""The rules about who writes and reads each byte of an output or of the workspace."""

import itertools
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from optiling._model.integers import BLOCK_BYTES
from optiling.schedule._family import SYSTEM_WORKSPACE, Family, Region, place_name
from optiling.schedule._findings import Finding, Severity
from optiling.schedule._habits import habits_of
from optiling.schedule._schedule import Schedule
from optiling.schedule._segments import BUDGETS, Box, Segments
from optiling.schedule._touches import Owners, Touch, Use, deals_in_runs, is_free, touches


class _Toucher(NamedTuple):
    touch: Touch
    core: int
    number: int
    times: int


class _Problem(NamedTuple):
    rule: str
    parties: Sequence[_Toucher] = ()
    lowered_to: Severity | None = None


class Ownership:
    """Judges one region, given every family that touches its memory."""

    def __init__(self, schedule: Schedule, region: Region, families: Sequence[Family]) -> None:
        self._schedule, self._region, self._families = schedule, region, families
        self._habits = habits_of(schedule)
        is_output = region.role == "output"
        self._must_be_written = is_output and not (region.partial or region.initialised)
        self._starts_empty = schedule.phases_known and not (
            region.initialised or region.in_place_of or region.name == SYSTEM_WORKSPACE
        )
        indexed = any(family.choices and family.writes for family in families)
        self._once_only = is_output and not (schedule.traced or region.rewritten or indexed)
        self._seen: set[tuple[str, Severity | None]] = set()
        # Set when two owners that meet are one core, since elsewhere they may be two.
        self._in_doubt = False

    def findings(self) -> Iterator[Finding]:
        """The first witness of each rule, from the lowest byte up. Stop reading at any time."""
        yield from self._search(any_index=False)
        if any(is_free(choice, family) for family in self._families for choice in family.choices):
            yield from self._search(any_index=True)

    def _search(self, any_index: bool) -> Iterator[Finding]:
        """Owners are slow to tell, and matter only from the first byte shared in a phase."""
        first: int | None = 0
        if any(family.loops for family in self._families):
            first = yield from self._scan(0, any_index, Owners.NONE)
        self._in_doubt = False
        if first is not None:
            yield from self._scan(first, any_index, Owners.NUMBERS)
        if first is not None and self._in_doubt:
            yield from self._scan(first, any_index, Owners.CORES)

    def _scan(
        self, first: int, any_index: bool, owners: Owners
    ) -> Generator[Finding, None, int | None]:
        """The findings from a byte on. Without owners, it returns where they are needed."""
        boxes = touches(self._families, any_index=any_index, owners=owners)
        window, periods = (first, self._region.nbytes or 0), 2
        if owners is Owners.CORES:
            # Two round-robins that agree for as long as both their cycles together agree for ever.
            periods += sum({family.dealing.cycle for family in self._families if family.dealing})
        for fixed, each in BUDGETS:
            segments = Segments(boxes, window, fixed + each * len(boxes), periods)
            for start, stop, touching in segments:
                if _is_one_write(touching):
                    continue
                if owners is Owners.NONE and _is_shared(touching):
                    return start
                for problem in self._problems(start, stop, touching):
                    if (problem.rule, problem.lowered_to) not in self._seen:
                        self._seen.add((problem.rule, problem.lowered_to))
                        yield self._finding(problem, start, touching)
            if segments.complete:
                return None
        what = f"who writes and reads all of {self._region.name}"
        yield Finding("unchecked", f"too irregular, so not checked: {what}")
        return None

    def _problems(self, start: int, stop: int, touching: list[Box]) -> Iterator[_Problem]:
        phases: defaultdict[int, list[_Toucher]] = defaultdict(list)
        written = False
        for _, _, _, number, times, touch in touching:
            family = touch.family
            core = family.dealing.core_of(number) if family.dealing else number
            phases[family.phase].append(_Toucher(touch, core, number, times))
            written = written or touch.use is Use.WRITE or touch.use is Use.ATOMIC
        if self._must_be_written and not written:
            yield _Problem("output-unwritten")
        empty = self._starts_empty
        for phase in sorted(phases):
            present = phases[phase]
            writers = [each for each in present if each.touch.use is Use.WRITE]
            if len(present) > 1 and (clashes := self._clashes(present, writers, stop - start)):
                yield from clashes
            elif empty:
                yield from self._too_early(present, writers, start)
            if self._once_only:
                results = [each for each in writers if each.touch.family.kind != "fill"]
                if sum(each.times for each in results) > 1:
                    lowered_to: Severity | None = "warning" if _is_one_constant(results) else None
                    yield _Problem("output-written-twice", results, lowered_to)
            empty = empty and not writers

    def _clashes(
        self, present: list[_Toucher], writers: list[_Toucher], nbytes: int
    ) -> list[_Problem]:
        """Two cores that meet in one phase, unless both read or both write atomically."""
        changing = [each for each in present if each.touch.use is not Use.READ]
        readers = [each for each in present if each.touch.use is Use.READ]
        plain = [each for each in changing if each.touch.use is not Use.ATOMIC]
        is_output = self._region.role == "output"
        known = self._schedule.phases_known
        results = writers or [each for each in changing if each.touch.use is Use.ATOMIC]
        found = []
        if (is_output or known) and (
            pair := self._two_cores(results, changing if writers else plain)
        ):
            # Cores that also read the place have meant to share it, and not to own it.
            shared = self._schedule.traced and known and self._two_cores(changing, readers)
            rule = "output-written-twice" if is_output and not shared else "race"
            if not _is_one_constant(changing):
                return [_Problem(rule, pair)]
            found.append(_Problem(rule, pair, "warning"))
        if known and (pair := self._two_cores(changing, readers)):
            _, reader = pair
            in_blocks = reader.touch.family.kind == "blocks" and nbytes < BLOCK_BYTES
            lowered_to = self._habits.reading_a_neighbours_block if in_blocks else None
            found.append(_Problem("race", pair, lowered_to))
        return found

    def _two_cores(self, these: list[_Toucher], those: list[_Toucher]) -> list[_Toucher] | None:
        if not (these and those):
            return None
        # If any two differ, one of them differs from the first of the other list.
        pairs = itertools.chain(
            itertools.product(these[:1], those), itertools.product(these, those[:1])
        )
        for this, that in pairs:
            if this.core != that.core:
                return [this, that]
            one, other = this.touch.family, that.touch.family
            if one.dealing != other.dealing or (this.number != that.number and deals_in_runs(one)):
                self._in_doubt = True
        return None

    def _too_early(
        self, present: list[_Toucher], writers: list[_Toucher], byte: int
    ) -> Iterator[_Problem]:
        """Reads and atomic writes of a byte that no earlier phase wrote. All are on one core."""
        traced = self._schedule.traced
        judged = (Use.ATOMIC,) if self._schedule.follows_unwritten else (Use.READ, Use.ATOMIC)
        for each in present:
            if each.touch.use not in judged:
                continue
            # A trace folds its copies, and so loses their order within a phase.
            if not writers or not (traced or any(_may_precede(w, each, byte) for w in writers)):
                lowered_to = self._habits.reading_unwritten if each.touch.use is Use.READ else None
                yield _Problem("read-unwritten", [each], lowered_to)

    def _finding(self, problem: _Problem, byte: int, touching: list[Box]) -> Finding:
        # The one that is blamed comes last: the reader, or else the later of two writers.
        parties = sorted(
            problem.parties, key=lambda p: (p.touch.use is Use.READ, p.touch.order, p.number)
        )
        region, problem = self._region, problem._replace(parties=parties)
        element = region.element_at(byte)
        message = f"element {element} of {region.name}, which has {region.elements},"
        if problem.rule == "output-unwritten":
            # It has no writer, so the one before it shows where the writing stops.
            writing = (family for family in self._families if family.writes)
            before = ((f, f.place(turns)) for f in writing for turns in f.turns_at(byte - 1))
            witnesses = list(itertools.islice(before, 1))
            message += " is never written"
            message += "".join(f"; {place_name(*at)} stops just before it" for _, at in witnesses)
        else:
            # Any reader will do, and its core may not have been told.
            witnesses = _witnesses(parties, byte, problem.rule == "read-unwritten")
            names = [place_name(*place) for _, place in witnesses]
            message += f" {_what_happens(problem, names, touching)}"
        if any(family.choices for family in self._families):
            message += ", for some legal values of the indices"
        family, (core, tile) = witnesses[-1] if witnesses else (None, (None, None))
        site = family.site if family else next((f.site for f in self._families if f.writes), None)
        return Finding(
            problem.rule,
            message,
            core,
            tile,
            region.name,
            element,
            site=site,
            lowered_to=problem.lowered_to,
        )


def _is_one_write(touching: list[Box]) -> bool:
    if len(touching) != 1:
        return False
    _, _, _, _, times, touch = touching[0]
    return times == 1 and touch.use is Use.WRITE


def _is_one_constant(changing: list[_Toucher]) -> bool:
    """Whether all store the same value, so that their order does not matter."""
    constants = {each.touch.family.constant for each in changing}
    plain = all(each.touch.use is Use.WRITE for each in changing)
    return plain and len(constants) == 1 and None not in constants


def _is_shared(touching: list[Box]) -> bool:
    """Whether a byte is touched twice in a phase, other than by two reads or two atomic writes."""
    uses: dict[int, Use] = {}
    for _, _, _, _, times, (use, family, _) in touching:
        again = times > 1 or family.phase in uses
        if uses.setdefault(family.phase, use) is not use or (again and use is Use.WRITE):
            return True
    return False


def _what_happens(problem: _Problem, names: list[str], touching: list[Box]) -> str:
    last = problem.parties[-1].touch
    if problem.rule == "read-unwritten":
        verb = "read" if last.use is Use.READ else "changed atomically"
        return f"is {verb} by {names[-1]}, but nothing has written it before"
    if last.use is Use.READ:
        return f"is written by {names[0]} and read by {names[-1]}, with no barrier between"
    remark = "; they write the same value" if problem.lowered_to else ""
    if problem.rule == "race":
        return f"is written by {' and '.join(names)}, with no barrier between{remark}"
    times = sum(
        times
        for _, _, _, _, times, touch in touching
        if touch.use is not Use.READ and touch.family.phase == last.family.phase
    )
    return f"is written {times} times: by {' and '.join(names)}{remark}"


def _witnesses(
    parties: Sequence[_Toucher], byte: int, any_core: bool = False
) -> list[tuple[Family, tuple[int, str | None]]]:
    """The family, core and tile of the first two touches, or of the only one."""
    found: list[tuple[Family, tuple[int, str | None]]] = []
    for party in parties:
        family = party.touch.family
        places = (family.place(turns) for turns in family.turns_at(byte))
        own = ((core, tile) for core, tile in places if any_core or core == party.core)
        fresh = (at for at in own if (family, at) not in found)
        wanted = 2 if len(parties) == 1 and party.touch.use is Use.WRITE else 1
        found += [(family, at) for at in itertools.islice(fresh, wanted)] or [
            (family, (party.core, None))
        ]
    return found[:2]


def _tile_numbers(party: _Toucher, byte: int) -> list[int]:
    """The tile in which it first touches the byte, from the outermost loop in."""
    _, (_, tile) = _witnesses([party], byte)[0]
    return list(map(int, tile.split("."))) if tile else []


def _may_precede(writer: _Toucher, reader: _Toucher, byte: int) -> bool:
    """Whether a core's write can come before its own read: in the text, or in an earlier tile."""
    if writer.touch.order < reader.touch.order:
        return True
    wrote, read = _tile_numbers(writer, byte), _tile_numbers(reader, byte)
    shared = min(len(wrote), len(read))
    return wrote[:shared] < read[:shared]
