"""A part of the work as it is sent to a process, and the verdicts that come back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attrs import frozen

from optiling._cases.lines import CaseFile
from optiling._model.platform import Platform
from optiling._registry.sources import Source
from optiling._searching.commands.coverage import Coverage
from optiling._searching.commands.sweep_report import Failure, SweepReport
from optiling._searching.repository.baseline import BaselineEntry
from optiling._searching.repository.checkout import Root

Status = Literal["ok", "fault", "unchecked", "refused", "error", "skipped"]


class JobSettings(NamedTuple):
    """What all jobs share. `options` are arguments of `sweep`."""

    root: Root
    folder: Path
    options: Mapping[str, Any]
    examples: CaseFile | None = None
    strict: bool = False


@frozen(kw_only=True)
class Job:
    """Sweeps `op`, or else all that the `projects` hold, which have their names in reports.

    A job that `was_found` is one of those that a search of the paths gave. Otherwise the caller
    has asked for just this, so it is swept even on a chip that it is not for.
    """

    projects: Mapping[Source, str]
    op: str | None
    socs: tuple[Platform, ...]
    was_found: bool = False
    has_golden: bool = True
    known: tuple[BaselineEntry, ...] = ()

    @property
    def project(self) -> str:
        return next(iter(self.projects.values()), "")


class Item(NamedTuple):
    """A finding in a form for baselines and reports. It `counts` if it fails a run when new."""

    entry: BaselineEntry
    message: str
    counts: bool
    is_known: bool = False
    failure: Failure | None = None

    @property
    def fails(self) -> bool:
        return self.counts and not self.is_known


@frozen(kw_only=True)
class Verdict:
    """On an operator and some `socs`: a `report`, or else a `message` that says why there is none.

    `gone` are the entries of the baseline that are seen to hold no more.
    """

    project: str
    op: str | None
    status: Status
    socs: tuple[str, ...] = ()
    message: str = ""
    loaded: bool = False
    was_found: bool = False
    report: SweepReport | None = None
    items: tuple[Item, ...] = ()
    gone: tuple[BaselineEntry, ...] = ()

    @property
    def coverage(self) -> Coverage | None:
        return None if self.report is None else self.report.coverage

    @property
    def was_cut_short(self) -> bool:
        return self.report is not None and not self.report.complete
