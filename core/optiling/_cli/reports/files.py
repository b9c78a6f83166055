"""The files that a sweep is asked to write."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from optiling._cases.jsonl import case_file_bytes
from optiling._cases.writing import require_writable, write_together
from optiling._cli.reports.junit import JUnit
from optiling._cli.reports.sarif import Sarif
from optiling._cli.running import complain
from optiling._model.errors import OptilingError
from optiling._searching.commands.sweep_report import Stage
from optiling._searching.repository.baseline import (
    Baseline,
    BaselineEntry,
    OnFamily,
    baseline_bytes,
)
from optiling._searching.repository.jobs import Verdict
from optiling._searching.repository.stages import NO_LONGER_CHECKED


class Paths(NamedTuple):
    write_baseline: Path | None
    sarif: Path | None
    junit: Path | None
    save_failures: Path | None

    def require_usable(self, inputs: Sequence[Path], baseline: Path | None) -> None:
        """A sweep may take hours, so this is asked before it."""
        taken = [*inputs, *([baseline] if baseline else [])]
        if baseline and self.write_baseline and _is_same(baseline, self.write_baseline):
            taken.pop()
        for path in filter(None, self):
            if any(_is_same(path, other) for other in taken):
                raise OptilingError(f"cannot write {path}: another option names it too")
            require_writable(path)
            taken.append(path)


def _is_same(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


class Files:
    """Gathers what they are to hold. `known` are the entries that a new baseline starts from."""

    def __init__(
        self,
        paths: Paths,
        sarif: Sarif,
        junit: JUnit,
        known: Sequence[BaselineEntry],
        tiler: str | None,
    ) -> None:
        self._paths, self._tiler = paths, tiler
        pairs: list[tuple[Path | None, Sarif | JUnit]] = [
            (paths.sarif, sarif),
            (paths.junit, junit),
        ]
        self._reports = {path: report for path, report in pairs if path}
        self._entries = {entry.identity: entry for entry in known}
        self._cases: list[str] = []

    def add(self, verdict: Verdict, complaints: list[str]) -> None:
        for report in self._reports.values():
            report.add(verdict, complaints)
        for entry in verdict.gone:
            self._entries.pop(entry.identity, None)
        for item in verdict.items:
            is_lasting = item.failure or (item.counts and not verdict.was_cut_short)
            is_a_finding = item.entry.identity.rule != NO_LONGER_CHECKED
            if self._paths.write_baseline and is_lasting and is_a_finding:
                self._entries.setdefault(item.entry.identity, item.entry)
            if self._paths.save_failures and item.fails and item.failure:
                case = {
                    "name": str(item.entry._replace(soc="")),
                    "op": verdict.op,
                    "found_in": verdict.was_found and verdict.project,
                    "soc": item.failure.soc,
                    "tiler": self._tiler,
                    "needs_replay": item.failure.needs_replay,
                }
                stated = {key: value for key, value in case.items() if value}
                self._cases.append(json.dumps({**stated, **(item.entry.case or {})}) + "\n")

    def write(self, stages: dict[OnFamily, Stage]) -> None:
        contents = {path: report.content() for path, report in self._reports.items()}
        if cases := self._paths.save_failures:
            contents[cases] = case_file_bytes(cases, sorted(self._cases))
        if baseline := self._paths.write_baseline:
            contents[baseline] = baseline_bytes(Baseline([*self._entries.values()], stages))
        write_together(contents)
        if baseline:
            sys.stdout.flush()  # in a log, the table comes first
            complain(f"wrote {baseline}; known findings: {len(self._entries)}")
