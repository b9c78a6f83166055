"""What is asked of a kernel's program, and what it answers. Every field crosses by its name.

cpp/machine/launch.h explains the request's fields, and cpp/machine/request.cpp reads them.
"""

import enum
import functools
import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args, get_type_hints

from optiling import PluginError
from optiling.schedule import Pipe

Values = Literal["none", "constants", "all"]
Outcome = Literal[
    "finished",
    "stopped",
    "limit",
    "no-room",
    "refused",
    "needs-values",
    "needs-hooks",
    "needs-clocks",
    "needs-lockstep",
]
# In place of a region's or an allocation's number.
NONE = -1


class Doubt(enum.IntFlag):
    """Where some values come from."""

    NONE = 0
    UNCOMPUTED = 1
    INVENTED_FLOATS = 2
    INVENTED_INTEGERS = 4
    GIVEN_INTEGERS = 8


class RunSettings(NamedTuple):
    block_dim: int
    cube_cores: int
    vector_cores: int
    takes_flags: bool
    dynamic_ub_bytes: int
    key: int
    file: int
    architecture: int
    ub_bytes: int
    scratch_address: int
    values: Values
    has_hooks: bool
    has_clocks: bool
    in_lockstep: bool
    reverses_cores: bool
    follows_pipes: bool
    auto_sync: bool
    prints: bool
    poison: int
    invented_integer: int
    invented_real: float
    step_limit: int
    watched_region: int
    watched_byte: int
    samples_cores: bool
    rate: float
    l2_rate: float
    l2_bytes: int


class Dim3(NamedTuple):
    x: int
    y: int = 1
    z: int = 1


class Pointer(NamedTuple):
    offset: int
    region: int


class Extent(NamedTuple):
    first: int
    stop: int


class RegionPlan(NamedTuple):
    role: Literal["input", "output", "workspace", "system", "argument"]
    nbytes: int
    starts_written: bool = False
    doubt: Doubt = Doubt.NONE
    pattern: int = 0
    is_given: bool = False
    file_offset: int = NONE
    content: bytes = b""
    address: int = 0
    margin: int = 0
    pointers: Sequence[Pointer] = ()
    unwritten: Sequence[Extent] = ()


class ArgumentPlan(NamedTuple):
    kind: Literal["address", "bytes", "integer", "real"]
    region: int = NONE
    integer: int = 0
    real: float = 0.0


def request(
    settings: RunSettings,
    regions: Sequence[RegionPlan],
    arguments: Sequence[ArgumentPlan],
    grid: Dim3 | None,
    threads: Dim3 | None,
) -> bytes:
    lines = [_line("launch", settings)]
    lines += [_line("grid", grid), _line("threads", threads)] if grid and threads else []
    for region in regions:
        lines.append(_line("region", region, content=region.content.hex()))
        lines += [_line("pointer", pointer) for pointer in region.pointers]
        lines += [_line("unwritten", extent) for extent in region.unwritten]
    lines += [_line("argument", argument) for argument in arguments]
    return "".join(lines).encode()


def _line(kind: str, row: tuple[Any, ...], content: str = "") -> str:
    return kind + _template(type(row)).format(*row, content=content)


@functools.cache
def _template(row: type) -> str:
    """`name=value` for each field but the lists, with flags and truth values as numbers."""
    words = [
        f" {name}={{{'content' if hint is bytes else at}{':d' if hint in (bool, Doubt) else ''}}}"
        for at, (name, hint) in enumerate(get_type_hints(row).items())
        if name not in ("pointers", "unwritten")
    ]
    return "".join(words) + "\n"


# A `site` is a return address in the program, or 0.


class RunSummary(NamedTuple):
    outcome: Outcome
    steered: int  # the doubts of all that the scalar pipe has taken
    barrier: Literal["", "hardware", "software"]
    ran_threads: bool
    needs_system_workspace: bool
    waited_at: list[int]  # a loop that has waited for another core through memory
    signalled_at: int  # a thread's first fence or atomic swap


class UbUse(NamedTuple):
    touched: int


class Visited(NamedTuple):
    blocks: list[int]


class CubeMemoryUse(NamedTuple):
    memory: str
    used: int
    capacity: int


class Waiting(NamedTuple):
    """A core in a deadlock, in a launch with cube cores."""

    core: int
    what: str
    site: int


class Allocated(NamedTuple):
    """It has no `memory` if it takes no room: it is placed, or for the other kind of core."""

    id: int
    site: int
    previous: int
    address: int
    nbytes: int
    copies: int
    position: str
    placed: bool
    memory: str


class Shape(NamedTuple):
    """What the copies of a family share. `counts` and `strides` are of one copy's outer loops."""

    site: int
    region: int
    allocation: int
    phase: int
    kind: Literal["blocks", "exact", "compact", "nd", "fill", "scalar"]
    writes: bool
    atomic: Literal["", "add", "max", "min", "other"]
    length: int
    bursts: int
    pitch: int
    ub_offset: int
    ub_pitch: int
    counts: list[int]
    strides: list[int]
    constant: int | None


class Folded(NamedTuple):
    """Copies of one shape on neighbouring cores, in loops of `counts` and `strides`."""

    shape: int
    first: int
    core: int
    cores: int
    core_stride: int
    counts: list[int]
    strides: list[int]


class RoundedDown(NamedTuple):
    site: int
    region: int
    first: int
    nbytes: int
    writes: bool
    core: int


class FindingRow(NamedTuple):
    """`{}` in the message stands for the allocation, or for the element at `byte` of the region."""

    rule: str
    severity: Literal["error", "warning"]
    message: str
    core: int
    sites: list[int]
    earlier: int
    allocation: int
    region: int
    byte: int
    auto_sync_cures: bool
    is_within_core: bool
    same_value: int | None  # that two racing threads store


class Suspect(NamedTuple):
    """Unwritten bytes that may reach `output` from `byte` on or, with no output, the scalar pipe.

    They were first read at `site`, from an `allocation` or a `region`. If that `holds_flags`, the
    instruction there has overwritten them. With no output, `digest` is that of all outputs.
    `fills_block` says that they are only the rest of a block that has written bytes before them.
    """

    output: int
    byte: int
    digest: int
    blurred: bool
    fills_block: bool
    holds_flags: bool
    site: int
    instruction: str
    allocation: int
    region: int
    core: int


class Unwritten(NamedTuple):
    """Bytes of a host's allocation that are still unwritten after the launch."""

    region: int
    first: int
    stop: int


class GapRow(NamedTuple):
    kind: Literal["skipped", "uncomputed", "unchecked", "limit", "refused"]
    what: str
    site: int


class Printed(NamedTuple):
    core: int
    text: str
    is_cut: bool


class Writer(NamedTuple):
    """An instruction that led to the watched byte. The latest comes first."""

    instruction: str
    site: int


class Time(NamedTuple):
    """The slowest `core`, of the `cores` that have ended. These tables count in cycles."""

    core: int
    cycles: float
    in_memory: float
    cores: int
    all_were_followed: bool
    has_more_spans: bool
    has_l2_hint: bool


class PipeUse(NamedTuple):
    """So many copies in came after this pipe's work, and so many of those started beside it."""

    pipe: Pipe
    busy: float
    loads_after: int
    loads_beside: int


class Cost(NamedTuple):
    site: int
    instruction: str
    pipe: Pipe
    cycles: float
    in_conflicts: float
    calls: int
    is_guess: bool


class Worked(NamedTuple):
    site: int
    instruction: str
    pipe: Pipe
    start: float
    stop: float


class Moved(NamedTuple):
    """By all cores, within `reach` bytes. The first figures leave out what a core moves again."""

    region: int
    read: int
    written: int
    copies: int
    first_read: int
    first_written: int
    reach: int


class Reply(NamedTuple):
    """The tables of the record."""

    summary: list[RunSummary]
    ub: list[UbUse]
    memories: list[CubeMemoryUse]
    waiting: list[Waiting]
    coverage: list[Visited]
    writers: list[Writer]
    allocations: list[Allocated]
    shapes: list[Shape]
    families: list[Folded]
    rounded_down: list[RoundedDown]
    findings: list[FindingRow]
    suspects: list[Suspect]
    unwritten: list[Unwritten]
    gaps: list[GapRow]
    printed: list[Printed]
    time: list[Time]
    pipes: list[PipeUse]
    costs: list[Cost]
    spans: list[Worked]
    moved: list[Moved]


_ROWS = {name: get_args(hint)[0] for name, hint in get_type_hints(Reply).items()}


def reply(text: bytes) -> Reply:
    tables: dict[str, list[Any]] = {name: [] for name in _ROWS}
    for name, table in json.loads(text.decode(errors="replace"), strict=False).items():
        if table["rows"] and tuple(table["columns"]) != _ROWS[name]._fields:
            raise PluginError(f"the runtime's table {name} has the columns {table['columns']}")
        tables[name] = list(map(_ROWS[name]._make, table["rows"]))
    return Reply(**tables)
