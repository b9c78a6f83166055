"""The baseline: a file of the findings that are known, and of how far each operator came."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from optiling._model.errors import OptilingError, TilingRefused, brief, unknown
from optiling._model.keyed import known_keys
from optiling._searching.calls.sizes import SHAPES
from optiling._searching.commands.sweep_report import STAGES, Stage

VERSION = 1
MAX_BYTES = 64 * 2**20

Read = TypeVar("Read")


class Identity(NamedTuple):
    """What makes two findings the same one.

    Where there is no `file`, `code` has the tensor at fault, or else the words of the message.
    """

    project: str
    op: str
    rule: str
    severity: str
    arch: int = 0
    shapes: str = "ordinary"
    file: str = ""
    function: str = ""
    code: str = ""
    repeat: int = 0

    def covered_by(self) -> set["Identity"]:
        """A known error covers a warning, and a finding on ordinary shapes one on any."""
        return {
            self._replace(severity=severity, shapes=shapes)
            for severity in (self.severity, "error")
            for shapes in (self.shapes, "ordinary")
        }


class BaselineEntry(NamedTuple):
    """A known finding, with the `case` that showed it on a `soc`, as in a case file.

    `values` says what the values were compared with, if only they show it.
    """

    identity: Identity
    soc: str = ""
    case: Mapping[str, Any] | None = None
    values: str = ""

    def as_dict(self) -> dict[str, Any]:
        stated = self.identity._asdict() | {
            "soc": self.soc,
            "values": self.values,
            "case": self.case,
        }
        return {key: value for key, value in stated.items() if value or key in _REQUIRED}

    def __str__(self) -> str:
        known = self.identity
        place = ", ".join(filter(None, [known.file, known.function]))
        parts = [known.rule, place and f"in {place}", known.code and f"({known.code})"]
        return " ".join(filter(None, [*parts, self.soc and f"on {self.soc}"]))


class OnFamily(NamedTuple):
    """An operator on a `family` of chips. That is empty for a made-up platform."""

    project: str
    op: str
    family: str


class Baseline(NamedTuple):
    findings: list[BaselineEntry]
    stages: dict[OnFamily, Stage]


_REQUIRED = ("project", "op", "rule", "severity")
_TYPES = get_type_hints(Identity) | {"soc": str, "values": str, "case": dict}
_STAGE_TYPES = get_type_hints(OnFamily) | {"stage": str}
_CHOICES = {
    "severity": ("error", "warning"),
    "shapes": SHAPES,
    "values": ("definition", "itself"),
    "stage": STAGES,
}
_KINDS = {str: "a string", int: "a whole number", dict: "an object"}


def read_baseline(path: Path) -> Baseline:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise OptilingError(f"{path} is longer than the limit of {MAX_BYTES} bytes")
        given = known_keys(json.loads(content), ("version", "findings", "operators"), ("version",))
    except OSError as error:
        raise OptilingError(
            f"cannot read the baseline {path}: {error.strerror}; --write-baseline makes one"
        ) from None
    except (ValueError, RecursionError, TilingRefused) as error:
        raise OptilingError(f"{path} is no baseline: {error}") from None
    if given["version"] != VERSION:
        raise OptilingError(
            f"{path} is a baseline of version {brief(given['version'])}; accepted: {VERSION}"
        )
    return Baseline(
        _read_list(path, "finding", given.get("findings"), _entry),
        dict(_read_list(path, "operator", given.get("operators", []), _stage)),
    )


def _read_list(path: Path, what: str, given: object, read: Callable[[object], Read]) -> list[Read]:
    if not isinstance(given, list):
        raise OptilingError(f"{path}: {what}s is {brief(given)}; accepted: a list")
    found = []
    for number, each in enumerate(given, 1):
        try:
            found.append(read(each))
        except TilingRefused as error:
            raise OptilingError(f"{path}: {what} number {number}: {error}") from None
    return found


def _typed_keys(given: object, types: Mapping[str, Any], required: Sequence[str]) -> dict[str, Any]:
    keys = known_keys(given, types, required)
    for key, value in keys.items():
        if type(value) is not types[key]:
            raise TilingRefused(f"{key} is {brief(value)}; accepted: {_KINDS[types[key]]}")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise unknown(key, value, _CHOICES[key])
    return keys


def _entry(given: object) -> BaselineEntry:
    keys = _typed_keys(given, _TYPES, _REQUIRED)
    if "case" in keys:
        keys["case"] = known_keys(keys["case"], ("inputs", "outputs", "attrs"), ("inputs",))
    identity = Identity(**{key: keys.pop(key) for key in Identity._fields if key in keys})
    return BaselineEntry(identity, **keys)


def _stage(given: object) -> tuple[OnFamily, Stage]:
    keys = _typed_keys(given, _STAGE_TYPES, [*_STAGE_TYPES])
    stage = keys.pop("stage")
    return OnFamily(**keys), stage


def baseline_bytes(baseline: Baseline) -> bytes:
    """Sorted, and one entry a line, so that two changes to it merge."""
    findings = _lines(e.as_dict() for e in sorted(baseline.findings, key=lambda e: e.identity))
    stages = sorted(baseline.stages.items())
    operators = _lines(key._asdict() | {"stage": stage} for key, stage in stages)
    return f'{{"version": {VERSION}, "findings": {findings}, "operators": {operators}}}\n'.encode()


def _lines(objects: Iterable[Mapping[str, Any]]) -> str:
    return "[" + ",".join(f"\n{json.dumps(each)}" for each in objects) + "\n]"
