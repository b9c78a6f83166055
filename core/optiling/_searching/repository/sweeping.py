"""Doing one job in this process."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext

from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.files import read_cases
from optiling._model.errors import (
    BuildFailed,
    NoLegalCall,
    OptilingError,
    PluginError,
    TilingRefused,
    Unsupported,
    listed,
)
from optiling._model.platform import Platform
from optiling._registry.catalog import folded
from optiling._registry.ranking import served
from optiling._registry.registry import Registry
from optiling._searching.commands.sweep import sweep
from optiling._searching.repository.items import with_items
from optiling._searching.repository.jobs import Job, JobSettings, Status, Verdict
from optiling._searching.target import Target

# Gives the `watch` of an operator's sweep, for as long as that runs.
Watching = Callable[[str], AbstractContextManager[Callable[[str], object] | None]]
Chips = Sequence[Platform | None]


def status_for(error: OptilingError) -> Status:
    if isinstance(error, Unsupported | NoLegalCall):
        return "unchecked"
    return "refused" if isinstance(error, TilingRefused) else "error"


def _spelled(chips: Chips) -> tuple[str, ...]:
    return tuple(chip.spelling() for chip in chips if chip)


class Sweeper:
    """`registry` holds the job's paths. `on_error` is given each error that becomes a verdict."""

    def __init__(
        self,
        job: Job,
        settings: JobSettings,
        registry: Registry,
        executor: Executor | None = None,
        watching: Watching = lambda op: nullcontext(),
        on_error: Callable[[OptilingError], object] = lambda error: None,
    ) -> None:
        self._job, self._registry = job, registry
        self._executor, self._watching, self._on_error = executor, watching, on_error
        options = {**settings.options, "golden": settings.options["golden"] and job.has_golden}
        self._settings = settings._replace(options=options)
        self._is_named = bool(job.op) and not job.was_found
        # For each operator: its project, and the chips for which that holds it.
        self._held: dict[str, tuple[str, list[Platform | None]]] = {}

    def verdicts(self) -> Iterator[Verdict]:
        """Only what is wrong with the command itself is raised."""
        job, chips = self._job, self._job.socs or [None]
        if job.op and self._is_named:
            self._held[job.op] = job.project, [*chips]
        else:
            failures = [*self._load(chips)]
            yield from failures
            if not (self._held or failures):
                if not job.was_found:
                    raise OptilingError("the paths hold no operator for this SoC")
                yield self._skipped(job.project, job.op, "its build for this chip does not have it")
        examples = self._examples() if self._held else {}
        for op, (project, own) in sorted(self._held.items()):
            yield from self._sweep(project, op, own, examples.get(op))

    def _load(self, chips: Chips) -> Iterator[Verdict]:
        """Fills in what is held. A path that does not load costs no other path or chip."""
        job, paths = self._job, self._registry._catalog.paths
        failed: set[Platform | None] = set()
        for key, loaded in [*paths.items()]:
            errors: dict[str, tuple[OptilingError, list[Platform | None]]] = {}
            for chip in chips:
                try:
                    loaded.on(chip)
                except OptilingError as error:
                    if len(job.projects) == 1:
                        self._raise_if_of_the_command(error)
                    errors.setdefault(str(error), (error, []))[1].append(chip)
            for cause, own in errors.values():
                yield self._failed(job.projects[loaded.source], job.op, own, cause)
                failed.update(own if len(job.projects) == 1 else ())
            if errors and len(job.projects) > 1:
                del paths[key]
        names = {str(source): project for source, project in job.projects.items()}
        for chip in (chip for chip in chips if chip not in failed):
            providers = self._registry.operators(chip)
            for op in self._registry.held(chip):
                if folded(job.op or op) == folded(op):
                    project = next(names[each] for each in providers[op] if each in names)
                    self._held.setdefault(op, (project, []))[1].append(chip)

    def _examples(self) -> dict[str, list[Case]]:
        """Of a path's operators, perhaps only some need examples."""
        if (file := self._settings.examples) is None:
            return {}
        soc, registry = next(iter(self._job.socs), None), self._registry
        cases = [*read_cases(file.path, soc=soc, registry=registry, encoding=file.encoding)]
        named = {folded(case.op) for case in cases}
        ops = [op for op in self._held if self._is_named or named & {"", folded(op)}]
        if not (ops or self._job.was_found):
            raise OptilingError(f"{file} has no call of {listed(self._held)} for this SoC")
        return dict.fromkeys(ops, cases)

    def _sweep(
        self, project: str, op: str, chips: Chips, examples: list[Case] | None
    ) -> Iterator[Verdict]:
        registry, options, loaded = self._registry, self._settings.options, False
        try:
            if not self._is_named:
                tilers = {chip: registry._ranked(op, chip)[1].tilers for chip in chips}
                own = [c for c in chips if not c or any(each.serves(c) for each in tilers[c])]
                if not own:
                    why = f"it is not for this chip, but for {served(tilers[chips[0]])}"
                    yield self._skipped(project, op, why)
                    return
                chips = own
            socs = [chip for chip in chips if chip]
            target = Target.named(registry, op, options["tiler"], socs)
            op, project = target.op, self._project_of(target, chips[0], project)
            for soc in socs or ([] if examples else target.usual_platforms()):
                registry.load(op, soc=soc, tiler=target.tiler)
            loaded = True
            with self._watching(op) as watch:
                more = {"watch": watch, "examples": examples, "executor": self._executor}
                report = sweep(op, socs=socs, registry=registry, **{**options, **more})
        except OptilingError as error:
            self._raise_if_of_the_command(error)
            yield evolve(self._failed(project, op, chips, error), loaded=loaded)
            return
        verdict = Verdict(
            project=project,
            op=op,
            status=report.status,
            socs=report.socs,
            loaded=True,
            was_found=self._job.was_found,
            report=report,
        )
        yield with_items(verdict, self._settings, self._job.known, target)

    def _project_of(self, target: Target, chip: Platform | None, otherwise: str) -> str:
        provider = target.tilers(chip)[0].provider
        own = (name for source, name in self._job.projects.items() if str(source) == provider)
        return next(own, otherwise)

    def _raise_if_of_the_command(self, error: OptilingError) -> None:
        if not (self._job.was_found or isinstance(error, TilingRefused | PluginError)):
            raise error

    def _failed(self, project: str, op: str | None, chips: Chips, error: OptilingError) -> Verdict:
        self._on_error(error)
        return failed(self._job, self._settings, project, op, chips, error)

    def _skipped(self, project: str, op: str | None, why: str) -> Verdict:
        return Verdict(project=project, op=op, status="skipped", message=why)


def failed(
    job: Job,
    settings: JobSettings,
    project: str,
    op: str | None,
    chips: Chips,
    error: OptilingError,
) -> Verdict:
    names = error.operators if isinstance(error, BuildFailed) else ()
    verdict = Verdict(
        project=project,
        op=op or (names[0] if len(names) == 1 else None),
        status=status_for(error),
        socs=_spelled(chips),
        message=str(error),
    )
    return with_items(verdict, settings, job.known)
