"""The sides of `compare` and `scan`: what is installed, or what a path holds."""

import os
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from optiling._model.dtypes import DType
from optiling._model.errors import OptilingError, TilingRefused, brief, listed
from optiling._model.platform import Platform
from optiling._model.prototype import Prototype
from optiling._registry.catalog import folded
from optiling._registry.registry import Registry, default_registry
from optiling._registry.sources import Source
from optiling._registry.tiler import Tiler
from optiling._searching.target import Target
from optiling.kernel import Kernel
from optiling.sampling import Example

SideName = str | os.PathLike[str] | Source
INSTALLED = "installed"


@frozen
class Side:
    """A side under its `name`. A path may hold only a kernel."""

    name: str
    target: Target
    has_tiler: bool = True

    def kernel(self, platform: Platform, key: int, tiler: Tiler | None = None) -> Kernel | None:
        """The side's kernel for a result of its `tiler`, or for a result from elsewhere."""
        registry = self.target.registry
        if self.has_tiler:
            return registry.kernel_for(tiler or self.target.tilers(platform)[0], platform, key)
        held = registry._catalog.of(self.target.op, platform)[0]
        kernels = [each for each in held if isinstance(each, Kernel) and each.serves(platform)]
        return min(kernels, key=lambda k: not (k.trace or k.layout_for(key)), default=None)


def source_of(side: SideName, *options: Sequence[str]) -> Source | None:
    """The source that a side names, with these include folders and definitions, if it is a path."""
    if isinstance(side, Source):
        return side
    if not isinstance(side, str | os.PathLike):
        raise TilingRefused(f"a side is {brief(side)}; accepted: installed[:TILER] or a path")
    is_installed = isinstance(side, str) and side.partition(":")[0] == INSTALLED
    return None if is_installed else Source(side, *options)


def open_side(
    side: SideName,
    op: str,
    registry: Registry | None,
    platforms: Sequence[Platform],
    alone: bool = True,
) -> Side:
    """Unless it is to stand `alone`, a path's missing half is taken from what is installed."""
    source = source_of(side)
    if source is None:
        tiler = str(side).partition(":")[2] or None
        return Side(str(side), Target.named(registry or default_registry, op, tiler, platforms))
    own = Registry(discover=not alone)
    own.register(source)
    soc = platforms[0] if platforms else None
    held = own.held(soc)
    names = [name for name in held if folded(name) == folded(op)]
    if not names:
        raise OptilingError(f"{source} does not hold {op}; it holds: {listed(held)}")
    name = op if op in names else names[0]
    has_tiler = any(isinstance(each, Tiler) for each in own._catalog.of(name, soc)[0])
    return Side(str(source), Target(own, name), has_tiler)


def translated(example: Example, theirs: Prototype, ours: Prototype) -> Example:
    """The case with our names for attributes that have only their position in common."""
    attrs: dict[str, Any] = {}
    known = {attr.name: attr for attr in ours.attrs}
    positions = {attr.name: at for at, attr in enumerate(theirs.attrs)}
    for name, value in (example.attrs or {}).items():
        at = positions.get(name, len(ours.attrs))
        attr = known.get(name) or (ours.attrs[at] if at < len(ours.attrs) else None)
        other = theirs.attrs[at] if name in positions else None
        if attr and other and attr.type is int and other.type is DType:
            value = other.convert(value).code
        # An attribute that we lack does no harm at its default.
        if attr or not other or other.required or other.convert(value) != theirs._defaults[name]:
            attrs[attr.name if attr else name] = value
    inputs = list(example.inputs)
    while len(inputs) > len(ours.inputs) and inputs[-1] is None:
        inputs.pop()
    return Example(inputs, attrs, example.outputs)
