"""Which of an operator's tilers apply, and in what order. Install order never decides."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from optiling._model.errors import PluginError, TilingRefused, listed, unknown
from optiling._model.platform import Platform
from optiling._model.socs import describe_archs, socs
from optiling._registry.tiler import Tiler


class PassedOver(NamedTuple):
    """A tiler that did not answer, and why."""

    tiler: str
    provider: str
    reason: str


class Ranking(NamedTuple):
    tilers: list[Tiler]
    passed_over: list[PassedOver]


def _serves_any(tiler: Tiler) -> bool:
    return tiler.archs is None and tiler.families is None


def _rank(tiler: Tiler) -> tuple[bool, int]:
    return _serves_any(tiler), tiler.priority


def place(tiler: Tiler) -> tuple[object, ...]:
    """The key by which tilers are sorted."""
    return _rank(tiler), tiler.name, tiler.provider


def _overlap(first: Tiler, second: Tiler) -> bool:
    pairs = (first.archs, second.archs), (first.families, second.families)
    if any(one and other and not one & other for one, other in pairs):
        return False
    if (first.archs and second.families) or (first.families and second.archs):
        return any(first.serves(soc) and second.serves(soc) for soc in socs())
    return True


def served(tilers: Sequence[Tiler]) -> str:
    """The architectures and families that these tilers serve, in words."""
    archs = {arch for tiler in tilers if not tiler.families for arch in tiler.archs or ()}
    families = sorted({family for tiler in tilers for family in tiler.families or ()})
    return listed(filter(None, [describe_archs(archs), *families]))


def rank(tilers: Sequence[Tiler]) -> Ranking:
    """The tilers in the order in which they are asked. Raises where two clash."""
    replacing = sorted({tiler.provider for tiler in tilers if tiler.replaces})
    if len(replacing) > 1:
        raise PluginError(
            f"{' and '.join(replacing)} each replace {tilers[0].prototype.op};"
            " uninstall all but one, or name the others in OPTILING_BLOCK"
        )
    kept = [tiler for tiler in tilers if not replacing or tiler.provider in replacing]
    kept.sort(key=place)
    for first, second in itertools.combinations(kept, 2):
        if first.name == second.name:
            cause = "they have the same name"
        elif _rank(first) == _rank(second) and _overlap(first, second):
            cause = f"they serve the same platforms at priority {first.priority}"
        else:
            continue
        raise PluginError(
            f"{first} clashes with {second}: {cause}. Change that, register one with"
            " replaces=True, or name one distribution in OPTILING_BLOCK"
        )
    dropped = [tiler for tiler in tilers if tiler not in kept]
    return Ranking(
        kept, [PassedOver(t.name, t.provider, f"replaced by {replacing[0]}") for t in dropped]
    )


def select(ranking: Ranking, platform: Platform | None, name: str | None) -> Ranking:
    """Those of the tilers that have this name and serve this platform, where these are given."""
    named = [tiler for tiler in ranking.tilers if name in (None, tiler.name)]
    if not named:
        raise unknown("tiler", name, (tiler.name for tiler in ranking.tilers))
    serving = [tiler for tiler in named if platform is None or tiler.serves(platform)]
    if platform and not serving:
        who = f"the tiler {name!r} does not serve" if name else "no tiler serves"
        raise TilingRefused(
            f"{who} {platform.name} (architecture {platform.npu_arch or 'not given'});"
            f" served: {served(named)}{_family_hint(platform)}"
        )
    others = [
        PassedOver(tiler.name, tiler.provider, f"it serves {served([tiler])}")
        for tiler in named
        if tiler not in serving
    ]
    return Ranking(serving, ranking.passed_over + others)


def _family_hint(platform: Platform) -> str:
    """For a chip that has the name of another family, as Ascend910B has."""
    members = [soc for soc in socs() if soc.short_soc_version == platform.name]
    if not members or members[0].npu_arch == platform.npu_arch:
        return ""
    return (
        f". The chip {platform.name} is not of the family of that name;"
        f" for the family, name one of {listed(soc.name for soc in members)}"
    )


def siblings(tilers: Sequence[Tiler]) -> list[Tiler]:
    """Of one platform's ranked tilers, those that share its work. The others are a fallback."""
    first = tilers[0]
    return [
        tiler
        for tiler in tilers
        if _serves_any(tiler) == _serves_any(first)
        and (tiler.provider == first.provider or not (first.from_path or tiler.from_path))
    ]
