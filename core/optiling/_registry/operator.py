"""A loaded operator: the one path along which every call is dispatched."""

import collections
import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from optiling._model.dtypes import DType
from optiling._model.errors import Declined, PluginError, TilingRefused, brief, listed, reworded
from optiling._model.platform import Platform
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor
from optiling._registry.contexts import TilingContext
from optiling._registry.hooks import blaming, broken, guarded
from optiling._registry.ranking import PassedOver
from optiling._registry.tiler import Tiler

CACHE_SIZE = 4096
_OUTPUTS, _ATTR = object(), object()  # these keep the parts of a cache key apart

logger = logging.getLogger("optiling")
logger.addHandler(logging.NullHandler())
_is_logging, _DEBUG = logger.isEnabledFor, logging.DEBUG


class Route(NamedTuple):
    """A tiler that is ready to be asked."""

    tiler: Tiler
    hook: Callable[..., Any]
    compile_info: object


class Explanation(NamedTuple):
    """A `tiling`, with the `tiler` that answered and the `context` that it saw.

    `passed_over` has the `tiler` name, `provider` and `reason` of each one that did not answer.
    """

    tiling: Tiling
    tiler: Tiler
    context: TilingContext[Any]
    passed_over: list[PassedOver]


class Operator:
    """The operator `op`, loaded for one `platform`. Call it to tile; it is safe under threads."""

    def __init__(
        self,
        op: str,
        platform: Platform,
        deterministic_level: int,
        routes: Sequence[Route],
        passed_over: Sequence[PassedOver],
        extensions: Sequence[str],
    ) -> None:
        self.op, self.platform, self._level = op, platform, deterministic_level
        self._routes, self._passed_over = routes, passed_over
        # The registry's own list, so that an extension added later also ends the caching.
        self._extensions = extensions
        self._cache: dict[Hashable, Tiling] = {}
        self._arrivals: collections.deque[Hashable] = collections.deque()

    def __repr__(self) -> str:
        return f"<Operator {self.op} on {self.platform.name}>"

    def __call__(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> Tiling:
        """The tiling for these operands, in the prototype's order, and these attributes."""
        if self._extensions or _is_logging(_DEBUG):
            return self.explain(inputs, outputs, attrs).tiling
        key: tuple[Hashable, ...] = ()
        try:
            for tensor in inputs:
                key += (None,) if tensor is None else tensor._identity
        except (AttributeError, TypeError):
            inputs = self._as_tensors("input", inputs)
            key = _identity(inputs)
        if outputs is not None or attrs is not None:
            try:
                if outputs is not None:
                    outputs = self._as_tensors("output", outputs)
                    key += (_OUTPUTS, _identity(outputs))
                if attrs is not None:
                    for name, value in attrs.items():
                        key += (_ATTR, name, value if type(value) is int else _identity(value))
            except (AttributeError, TypeError, RecursionError):
                return self._dispatch(inputs, outputs, attrs, [])[0]
        # Reads take no lock, and each step of a write is atomic.
        tiling = self._cache.get(key)
        if tiling is None:
            self._cache[key] = tiling = self._dispatch(inputs, outputs, attrs, [])[0]
            arrivals = self._arrivals
            arrivals.append(key)
            if len(arrivals) > CACHE_SIZE:
                self._cache.pop(arrivals.popleft(), None)
        return tiling

    def explain(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> Explanation:
        """Tiles as a call does, but past the cache, and tells who answered and who did not."""
        declined: list[PassedOver] = []
        tiling, tiler, context = self._dispatch(inputs, outputs, attrs, declined)
        if _is_logging(_DEBUG):
            logger.debug(
                "Tiling by %s on %s for %s, attrs %s: key %d, block dim %d, workspaces %s,"
                " schedule mode %d, local memory %d, fields %s",
                *(tiler, self.platform.name, listed(context.inputs), dict(context.attrs)),
                *(tiling.tiling_key, tiling.block_dim, list(tiling.workspaces)),
                *(tiling.schedule_mode, tiling.local_memory_size, tiling.fields),
            )
        return Explanation(tiling, tiler, context, [*self._passed_over, *declined])

    def _as_tensors(self, role: str, given: Any) -> Any:
        try:
            return self._routes[0].tiler.prototype._coerce(role, given)
        except TilingRefused as error:
            raise TilingRefused(f"{self.op}: {error}") from None

    def _dispatch(
        self, inputs: Any, outputs: Any, attrs: Any, declined: list[PassedOver]
    ) -> tuple[Tiling, Tiler, TilingContext[Any]]:
        for tiler, hook, compile_info in self._routes:
            context: TilingContext[Any] | None = None
            try:
                context = TilingContext(tiler.prototype, inputs, outputs, attrs, self.platform)
                context.compile_info = compile_info
                context.deterministic_level = self._level
                context.tiler = tiler.name
                tiling = hook(context=context)
            except Declined as reason:
                declined.append(PassedOver(tiler.name, tiler.provider, str(reason)))
                continue
            except TilingRefused as error:
                before = f" (from tiler {tiler.name!r}, after {_why(declined)})" if declined else ""
                raise reworded(error, f"{self.op}: {error}{before}") from error
            except (Exception, SystemExit) as error:
                if context is None:
                    raise broken(f"the prototype of {tiler}", error) from error
                if isinstance(error, PluginError):
                    raise
                raise broken(blame_extensions(self._extensions), error) from error
            if self._extensions:
                tiling = self._after_extensions(tiler, tiling)
            return tiling, tiler, context
        raise nobody_accepts(self.op, declined)

    def _after_extensions(self, tiler: Tiler, tiling: Any) -> Tiling:
        who = blame_extensions(self._extensions)
        if type(tiling) is not Tiling:
            raise PluginError(f"{who} returned {brief(tiling)} in place of the Tiling")
        with blaming(who):
            return guarded(tiler, tiling)


def blame_extensions(extensions: Sequence[str]) -> str:
    return f"the extension {' or '.join(extensions)}"


def nobody_accepts(op: str, declined: Sequence[PassedOver]) -> TilingRefused:
    return TilingRefused(f"{op}: no tiler accepts this: {_why(declined)}")


def _why(declined: Sequence[PassedOver]) -> str:
    return "; ".join(f"{each.tiler!r} declined: {each.reason}" for each in declined)


def _identity(value: Any) -> Any:
    """A key that equals another only for the very same value; `TypeError` for a foreign type."""
    kind = type(value)
    if kind is int or kind is str or kind is DType or value is None:
        return value
    if kind is Tensor:
        return value._identity[0]
    if kind is tuple or kind is list:
        return tuple(map(_identity, value))
    if kind is bool or kind is float:
        return kind, repr(value)  # or 1, 1.0 and True would be one key, as would 0.0 and -0.0
    raise TypeError
