"""Case files in JSON Lines: reading them, and recording expectations in them."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from optiling._cases.case import Case
from optiling._cases.lines import is_gzip, read_lines, require_sound
from optiling._cases.results import result_from_json, result_to_json, write_together
from optiling._model.errors import OptilingError, TilingRefused, brief
from optiling._model.keyed import known_keys

_KEYS = ("op", "soc", "inputs", "outputs", "attrs", "name", "tiler", "expect", "result")


def read_jsonl(path: Path, defaults: Case) -> Iterator[Case]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            yield _case(line, evolve(defaults, line=number))


def _case(line: str, defaults: Case) -> Case:
    try:
        return evolve(defaults, **_parse(line))
    except TilingRefused as error:
        return evolve(defaults, problem=TilingRefused(f"line {defaults.line}: {error}"))


def _load(line: str) -> Any:
    require_sound(line)
    try:
        # Joining files leaves a byte-order mark at the start of a line.
        return json.loads(line.strip().lstrip("\N{ZERO WIDTH NO-BREAK SPACE}"))
    except json.JSONDecodeError as error:
        raise TilingRefused(
            f"it is not JSON ({error.msg} at column {error.colno}); accepted: one object a line"
        ) from None
    except ValueError:
        raise TilingRefused("it holds a number with thousands of digits") from None


def _parse(line: str) -> dict[str, Any]:
    keys = known_keys(_load(line), _KEYS, required=("op", "inputs"))
    for name in ("op", "soc", "tiler"):
        if not isinstance(keys.get(name, ""), str):
            raise TilingRefused(f"{name} is {brief(keys[name])}; accepted: a string")
    keys = {name: value for name, value in keys.items() if value != "" or name == "op"}
    if "name" in keys:
        keys["name"] = str(keys["name"])
    if "result" in keys:
        try:
            keys["result"] = result_from_json(keys["result"])
        except TilingRefused as error:
            raise TilingRefused(f"result: {error}") from None
    return keys


def record_expectations(path: Path, defaults: Case) -> None:
    """Sets the `expect` of each case to what we give now. Lines that agree stay as they are."""
    lines = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            case = _case(line, evolve(defaults, line=number))
            try:
                case.verify()
            except AssertionError:
                kept = {k: v for k, v in _load(line).items() if k.strip().lower() != "expect"}
                line = json.dumps(kept | {"expect": _outcome(case)}, ensure_ascii=False) + "\n"
            except OptilingError as error:
                raise OptilingError(f"{path} is left as it was: {error}") from error
        lines.append(line)
    content = "".join(lines).encode()
    write_together({path: gzip.compress(content, mtime=0) if is_gzip(path) else content})


def _outcome(case: Case) -> dict[str, Any]:
    try:
        return {"status": "ok", **result_to_json(case.tile())}
    except TilingRefused:
        return {"status": "refused"}
