"""What a plugin hands over, as tilers, kernels and sources."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from optiling._model.errors import PluginError, brief
from optiling._registry import hooks
from optiling._registry.sources import Source
from optiling._registry.tiler import Tiler, impl_op_optiling
from optiling.kernel import Kernel

Registration = Tiler | Kernel
_PLUGIN_OPTIONS = ("name", "priority", "archs", "families", "replaces", "source")


def op_of(registration: Registration) -> str:
    return registration.op if isinstance(registration, Kernel) else registration.prototype.op


def registrations(given: object, provider: str) -> Iterator[Registration | Source]:
    """Each thing in `given`, which may be a list, validated and marked with its provider."""
    if isinstance(given, list | tuple) and given:
        for each in given:
            yield from registrations(each, provider)
    elif isinstance(given, Source):
        yield given
    elif isinstance(given, Kernel):
        yield evolve(given, provider=provider)
    elif isinstance(given, Tiler):
        if not (given.tiling_function or given.description):
            raise PluginError(f"{given} has neither a .tiling(...) nor a .kernel(...)")
        yield evolve(given, provider=provider)
    elif hasattr(given, "prototype"):
        yield evolve(_plain_plugin(given), provider=provider)
    else:
        raise PluginError(
            "expected impl_op_optiling(...), a Kernel, a Source, a plugin with a prototype, or a"
            f" list of them: {brief(given)}"
        )


def _plain_plugin(plugin: Any) -> Tiler:
    """The tiler that a module or object with a `prototype` and `hookimpl` functions stands for."""
    options = {name: getattr(plugin, name) for name in _PLUGIN_OPTIONS if hasattr(plugin, name)}
    tiler = impl_op_optiling(plugin.prototype, **options)
    with hooks.blaming(str(tiler)):
        hook = hooks.manager_of(plugin).hook
    if not hook.tiling.get_hookimpls():
        raise PluginError(f"{tiler} has no `tiling` that is marked with @optiling.hookimpl")
    tiler = tiler.tiling(lambda context: hook.tiling(context=context))
    if hook.tiling_parse.get_hookimpls():
        tiler = tiler.tiling_parse(lambda context: hook.tiling_parse(context=context))
    for key, record in getattr(plugin, "layouts", {}).items():
        tiler = tiler.layout(record, None if key is None else [key])
    return tiler
