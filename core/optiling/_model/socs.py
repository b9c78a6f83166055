"""The built-in SoCs, and what a caller's `soc` argument stands for."""

import functools
import os
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from attrs import evolve

from optiling._model.errors import OptilingWarning, TilingRefused, brief, listed, unknown
from optiling._model.platform import FIGURES, Platform
from optiling._model.platform_ini import read_platform

Soc = str | os.PathLike[str] | Platform | None


@functools.cache
def _by_lower_name() -> dict[str, Platform]:
    import json
    import pkgutil

    figures = json.loads(pkgutil.get_data("optiling._model", "socs.json") or b"")
    return {name.lower(): Platform(name=name, **row) for name, row in figures.items()}


def socs() -> list[Platform]:
    """Every built-in SoC."""
    return list(_by_lower_name().values())


def describe_archs(archs: Collection[int]) -> str:
    """Architecture numbers with the families that have them: `3510 (Ascend350, Ascend950)`."""
    return ", ".join(
        f"{arch} ({listed(soc.short_soc_version for soc in socs() if soc.npu_arch == arch)})"
        for arch in sorted(archs)
    )


def platform(soc: Soc = None) -> Platform:
    """The platform for a SoC name in any letter case, or for the path of a CANN `.ini` file.

    Figures may follow it or stand alone, as in `Ascend910B1,vector_cores=8`. Without `soc`, the
    environment's `SOC_VERSION` is used.
    """
    if isinstance(soc, Platform):
        return soc
    if soc is None:
        soc = os.environ.get("SOC_VERSION") or None
    if soc is None:
        raise TilingRefused(
            "no SoC given: pass one, such as Ascend910B1 (--soc on the command line),"
            " or set SOC_VERSION"
        )
    if not isinstance(soc, str | os.PathLike):
        raise TilingRefused(f"soc is {brief(soc)}; accepted: a name, an .ini path or a Platform")
    if isinstance(soc, str) and "=" in soc and not os.path.exists(soc):
        start, *pairs = re.split(r"(?:^|,)\s*(\w+)\s*=", soc)
        return with_figures(start or None, dict(zip(pairs[::2], pairs[1::2], strict=True)))
    if not isinstance(soc, str) or soc.lower().endswith(".ini") or os.sep in soc:
        return _from_file(Path(soc))
    return _from_name(soc)


def with_figures(start: str | None, figures: Mapping[str, Any]) -> Platform:
    """A SoC or file with some figures changed or, without one, a chip of these figures alone."""
    values = {}
    for spelling, value in figures.items():
        name = str(spelling).strip().lower()
        if name not in FIGURES:
            raise unknown("figure of a platform", spelling, FIGURES)
        if name in ("name", "short_soc_version"):
            value = unquote(str(value).strip())
        elif isinstance(value, str) and re.fullmatch("[0-9]{1,20}", value.strip()):
            value = int(value)
        values[name] = value
    if start:
        return evolve(platform(start), **values)
    if missing := [name for name in ("vector_cores", "ub_bytes") if name not in values]:
        raise TilingRefused(f"a platform that is given by its figures needs {listed(missing)}")
    return Platform(**values)


def spell(chip: Platform) -> str:
    """The shortest text for a platform: its file or name, then the figures that differ."""
    named = _by_lower_name().get(chip.name.lower())
    base = _from_file(Path(chip.file)) if chip.file else named
    start = chip.file or (named.name if named else "")
    if base is None or (chip.npu_arch is None and base.npu_arch is not None):
        base, start = Platform(npu_arch=chip.npu_arch, vector_cores=0, ub_bytes=1), ""
    always = () if start else ("npu_arch", "vector_cores", "ub_bytes")
    changes = [
        f"{name}={quote(str(value), safe=' ')}"
        for name in FIGURES
        if (value := getattr(chip, name)) is not None
        and (name in always or value != getattr(base, name))
    ]
    return ",".join(filter(None, (start, *changes)))


def _from_name(given: str) -> Platform:
    name = given.strip().lower()
    if name == "ascend910b":
        warnings.warn(
            "Ascend910B is a first-generation chip with 30 cores. For the Atlas A2 family, name"
            " a member such as Ascend910B1 or Ascend910B4.",
            OptilingWarning,
            stacklevel=3,
        )
    # CANN itself reads Ascend910 as Ascend910A.
    if found := _by_lower_name().get("ascend910a" if name == "ascend910" else name):
        return found
    members = [
        soc.name
        for soc in socs()
        if name in (soc.short_soc_version.lower(), soc.name.lower().partition("_")[0])
    ]
    if members:
        raise TilingRefused(f"SoC {given!r} is a family; name one of {listed(members)}")
    hint = "accepted: a name that 'optiling socs' lists, or the path of a platform .ini"
    raise unknown("SoC", given, (soc.name for soc in socs()), hint)


def _from_file(path: Path) -> Platform:
    try:
        status = path.stat()
        return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)
    except (OSError, ValueError, TilingRefused) as error:
        cause = getattr(error, "strerror", None) or error
        raise TilingRefused(f"platform file {brief(str(path))}: {cause}") from None


@functools.lru_cache(maxsize=64)
def _read_version(path: Path, *version: int) -> Platform:
    return read_platform(path, socs())
