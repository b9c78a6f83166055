"""The registry: operators by name, imported when first asked for."""

import functools
import threading
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pluggy
from attrs import evolve

from optiling._model import socs
from optiling._model.errors import (
    Declined,
    OptilingWarning,
    PluginError,
    TilingRefused,
    brief,
    unknown,
)
from optiling._model.integers import whole_number
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._registry import discovery, hooks, ranking
from optiling._registry.contexts import TilingParseContext
from optiling._registry.operator import Operator, Route, blame_extensions, logger, nobody_accepts
from optiling._registry.tiler import Tiler

IN_PROCESS = "this process"


class Registry:
    """The operators that are installed or, without `discover`, only those registered by hand."""

    def __init__(self, *, discover: bool = True) -> None:
        self._discover = discover
        # Held for every first load. Only complete entries are published, so reads go without.
        self._lock = threading.RLock()
        self._registered: dict[str, dict[str, Tiler]] = {}
        self._imported: dict[str, list[Tiler]] = {}
        self._managers: dict[Tiler, pluggy.PluginManager] = {}
        self._compile_infos: dict[Hashable, object] = {}
        self._operators: dict[Hashable, Operator] = {}
        self._extensions: list[object] = []
        self._extension_names: list[str] = []
        self._extension_failures: list[PluginError] | None = None

    @functools.cached_property
    def _installed(self) -> discovery.Installed:
        return discovery.discover() if self._discover else discovery.Installed({}, [], [], [])

    def operators(self) -> dict[str, list[str]]:
        """Each operator's name, with the distributions that provide it. It imports none."""
        with self._lock:
            installed = self._installed.operators
            found = {op: sorted({offer.provider for offer in installed[op]}) for op in installed}
            for op in self._registered:
                found.setdefault(op, []).append(IN_PROCESS)
        return dict(sorted(found.items()))

    def register(self, tilers: Tiler | Sequence[Tiler]) -> None:
        """Adds tilers with no packaging, for later loads. One of the same name is exchanged."""
        with self._lock:
            for tiler in _registrations(tilers, IN_PROCESS):
                self._registered.setdefault(tiler.prototype.op, {})[tiler.name] = tiler
            self._operators = {}

    def add_extension(self, extension: object, name: str | None = None) -> None:
        """Wraps every operator's hooks with an object or module that has `hookimpl` functions."""
        name = name or getattr(extension, "__name__", type(extension).__name__)
        with self._lock, hooks.blaming(f"the extension {name}"):
            hooks.require_extension(extension)
            if any(extension is each for each in self._extensions):
                return
            self._extensions.append(extension)
            self._extension_names.append(str(name))
            for manager in self._managers.values():
                manager.register(extension, str(id(extension)))

    def tilers(self, op: str, *, soc: socs.Soc = None, tiler: str | None = None) -> list[Tiler]:
        """An operator's tilers in the order they are asked: all, or those for a SoC or name."""
        return self._select(op, soc, tiler)[1].tilers

    def problems(self) -> list[PluginError]:
        """Loads every operator and extension, and returns the error of each that is broken."""
        with self._lock:
            found = [*map(PluginError, self._installed.unreadable), *self._load_extensions()]
        for op in self.operators():
            try:
                self.tilers(op)
            except PluginError as error:
                found.append(error)
        return found

    def load(
        self,
        op: str,
        *,
        soc: socs.Soc = None,
        tiler: str | None = None,
        deterministic_level: int = 0,
        compiled_json: str = "{}",
    ) -> Operator:
        """An operator that is ready to call; TilingParse runs here, once for each platform.

        `soc` is a name, the path of a platform `.ini` or a `Platform`, and by default
        `SOC_VERSION` from the environment. `tiler` names the only tiler to ask.
        """
        try:
            platform = socs.platform(soc)
            level = whole_number(deterministic_level, "deterministic_level", 0, 3)
            for what, text in (
                ("op", op),
                ("tiler", tiler or ""),
                ("compiled_json", compiled_json),
            ):
                if not isinstance(text, str):
                    raise TilingRefused(f"{what} is {brief(text)}; accepted: a string")
        except TilingRefused as error:
            raise TilingRefused(f"{self._name(op)}: {error}") from None
        key = (op, platform, tiler or None, level, compiled_json)
        if operator := self._operators.get(key):
            return operator
        with self._lock:
            if key not in self._operators:
                self._operators[key] = self._build(*key)
            return self._operators[key]

    def tile(
        self,
        op: str,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        *,
        soc: socs.Soc = None,
        tiler: str | None = None,
    ) -> Tiling:
        """The tiling of one call: `load`, then call."""
        return self.load(op, soc=soc, tiler=tiler)(inputs, outputs, attrs)

    def _name(self, given: object) -> str:
        """The operator's own spelling. Letter case and underscores matter only to break a tie."""
        with self._lock:
            installed = self._installed
            if isinstance(given, str) and (
                given in installed.operators or given in self._registered
            ):
                return given
            names = dict.fromkeys([*installed.operators, *self._registered])
        alike = [name for name in names if _folded(name) == _folded(given)]
        if len(alike) == 1:
            return alike[0]
        hint = "; ".join(["'optiling list' shows those installed", *installed.unreadable])
        if any(_folded(offer.name) == _folded(given) for offer in installed.blocked):
            hint = "OPTILING_BLOCK blocks it"
        raise unknown("operator", given, names, hint)

    def _select(self, op: str, soc: socs.Soc, tiler: str | None) -> tuple[str, ranking.Ranking]:
        op = self._name(op)
        with self._lock:
            if op not in self._imported:
                self._imported[op] = [
                    each
                    for offer in self._installed.operators.get(op, ())
                    for each in offer.use(
                        functools.partial(_registrations, provider=offer.provider, op=op)
                    )
                ]
            ranked = ranking.rank([*self._imported[op], *self._registered.get(op, {}).values()])
        try:
            return op, ranking.select(ranked, None if soc is None else socs.platform(soc), tiler)
        except TilingRefused as error:
            raise TilingRefused(f"{op}: {error}") from None

    def _load_extensions(self) -> list[PluginError]:
        if self._extension_failures is None:
            self._extension_failures = []
            for offer in self._installed.extensions:
                name = f"{offer.name} from {offer.provider}"
                try:
                    offer.use(functools.partial(self.add_extension, name=name))
                except PluginError as error:
                    self._extension_failures.append(error)
                    warnings.warn(f"going on without an extension: {error}", OptilingWarning, 2)
        return self._extension_failures

    def _build(
        self, op: str, platform: Platform, name: str | None, level: int, compiled_json: str
    ) -> Operator:
        op, (tilers, passed_over) = self._select(op, platform, name)
        self._load_extensions()
        routes, declined = [], []
        for tiler in tilers:
            try:
                if tiler.tiling_function is None:
                    raise Declined("it only describes a kernel, to check results from elsewhere")
                info = self._parse(
                    tiler, TilingParseContext(op, tiler.name, platform, compiled_json)
                )
                routes.append(Route(tiler, self._managers[tiler].hook.tiling, info))
            except Declined as reason:
                declined.append(ranking.PassedOver(tiler.name, tiler.provider, str(reason)))
            except TilingRefused as error:
                raise TilingRefused(f"{op}: {error}") from error
        if not routes:
            raise nobody_accepts(op, declined)
        return Operator(op, platform, level, routes, passed_over + declined, self._extension_names)

    def _parse(self, tiler: Tiler, context: TilingParseContext) -> object:
        if tiler not in self._managers:
            self._managers[tiler] = hooks.new_manager(tiler)
            for extension in self._extensions:
                self._managers[tiler].register(extension, str(id(extension)))
        if tiler.parse_function and (tiler, context) not in self._compile_infos:
            try:
                info = self._managers[tiler].hook.tiling_parse(context=context)
                if info is None:
                    raise ValueError("it dropped the compile info")
            except (PluginError, Declined, TilingRefused):
                raise
            except Exception as error:
                raise hooks.broken(blame_extensions(self._extension_names), error) from error
            logger.debug("TilingParse by %s on %s: %r", tiler, context.platform.name, info)
            self._compile_infos[tiler, context] = info
        return self._compile_infos.get((tiler, context))


def _folded(name: object) -> str:
    return name.strip().replace("_", "").lower() if isinstance(name, str) else ""


def _registrations(given: object, provider: str, op: str | None = None) -> list[Tiler]:
    tilers: list[Any] = list(given) if isinstance(given, list | tuple) and given else [given]
    for tiler in tilers:
        if not isinstance(tiler, Tiler):
            raise PluginError(f"expected impl_op_optiling(...) or a list of them: {brief(tiler)}")
        if not (tiler.tiling_function or tiler.description):
            raise PluginError(f"{tiler} has neither a .tiling(...) nor a .kernel(...)")
        if op not in (None, tiler.prototype.op):
            raise PluginError(f"the entry point is named {op}, but gives {tiler}")
    return [evolve(tiler, provider=provider) for tiler in tilers]


default_registry = Registry()
"""The registry behind `optiling.tile`, `optiling.load` and the command line."""
