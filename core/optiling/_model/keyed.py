"""Reading a mapping that a person wrote."""

from collections.abc import Collection, Mapping
from typing import Any

from optiling._model.errors import TilingRefused, brief, listed, near_names, unknown


def known_keys(
    given: object, keys: Collection[str], required: Collection[str] = ()
) -> dict[str, Any]:
    """The entries of `given` that `keys` names, in any letter case; `None` counts as absent.

    Other keys are the writer's own notes and are passed over, unless they look like a
    misspelling, which would otherwise change the meaning in silence.
    """
    if not isinstance(given, Mapping):
        raise TilingRefused(f"expected an object with {listed(keys)}, got {brief(given)}")
    found = {}
    for spelling, value in given.items():
        key = spelling if spelling in keys else str(spelling).strip().lower()
        if key in found:
            raise TilingRefused(f"the key {key!r} is given twice")
        if key not in keys:
            if near_names(key, keys):
                raise unknown("key", spelling, keys)
        elif value is not None:
            found[key] = value
    for key in required:
        if key not in found:
            raise TilingRefused(f"{key!r} is missing; required: {listed(required)}")
    return found
