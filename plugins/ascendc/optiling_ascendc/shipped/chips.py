"""The chip that a unit test is for, and the one that it invents."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from optiling import Platform, socs
from optiling_ascendc.host.definition import config_family
from optiling_ascendc.shipped.recording import Event

_OTHER_CHIP = -1
_ASCEND950 = 3510


def archs_named(names: Iterable[str]) -> set[int]:
    """The architectures of SoC names and of numbers. Tests misspell one of two at times."""
    archs = {_arch(name) for name in names if name}
    return archs - {_OTHER_CHIP} or archs


def _arch(name: str) -> int:
    name = config_family({"soc": name})
    for soc in sorted(socs(), key=lambda soc: soc.short_soc_version.lower() != name):
        spellings = soc.short_soc_version, soc.name, soc.name.partition("_")[0], str(soc.npu_arch)
        if soc.npu_arch and name in map(str.lower, spellings):
            return soc.npu_arch
    return _OTHER_CHIP


def for_chip(calls: Sequence[Event], platform: Platform) -> list[Event]:
    """The calls whose `archs` are this chip's, and those that name none.

    Where some tests name Ascend950, those that name nothing are for the chips before it.
    """
    named = [call for call in calls if call["archs"] == {platform.npu_arch}]
    if named and platform.npu_arch == _ASCEND950:
        return named
    return [call for call in calls if call["archs"] <= {platform.npu_arch}]


def invented_chip(call: Event, platform: Platform) -> Platform:
    """The platform with the test's cores and UB, on which alone its expectations hold."""
    if call["cores"] is not None:
        platform = evolve(platform, vector_cores=call["cores"], cube_cores=call["cores"])
    return platform if call["ub_bytes"] is None else evolve(platform, ub_bytes=call["ub_bytes"])
