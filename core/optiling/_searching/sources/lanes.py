"""Where a search's cases come from without examples: settings, a generator, tests or a guess."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from optiling._checking.choosing import DefinitionChoice
from optiling._model.dtypes import DType
from optiling._model.errors import TilingRefused
from optiling._model.platform import Platform
from optiling._model.prototype import Signature
from optiling._model.result import Tiling
from optiling._registry.hooks import blaming
from optiling._registry.tiler import Tiler
from optiling._searching.calls.contents import is_integer
from optiling._searching.calls.drawing import Patterns
from optiling._searching.calls.tables import read_pattern
from optiling._searching.engine.effort import FRUGAL, USUAL
from optiling._searching.engine.trials import Lane, Probe, generator_of
from optiling._searching.sources.disagreements import disagreeing_lanes
from optiling._searching.sources.experiments import Experiments
from optiling._searching.sources.guessing import guessed_plan
from optiling._searching.sources.plan import Gap, Plan
from optiling._searching.sources.shipped import shipped_plan
from optiling._searching.sources.variants import with_variants
from optiling._searching.target import Target
from optiling.sampling import CallSource

_MOST_ADDED_ROWS = 4


class Choosing(NamedTuple):
    """How the calls are chosen. `checks` says that each case will run the kernel."""

    probe: Probe
    deadline: float | None
    checks: bool = False
    all_dtypes: bool = False
    broadcast: bool = False
    choice: DefinitionChoice = DefinitionChoice()


def choose_calls(target: Target, platforms: Sequence[Platform], how: Choosing) -> Plan:
    """The lanes of each platform. Platforms with one tiler share their patterns."""
    plan = Plan()
    chosen: dict[object, list[Lane]] = {}
    for chip in platforms:
        tiler = target.tilers(chip)[0]
        # A platform that the tiler cannot be loaded for is the caller's mistake, not a finding.
        target.registry.load(target.op, soc=chip, tiler=target.tiler)
        effort = FRUGAL if how.checks and target.is_traced(chip) else USUAL
        if (tiler, effort) not in chosen:
            rows = _chip_rows(tiler, chip)
            blank = Lane(target=target, platform=chip, effort=effort, source="guess", rows=rows)
            own = _plan_for(tiler, blank, how)
            first = 1 + sum(map(len, chosen.values()))
            chosen[tiler, effort] = [
                # A failure moves between the lanes of one origin, and generators serve any chip.
                evolve(lane, origin=0 if lane.source == "generator" else origin)
                for origin, lane in enumerate(own.lanes, first)
            ]
            plan.add(evolve(own, lanes=[]))
        plan.lanes += [evolve(lane, platform=chip) for lane in chosen[tiler, effort]]
    return plan


def _plan_for(tiler: Tiler, blank: Lane, how: Choosing) -> Plan:
    def affordable(rows: Iterable[Signature]) -> tuple[Signature, ...]:
        return tuple(by_element_sizes(rows) if blank.is_costly and not how.all_dtypes else rows)

    source, stated = tiler.call_source or CallSource(), Plan()
    for table, place in source.patterns():
        pattern = read_pattern(table, tiler.prototype, place)
        rows = affordable(filter(pattern.fits, blank.rows))
        rows = rows or affordable(filter(pattern.fits, tiler.prototype.dtypes))
        lane = evolve(blank, source="settings", patterns=Patterns((pattern,)), rows=rows)
        if lane.is_costly:
            experiments = Experiments(lane, how.probe, how.deadline)
            lane = _with_rows_tiled_apart(experiments, lane, filter(pattern.fits, blank.rows))
        stated.lanes.append(lane)
    if stated.lanes:
        return stated
    lane = evolve(blank, rows=affordable(blank.rows))
    if generator_of(tiler):
        return Plan([evolve(lane, source="generator")])
    plan = Plan()
    if how.checks:
        with blaming(f"reading the calls that {tiler} ships"):
            shipped = source.shipped(lane.platform)
        experiments = Experiments(evolve(lane, source="shipped"), how.probe, how.deadline)
        plan = shipped_plan(experiments, shipped, blank.rows)
    if not (how.checks and any(each.patterns for each in plan.lanes)):
        experiments = Experiments(lane, how.probe, how.deadline)
        plan.add(guessed_plan(experiments, how.broadcast))
    if lane.is_costly and plan.lanes:
        plan.lanes[0] = _with_rows_tiled_apart(experiments, plan.lanes[0], blank.rows)
        originals = [each for each in plan.lanes if not each.is_variant]
        plan.add(with_variants(experiments, originals, source.texts(lane.platform)))
        if any(map(how.choice.for_kernel, lane.target.kernels(lane.platform))):
            plan.lanes += disagreeing_lanes(experiments, originals, how.choice.golden)
    if lane.is_costly and experiments.hung_on:
        command = lane.target.command("check", lane.platform, experiments.hung_on)
        plan.gaps.append(Gap("further kinds of call, as the tiler hung on this one", 0, command))
    if experiments.ran_out_of_time:
        plan.ran_out_of_time = True
        plan.gaps.append(Gap("further kinds of call, as the time for choosing them ran out"))
    return plan


def _with_rows_tiled_apart(experiments: Experiments, lane: Lane, rows: Iterable[Signature]) -> Lane:
    """A row that was left out for its cost is worth a build if the tiler tells it from the others.

    Those with a key of their own go first, as they lead to other code.
    """
    if not lane.patterns or not (others := [row for row in rows if row not in lane.rows]):
        return lane
    by_key: dict[int | None, Signature] = {}
    by_answer: list[tuple[object, Signature]] = []
    for row in (*lane.rows, *others):
        answer = experiments.answer(experiments.call(lane.patterns.usual, row))
        if isinstance(answer, Tiling):
            by_key.setdefault(answer.tiling_key, row)
            if all(answer != known for known, _ in by_answer):
                by_answer.append((answer, row))
        elif not isinstance(answer, TilingRefused):
            by_key.setdefault(None, row)
        if experiments.has_hung:
            break
    apart = dict.fromkeys([*by_key.values(), *(row for _, row in by_answer)])
    added = [row for row in apart if row not in lane.rows]
    return evolve(lane, rows=(*lane.rows, *added[:_MOST_ADDED_ROWS]))


def _chip_rows(tiler: Tiler, chip: Platform) -> tuple[Signature, ...]:
    """The rows of dtypes that the chip has binaries for. If none is known, all are taken."""
    built = tiler.call_source.dtype_rows(chip) if tiler.call_source else None
    rows = tuple(
        row
        for row in tiler.prototype.dtypes
        if any(
            all(d in (None, own) for d, own in zip(each, row, strict=False)) for each in built or ()
        )
    )
    return rows or tiler.prototype.dtypes


def by_element_sizes(rows: Iterable[Signature]) -> Iterator[Signature]:
    """One row for each combination of element sizes. Kernels treat bfloat16 and integers apart."""
    seen: set[object] = set()
    for row in rows:
        sizes = tuple("bfloat16" if dtype is DType.BFLOAT16 else dtype.bits for dtype in row)
        kinds = {sizes, "integers"} if row and is_integer(row[0]) else {sizes}
        if not kinds <= seen:
            seen |= kinds
            yield row
