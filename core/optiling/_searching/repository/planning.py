"""From paths to jobs: which operators there are, and which of them are to be swept."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from optiling._model.errors import OptilingError, listed, unknown
from optiling._model.platform import Platform
from optiling._registry.catalog import folded
from optiling._registry.hooks import blaming
from optiling._registry.registry import Registry
from optiling._registry.sources import FoundOperator, Source
from optiling._searching.repository.baseline import BaselineEntry
from optiling._searching.repository.checkout import Root, changes_since, git_root, real
from optiling._searching.repository.jobs import Job, Verdict


class Wanted(NamedTuple):
    """What the caller asks for. A change to one of the `inputs` bears on every operator."""

    op: str | None
    socs: tuple[Platform, ...]
    changed_since: str | None
    inputs: Sequence[Path]
    known: Sequence[BaselineEntry]


class Agenda:
    """The `jobs`, and the verdicts that are `settled` without one.

    The `unchanged` operators are left out. `files` has the file that defines each project's
    operator, and `families` are those of the chips that the caller has named.
    """

    def __init__(self, registry: Registry, root: Root, wanted: Wanted) -> None:
        self._root, self._wanted = root, wanted
        self.jobs: list[Job] = []
        self.settled: list[Verdict] = []
        self.unchanged: set[tuple[str, str | None]] = set()
        self.families = {soc.short_soc_version.lower() for soc in wanted.socs}
        self._known: dict[str, list[BaselineEntry]] = {}
        for entry in wanted.known:
            self._known.setdefault(entry.identity.project, []).append(entry)
        self._changes = functools.cache(changes_since)
        found = {each.source: each.found for each in registry._catalog.paths.values()}
        self.files = {
            (self._name(each.path), each.op): each.file for all in found.values() for each in all
        }
        folders = {s: all for s, all in found.items() if any(each.lies_below(s) for each in all)}
        named = {source: all for source, all in found.items() if source not in folders}
        # A .py file or half a project may complete another path, so they are loaded together.
        is_one = not folders and (wanted.op or len(named) == 1)
        if is_one or not all(named.values()):
            self._add_together(named)
            found = folders
        self.is_repository = bool(found)
        self._tops = [real(source.path) for source in folders]
        self._add_found(found)
        if not wanted.op:
            self.settled += self._removed()

    def asks_for(self, project: str, op: str) -> bool:
        """Whether the run would sweep this operator, if the project had it."""
        is_named = folded(self._wanted.op or op) == folded(op)
        return is_named and self.unchanged.isdisjoint([(project, op), (project, None)])

    def is_deleted(self, project: str) -> bool:
        return self._lies_below_a_folder(project) and not (self._root.folder / project).exists()

    def _lies_below_a_folder(self, project: str) -> bool:
        return bool(project) and any(map((self._root.folder / project).is_relative_to, self._tops))

    def _name(self, path: Path) -> str:
        return self._root.relative(path) or str(path)

    def _add_together(self, named: dict[Source, list[FoundOperator]]) -> None:
        found = [each for all in named.values() for each in all]
        if named and all(named.values()) and not any(map(self._has_changed, found)):
            self.unchanged.update((self._name(each.path), each.op) for each in found)
            return
        projects = {s: self._name(all[0].path if all else s.path) for s, all in named.items()}
        known = [each for name in projects.values() or [""] for each in self._known.get(name, ())]
        op, socs = self._wanted.op, self._wanted.socs
        self.jobs.append(Job(projects=projects, op=op, socs=socs, known=tuple(known)))

    def _add_found(self, found: dict[Source, list[FoundOperator]]) -> None:
        # Of paths that overlap, the first gives the options.
        all = {(real(e.path), e.op): (s, e) for s in reversed(found) for e in found[s]}
        pairs = sorted(all.values(), key=lambda pair: (pair[1].path, pair[1].op or ""))
        if pairs and not self.jobs and not any(not each.skipped for _, each in pairs):
            first = pairs[0][1]
            raise OptilingError(
                f"{listed(found)} holds no operator to sweep; {Source(first.path)}: {first.skipped}"
            )
        if op := self._wanted.op:
            names = [each.op for _, each in pairs if each.op]
            pairs = [
                (source, each)
                for source, each in pairs
                if folded(each.op) == folded(op) or not (each.op or each.skipped)
            ]
            if found and not pairs and not self.jobs:
                raise unknown("operator", op, names, f"it is not under {listed(found)}")
        for source, each in pairs:
            if self._has_changed(each):
                self._add(evolve(source, path=each.path), each)
            else:
                self.unchanged.add((self._name(each.path), each.op))

    def _add(self, source: Source, found: FoundOperator) -> None:
        name, asked = self._name(found.path), self._wanted.socs
        socs = tuple(soc for soc in asked if _is_for(found, soc))
        if found.skipped or (asked and not socs):
            families = listed(sorted(found.families or ()))
            why = found.skipped or f"it is not for this chip, but for {families}"
            self.settled.append(Verdict(project=name, op=found.op, status="skipped", message=why))
            return
        job = Job(
            projects={source: name},
            op=found.op or self._wanted.op,
            socs=socs,
            was_found=True,
            has_golden=found.has_golden,
            known=tuple(self._known.get(name, ())),
        )
        self.jobs.append(job)

    def _has_changed(self, found: FoundOperator) -> bool:
        revision, path = self._wanted.changed_since, real(found.path)
        if revision is None:
            return True
        # A project may be a submodule, or a link out of the checkout.
        root = git_root(self._root.folder) or git_root(path)
        if root is None:
            raise OptilingError(f"--changed-since needs a git checkout, and {path} is in none")
        files, ignored, is_whole = self._changes(revision, root)
        is_seen = path.is_relative_to(root) and not any(map(path.is_relative_to, ignored))
        if not (is_whole and is_seen) or self._has_an_input(files):
            return True
        if not (files and found.depends_on):
            return bool(files)
        with blaming(f"finding the files of {Source(path)}"):
            return any(True for _ in found.depends_on(files))

    def _has_an_input(self, files: frozenset[Path]) -> bool:
        """A script may import its neighbours."""
        inputs = {real(each) for each in self._wanted.inputs}
        folders = {each.parent for each in inputs if each.suffix == ".py"}
        modules = (file for file in files if file.suffix == ".py")
        return bool(files & inputs) or any(not folders.isdisjoint(m.parents) for m in modules)

    def _removed(self) -> Iterator[Verdict]:
        """The entries of operators that a folder has no more."""
        for name, entries in self._known.items():
            if not self._lies_below_a_folder(name):
                continue
            ops = {op for project, op in self.files if project == name}
            for op in sorted({each.identity.op for each in entries}):
                if self.is_deleted(name) or (op and ops and ops.isdisjoint([None, op])):
                    gone = tuple(each for each in entries if each.identity.op == op)
                    why = "it is there no more"
                    yield Verdict(project=name, op=op, status="skipped", message=why, gone=gone)


def _is_for(found: FoundOperator, soc: Platform) -> bool:
    family = soc.short_soc_version.lower()
    return not family or found.families is None or family in found.families
