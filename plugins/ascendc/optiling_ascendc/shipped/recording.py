"""Running a file of unit tests, and reading what each test calls and expects."""

import collections
import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from optiling.loading import BuildFailed
from optiling_ascendc import cache, compiler
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.progress import building
from optiling_ascendc.project import Project
from optiling_ascendc.settings import Settings

Event = dict[str, Any]
_PACKAGE = Path(__file__).parents[1]
_OUR_FILES = ("*.py", "host/*.py", "host/**/*.h", "shipped/*.py", "shipped/**/*.h")
# The recorder limits each test. This many times that limit is for all of a file.
_PATIENCE_FACTOR, _PATIENCE_SECONDS = 10, 10
_decode = json.JSONDecoder(strict=False).decode


class Recording(NamedTuple):
    """The `calls` as recorder.cpp writes them, each with its `test`, and the file's `gaps`."""

    calls: list[Event]
    gaps: list[str]


def record(project: Project, source: Path, arch: int | None) -> Recording:
    """Builds and runs the tests, unless the cache has the outcome."""
    settings = project.settings

    def make(into: Path) -> list[Path]:
        from optiling_ascendc.shipped.building import recording_program

        with building(source.name):
            try:
                program, inputs = recording_program(project, source, arch)
                recording = _run(program, settings, into)
            except CompileError as error:
                recording, inputs = Recording([], [str(error)]), [source, *error.inputs]
        (into / "recording.json").write_text(json.dumps(recording))
        ours = [path for pattern in _OUR_FILES for path in _PACKAGE.glob(pattern)]
        return [*inputs, *source.parent.glob("*.csv"), *ours]

    recipe = (
        (source, arch, project.include_dirs, project.defines, settings.force_include),
        (settings.exclude, settings.time_limit_seconds, settings.memory_limit_mb),
    )
    try:
        entry = cache.cached(["unit tests", _PACKAGE, compiler.find().identity, repr(recipe)], make)
    except BuildFailed as error:
        return Recording([], [str(error)])
    return Recording(*json.loads((entry / "recording.json").read_bytes()))


def _run(program: Path, settings: Settings, folder: Path) -> Recording:
    written = folder / "events"
    written.touch()
    limits = round(settings.time_limit_seconds * 1000), round(settings.memory_limit_mb)
    patience = settings.time_limit_seconds * _PATIENCE_FACTOR + _PATIENCE_SECONDS
    output = 2 if settings.show_output else subprocess.DEVNULL
    with subprocess.Popen(
        [program, written, *map(str, limits)],
        cwd=folder.parent,  # which is thrown away, with whatever the tests write
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,  # so that one signal ends all that it has started
    ) as process:
        try:
            status = process.wait(patience)
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"its tests were stopped after {patience:g} s") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    lines = written.read_text("utf-8", "replace").split("\n")[:-1]
    written.unlink()
    recording = _read(map(_decode, lines))
    if status:
        cause = _ending({"hung": False, "signal": max(-status, 0), "status": status})
        recording.gaps.append(f"not all of its tests ran: the program {cause}")
    return recording


def _read(events: Iterable[Event]) -> Recording:
    tests: list[list[Event]] = []
    for event in events:
        if event["event"] == "test":
            tests.append([])
        if tests:
            tests[-1].append(event)
    deaths = collections.defaultdict(list)
    for test in tests:
        if test[-1]["event"] == "death":
            deaths[_ending(test[-1])].append(test[0]["name"])
    gaps = [
        f"{first} {cause}" + (f", as did {len(others)} more" if others else "")
        for cause, (first, *others) in deaths.items()
    ]
    return Recording([call for test in tests for call in _calls(test)], gaps)


def _ending(death: Event) -> str:
    if death["hung"]:
        return "ran past the time limit"
    if death["signal"]:
        return f"crashed ({signal.strsignal(death['signal'])})"
    return f"exited with status {death['status']}"


def _calls(test: Sequence[Event]) -> Iterator[Event]:
    keys = {event["call"]: event["key"] for event in test if event["event"] == "key"}
    places = [at for at, event in enumerate(test) if event["event"] == "call"]
    for number, at in enumerate(places):
        call = test[at] | {"test": test[0]["name"]}
        if call["is_tiled"] is None:
            call["key"] = keys.get(number)
            call["is_tiled"] = _expects_tiling(test[at + 1 :], compares_key=number in keys)
        yield call


def _expects_tiling(after_call: Sequence[Event], compares_key: bool) -> bool | None:
    """What the first assertion says that tells the test from its twin. `None` if none does."""
    if_tiled = collections.defaultdict(list)
    for event in after_call:
        if event["event"] == "assertion":
            if_tiled[event["site"]].append(event["holds"])
    for event in after_call:
        if event["event"] != "twin":
            break
        outcomes = if_tiled[event["site"]]
        holds = outcomes.pop(0) if outcomes else True  # one that is not reached does not fail
        if holds != event["holds"]:
            return holds
    return True if compares_key else None
