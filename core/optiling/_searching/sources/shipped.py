"""Lanes from the calls that a project ships."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from attrs import evolve

from optiling._model.call import Call, tensors_in
from optiling._model.errors import PluginError, TilingRefused
from optiling._model.prototype import Prototype, Signature, Slot
from optiling._searching.calls.conventions import names_an_illegal_call, series_of_attr
from optiling._searching.calls.drawing import Patterns, inferred_outputs, shapes_in
from optiling._searching.calls.learning import Sample, learn
from optiling._searching.calls.pattern import Pattern
from optiling._searching.calls.sizes import elements_of, shapes_of
from optiling._searching.engine.trials import Lane
from optiling._searching.sources.experiments import Experiments
from optiling._searching.sources.narrowing import below_attributes, narrowed
from optiling._searching.sources.plan import Gap, Plan
from optiling.sampling import Example, Shipped

# The calls of further patterns are only run as they are.
_MOST_PATTERNS = 12
_LONGEST_LIST = 256
_RUN_CALLS, _RUN_ELEMENTS = 256, 2**27
# An extent is far beyond the shipped ones from this multiple on.
_FAR = 8
_BELOW_AN_ATTRIBUTE = "an extent here is below an integer attribute, which may not be legal"


class _Usable(NamedTuple):
    example: Example
    row: Signature
    key: int | None


def shipped_plan(
    experiments: Experiments, shipped: Shipped, chip_rows: Sequence[Signature]
) -> Plan:
    """A lane for each pattern that the calls show. It has none if no call is of use."""
    usable, left_out = [], Counter[str]()
    first_origin: dict[str, str] = {}
    legal = {
        repr(call.example)
        for call in shipped.calls
        if not names_an_illegal_call(call.origin.rpartition(": ")[2], experiments.prototype.op)
    }
    for text, call in {repr(call.example): call for call in shipped.calls}.items():
        found: _Usable | str = "their names say that they are illegal"
        if text in legal:
            found = _usable(experiments, call.example, chip_rows)
        if isinstance(found, str):
            left_out[found] += 1
            first_origin.setdefault(found, call.origin)
        else:
            usable.append(found)
    unread = [Gap(f"calls that the project ships: {gap}") for gap in shipped.gaps]
    # With no call at all, the sweep has to guess where the project may have said what is legal.
    plan = Plan(notes=unread) if usable else Plan(gaps=unread)
    plan.notes += [
        Gap(f"{count} of the shipped calls, such as {first_origin[why] or 'one'}: {why}")
        for why, count in left_out.items()
    ]
    affordable = _affordable(usable)
    if skipped := len(usable) - len(affordable):
        plan.notes.append(Gap(f"{skipped} of the largest shipped calls, which would take too long"))
    varied: list[list[_Usable]] = []
    for group in _groups(experiments, usable)[:_MOST_PATTERNS]:
        if not (varied and experiments.must_end()):
            plan.add(_lanes_of(experiments, group, affordable))
            varied.append(group)
    shorter = [each for each in plan.lanes if each.is_variant]
    plan.lanes = [each for each in plan.lanes if not each.is_variant] + shorter[:1]
    in_a_lane = {id(each) for group in varied for each in group}
    rest = tuple(each.example for each in affordable if id(each) not in in_a_lane)
    if plan.lanes:
        # Each dtype costs a build, so only one pattern is tried in those that no call has.
        first = plan.lanes[0]
        rows = tuple(dict.fromkeys([*first.rows, *experiments.lane.rows]))
        plan.lanes[0] = evolve(first, rows=rows, given=first.given + rest)
    elif rest:
        plan.lanes.append(evolve(experiments.lane, given=rest))
    return plan


def beyond_shipped(example: Example, lanes: Sequence[Lane], prototype: Prototype) -> str | None:
    """A sentence, if an input has an extent far beyond those of every shipped call."""

    def extents(call: Example) -> Iterator[tuple[tuple[str, int, int], int]]:
        for operand, slot in zip(prototype.inputs, Sample.of(call, prototype).inputs, strict=True):
            for tensor in tensors_in(slot):
                for axis, extent in enumerate(tensor.shape):
                    yield (operand.name, tensor.rank, axis), extent

    longest: dict[tuple[str, int, int], int] = {}
    for given in (given for lane in lanes for given in lane.given):
        for place, extent in extents(given):
            longest[place] = max(longest.get(place, 1), extent)
    ratios = [(n / longest[place], n, place) for place, n in extents(example) if place in longest]
    ratio, extent, place = max(ratios, default=(0, 0, ("", 0, 0)))
    if ratio < _FAR:
        return None
    return (
        f"axis {place[2]} of {place[0]} is {extent} here, far beyond every shipped call"
        f" ({longest[place]} at most); if that is not legal, bound it under [[calls]]"
    )


def _with_whole_lists(example: Example, call: Call, prototype: Prototype) -> Example:
    """Where an attribute counts the tensors of the lists, tests may state only one of the two."""
    names = [each.name for each in prototype.attrs if series_of_attr(prototype, each) == "members"]
    lengths = {len(slot) for slot in call.inputs if isinstance(slot, tuple)}
    if not names or len(lengths) != 1:
        return example
    count, (length,) = call.attrs[names[0]] or 1, lengths
    if count == 1 < length:
        return example._replace(attrs={**Sample.of(example, prototype).attrs, names[0]: length})
    if not length == 1 < count <= _LONGEST_LIST:
        return example
    inputs = [slot * count if isinstance(slot, tuple) else slot for slot in call.inputs]
    return example._replace(inputs=inputs)


def _usable(experiments: Experiments, example: Example, rows: Sequence[Signature]) -> _Usable | str:
    """The call, or why it is left out. Tests are careless with outputs that a tiler never reads."""
    lane, why = experiments.lane, "the operator's definition does not allow them"
    for each in (example, example._replace(outputs=None)):
        try:
            call = Call(experiments.prototype, each.inputs, each.outputs, each.attrs, lane.platform)
            slots = (*call.inputs, *call.outputs)
        except TilingRefused:
            continue
        except PluginError:  # the search will report it
            return _Usable(each, rows[0], None)
        dtypes = [slot and tensors_in(slot)[0].dtype for slot in slots]
        fitting = (
            r for r in rows if all(d in (None, own) for d, own in zip(dtypes, r, strict=True))
        )
        if (row := next(fitting, None)) is None:
            return f"{lane.platform.name} has no binary for their dtypes"
        each = _with_whole_lists(each, call, experiments.prototype)
        answer = experiments.answer(each)
        # Some tilers drop their own refusal, and their tests expect that success.
        if getattr(answer, "block_dim", None) == 0 and shapes_of(each) != "empty":
            return "the tiler gives them a block dim of 0"
        if not isinstance(answer, TilingRefused):
            each = _with_sound_outputs(experiments, each)
            return _Usable(each, row, getattr(answer, "tiling_key", None))
        why = f"the tiler refuses them on {lane.platform.name}"
    return why


def _with_sound_outputs(experiments: Experiments, example: Example) -> Example:
    """The call with the inferred shapes, unless the kernel fits only those of the test."""
    prototype, platform = experiments.prototype, experiments.lane.platform
    inputs, given, _ = Sample.of(example, prototype)
    inferred = inferred_outputs(prototype, platform, inputs, example.attrs)
    if not (given and inferred):
        return example
    outputs = [
        _reshaped(ours, theirs) if ours and theirs else ours
        for ours, theirs in zip(given, inferred, strict=True)
    ]
    other = example._replace(outputs=outputs)
    if tuple(outputs) == given or isinstance(experiments.answer(other), TilingRefused):
        return example
    # Each key may cost a build, so this can take all the time that a sweep has.
    if experiments.must_end() or not (faults := experiments.size_faults(experiments.trial(other))):
        return other
    return (
        example if len(experiments.size_faults(experiments.trial(example))) < len(faults) else other
    )


def _reshaped(given: Slot, inferred: Slot) -> Slot:
    if shapes_in([given]) == shapes_in([inferred]):
        return given
    dtype = tensors_in(given)[0].dtype
    tensors = tuple(evolve(each, dtype=dtype) for each in tensors_in(inferred))
    return tensors if isinstance(given, tuple) else tensors[0]


def _affordable(usable: Sequence[_Usable]) -> list[_Usable]:
    """The calls to run as they are: the smallest of each key and row, and more within a budget."""
    kept, kinds, elements = [], set(), 0
    for each in sorted(usable, key=lambda each: elements_of(each.example)):
        elements += max(elements_of(each.example), _RUN_ELEMENTS // _RUN_CALLS)
        if elements <= _RUN_ELEMENTS or (each.key, each.row) not in kinds:
            kept.append(each)
            kinds.add((each.key, each.row))
    return kept


def _groups(experiments: Experiments, usable: Sequence[_Usable]) -> list[list[_Usable]]:
    """The calls of each structure. First come those that add a key."""
    groups: dict[Hashable, list[_Usable]] = {}
    for each in usable:
        if each.key is not None and shapes_of(each.example) != "empty":
            structure = Sample.of(each.example, experiments.prototype).structure()
            groups.setdefault(structure, []).append(each)
    keys: set[int | None] = set()
    new: list[list[_Usable]] = []
    known: list[list[_Usable]] = []
    for group in groups.values():
        own = {each.key for each in group}
        (known if own <= keys else new).append(group)
        keys |= own
    return new + known


def _lanes_of(
    experiments: Experiments, group: Sequence[_Usable], affordable: Sequence[_Usable]
) -> Plan:
    lane, prototype = experiments.lane, experiments.prototype
    group = sorted(group, key=lambda each: elements_of(each.example))
    samples, row = [Sample.of(each.example, prototype) for each in group], group[0].row
    learned = learn(samples, prototype, lane.platform, row, exact=False)
    pattern, notes = narrowed(experiments, learned, row)
    rows = tuple(dict.fromkeys(each.row for each in group))
    given = tuple(each.example for each in group if each in affordable)
    gaps = _misshapen_outputs(experiments, group[0], pattern)
    lane = evolve(lane, unjudged=tuple(gaps))
    lanes = [evolve(lane, patterns=Patterns((pattern,)), rows=rows, given=given)]
    if (shorter := below_attributes(experiments, learned, pattern, row)) != pattern:
        patterns, doubt = Patterns((shorter,)), _BELOW_AN_ATTRIBUTE
        lanes.append(evolve(lane, patterns=patterns, rows=(row,), doubt=doubt, is_variant=True))
    return Plan(lanes, list(gaps.values()), notes=notes)


def _misshapen_outputs(experiments: Experiments, call: _Usable, pattern: Pattern) -> dict[str, Gap]:
    """The outputs that are far too small, and whose shapes only a careless test vouches for.

    A slip at the tail misses by less.
    """
    prototype, platform = experiments.prototype, experiments.lane.platform
    inputs, attrs, _ = call.example
    inferred = inferred_outputs(prototype, platform, inputs, attrs) or ()
    unknown = {each.name for each, slot in zip_longest(prototype.outputs, inferred) if not slot}
    if not unknown or experiments.is_curable(pattern, call.row, far=False):
        return {}
    gaps = experiments.curable_operands(pattern, call.row)
    return {name: gap for name, gap in gaps.items() if name in unknown}
