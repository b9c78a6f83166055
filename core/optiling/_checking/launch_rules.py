"""The rules about a launch as a whole: its key, block dim, UB, workspace and barrier."""

from collections.abc import Iterator

from optiling._checking.report import Finding
from optiling._checking.schedule import Schedule
from optiling._model.errors import PluginError, listed
from optiling._model.integers import INT64_MAX, ceil_div
from optiling._model.layout import Layout
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._model.socs import describe_archs
from optiling._registry.tiler import Tiler

MAX_BLOCK_DIM = 65535


def built_keys(tiler: Tiler) -> list[int]:
    """The keys that the kernel is known to be built for or, without one, the declared keys."""
    keys = tiler.description and tiler.description.keys
    return sorted(keys or (key for key in tiler.layouts if key is not None))


def built_archs(tiler: Tiler) -> frozenset[int] | None:
    """The architectures that the kernel is built for; `None` for any."""
    return (tiler.description and tiler.description.archs) or tiler.archs


def kernel_layout(tiler: Tiler, key: int) -> Layout | None:
    """The layout in which the kernel reads this key's data, if it has the key."""
    keys = tiler.description and tiler.description.keys
    if keys and key not in keys:
        return None
    layout = (keys and keys[key]) or tiler.layout_for(key)
    if layout is None and (keys or not tiler.layouts):
        raise PluginError(f"{tiler} describes a kernel, but declares no .layout(...) for it")
    return layout


def entry_findings(tiler: Tiler, tiling: Tiling, platform: Platform) -> Iterator[Finding]:
    """What can be said before the description is followed."""
    archs = built_archs(tiler)
    if archs and platform.npu_arch not in archs:
        message = f"the kernel is built for {describe_archs(archs)}, not for {platform.name}"
        yield Finding("soc-not-built", message)
    key, block_dim, size = tiling.tiling_key, tiling.block_dim, len(tiling.tiling_data)
    if block_dim == 0:
        yield Finding("block-dim-zero", "block dim is 0, which is refused at launch")
    if block_dim > MAX_BLOCK_DIM:
        message = f"block dim is {block_dim}; a launch takes {MAX_BLOCK_DIM} at most"
        yield Finding("block-dim-limit", message)
    layout = kernel_layout(tiler, key)
    if layout is None:
        message = f"no kernel is built for key {key}; built: {listed(built_keys(tiler))}"
        yield Finding("key-without-kernel", message)
    elif layout.size != size:
        message = f"under key {key} the kernel reads {layout.c_type}, {layout.size} bytes,"
        yield Finding("layout-mismatch", f"{message} but the tiling data has {size}")


def ub_bytes(schedule: Schedule) -> int:
    return sum(buffer.nbytes * buffer.copies for buffer in schedule.buffers)


def resource_findings(schedule: Schedule, tiling: Tiling, platform: Platform) -> Iterator[Finding]:
    """Whether the chip and the launch give the kernel what it takes."""
    if (used := ub_bytes(schedule)) > platform.ub_bytes:
        buffers = ", ".join(f"{b.name} {b.copies} x {b.nbytes}" for b in schedule.buffers)
        yield Finding(
            "ub-overflow",
            f"the buffers take {used} bytes, {used - platform.ub_bytes} more than the UB's"
            f" {platform.ub_bytes}: {buffers}",
        )
    needed = sum(ceil_div(r.elements * r.dtype.bits, 8) for r in schedule.in_role("workspace"))
    given = sum(tiling.workspaces)
    if given > INT64_MAX:
        message = f"the workspace has {given} bytes, which is {given - 2**64} wrapped to size_t"
        yield Finding("integer-wrap", message)
    elif given < needed:
        message = f"the kernel uses {needed} bytes of workspace, but the tiling asks for {given}"
        yield Finding("workspace-too-small", message)
    cores = platform.vector_cores or platform.cube_cores
    if schedule.needs_own_core and tiling.block_dim > cores:
        yield Finding(
            "block-dim-over-cores",
            f"block dim is {tiling.block_dim}, but the kernel needs a core for each block,"
            f" and {platform.name} has {cores}",
        )
    if schedule.waits and tiling.block_dim > 1 and tiling.schedule_mode != 1:
        yield Finding(
            "barrier-without-batch",
            f"the kernel waits for all {tiling.block_dim} cores, which can hang under schedule"
            f" mode {tiling.schedule_mode}; it needs mode 1",
        )
