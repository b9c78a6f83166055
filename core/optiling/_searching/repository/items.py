"""A verdict's findings as entries of a baseline: which are known, and which entries are gone."""

import os
import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from optiling._cases.jsonl import call_as_json
from optiling._checking.choosing import DefinitionChoice
from optiling._model.platform import Platform
from optiling._model.socs import platform
from optiling._searching.commands.sweep_report import Failure, SweepReport
from optiling._searching.engine.probing import CheckProbe
from optiling._searching.engine.trials import Detail, Outcome, wording
from optiling._searching.repository.baseline import BaselineEntry, Identity
from optiling._searching.repository.jobs import Item, JobSettings, Verdict
from optiling._searching.repository.places import Place, is_still_in, place_of
from optiling._searching.target import Target
from optiling.sampling import Example

_WORDS_CHARACTERS = 160


def with_items(
    verdict: Verdict,
    settings: JobSettings,
    known: Sequence[BaselineEntry],
    target: Target | None = None,
) -> Verdict:
    """`target` is what was swept. With it, the cases of the entries that were not met are tried."""
    own = [each for each in known if each.identity.project == verdict.project]
    identities = {each.identity for each in own}
    ledger = _Ledger(verdict, settings)
    items = [
        item._replace(is_known=not identities.isdisjoint(item.entry.identity.covered_by()))
        for item in ledger.items()
    ]
    met = {item.entry.identity for item in items}
    missed = (e for e in own if e.identity not in met and e.identity.op in ("", verdict.op))
    gone = [entry for entry in missed if ledger.is_gone(entry, target)]
    return evolve(verdict, items=tuple(items), gone=tuple(gone))


class _Ledger:
    def __init__(self, verdict: Verdict, settings: JobSettings) -> None:
        self._verdict, self._settings, self._root = verdict, settings, settings.root
        self._chips = {self._root.shortened(soc): platform(soc) for soc in verdict.socs}

    def items(self) -> Iterator[Item]:
        verdict, report = self._verdict, self._verdict.report
        if report is None:
            if verdict.status != "skipped":
                yield from self._on_each_chip(verdict.status, verdict.message)
            return
        for failure in (*report.failures, *report.warnings):
            if failure.kind != "refused":
                yield self._of_failure(failure, report)
        for gap in report.gaps:
            yield from self._on_each_chip("unchecked", gap.reason)

    def _of_failure(self, failure: Failure, report: SweepReport) -> Item:
        is_warning = failure.kind == "warning"
        detail = Detail(failure.message, failure.file, failure.line, failure.tensor)
        identity = self._identity(failure.rule or failure.kind, detail, platform(failure.soc))
        entry = BaselineEntry(
            identity._replace(severity="warning" if is_warning else "error", shapes=failure.shapes),
            self._root.shortened(failure.soc),
            call_as_json(failure.example),
            (report.compared_with or "definition") if failure.needs_replay else "",
        )
        return Item(entry, failure.message, self._settings.strict or not is_warning, False, failure)

    def _on_each_chip(self, rule: str, message: str) -> Iterator[Item]:
        """What is wrong with no case in particular, once for each architecture."""
        chips = {chip.npu_arch: (soc, chip) for soc, chip in reversed(self._chips.items())}
        is_gap = rule == "unchecked"
        for soc, chip in chips.values() or [("", None)]:
            identity = self._identity(rule, Detail(message), chip)
            entry = BaselineEntry(identity._replace(severity="warning" if is_gap else "error"), soc)
            yield Item(entry, message, self._settings.strict or not is_gap)

    def _identity(self, rule: str, detail: Detail, chip: Platform | None) -> Identity:
        verdict, arch = self._verdict, (chip and chip.npu_arch) or 0
        identity = Identity(verdict.project, verdict.op or "", rule, "error", arch)
        if detail.file and detail.line:
            file = self._root.relative(detail.file) or os.path.basename(detail.file)
            return identity._replace(file=file, **place_of(detail.file, detail.line)._asdict())
        if detail.tensor:
            return identity._replace(code=re.sub(r"line \d+", "a line", detail.operand))
        # Paths and commands differ with the working folder.
        words = wording(re.sub(r"\S*/\S*", "", detail.message.partition("\n  optiling ")[0]))
        return identity._replace(code=" ".join(words.split())[:_WORDS_CHARACTERS])

    def is_gone(self, entry: BaselineEntry, target: Target | None) -> bool:
        """Not to meet a finding shows little, as a sweep is random and may be cut short."""
        verdict, report, known = self._verdict, self._verdict.report, entry.identity
        if verdict.status == "skipped" or not (entry.soc in self._chips or not entry.soc):
            return False
        if entry.case is None:
            if known.rule == "unchecked":
                return report is not None and report.complete and self._settings.strict
            # If it still has no report, the message has changed, and is a new finding.
            return report is not None or verdict.status == known.rule
        if target is None or report is None or verdict.was_cut_short:
            return False
        if known.shapes in report.skipped_shapes:
            return False
        options = self._settings.options
        choice = DefinitionChoice.of(options["definition"], options["golden"])
        example = Example(entry.case["inputs"], entry.case.get("attrs"), entry.case.get("outputs"))
        chip = self._chips.get(entry.soc)
        probe = CheckProbe(target, choice=choice, by_place=True)
        return bool(chip and self._is_clear(entry, probe(chip, example, bool(entry.values)), chip))

    def _is_clear(self, entry: BaselineEntry, outcome: Outcome, chip: Platform) -> bool:
        """Whether the entry's own case got far enough to show it, and did not."""
        known = entry.identity
        alike = [
            self._identity(known.rule, detail, chip)
            for problem, detail in outcome.problems.items()
            if (problem.rule or problem.kind) == known.rule
        ]
        if known._replace(severity="error", shapes="ordinary") in alike:
            return False
        if outcome.has("refused"):
            return True
        if alike and known.file:  # another line may hide it
            place = Place(known.function, known.code, known.repeat)
            return not is_still_in(self._root.folder / known.file, place)
        if entry.values:
            return outcome.compared_with == entry.values
        is_of_the_tiler = known.rule == "crash" and not outcome.has("crash", "unbuilt")
        return outcome.written is not None or is_of_the_tiler
