"""Which cases of a sweep are replayed, and which are made for that."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from attrs import evolve

from optiling._checking import extras
from optiling._checking.choosing import DefinitionChoice, require_fit
from optiling._model.errors import OptilingError
from optiling._searching.calls.drawing import Script
from optiling._searching.calls.sizes import elements_of, tensors_of
from optiling._searching.calls.specials import specials_of
from optiling._searching.engine.campaign import Campaign, Found
from optiling._searching.engine.probing import CheckProbe, TileProbe
from optiling._searching.engine.trials import Search, Trial
from optiling.kernel import Kernel
from optiling.schedule._report import LargestError

_Item = TypeVar("_Item")
_SMALL_ELEMENTS, _MOST_ELEMENTS = 2**15, 2**22
# Special values go into a case of about this size, for each of so many kinds of call.
_SPECIAL_ELEMENTS, _SPECIAL_CALLS = 2**13, 12
# Past 2^16: ragged, and for a tiler that refuses that, aligned. The other axes are short.
_LONG_EXTENTS, _SHORT_EXTENTS = (70_001, 70_144), (3, 8, 1, 32)
# No further kind of call is made long once there are so many cases.
_LONG_CASES = 8
_EXPLAINED_RULES = ("wrong-value", "tiling-dependent")


class _Budget(NamedTuple):
    """How many cases are replayed, how large each may be, and how large all together."""

    cases: int
    largest: int
    elements: int


_DESCRIBED = _Budget(100, _SMALL_ELEMENTS, _MOST_ELEMENTS)
# It takes four runs to compare a kernel with itself.
_AGAINST_ITSELF = _Budget(32, _SMALL_ELEMENTS, _MOST_ELEMENTS)
_DEFINED = _Budget(100, _MOST_ELEMENTS, 3 * _MOST_ELEMENTS)


class Replays(NamedTuple):
    """The keys whose values were compared, with what, and the largest error that passed."""

    replayed_keys: tuple[int, ...] = ()
    compared_with: Literal["definition", "itself"] | None = None
    largest_error: LargestError | None = None


def defined_kernel(search: Search, choice: DefinitionChoice) -> Kernel | None:
    """A real kernel that has a definition. One that does not fit ends the sweep at its start."""
    if choice != DefinitionChoice():
        extras.require_for_values()
    lanes = {lane.platform: lane for lane in search.lanes}.values()
    kernels = [kernel for lane in lanes for kernel in lane.target.kernels(lane.platform)]
    if choice != DefinitionChoice() and not kernels:
        raise OptilingError(f"{search.lanes[0].target.op} has no kernel to hold to a definition")
    defined = [(kernel, own) for kernel in kernels if (own := choice.for_kernel(kernel))]
    for kernel, definition in defined:
        require_fit(definition.compute, kernel.prototype or search.tiler(0).prototype)
    return next((kernel for kernel, _ in defined if kernel.run), None)


def replay_cases(campaign: Campaign, search: Search, defined: Kernel | None) -> Replays:
    """Replays some of the cases that passed. With a `defined` kernel it also makes further ones."""
    passed = [trial for trial in campaign.trials if _has_passed(trial)]
    is_real = any(lane.is_costly for lane in search.lanes)
    budget = _DEFINED if defined else _AGAINST_ITSELF if is_real else _DESCRIBED
    campaign.turn_to_values()
    replays = campaign.deepen([(trial, True) for trial in _within(budget, passed, is_real)])
    if defined:
        long = filter(_has_passed, campaign.try_scripts([*_long_scripts(search, passed)]))
        replays += campaign.deepen([(trial, True) for trial in long])
    compared = [trial for trial in replays if trial.outcome.deep]
    if defined:
        campaign.deepen(
            [
                (trial, special)
                for trial in _for_special_values(compared)
                for special in specials_of(defined.special_values)
            ]
        )
    outcomes = [trial.outcome for trial in compared]
    errors = [each.largest_error for each in outcomes if each.largest_error]
    kinds = {each.compared_with for each in outcomes}
    return Replays(
        tuple(sorted({each.key for each in outcomes if isinstance(each.key, int)})),
        "itself" if "itself" in kinds else "definition" if kinds else None,
        max(errors, key=lambda each: each.relative, default=None),
    )


def explained(search: Search, found: Found) -> Found:
    """A wrong value with its writers and its saved arrays, which only the smallest case needs."""
    problem, trial, probe = found.problem, found.trial, search.probe
    if problem.rule not in _EXPLAINED_RULES or not isinstance(probe, CheckProbe):
        return found
    explaining = Search(search.lanes, evolve(probe, explains=True))
    again = explaining.run(*trial[:3], trial.outcome.problems[problem].deep)
    return found._replace(trial=again) if again and problem in again.outcome.problems else found


def _has_passed(trial: Trial) -> bool:
    outcome = trial.outcome
    return outcome.key is not None and not (
        outcome.slow or outcome.has("fault", "crash", "unbuilt")
    )


def _kind_of_call(trial: Trial) -> Hashable:
    return trial.outcome.key, trial.mode


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], Hashable]) -> list[list[Trial]]:
    groups: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return list(groups.values())


def _in_turn(groups: Iterable[Iterable[_Item]]) -> Iterator[_Item]:
    return filter(None, itertools.chain(*itertools.zip_longest(*groups)))


def _within(budget: _Budget, trials: Sequence[Trial], is_real: bool) -> Iterator[Trial]:
    """A case of each key of a real kernel, and then in turn of each kind of call."""
    distinct = list({(trial.lane, repr(trial.example)): trial for trial in trials}.values())
    taken = set()
    affordable = (each for each in distinct if is_real and 0 < each.elements <= _MOST_ELEMENTS)
    for group in _grouped(affordable, lambda trial: trial.outcome.key):
        first = min(group, key=lambda trial: max(trial.elements, _SMALL_ELEMENTS))
        taken.add(id(first))
        yield first
    kinds = _grouped((each for each in distinct if each.elements <= budget.largest), _kind_of_call)
    cases, elements = budget.cases, budget.elements
    for trial in _in_turn(kinds):
        # Small cases take their time by number, and large ones by size.
        cost = trial.elements if trial.elements > _SMALL_ELEMENTS else 0
        if cases and cost <= elements and id(trial) not in taken:
            cases, elements = cases - 1, elements - cost
            yield trial


def _kinds_in_turn(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    """The trials of each kind of call, with a kind of each key before a second of any."""
    by_key = _grouped(trials, lambda trial: (trial.outcome.key, trial.outcome.signature))
    return _in_turn(_grouped(group, _kind_of_call) for group in by_key)


def _for_special_values(compared: Sequence[Trial]) -> list[Trial]:
    """A case of each kind of call whose ordinary values are right."""
    return [
        min(kind, key=lambda trial: abs(math.log2(trial.elements / _SPECIAL_ELEMENTS)))
        for kind in _kinds_in_turn(each for each in compared if each.shapes == "ordinary")
        if all(map(_has_passed, kind))
    ][:_SPECIAL_CALLS]


def _long_scripts(search: Search, passed: Sequence[Trial]) -> Iterator[tuple[int, Script]]:
    """For each axis, a case that is past 2^16 along it, if the tiler takes one."""
    tiling, made = Search(search.lanes, TileProbe(search.lanes[0].target)), 0
    ordinary = (trial for trial in passed if trial.shapes == "ordinary" and trial.extents)
    # Wide types show small errors. Of equals, the first is the plain call.
    widest = sorted(ordinary, key=lambda each: -max(t.dtype.bits for t in tensors_of(each.example)))
    for base, *_ in _kinds_in_turn(widest):
        if made >= _LONG_CASES:
            return
        for at in base.extents:
            for short, long in itertools.product(_SHORT_EXTENTS, _LONG_EXTENTS):
                others = {each: min(short, base.script[each]) for each in base.extents}
                script = base.changed(others | {at: long})
                if _is_long_and_tiled(tiling, base.lane, script):
                    made += 1
                    yield base.lane, script
                    break


def _is_long_and_tiled(tiling: Search, lane: int, script: Script) -> bool:
    generated = tiling.generate(lane, script)
    if generated is None or elements_of(generated[1]) > _MOST_ELEMENTS:
        return False
    if not any(extent > 2**16 for tensor in tensors_of(generated[1]) for extent in tensor.shape):
        return False
    trial = tiling.run(lane, *generated)
    return trial is not None and trial.outcome.key is not None
