"""From the addresses of a built program to the user's source lines."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from optiling_ascendc import cache, compiler
from optiling_ascendc.diagnostics import is_users


def source_lines(program: Path, addresses: Sequence[int]) -> list[tuple[str, int] | None]:
    """The file and line of each address; `None` for one outside the user's code."""
    answers = subprocess.run(
        [compiler.tool("addr2line"), "-e", program],
        input="".join(f"{address:x}\n" for address in addresses).encode(),
        capture_output=True,
    ).stdout.splitlines()
    found = [_users_line(os.fsdecode(answer)) for answer in answers]
    return found + [None] * (len(addresses) - len(found))


def _users_line(answer: str) -> tuple[str, int] | None:
    file, _, rest = answer.rpartition(":")
    line = rest.partition(" ")[0]  # a discriminator may follow
    if not (os.path.isabs(file) and line.isdecimal() and int(line)):
        return None
    is_generated = Path(file).is_relative_to(cache.folder())
    return (file, int(line)) if is_users(file) and not is_generated else None
