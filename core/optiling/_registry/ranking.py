"""Which of an operator's tilers apply, and in what order. Install order never decides."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from optiling._model.errors import PluginError, TilingRefused, unknown
from optiling._model.platform import Platform
from optiling._model.socs import describe_archs
from optiling._registry.tiler import Tiler


class PassedOver(NamedTuple):
    """A tiler that did not answer, and why."""

    tiler: str
    provider: str
    reason: str


class Ranking(NamedTuple):
    tilers: list[Tiler]
    passed_over: list[PassedOver]


def _rank(tiler: Tiler) -> tuple[bool, int]:
    return tiler.archs is None, tiler.priority


def rank(tilers: Sequence[Tiler]) -> Ranking:
    """The tilers in the order in which they are asked. Raises where two clash."""
    replacing = sorted({tiler.provider for tiler in tilers if tiler.replaces})
    if len(replacing) > 1:
        raise PluginError(
            f"{' and '.join(replacing)} each replace {tilers[0].prototype.op};"
            " uninstall all but one, or name the others in OPTILING_BLOCK"
        )
    kept = [tiler for tiler in tilers if not replacing or tiler.provider in replacing]
    kept.sort(key=lambda tiler: (_rank(tiler), tiler.name, tiler.provider))
    for first, second in itertools.combinations(kept, 2):
        overlap = first.archs is None or first.archs & (second.archs or frozenset())
        if first.name == second.name:
            cause = "they have the same name"
        elif _rank(first) == _rank(second) and overlap:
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
        served = describe_archs({arch for tiler in named for arch in tiler.archs or ()})
        who = f"the tiler {name!r} does not serve" if name else "no tiler serves"
        raise TilingRefused(
            f"{who} {platform.name} (architecture {platform.npu_arch or 'not given'});"
            f" served: {served}"
        )
    others = [
        PassedOver(tiler.name, tiler.provider, f"it serves {describe_archs(tiler.archs or ())}")
        for tiler in named
        if tiler not in serving
    ]
    return Ranking(serving, ranking.passed_over + others)


def siblings(tilers: Sequence[Tiler]) -> list[Tiler]:
    """Of one platform's ranked tilers, those that share its work. The others are a fallback."""
    return [tiler for tiler in tilers if (tiler.archs is None) == (tilers[0].archs is None)]
