"""What a sweep found, as values and in words."""

import warnings
from collections.abc import Collection, Iterator
from typing import Literal

from attrs import field, frozen

from optiling._model import html
from optiling._model.errors import OptilingWarning, listed
from optiling._searching.calls.sizes import Shapes
from optiling._searching.commands.coverage import Coverage
from optiling._searching.engine.trials import CallsFrom
from optiling._searching.sources.plan import Gap
from optiling.sampling import Example
from optiling.schedule._report import LargestError

# How far the cases come, in order.
Stage = Literal["tiled", "kernel_ran"]
STAGES: tuple[Stage, ...] = ("tiled", "kernel_ran")
_HEADINGS = {
    "special": "Only with special values (NaN, infinities, zeros or large numbers):",
    "empty": "Only with an empty tensor:",
    "huge": "Only with a tensor of 2 GiB or more:",
}
_SOURCES = {
    "examples": "the examples were",
    "shipped": "the calls that the project ships were",
    "guess": "the guess was",
}
_SHOWN_PATTERNS = 3


@frozen
class Failure:
    """A kind of failure, how many cases met it, and the smallest found, with its `command`.

    `kind` is `fault`, `crash`, `unbuilt` for C++ that cannot be built, `refused` for a legal
    input that was refused, or `warning`. `rule` is that of a fault or warning, and else empty.
    `shapes` is `special`, `empty` or `huge` if no `ordinary` case showed it. `file` and `line`
    are given where they are known, and `earlier_file` and `earlier_line` for a line that led to
    it. `plain_command` is set if even a plain or given call has this failure. A `remark` says
    what may excuse it, such as an extent far beyond every call that the project ships.
    `tensor` is the operand or buffer at fault, if known. It `needs_replay` if only values show it.
    """

    kind: Literal["fault", "crash", "unbuilt", "refused", "warning"]
    rule: str
    message: str
    count: int
    soc: str
    example: Example
    command: str
    shapes: Shapes = "ordinary"
    file: str | None = None
    line: int | None = None
    plain_command: str | None = None
    earlier_file: str | None = None
    earlier_line: int | None = None
    remark: str | None = field(default=None, kw_only=True)
    tensor: str | None = field(default=None, kw_only=True)
    needs_replay: bool = field(default=False, kw_only=True)

    def __str__(self) -> str:
        label = f"warning {self.rule}" if self.kind == "warning" else self.rule or self.kind
        lines = [f"{label} in {self.count} of the cases: {self.message}"]
        if self.file and f"{self.file}:{self.line}" not in self.message:
            lines.append(f"at {self.file}:{self.line}")
        if self.earlier_file:
            lines.append(f"earlier at {self.earlier_file}:{self.earlier_line}")
        return "\n  ".join(filter(None, [*lines, self.remark, self.command]))


@frozen
class SweepReport:
    """What a sweep met in its legal `cases`, of which `unchecked` were not checked in full.

    `failures` and `warnings` hold a `Failure` for each kind, and `gaps` says all that went
    unchecked. `keys` counts the cases by tiling key, and `unreached_keys` are the declared ones
    that none had. `shapes` counts them as `ordinary`, `empty` and `huge`, and `replayed` those
    whose values were compared. The cases had `dtypes_met` of the prototype's `dtypes_declared`
    combinations. `guessed_call` has the arguments of the plain call, if that had to be guessed.
    `notes` are like `gaps`, but even a strict sweep lets them pass. The replays had the
    `replayed_keys`; `compared_with` and `largest_error` are as in a `Report`, for all of them.

    `calls_from` names the source of the calls, and `patterns` has each of their patterns as a
    `[[calls]]` table. The tiler `refused` so many cases. `coverage` is that of a real kernel.
    The kernel was followed to its end in `finished` cases. The sweep used the `socs`, left out the
    `skipped_shapes`, and is `complete` unless its time ran out. `stages` says for each SoC whether
    an ordinary case was only `tiled`, or its `kernel_ran` too. A SoC with neither is left out.
    """

    op: str
    cases: int
    unchecked: int
    failures: tuple[Failure, ...]
    keys: dict[int, int]
    unreached_keys: tuple[int, ...]
    warnings: tuple[Failure, ...] = ()
    gaps: tuple[Gap, ...] = ()
    shapes: dict[Shapes, int] = field(factory=dict)
    replayed: int = 0
    dtypes_met: int = 0
    dtypes_declared: int = 0
    guessed_call: str | None = None
    notes: tuple[Gap, ...] = ()
    replayed_keys: tuple[int, ...] = field(default=(), kw_only=True)
    compared_with: Literal["definition", "itself"] | None = field(default=None, kw_only=True)
    largest_error: LargestError | None = field(default=None, kw_only=True)
    calls_from: CallsFrom = field(default="generator", kw_only=True)
    patterns: tuple[str, ...] = field(default=(), kw_only=True)
    refused: int = field(default=0, kw_only=True)
    coverage: Coverage | None = field(default=None, kw_only=True)
    finished: int = field(default=0, kw_only=True)
    socs: tuple[str, ...] = field(default=(), kw_only=True)
    skipped_shapes: tuple[Shapes, ...] = field(default=(), kw_only=True)
    complete: bool = field(default=True, kw_only=True)
    stages: dict[str, Stage] = field(factory=dict, kw_only=True)

    @property
    def ok(self) -> bool:
        """Whether there was no fault and no crash. A tiler may have good reasons to refuse."""
        return all(failure.kind == "refused" for failure in self.failures)

    @property
    def status(self) -> Literal["ok", "fault", "unchecked"]:
        """`fault` unless it is `ok`; then `unchecked` if there are `gaps`."""
        return "fault" if not self.ok else "unchecked" if self.gaps else "ok"

    @property
    def strictly_ok(self) -> bool:
        """Whether there was also no warning, and nothing went unchecked."""
        return self.status == "ok" and not self.warnings

    def __bool__(self) -> bool:
        if not self.ok:
            message = "a SweepReport is always true, and this one has a failure; test report.ok"
            warnings.warn(message, OptilingWarning, stacklevel=2)
        return True

    def __str__(self) -> str:
        return "\n".join([*self._details(), self._summary()])

    def _repr_html_(self) -> str:
        return html.table(self._summary(), [[detail] for detail in self._details()])

    def _details(self) -> Iterator[str]:
        if self.guessed_call:
            yield f"guessed a call, and varied its shape: {self.guessed_call}"
        yield from self._patterns()
        for shapes in ("ordinary", *_HEADINGS):
            found = [each for each in (*self.failures, *self.warnings) if each.shapes == shapes]
            if found and shapes in _HEADINGS:
                yield _HEADINGS[shapes]
            yield from map(str, found)
        faults = (each for each in self.failures if each.kind in ("fault", "crash"))
        if plain := next(filter(None, (each.plain_command for each in faults)), None):
            doubt = (
                " It may not be legal; if so, give one with --cases." if self.guessed_call else ""
            )
            yield f"Even the plain call fails.{doubt}\n  {plain}"
        yield from map(str, self.gaps)
        yield from (f"note: {note}" for note in self.notes)
        if self.unreached_keys:
            yield f"keys never reached: {listed(self.unreached_keys)}"
        if self.coverage and self.coverage.unreached:
            yield f"lines never reached: {self.coverage.unreached_text()}"

    def _patterns(self) -> Iterator[str]:
        """Only a C++ project has settings, but what was learned from examples is of use to all."""
        if self.calls_from not in _SOURCES or not (self.coverage or self.calls_from == "examples"):
            return
        if shown := self.patterns[:_SHOWN_PATTERNS]:
            lines = [line for pattern in shown for line in pattern.splitlines()]
            if more := len(self.patterns) - len(shown):
                lines.append(f"# and {more} more, which --json lists")
            heading = f"{_SOURCES[self.calls_from]} varied like this (settings for optiling.toml):"
            yield "\n  ".join([heading, *lines])

    def _summary(self) -> str:
        failing = {each.shapes: None for each in self.failures if each.kind != "refused"}
        verdict = {
            "ok": "no fault or crash found",
            "unchecked": "NOT FULLY CHECKED; no fault or crash found",
            "fault": "FAILED" if "ordinary" in failing else f"FAILED only on {_cases_of(failing)},",
        }[self.status]
        keys = "1 key" if len(self.keys) == 1 else f"{len(self.keys)} keys"
        parts = [f"{self.op}: {verdict} in {self.cases} cases with {keys}"]
        if self.dtypes_met < self.dtypes_declared:
            parts[0] += f" and {self.dtypes_met} of {self.dtypes_declared} dtype combinations"
        if self.skipped_shapes:
            parts.append(f"{' and '.join(self.skipped_shapes)} shapes left out")
        if self.refused:
            parts.append(f"{self.refused} of them refused")
        if self.unchecked:
            parts.append(f"{self.unchecked} of them unchecked")
        elif self.gaps and not self.ok:
            parts.append("not fully checked")
        if self.coverage:
            parts.append(str(self.coverage))
        if self.warnings:
            parts.append(f"warnings: {listed(each.rule for each in self.warnings)}")
        return "; ".join([*parts, *self._values()])

    def _values(self) -> Iterator[str]:
        if not self.replayed:
            yield "values not checked"
            return
        missed = sorted(self.keys.keys() - set(self.replayed_keys))
        keys = f"every key but {listed(missed)}" if missed else "every key"
        yield f"values replayed in {self.replayed}, with {keys}"
        if self.compared_with == "itself":
            verb = "only agreed" if self.ok else "was only compared"
            yield f"the kernel {verb} with itself, as there is no definition"
        elif self.largest_error and self.ok:
            yield str(self.largest_error)


def _cases_of(kinds: Collection[Shapes]) -> str:
    shapes = " and ".join(kind for kind in kinds if kind != "special")
    parts = ["special values"] if "special" in kinds else []
    return " and ".join([*parts, f"{shapes} shapes"] if shapes else parts)
