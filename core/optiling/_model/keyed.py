"""Reading a mapping that a person wrote."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from optiling._model.errors import (
    OptilingWarning,
    TilingRefused,
    brief,
    listed,
    near_names,
    unknown,
)

# Everyday names for a note, which happen to look like a key of ours.
_NOTES = ("source", "src", "doc", "title", "file", "time", "date", "scope", "stage", "status")


def known_keys(
    given: object, keys: Collection[str], required: Collection[str] = ()
) -> dict[str, Any]:
    """The entries of `given` that `keys` names, in any letter case; `None` counts as absent.

    Other keys are the writer's own notes and are skipped, unless they look like a misspelling,
    which would otherwise change the meaning in silence.
    """
    if not isinstance(given, Mapping):
        raise TilingRefused(f"expected an object with {listed(keys)}, got {brief(given)}")
    found, others = {}, []
    for spelling, value in given.items():
        key = spelling if spelling in keys else str(spelling).strip().lower()
        if key in found:
            raise TilingRefused(f"the key {key!r} is given twice")
        if key not in keys:
            others.append((key, spelling, value))
        elif value is not None:
            found[key] = value
    for key, spelling, value in others:
        if key not in _NOTES:
            _require_note(spelling, value, keys, found)
    for key in required:
        if key not in found:
            raise TilingRefused(f"{key!r} is missing; required: {listed(required)}")
    return found


def _require_note(name: str, value: Any, keys: Collection[str], found: Collection[str]) -> None:
    is_text = isinstance(value, str)
    candidates = [key for key in keys if not (is_text and key in found)]
    if near_names(name, candidates, 0.75 if is_text else 0.6):
        raise unknown("key", name, keys)
    if is_text and (near := near_names(name, candidates)):
        message = f"the key {brief(name)} is taken for a note; did you mean {near[0]!r}?"
        warnings.warn(message, OptilingWarning, stacklevel=2)


def last_wins(pairs: Sequence[tuple[Any, Any]], what: str) -> dict[Any, Any]:
    """The pairs as a dict, with a warning for each name that stands twice."""
    seen = set()
    for name, _ in pairs:
        if (folded := str(name).strip().lower()) in seen:
            message = f"{what} {brief(name)} is given twice; the last one counts"
            warnings.warn(message, OptilingWarning, stacklevel=2)
        seen.add(folded)
    return dict(pairs)
