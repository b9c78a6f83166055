"""A loaded operator: the one path along which every call is dispatched."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from optiling._model.errors import Declined, PluginError, TilingRefused, brief, reworded
from optiling._model.platform import Platform
from optiling._model.prototype import as_list
from optiling._model.result import Tiling
from optiling._model.tensor import Tensor
from optiling._registry.cache import Cache, Key, call_key
from optiling._registry.contexts import TilingContext
from optiling._registry.hooks import blaming, broken, guarded
from optiling._registry.ranking import PassedOver
from optiling._registry.tiler import Tiler

logger = logging.getLogger("optiling")
logger.addHandler(logging.NullHandler())
_is_logging, _DEBUG = logger.isEnabledFor, logging.DEBUG
# The answers that `isEnabledFor` remembers. To call it would take a fifth of a cached call's time.
_LEVELS: dict[int, bool] = getattr(logger, "_cache", {})


class Route(NamedTuple):
    """A tiler that is ready to be asked: through pluggy's `hook`, or by its `own` part of that."""

    tiler: Tiler
    hook: Callable[..., Any]
    own: Callable[..., Any]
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
        load_again: "Callable[[], Operator] | None" = None,
    ) -> None:
        self.op, self.platform, self._level = op, platform, deterministic_level
        self._routes, self._passed_over = routes, passed_over
        # The registry's own list, so that an extension added later also ends the caching.
        self._extensions = extensions
        self._load_again = load_again
        self._cache = Cache()
        self._results = self._cache.results

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy loads the operator by name, and starts with an empty cache."""
        return self._load_again, ()

    def __repr__(self) -> str:
        return f"<Operator {self.op} on {self.platform.name}>"

    def __call__(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> Tiling:
        """The tiling for these operands, in the prototype's order, and these attributes."""
        if self._extensions:
            return self.explain(inputs, outputs, attrs).tiling
        key = call_key(inputs, outputs, attrs)
        try:
            tiling = self._results[key]
        except KeyError:
            tiling = None
        except TypeError:  # a symbolic extent has no hash
            key = tiling = None
        if tiling is not None:
            if _LEVELS.get(_DEBUG, True) and _is_logging(_DEBUG):
                self._log(f"from the cache of {self.op}", inputs, attrs, tiling)
        elif (
            key is not None and _are_tensors(inputs) and (outputs is None or _are_tensors(outputs))
        ):
            tiling = self._dispatch(inputs, outputs, attrs, [])[0]
            self._cache.put(key, tiling)
        else:
            tiling = self._tile_arrays(key, inputs, outputs, attrs)
        return tiling

    def _tile_arrays(self, key: Key | None, inputs: Any, outputs: Any, attrs: Any) -> Tiling:
        """Tiles a call whose operands must first become `Tensor`s, which hold any values."""
        prototype = self._routes[0].tiler.prototype
        if key is None:
            inputs, outputs = as_list(inputs), as_list(outputs)
        try:
            tensors = prototype._coerce("input", inputs)
            output_tensors = None if outputs is None else prototype._coerce("output", outputs)
        except TilingRefused as error:
            raise TilingRefused(f"{self.op}: {error}") from None
        tensors_key = call_key(tensors, output_tensors, attrs)
        tiling = self._results.get(tensors_key)
        if key is None or not prototype._shapes_tell_all(inputs, outputs):
            key = None if tiling else tensors_key
        if tiling is None:
            tiling = self._dispatch(tensors, output_tensors, attrs, [])[0]
        elif _is_logging(_DEBUG):
            self._log(f"from the cache of {self.op}", tensors, attrs, tiling)
        if key is not None:
            self._cache.put(key, tiling)
        return tiling

    def explain(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> Explanation:
        """Tiles as a call does, but past the cache, and tells who answered and who did not."""
        declined: list[PassedOver] = []
        tiling, tiler, context = self._dispatch(as_list(inputs), as_list(outputs), attrs, declined)
        return Explanation(tiling, tiler, context, [*self._passed_over, *declined])

    def _log(self, origin: str, inputs: Any, attrs: Any, tiling: Tiling) -> None:
        operands = ", ".join(map(_shown, inputs))
        logger.debug(
            "Tiling %s on %s for %s, attrs %s: key %d, block dim %d, workspaces %s,"
            " schedule mode %d, local memory %d, fields %s",
            *(origin, self.platform.name, operands, dict(attrs or {})),
            *(tiling.tiling_key, tiling.block_dim, list(tiling.workspaces)),
            *(tiling.schedule_mode, tiling.local_memory_size, tiling.fields),
        )

    def _dispatch(
        self, inputs: Any, outputs: Any, attrs: Any, declined: list[PassedOver]
    ) -> tuple[Tiling, Tiler, TilingContext[Any]]:
        for tiler, hook, own, compile_info in self._routes:
            context: TilingContext[Any] | None = None
            try:
                context = TilingContext(tiler.prototype, inputs, outputs, attrs, self.platform)
                context.compile_info = compile_info
                context.deterministic_level = self._level
                context.tiler = tiler.name
                tiling = hook(context=context) if self._extensions else own(context)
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
            if _is_logging(_DEBUG):
                self._log(f"by {tiler}", context.inputs, context.attrs, tiling)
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


def _are_tensors(operands: Any) -> bool:
    """Whether a list, with the lists in it, holds only `Tensor`s and `None`."""
    if type(operands) is not list and type(operands) is not tuple:
        return False
    for each in operands:  # `all` would cost a fifth of a microsecond
        if type(each) is not Tensor and each is not None and not _are_tensors(each):
            return False
    return True


def _shown(operand: Any) -> str:
    if isinstance(operand, list | tuple):
        return f"[{', '.join(map(_shown, operand))}]"
    return "none" if operand is None else f"{operand.dtype} {list(operand.shape)}"
