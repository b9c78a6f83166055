"""What each architecture can do. The figures are from CANN's documentation of its API."""

from collections.abc import Mapping
from typing import NamedTuple

from optiling._model.integers import BLOCK_BYTES
from optiling._model.platform import Platform
from optiling._model.result import Tiling

_KIB, _MIB = 2**10, 2**20

# These hold everywhere.
MAX_BLOCK_DIM = 65535
MAX_BURSTS = 4095
# In a block copy's burst or gap, and in any gap in the UB. Some chips' exact copies could take a
# longer gap there, but no UB is as large.
MAX_BLOCKS_BYTES = 65535 * BLOCK_BYTES
MAX_EXACT_BURST_BYTES = 2097151
MAX_BUFFERS = 64


class ArchLimits(NamedTuple):
    """The defaults stand for an unknown architecture, which is refused nothing that 2201 can do."""

    # The entry code that CANN generates hands the kernel an address past this part.
    system_workspace_bytes: int = 0
    # The widest element of an exact copy; 0 where there is no exact copy.
    exact_copy_bits: int = 128
    exact_gap_bytes: int = 2**32 - 1
    # Compact and N-dimensional copies, and reads whose bursts overlap.
    flexible_copies: bool = False
    barriers: tuple[str, ...] = ("hardware", "software")
    # Each buffer of a queue takes one of the event ids of the queue's position.
    buffers_at_a_position: int | None = None
    # Where `Select` and a few other instructions keep 8 KiB of scratch.
    scratch_address: int | None = None
    # The physical UB is larger by this than what a tiler is told.
    ub_reserve_bytes: int = 0
    # With SIMT code, the rest of the UB is data cache.
    simt_local_memory_bytes: int | None = None


_OLDEST = ArchLimits(
    system_workspace_bytes=2 * _MIB,
    exact_copy_bits=0,
    barriers=("software",),
    buffers_at_a_position=4,
    scratch_address=248 * _KIB,
)
_LIMITS: Mapping[int | None, ArchLimits] = {
    1001: _OLDEST,
    2002: _OLDEST._replace(buffers_at_a_position=8),
    2201: ArchLimits(
        system_workspace_bytes=16 * _MIB,
        buffers_at_a_position=8,
        scratch_address=184 * _KIB,
        ub_reserve_bytes=256,
    ),
    3002: ArchLimits(
        system_workspace_bytes=16 * _MIB, exact_copy_bits=32, barriers=(), buffers_at_a_position=8
    ),
    3102: ArchLimits(system_workspace_bytes=16 * _MIB),
    3510: ArchLimits(
        system_workspace_bytes=16 * _MIB,
        exact_gap_bytes=2**40 - 1,
        flexible_copies=True,
        ub_reserve_bytes=8 * _KIB,
        simt_local_memory_bytes=224 * _KIB,
    ),
    5102: ArchLimits(system_workspace_bytes=16 * _MIB),
}


def limits_of(platform: Platform) -> ArchLimits:
    return _LIMITS.get(platform.npu_arch) or ArchLimits()


def physical_ub_bytes(platform: Platform) -> int:
    """The UB's size, with the part that a tiler is not told of."""
    return platform.ub_bytes + limits_of(platform).ub_reserve_bytes


def core_count(platform: Platform) -> int:
    return platform.vector_cores or platform.cube_cores


def scratch_address(platform: Platform) -> int | None:
    """Where in the UB `Select` and a few other instructions keep their scratch, if it is fixed."""
    return limits_of(platform).scratch_address


def user_workspace_bytes(tiling: Tiling, platform: Platform) -> int:
    """The bytes that a kernel may use: the first workspace, less the system's part."""
    asked = tiling.workspaces[0] if tiling.workspaces else 0
    return max(asked - limits_of(platform).system_workspace_bytes, 0)
