"""Narrowing a pattern that was learned from shipped calls to what we have reason to hold legal."""

from collections.abc import Callable

from attrs import evolve

from optiling._model.errors import TilingRefused
from optiling._model.formats import block_axes
from optiling._model.prototype import Signature
from optiling._model.result import Tiling
from optiling._searching.calls.drawing import usual_formats
from optiling._searching.calls.expressions import Expression, names_in, value_of
from optiling._searching.calls.learning import SMALL, Learned
from optiling._searching.calls.pattern import ANY_SIZE, Pattern
from optiling._searching.sources.experiments import Experiments
from optiling._searching.sources.plan import Gap, passed_over

# The size at which experiments are quick, and the longest extent that the tiler is asked about.
_QUICK_ELEMENTS, _FAR_EXTENT = 2**18, 2**24
# An extent that may be part of the operator grows to this multiple at most.
_SUSPECT_GROWTH = 4
_MOST_HUNCHES = 6


def narrowed(
    experiments: Experiments, learned: Learned, row: Signature
) -> tuple[Pattern, list[Gap]]:
    """Tries one extent at a time, from the leading one. Also gives the calls passed over."""
    narrower = _Narrower(experiments, learned, row)
    pattern = _with_fixed_blocks(learned.pattern, row)
    for name in learned.pattern.axes:
        if not pattern.is_free(name):
            continue
        # An extent that cannot change alone may have another that follows it.
        related = [
            pattern.bounded(other, formula, formula)
            for other, formula in learned.hunches
            if name in names_in(formula)
            and other in pattern.names
            and _is_alone(pattern, other, formula)
        ]
        tries = (narrower.freed(each, name) for each in (pattern, *related[:_MOST_HUNCHES]))
        size = pattern.sizes()[name]
        freed = next(filter(None, tries), None)
        pattern = (
            narrower.with_a_small_start(freed, name) if freed else pattern.bounded(name, size, size)
        )
    stuck = [name for name in narrower.passed_over if isinstance(pattern.bounds(name).low, int)]
    return pattern, [narrower.passed_over[name] for name in stuck if not pattern.is_free(name)]


def below_attributes(
    experiments: Experiments, learned: Learned, pattern: Pattern, row: Signature
) -> Pattern:
    """The narrowed pattern, with the extents that an attribute holds up as short as are tiled."""

    def least(name: str, low: int, high: Expression) -> int:
        def is_taken(size: int) -> bool:
            example = experiments.call(pattern.bounded(name, 1, high), row, {name: size})
            return not (
                experiments.must_end() or isinstance(experiments.answer(example), TilingRefused)
            )

        return _furthest(is_taken, low, 1)

    for held in [name for name in pattern.names if name in learned.kept_above]:
        name = (*names_in(pattern.bounds(held).low), held)[0]
        low, high = pattern.bounds(name)
        if pattern.is_free(name) and isinstance(low, int) and low > 1:
            pattern = pattern.bounded(name, least(name, low, high), high)
    return pattern


def _with_fixed_blocks(pattern: Pattern, row: Signature) -> Pattern:
    sizes, usual = pattern.sizes(), usual_formats(pattern.prototype, row)
    for operand, format in zip(pattern.prototype.inputs, usual, strict=False):
        for tensor in pattern.inputs.get(operand.name, ()):
            block = (tensor.shape or ())[::-1][: block_axes(tensor.format or format)]
            for name in (name for extent in block for name in names_in(extent)):
                pattern = pattern.bounded(name, sizes[name], sizes[name])
    return pattern


def _is_alone(pattern: Pattern, name: str, formula: str) -> bool:
    """Whether an extent follows no other yet, and still has the size that the formula gives."""
    sizes = pattern.sizes()
    return isinstance(pattern.bounds(name).low, int) and sizes[name] == value_of(formula, sizes)


class _Narrower:
    def __init__(self, experiments: Experiments, learned: Learned, row: Signature) -> None:
        self._experiments, self._learned, self._row = experiments, learned, row
        self._leading = learned.pattern.axes[0] if learned.pattern.axes else None
        self.passed_over: dict[str, Gap] = {}

    def _answer(self, pattern: Pattern, name: str, size: int) -> object:
        return self._experiments.answer(self._experiments.call(pattern, self._row, {name: size}))

    def with_a_small_start(self, pattern: Pattern, name: str) -> Pattern:
        """Halves an extent that was freed, so that the further experiments are quick."""
        name = (*names_in(pattern.bounds(name).low), name)[0]
        while (
            pattern.elements(sizes := pattern.sizes()) > _QUICK_ELEMENTS and sizes[name] > 2 * SMALL
        ):
            half = pattern.sizes({name: sizes[name] // 2})[name]
            if half == sizes[name] or not isinstance(self._answer(pattern, name, half), Tiling):
                break
            pattern = evolve(pattern, start={**pattern.start, name: half})
        return pattern

    def freed(self, pattern: Pattern, name: str) -> Pattern | None:
        """The pattern with the sizes that the extent may take, or `None` if it must stay."""
        size = pattern.sizes()[name]

        def is_taken(other: int) -> bool:
            """A crash is no refusal, and the search is to find it."""
            if self._experiments.has_hung or pattern.sizes({name: other})[name] != other:
                return False
            return not isinstance(self._answer(pattern, name, other), TilingRefused)

        units = [2**power for power in range(size.bit_length()) if size % 2**power == 0]
        steps = ((unit, other) for unit in (*units, size) for other in (size + unit, size - unit))
        unit, near = next(((u, other) for u, other in steps if other and is_taken(other)), (0, 0))
        if not unit or not self._is_read(pattern, name, [near, *filter(is_taken, [64 * size])]):
            return None
        is_suspect = name in self._learned.suspects and name != self._leading
        if not self._is_sound(pattern, name, 2 * size if is_taken(2 * size) else near, is_suspect):
            return None
        is_suspect = is_suspect and (size <= SMALL or not self._only_scales(pattern, name))
        if is_suspect and not self._is_sound(pattern, name, near, True):
            return None
        low, high = pattern.bounds(name)
        assert isinstance(low, int)
        assert isinstance(high, int)
        high = (
            _SUSPECT_GROWTH * size if is_suspect and not self._only_scales(pattern, name) else high
        )
        most = _furthest(
            lambda n: is_taken(n * unit), size // unit, max(min(high, _FAR_EXTENT), size) // unit
        )
        high = high if most >= _FAR_EXTENT // unit else most * unit
        first = max(-(-low // unit), 1)
        least = _furthest(lambda n: is_taken(n * unit), size // unit, first)
        low = low if least == first else least * unit
        if is_suspect and not self._is_sound(pattern, name, max(least * unit, 1), True):
            low = size
        return _in_units(pattern, name, unit, low, high)

    def _is_read(self, pattern: Pattern, name: str, sizes: list[int]) -> bool:
        """An extent that changes no tiling is built into the kernel, unless indices follow it."""
        bounds = (bound for tensor in pattern.tensors() for bound in tensor.range or ())
        if any(name in names_in(bound) for bound in bounds):
            return True
        tiling = self._answer(pattern, name, pattern.sizes()[name])
        return any(self._answer(pattern, name, size) != tiling for size in sizes)

    def _only_scales(self, pattern: Pattern, name: str) -> bool:
        """Whether the tiler cannot tell the extent from the leading one, as it sees a product."""
        sizes, leading = pattern.sizes(), self._leading or name
        if leading not in sizes:
            return False
        longer = self._answer(pattern, name, 2 * sizes[name])
        return longer == self._answer(pattern, leading, 2 * sizes[leading])

    def _is_sound(self, pattern: Pattern, name: str, size: int, is_suspect: bool) -> bool:
        """Whether a new failure at this size, if there is one, is the operator's own."""
        experiments, row = self._experiments, self._row
        first = experiments.trial(experiments.call(pattern, row))
        trial = experiments.trial(experiments.call(pattern, row, {name: size}))
        if not (first and trial) or trial.outcome.fails_as(first.outcome):
            return True
        if is_suspect or experiments.is_curable(pattern, row, {name: size}):
            what = f"other sizes of {name} than the shipped ones, such as this call"
            self.passed_over.setdefault(name, passed_over(experiments.lane, trial, what))
            return False
        return True


def _furthest(holds: Callable[[int], bool], good: int, limit: int) -> int:
    """The number nearest to `limit` for which it holds, if it does from `good` up to a point."""
    if holds(limit):
        return limit
    while abs(limit - good) > 1:
        middle = (good + limit) // 2
        good, limit = (middle, limit) if holds(middle) else (good, middle)
    return good


def _in_units(pattern: Pattern, name: str, unit: int, low: int, high: int) -> Pattern:
    if unit == 1:
        return pattern if (low, high) == ANY_SIZE else pattern.bounded(name, low, high)
    size, count = pattern.sizes()[name], f"{name}_by_{unit}"
    pattern = pattern.bounded(name, f"{unit} * {count}", f"{unit} * {count}")
    pattern = evolve(pattern, start={**pattern.start, count: size // unit})
    if (low, high) == ANY_SIZE:
        return pattern
    return pattern.bounded(count, -(-low // unit), high // unit)
