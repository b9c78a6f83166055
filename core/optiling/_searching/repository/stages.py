"""How far each operator comes on each family of chips, beside how far the baseline says it came."""

from collections.abc import Iterator

from optiling._model.errors import listed
from optiling._model.socs import platform
from optiling._searching.commands.sweep_report import STAGES, Stage
from optiling._searching.repository.baseline import BaselineEntry, Identity, OnFamily
from optiling._searching.repository.jobs import Item, Verdict
from optiling._searching.repository.planning import Agenda

NO_LONGER_CHECKED = "no-longer-checked"
_WHAT_WAS_DONE = {"tiled": "its tiler took a call", "kernel_ran": "its kernel ran"}


class Stages:
    """Takes the verdicts of a run. An operator can drop out with no verdict of its own."""

    def __init__(self, before: dict[OnFamily, Stage], agenda: Agenda) -> None:
        self._before, self._agenda = before, agenda
        self._now: dict[OnFamily, Stage] = {}
        self._projects: set[str] = set()
        self._cut_short: set[OnFamily] = set()
        # These have a project and an operator, which is `None` for all of the project.
        self._swept_on: dict[tuple[str, str | None], set[str]] = {}
        self._failing: set[tuple[str, str | None]] = set()

    def add(self, verdict: Verdict) -> None:
        whose = verdict.project, verdict.op
        self._projects.add(verdict.project)
        if any(item.fails for item in verdict.items):
            self._failing.add(whose)
        for soc in verdict.socs:
            key = OnFamily(verdict.project, verdict.op or "", _family(soc))
            self._swept_on.setdefault(whose, set()).add(key.family)
            if verdict.was_cut_short:
                self._cut_short.add(key)
            if verdict.report is not None and (stage := verdict.report.stages.get(soc)):
                self._now[key] = max(stage, self._now.get(key, stage), key=_rank)

    def updated(self) -> dict[OnFamily, Stage]:
        """For a new baseline, which keeps what this run could not judge."""
        stages = dict(self._now)
        for key, stage in self._before.items():
            if not (self._is_judged(key) or self._agenda.is_deleted(key.project)):
                stages[key] = max(stage, stages.get(key, stage), key=_rank)
        return stages

    def lost(self) -> Iterator[Verdict]:
        """A verdict on each operator that comes less far, unless it fails the run anyway."""
        families: dict[tuple[str, str, Stage], list[str]] = {}
        for key, stage in self._before.items():
            has_fallen = _rank(self._now.get(key)) < _rank(stage)
            if has_fallen and self._is_judged(key) and self._failing.isdisjoint(_names(key)):
                families.setdefault((key.project, key.op, stage), []).append(key.family)
        for (project, op, stage), own in families.items():
            message = (
                f"it is no longer checked: by the baseline, {_WHAT_WAS_DONE[stage]} on"
                f" {listed(each or 'this chip' for each in own)}."
                "\nIf that is meant, record it with --write-baseline"
            )
            item = Item(
                BaselineEntry(Identity(project, op, NO_LONGER_CHECKED, "error")), message, True
            )
            yield Verdict(
                project=project, op=op, status="unchecked", message=message, items=(item,)
            )

    def _is_judged(self, key: OnFamily) -> bool:
        agenda = self._agenda
        if key in self._cut_short or key.project not in self._projects:
            return False
        if agenda.is_deleted(key.project) or not agenda.asks_for(key.project, key.op):
            return False
        # Where the caller names no chips, the operator chooses them.
        chosen = {family for name in _names(key) for family in self._swept_on.get(name, ())}
        families = agenda.families or chosen
        return not families or key.family in families


def _family(soc: str) -> str:
    return platform(soc).short_soc_version.lower()


def _rank(stage: Stage | None) -> int:
    return STAGES.index(stage) if stage else -1


def _names(key: OnFamily) -> list[tuple[str, str | None]]:
    return [(key.project, key.op), (key.project, None)]
