"""Reading a CANN platform `.ini` file."""

import re
from collections.abc import Iterable
from pathlib import Path

from optiling._model.errors import TilingRefused, brief, unknown
from optiling._model.platform import RESERVED_BYTES, Platform

MAX_INI_BYTES = 2**20


def _sections(text: str) -> dict[str, dict[str, str]]:
    """Values by lower-case section and key.

    The rules are CANN's, which `configparser` lacks: the first of two keys or sections wins,
    empty values are absent, and a line without `=` is passed over wherever it stands.
    """
    sections: dict[str, dict[str, str]] = {}
    seen, section = set(), ""
    for raw in text.splitlines():
        line = re.split("[#;]", raw, maxsplit=1)[0].strip()
        key, _, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            name = line[1:-1].strip().lower()
            section = "" if name in seen else name
            seen.add(name)
        elif value := value.strip().strip("\"'"):
            sections.setdefault(section, {}).setdefault(key.strip().lower(), value)
    return sections


def read_platform(path: Path, known: Iterable[Platform]) -> Platform:
    """The platform in a file. The `known` ones supply an architecture that it does not state."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_INI_BYTES + 1)
    if len(text) > MAX_INI_BYTES:
        raise TilingRefused(f"it is longer than the limit of {MAX_INI_BYTES} bytes")
    if "\0" in text:
        raise TilingRefused("it is not UTF-8 text; save it as UTF-8")
    sections = _sections(text)

    def word(section: str, key: str) -> str:
        return sections.get(section.lower(), {}).get(key.lower(), "")

    def figure(section: str, key: str, required: bool = False) -> int:
        value = word(section, key)
        if required and not value:
            raise TilingRefused(f"it has no line '{key}=...' under [{section}]")
        if not re.fullmatch("[0-9]{0,18}", value):
            raise TilingRefused(f"[{section}] {key} is {brief(value)}; accepted: digits only")
        return int(value or 0)

    ub_bytes = figure("AICoreSpec", "ub_size", required=True)
    if word("SoCInfo", "core_type_list").replace(" ", "").lower() == "cubecore,vectorcore":
        cube_cores = figure("SoCInfo", "cube_core_cnt") or figure("SoCInfo", "ai_core_cnt")
        vector_cores = figure("SoCInfo", "vector_core_cnt")
    else:
        cube_cores = vector_cores = figure("SoCInfo", "ai_core_cnt", required=True)
    archs = {platform.short_soc_version: platform.npu_arch for platform in known}
    family = word("version", "Short_SoC_version")
    family = next((name for name in archs if name.lower() == family.lower()), family)
    npu_arch = figure("version", "NpuArch") or archs.get(family)
    if npu_arch is None:
        raise unknown("Short_SoC_version", family, archs, "add NpuArch under [version]")
    reserved = RESERVED_BYTES.get(family, 0)
    return Platform(
        name=word("version", "SoC_version") or path.stem,
        short_soc_version=family,
        npu_arch=npu_arch,
        vector_cores=vector_cores,
        cube_cores=cube_cores,
        ub_bytes=ub_bytes - reserved,
        l1_bytes=max(figure("AICoreSpec", "l1_size") - reserved, 0),
        l2_bytes=figure("SoCInfo", "l2_size"),
        l0a_bytes=figure("AICoreSpec", "l0_a_size"),
        l0b_bytes=figure("AICoreSpec", "l0_b_size"),
        l0c_bytes=figure("AICoreSpec", "l0_c_size"),
        file=str(path),
        sections=sections,
    )
