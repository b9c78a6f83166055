"""Findings as SARIF 2.1.0, which code hosts show at their lines."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from importlib_metadata import version

from optiling._cli.reports.terminal import title
from optiling._cli.running import printable
from optiling._searching.repository.checkout import Root
from optiling._searching.repository.jobs import Item, Verdict
from optiling._searching.repository.stages import NO_LONGER_CHECKED

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_COMPILERS_PLACE = re.compile(r"(/[^:\n]+):(\d{1,9}):")
_OF_NO_RULE = {
    "crash": "The tiler crashes or hangs",
    "unbuilt": "The kernel does not build",
    "error": "The operator does not build or load",
    "refused": "The operator's settings or all its calls are refused",
    "unchecked": "A part of the operator could not be checked",
    NO_LONGER_CHECKED: "The operator is checked less far than the baseline says",
}


class Sarif:
    """`files` are those that define the operators, for findings that have no line."""

    def __init__(
        self, root: Root, files: Mapping[tuple[str, str | None], Path | None], has_baseline: bool
    ) -> None:
        self._root, self._files, self._has_baseline = root, files, has_baseline
        self._results: list[dict[str, Any]] = []
        self._notes: list[dict[str, Any]] = []

    def add(self, verdict: Verdict, complaints: list[str]) -> None:
        gaps = [each.message for each in verdict.items if not (each.counts or each.failure)]
        self._notes += [
            {"level": level, "message": self._message(f"{title(verdict)}: {text}")}
            for level, texts in (("warning", dict.fromkeys(gaps)), ("error", complaints))
            for text in texts
        ]
        found = (each for each in verdict.items if each.counts or each.failure)
        self._results += [self._result(verdict, item) for item in found]

    def content(self) -> bytes:
        results = sorted(self._results, key=json.dumps)
        rules = [
            {"id": rule, "shortDescription": {"text": _OF_NO_RULE.get(rule, rule)}}
            for rule in sorted({each["ruleId"] for each in results})
        ]
        notes = sorted(self._notes, key=json.dumps)
        run = {
            "tool": {
                "driver": {"name": "optiling", "version": version("optiling"), "rules": rules}
            },
            "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
            "results": results,
        }
        return json.dumps(
            {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1
        ).encode()

    def _result(self, verdict: Verdict, item: Item) -> dict[str, Any]:
        identity, failure = item.entry.identity, item.failure
        lines = [f"{verdict.op or verdict.project}: {item.message}"]
        lines += filter(None, [failure.remark, failure.command] if failure else [])
        places = [(failure.file, failure.line)] if failure else []
        places += [(file, int(line)) for file, line in _COMPILERS_PLACE.findall(item.message)]
        whole = (
            self._files.get((verdict.project, verdict.op)) or self._root.folder / verdict.project
        )
        locations = [*filter(None, (self._location(*each) for each in (*places, (whole, 1))))]
        result: dict[str, Any] = {
            "ruleId": identity.rule,
            "level": identity.severity,
            "message": self._message("\n".join(lines)),
            "locations": locations[:1],
            "partialFingerprints": {
                "optiling/v1": hashlib.sha256(json.dumps(identity).encode()).hexdigest()
            },
        }
        if earlier := failure and self._location(failure.earlier_file, failure.earlier_line):
            result["relatedLocations"] = [earlier]
        if self._has_baseline:
            result["baselineState"] = "unchanged" if item.is_known else "new"
            result["suppressions"] = [{"kind": "external"}] if item.is_known else []
        return result

    def _location(self, file: str | Path | None, line: int | None) -> dict[str, Any] | None:
        """`None` for a file outside the repository, which no code host could show."""
        if not (file and (path := self._root.relative(file))):
            return None
        place: dict[str, Any] = {
            "artifactLocation": {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
        }
        if line and os.path.isfile(file):
            place["region"] = {"startLine": line}
        return {"physicalLocation": place}

    def _message(self, text: str) -> dict[str, str]:
        """In SARIF, `{0}` is a placeholder and `[a](b)` a link."""
        text = printable(self._root.shortened(text))
        return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
