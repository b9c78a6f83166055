"""One launch of a built kernel, in a process of its own. runtime/launch.h is the other side."""

import enum
import json
import signal
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from optiling import PluginError
from optiling.kernel import Subject
from optiling.schedule import scratch_address

# About what a laptop does in a second.
STEPS_PER_SECOND = 16_000_000
# The steps decide. The clock only stops code that takes none, or a machine that is overloaded.
_CLOCK_ALLOWANCE = 4
_WALL_ALLOWANCE, _LEAST_WALL_SECONDS = 20, 60
_PHYSICAL_UB_BYTES = {2201: 192 * 1024, 3510: 256 * 1024}


class Doubt(enum.IntFlag):
    """Where the values in some memory come from."""

    NONE = 0
    UNCOMPUTED = 1
    INVENTED_FLOATS = 2
    INVENTED_INTEGERS = 4
    GIVEN_INTEGERS = 8


class Asking(enum.IntEnum):
    """For which scalars a launch without values ends, to ask for one with them."""

    NEVER = 0
    INTEGERS = 1
    ANY = 2


class Memory(NamedTuple):
    """A region of `nbytes`. It holds `given`, or else the 8 bytes of `pattern` over and over."""

    nbytes: int
    pattern: bytes = bytes(8)
    doubt: Doubt = Doubt.NONE
    is_input: bool = False
    is_returned: bool = False
    given: bytes = b""


class Mode(NamedTuple):
    """How to run."""

    seconds: float
    with_values: bool = False
    may_ask_for_values: Asking = Asking.NEVER
    with_hooks: bool = False
    poison: int = 0


class Reply(NamedTuple):
    """The `record` of the launch, and the bytes of the regions that are returned, end to end."""

    record: dict[str, Any]
    outputs: memoryview

    @property
    def outcome(self) -> str:
        return str(self.record["outcome"])


class Died(Exception):
    """The process ended with no reply."""


def _words(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}Q", *(word % 2**64 for word in words))


def launch(
    program: Path,
    subject: Subject,
    memories: Sequence[Memory],
    arguments: Sequence[int],
    mode: Mode,
) -> Reply:
    """Runs all cores. The workspace is the last of `memories`; `arguments` are encoded words."""
    tiling, platform, arch = subject.tiling, subject.platform, subject.platform.npu_arch or 0
    request = [
        _words(tiling.tiling_key, tiling.block_dim, arch),
        _words(min(max(platform.ub_bytes, _PHYSICAL_UB_BYTES.get(arch, 0)), 2**20)),
        _words(scratch_address(platform) or 0, *mode[1:]),
        _words(int(mode.seconds * STEPS_PER_SECOND), int(mode.seconds * _CLOCK_ALLOWANCE * 1000)),
        _words(len(tiling.tiling_data)),
        tiling.tiling_data,
        _words(len(memories), *(memory.nbytes for memory in memories)),
    ]
    for _, pattern, doubt, is_input, is_returned, given in memories:
        request += [pattern, _words(doubt, is_input, is_returned, len(given)), given]
    try:
        done = subprocess.run(
            [program],
            input=b"".join([*request, _words(*arguments)]),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=max(mode.seconds * _WALL_ALLOWANCE, _LEAST_WALL_SECONDS),
        )
    except subprocess.TimeoutExpired:
        raise Died("the kernel hangs") from None
    except OSError as error:
        raise PluginError(f"cannot run the kernel, {program}: {error.strerror}") from None
    end = done.stdout.find(b"\n")
    if done.returncode or end < 0:
        cause = signal.strsignal(-done.returncode) if done.returncode < 0 else "it calls exit"
        raise Died(f"the kernel dies: {cause}")
    return Reply(json.loads(done.stdout[:end]), memoryview(done.stdout)[end + 1 :])
