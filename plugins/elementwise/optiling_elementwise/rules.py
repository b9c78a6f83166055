"""The operators that have variants: each rule gives the variant, and any derived values."""

import functools
import math
from collections.abc import Callable, Hashable, Mapping

from optiling import Call, TilingRefused, to_float32

EPSILON = 2.0**-23  # of float32
NATURAL = -1.0  # as a base, it stands for e
SMALLEST_EXP_BASE = to_float32(1e-6)

Choice = tuple[Hashable, Mapping[str, float]]


def _require_finite(**attrs: float) -> None:
    for name, value in attrs.items():
        if not math.isfinite(value):
            raise TilingRefused(f"attribute {name} is {value}; accepted: a finite number")


def _tightly(a: float, b: float) -> bool:
    return abs(a - b) <= EPSILON * max(abs(a), abs(b))


def _loosely(a: float, b: float) -> bool:
    return abs(a - b) < 100 * EPSILON * max(1, abs(a), abs(b))


# A model calls these with few values and many shapes. The sign of a zero changes none of them.
@functools.lru_cache(maxsize=64)
def _exp(base: float, scale: float, shift: float) -> Choice:
    _require_finite(base=base, scale=scale, shift=shift)
    natural = _tightly(base, NATURAL)
    if base <= SMALLEST_EXP_BASE and not natural:
        raise TilingRefused(f"attribute base is {base:g}; accepted: -1 (for e), or above 1e-06")
    log_base = 1.0 if natural else to_float32(math.log(base))
    plain = _tightly(scale, 1) and shift == 0 and abs(log_base - 1) < EPSILON
    return "plain" if plain else "general", {"log_base": log_base}


@functools.lru_cache(maxsize=64)
def _log(base: float, scale: float, shift: float) -> Choice:
    _require_finite(base=base, scale=scale, shift=shift)
    natural = _loosely(base, NATURAL)
    if _loosely(base, 1) or (base <= 0 and not natural):
        raise TilingRefused(
            f"attribute base is {base:g}; accepted: -1 (for e), or above 0 but not 1"
        )
    inverse = 1.0 if natural else to_float32(1 / math.log(base))
    plain = _loosely(scale, 1) and _loosely(shift, 0) and abs(inverse - 1) < EPSILON
    return "plain" if plain else "general", {"inverse_log_base": inverse}


@functools.lru_cache(maxsize=64)
def _swish(scale: float) -> Choice:
    _require_finite(scale=scale)
    if abs(scale + 1) <= EPSILON:
        return "minus_one", {}
    return "zero" if abs(scale) <= EPSILON else "other", {}


def _elu_grad_v2(call: Call) -> Choice:
    alpha, scale, _, is_result = call.attrs.values()
    if is_result and alpha < 0:
        raise TilingRefused(f"attribute alpha is {alpha:g}; accepted with is_result: 0 or more")
    return is_result, {"coefficient": alpha * scale, "padding": 0}


BY_OPERATOR: dict[str, Callable[[Call], Choice]] = {
    "ApplyMomentum": lambda call: (call.attrs["use_nesterov"], {}),
    "EluGradV2": _elu_grad_v2,
    "Exp": lambda call: _exp(*call.attrs.values()),
    "GeluV2": lambda call: (call.attrs["approximate"], {}),
    "Log": lambda call: _log(*call.attrs.values()),
    "MishGrad": lambda call: (call.optional_input("tanhx") is not None, {}),
    "Swish": lambda call: _swish(call.attrs["scale"]),
    "ThresholdV2": lambda call: (call.optional_input("value") is not None, {}),
}
