"""The two hook specs, and the plugin manager through which each tiler is called."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pluggy

from optiling._model.errors import Declined, PluginError, TilingRefused, brief
from optiling._model.result import Tiling
from optiling._registry.contexts import TilingContext, TilingParseContext
from optiling._registry.tiler import Tiler

hookspec = pluggy.HookspecMarker("optiling")
hookimpl = pluggy.HookimplMarker("optiling")
"""Marks an extension's `tiling_parse` or `tiling` function, usually with `wrapper=True`."""


class HookSpecs:
    @hookspec(firstresult=True)
    def tiling_parse(self, context: TilingParseContext) -> object:
        """Returns the compile info. It runs once for each tiler and platform."""

    @hookspec(firstresult=True)
    def tiling(self, context: TilingContext[Any]) -> Tiling | None:
        """Returns the tiling of one call, or raises `Declined` or `TilingRefused`."""


def broken(who: str, error: BaseException) -> PluginError:
    """The error for plugin code that raised what it should not."""
    kind = "" if isinstance(error, PluginError) else f"{type(error).__name__}: "
    return PluginError(f"{who} failed: {kind}{error}")


@contextlib.contextmanager
def blaming(who: str) -> Iterator[None]:
    """Runs plugin code. Whatever it raises, but a refusal, is reported as its own failure."""
    try:
        yield
    except (TilingRefused, Declined):
        raise
    except Exception as error:
        raise broken(who, error) from error


class _TilerHooks:
    """A tiler's two functions as hook implementations."""

    def __init__(self, tiler: Tiler) -> None:
        self._tiler = tiler

    @hookimpl(trylast=True)
    def tiling_parse(self, context: TilingParseContext) -> object:
        if self._tiler.parse_function is None:
            return None
        with blaming(f"the TilingParse of {self._tiler}"):
            info = self._tiler.parse_function(context)
            if info is None:
                raise PluginError("it returned nothing; it must return the compile info")
        return info

    @hookimpl(trylast=True)
    def tiling(self, context: TilingContext[Any]) -> Tiling:
        tiler = self._tiler
        try:  # not `blaming`, which would cost a microsecond at every launch
            tiling = tiler.tiling_function(context)  # type: ignore[misc]
            if type(tiling) is not Tiling:
                raise PluginError(f"it returned {brief(tiling)}; it must return a Tiling")
            if tiler.layouts.get(tiling.tiling_key) is not tiling.layout:
                _require_declared(tiler, tiling)
        except (TilingRefused, Declined):
            raise
        except Exception as error:
            raise broken(str(tiler), error) from error
        return tiling


def _require_declared(tiler: Tiler, tiling: Tiling) -> None:
    declared = tiler.layout_for(tiling.tiling_key)
    if tiler.layouts and tiling.layout and tiling.layout is not declared:
        raise PluginError(
            f"it returned {tiling.layout.c_type} under key {tiling.tiling_key}, for which it"
            f" declares {declared.c_type if declared else 'no layout'}"
        )


def new_manager(tiler: Tiler | None = None) -> pluggy.PluginManager:
    """A manager for one tiler alone, so that a call costs the same however many are installed."""
    manager = pluggy.PluginManager("optiling")
    manager.add_hookspecs(HookSpecs)
    if tiler:
        manager.register(_TilerHooks(tiler))
    return manager


def require_extension(extension: object) -> None:
    """Raises unless the object implements our hooks, and with the right signatures."""
    manager = new_manager()
    manager.register(extension, "extension")
    manager.check_pending()
    if not manager.get_hookcallers(extension):
        raise PluginError("it has no function marked with @optiling.hookimpl")
