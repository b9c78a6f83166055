"""Finding entry points, without importing what they name."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from optiling._model.errors import PluginError
from optiling._registry.hooks import broken

OPERATORS = "optiling.operators"
EXTENSIONS = "optiling.extensions"
LOADERS = "optiling.loaders"
CORE = "optiling"
_GROUPS = (OPERATORS, EXTENSIONS, LOADERS)
_BUNDLE = Path(__file__).parent.parent / "_bundled"


class Offer(NamedTuple):
    """An entry point, and the distribution that declares it."""

    name: str
    provider: str
    target: str
    load: Callable[[], Any]

    def use(self, accept: Callable[[Any], Any]) -> Any:
        """Imports the target and hands it to `accept`. A failure names the distribution."""
        try:
            return accept(self.load())
        except (Exception, SystemExit) as error:
            failure = broken(f"loading {self.name} from {self.provider} ({self.target})", error)
            hint = f"To do without it, set OPTILING_BLOCK={self.provider}"
            raise PluginError(
                str(failure) + ("" if self.provider == CORE else f". {hint}")
            ) from error


class Installed(NamedTuple):
    operators: dict[str, list[Offer]]
    extensions: list[Offer]
    loaders: list[Offer]
    blocked: list[Offer]
    unreadable: list[str]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()


def _name(distribution: Any) -> str:
    # Not `.name`: to import its email parser takes a third of the first load.
    try:
        metadata = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
    except (OSError, ValueError):  # unreadable, or not UTF-8
        metadata = ""
    name = re.search(r"^Name:[ \t]*(\S+)", metadata, re.MULTILINE | re.IGNORECASE)
    return name[1] if name else str(getattr(distribution, "_normalized_name", None) or "unnamed")


def _read_offers(unreadable: list[str]) -> dict[tuple[str, str, str], Offer]:
    # Not `entry_points()`: one malformed file in any distribution makes that fail for all.
    from importlib_metadata import distributions

    offers: dict[tuple[str, str, str], Offer] = {}
    seen = set()
    for distribution in distributions():
        try:
            if "optiling." not in (distribution.read_text("entry_points.txt") or ""):
                continue
            points = [p for p in distribution.entry_points if p.group in _GROUPS]
        except (TypeError, ValueError) as error:
            unreadable.append(f"the entry points of {_name(distribution)} are malformed: {error}")
            continue
        provider = _normal(_name(distribution))
        if provider in seen:  # an editable install can be on the path twice
            continue
        seen.add(provider)
        for point in points:
            # One target from two distributions is one plugin: its own wheel and the bundled copy.
            key = (point.group, point.name, point.value)
            rival = offers.get(key)
            if rival is None or (provider == CORE, provider) < (rival[1] == CORE, rival[1]):
                offers[key] = Offer(point.name, provider, point.value, point.load)
    return offers


def discover() -> Installed:
    """Every installed operator, extension and loader, less those that `OPTILING_BLOCK` names."""
    # `pip install --target` and a zipapp do not run the .pth file that adds the bundle to the path.
    is_zipped = not os.path.exists(__file__)
    if str(_BUNDLE) not in sys.path and (is_zipped or _BUNDLE.is_dir()):
        sys.path.append(str(_BUNDLE))
    blocks = set(map(_normal, os.environ.get("OPTILING_BLOCK", "").split(",")))
    found = Installed({}, [], [], [], [])
    for (group, name, target), offer in sorted(_read_offers(found.unreadable).items()):
        package = re.split("[.:]", target)[0]
        if blocks & {offer.provider, _normal(name), _normal(package)}:
            found.blocked.append(offer)
        elif group == OPERATORS:
            found.operators.setdefault(name, []).append(offer)
        else:
            (found.loaders if group == LOADERS else found.extensions).append(offer)
    return found
