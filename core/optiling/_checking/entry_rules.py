"""Whether a kernel is built for the chip, the key and the data that it is launched with."""

from collections.abc import Iterator

from optiling._model.errors import listed
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._model.socs import describe_archs
from optiling.kernel import Kernel
from optiling.schedule._findings import Finding


def entry_findings(kernel: Kernel, tiling: Tiling, platform: Platform) -> Iterator[Finding]:
    """What can be said before the kernel is followed. A traced one knows its own keys and data."""
    if kernel.archs and not kernel.serves(platform):
        message = f"the kernel is built for {describe_archs(kernel.archs)}, not for {platform.name}"
        yield Finding("soc-not-built", message)
    if kernel.trace:
        return
    key, size = tiling.tiling_key, len(tiling.tiling_data)
    layout = kernel.layout_for(key)
    if layout is None:
        built = sorted(each for each in kernel.layouts if each is not None)
        message = f"no kernel is built for key {key}; built: {listed(built)}"
        yield Finding("key-without-kernel", message)
    elif layout.size != size:
        message = f"under key {key} the kernel reads {layout.c_type}, {layout.size} bytes,"
        yield Finding("layout-mismatch", f"{message} but the tiling data has {size}")
