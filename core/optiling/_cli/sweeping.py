"""What `sweep` does once its options are read. Other commands never import this."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from optiling._cases.lines import CaseFile
from optiling._checking.choosing import DefinitionChoice
from optiling._cli.reports.files import Files, Paths
from optiling._cli.reports.junit import JUnit
from optiling._cli.reports.sarif import Sarif
from optiling._cli.reports.terminal import VerdictTable, show, title
from optiling._cli.running import complain, progress, status_of
from optiling._model.errors import OptilingError
from optiling._registry.registry import Registry
from optiling._searching.repository.baseline import Baseline, read_baseline
from optiling._searching.repository.checkout import Root
from optiling._searching.repository.jobs import JobSettings, Verdict
from optiling._searching.repository.planning import Agenda, Wanted
from optiling._searching.repository.spreading import on_cluster, on_cores
from optiling._searching.repository.stages import Stages
from optiling._searching.repository.sweeping import Sweeper
from optiling._searching.target import given_platforms


class Request(NamedTuple):
    """The options of the command that are not those of one operator's sweep."""

    op: str | None
    registry: Registry
    socs: Sequence[str]
    file: Path | None
    encoding: str
    strict: bool
    min_coverage: float | None
    as_json: bool
    changed_since: str | None
    baseline: Path | None
    jobs: int | None
    scheduler: str | None


def run(options: dict[str, Any]) -> int:
    """Returns the exit status."""
    request = Request(*map(options.pop, Request._fields))
    paths = Paths(*map(options.pop, Paths._fields))
    DefinitionChoice.of(options["definition"], options["golden"])
    socs = tuple(given_platforms(request.socs))
    script = (options["definition"] or "").rpartition(":")[0]
    named = filter(None, [request.file, script, *(soc.file for soc in socs)])
    inputs = [Path(each).expanduser() for each in named]
    sources = [source.path for source in request.registry.sources]
    paths.require_usable([*inputs, *sources], request.baseline)
    root, known = Root.around(sources), _known(request.baseline, paths.write_baseline)
    wanted = Wanted(request.op, socs, request.changed_since, inputs, known.findings)
    agenda = Agenda(request.registry, root, wanted)
    options["by_place"] = bool(request.baseline or paths.write_baseline)
    examples = CaseFile(request.file, request.encoding) if request.file else None
    settings = JobSettings(root, Path.cwd(), options, examples, request.strict)
    sarif = Sarif(root, agenda.files, request.baseline is not None)
    files = Files(paths, sarif, JUnit(root), known.findings, options["tiler"])
    summary, stages = VerdictTable(root), Stages(known.stages, agenda)
    # A baseline that is only written takes in all that is found.
    records = paths.write_baseline and not request.baseline
    passed = True

    def take(verdict: Verdict, complaints: list[str]) -> None:
        nonlocal passed
        show(verdict, request.as_json, agenda.is_repository)
        for complaint in complaints:
            complain(f"{title(verdict)}: {complaint}")
        fails = bool(complaints) or (not records and any(item.fails for item in verdict.items))
        passed &= not fails
        summary.add(verdict, fails)
        files.add(verdict, complaints)

    for verdict in _verdicts(request, agenda, settings):
        take(verdict, _short_coverage(verdict, request.min_coverage))
        stages.add(verdict)
    for verdict in stages.lost() if request.baseline else ():
        take(verdict, [])
    if agenda.is_repository or len(summary) != 1:
        summary.show(len(agenda.unchanged), request.as_json)
    files.write(stages.updated())
    return int(not passed)


def _known(baseline: Path | None, written: Path | None) -> Baseline:
    """A file that is written anew keeps the entries of which this run can say nothing."""
    if baseline:
        return read_baseline(baseline)
    return read_baseline(written) if written and written.exists() else Baseline([], {})


def _verdicts(request: Request, agenda: Agenda, settings: JobSettings) -> Iterator[Verdict]:
    jobs = agenda.jobs
    is_here = len(jobs) == 1 and not request.scheduler
    if settings.examples and not is_here:
        if not settings.examples.path.is_file():
            raise OptilingError(
                f"cannot read {settings.examples} once for each operator; give a file"
            )
        next(settings.examples.lines(), None)
    yield from agenda.settled
    if is_here:
        registry = Registry() if jobs[0].projects else request.registry
        for source in jobs[0].projects:
            registry.register(source)
        watching = functools.partial(progress, counts=False)
        with ThreadPoolExecutor(1) as only_here:
            executor = only_here if request.jobs == 1 else None
            sweeper = Sweeper(jobs[0], settings, registry, executor, watching, status_of)
            yield from sweeper.verdicts()
    elif jobs:
        if request.scheduler:
            results = on_cluster(jobs, settings, request.scheduler)
        else:
            results = on_cores(jobs, settings, request.jobs)
        with progress("operators", len(jobs)) as advance:
            for verdicts, printed in results:
                if printed:
                    complain(printed.rstrip())
                yield from verdicts
                advance()


def _short_coverage(verdict: Verdict, percent: float | None) -> list[str]:
    coverage = verdict.coverage
    if percent is None or verdict.status == "skipped":
        return []
    if coverage and 100 * coverage.reached >= percent * coverage.lines:
        return []
    return [f"{coverage or 'no real kernel ran'}, and --min-coverage asks for {percent:g}%"]
