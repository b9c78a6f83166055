"""Finding one call that works, for an operator of which only the prototype is known."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from optiling._model.call import tensors_in
from optiling._model.prototype import Signature, Slot
from optiling._model.result import Tiling
from optiling._searching.calls.candidates import candidates
from optiling._searching.calls.conventions import relation_for
from optiling._searching.calls.forms import inferred_outputs
from optiling._searching.calls.recipes import ABSENT, VALUES, Recipe
from optiling._searching.calls.sizes import PLAIN_SHAPES, tensors_of
from optiling._searching.engine.trials import Lane, Probe, Problem, Search, Trial, is_past
from optiling.sampling import Example, Sampler

_ROWS_TRIED = 3
# After so many calls that fail, the fault is taken to be the operator's. A hang counts as several.
_MAX_FAULTY, _SLOW_WEIGHT = 24, 8
_READ_SHARE = 0.9
_ILLEGAL, _REFUSED, _CRASHES, _FAULTY, _CLEAN = range(5)


class Guess(NamedTuple):
    """A lane, and the `doubts`: calls that failed, and were taken to be illegal."""

    lane: Lane
    doubts: list[Trial]


def guess(lane: Lane, probe: Probe, deadline: float | None) -> Guess:
    """Gives a lane the first call whose check is clean, or else the first that gets furthest."""
    guesser, rows = _Guesser(lane, probe), lane.rows
    best, first = guesser.best_recipe(rows, deadline)
    grade = best.grade
    recipe = guesser.with_named_inputs(best) if lane.costly and grade == _CLEAN else best.recipe
    doubts = [first] if grade == _CLEAN and first is not best.trial else []
    ranks = set(recipe.ranks)
    for rank in sorted(PLAIN_SHAPES.keys() - ranks):
        other = guesser.grade(evolve(recipe, plain=PLAIN_SHAPES[rank], ranks=(rank,)), best.row)
        # A real kernel's tiler often leaves the rank unchecked, and its author knows which it is.
        if lane.costly and other.grade in (_CRASHES, _FAULTY) and other.grade != grade:
            doubts.append(other.trial)
        elif other.grade > _REFUSED or grade <= _REFUSED:
            ranks.add(rank)
    recipe = evolve(
        recipe, ranks=tuple(rank for rank in PLAIN_SHAPES if rank in ranks), roams=not lane.costly
    )
    ordered = (best.row, *(row for row in rows if row != best.row))
    unjudged = guesser.guessed_outputs(best.trial) if grade == _FAULTY and best.trial else ()
    lane = evolve(lane, form=recipe, rows=ordered, unjudged=unjudged)
    return Guess(lane, [trial for trial in doubts if trial])


class _Graded(NamedTuple):
    grade: int
    recipe: Recipe
    row: Signature
    trial: Trial | None


class _Guesser:
    def __init__(self, lane: Lane, probe: Probe) -> None:
        self.lane, self._probe = lane, probe
        self._prototype = lane.target.tilers(lane.platform)[0].prototype
        self._known: dict[str, tuple[int, Trial | None]] = {}
        self._faulty = 0

    def best_recipe(
        self, rows: Sequence[Signature], deadline: float | None
    ) -> tuple[_Graded, Trial | None]:
        """The best recipe, and the first trial that was not refused."""
        best, first = None, None
        for row in rows[:_ROWS_TRIED]:
            for recipe in candidates(self._prototype, row):
                if best and best.grade > _REFUSED and not self._may_excuse(recipe, best):
                    continue
                graded = self.grade(recipe, row)
                if best is None or (graded.grade > best.grade and self._is_fair(graded, best)):
                    best = graded
                first = first or (graded.trial if graded.grade > _REFUSED else None)
                if best.grade == _CLEAN or self._faulty >= _MAX_FAULTY or is_past(deadline):
                    return best, first
            if best and best.grade > _REFUSED:
                break
        assert best
        return best, first

    def _may_excuse(self, recipe: Recipe, failing: _Graded) -> bool:
        """Whether other inputs could show that a failing call was illegal, and not just hide it.

        Those that follow their names can. Any others can only where they were themselves at fault.
        """
        if "same" in failing.recipe.inputs and "same" not in recipe.inputs:
            return False
        changes = zip(self._prototype.inputs, failing.recipe.inputs, recipe.inputs, strict=True)
        unnamed = {
            operand.name
            for operand, old, new in changes
            if new != old and old != ABSENT and new not in (VALUES, relation_for(operand.name))
        }
        if not unnamed or failing.grade == _CRASHES or failing.trial is None:
            return True
        problems = failing.trial.outcome.problems
        return all(problems[each].operand in unnamed for each in problems if each.kind == "fault")

    def _is_fair(self, graded: _Graded, failing: _Graded) -> bool:
        """A call with other inputs takes the place of a failing one only if it uses them."""
        trial = graded.trial
        if failing.grade <= _REFUSED or graded.recipe.inputs == failing.recipe.inputs or not trial:
            return True
        if Problem("warning", "input-unread") in trial.outcome.problems:  # a whole input
            return False
        inputs = tensors_of(Example(trial.example.inputs))
        nbytes = sum(each.elements * each.dtype.bits // 8 for each in inputs)
        return trial.outcome.read_bytes is None or trial.outcome.read_bytes >= _READ_SHARE * nbytes

    def grade(self, recipe: Recipe, row: Signature) -> _Graded:
        search = Search([evolve(self.lane, form=recipe, rows=(row,))], self._probe)
        generated = search.generate(0, recipe.script(recipe.plain))
        if generated is None:
            return _Graded(_ILLEGAL, recipe, row, None)
        if (call := repr(generated[1])) not in self._known:
            trial = search.run(0, *generated)
            self._known[call] = self._grade_of(trial), trial
            if trial and trial.outcome.has("crash", "fault"):
                self._faulty += _SLOW_WEIGHT if trial.outcome.slow else 1
        grade, trial = self._known[call]
        return _Graded(grade, recipe, row, trial)

    def with_named_inputs(self, clean: _Graded) -> Recipe:
        """Gives inputs the shapes that their names suggest, if neither tiler nor kernel minds."""

        def tiling(trial: Trial) -> Tiling:
            return self.lane.target.explain(self.lane.platform, trial.example).tiling

        recipe = clean.recipe
        for at, operand in enumerate(self._prototype.inputs):
            if at and recipe.inputs[at] == "same":
                inputs = (*recipe.inputs[:at], relation_for(operand.name), *recipe.inputs[at + 1 :])
                grade, changed, _, trial = self.grade(evolve(recipe, inputs=inputs), clean.row)
                if grade == _CLEAN and trial and clean.trial and not trial.outcome.problems:
                    recipe = changed if tiling(trial) == tiling(clean.trial) else recipe
        return recipe

    def guessed_outputs(self, trial: Trial) -> tuple[str, ...]:
        inferred = zip(self._prototype.outputs, self._inferred(trial), strict=False)
        return tuple(operand.name for operand, slot in inferred if slot is None)

    def _inferred(self, trial: Trial) -> list[Slot]:
        sampler = Sampler(self._prototype, self.lane.platform, ())
        return inferred_outputs(sampler, trial.example.inputs, trial.example.attrs) or []

    def _grade_of(self, trial: Trial | None) -> int:
        if trial is None:
            return _ILLEGAL
        if trial.outcome.has("crash"):
            return _CRASHES
        outputs = [tensor for slot in self._inferred(trial) for tensor in tensors_in(slot)]
        if trial.outcome.key is None or (outputs and not any(t.elements for t in outputs)):
            return _REFUSED
        return _FAULTY if trial.outcome.has("fault") else _CLEAN
