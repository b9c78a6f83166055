"""The operators whose attributes decide more than a field's value."""

import math
from collections.abc import Callable
from typing import NamedTuple

from optiling import Call, TilingRefused, to_float32

EPSILON = 2.0**-23  # of float32
NATURAL = -1.0  # as a base, it stands for e
SMALLEST_EXP_BASE = to_float32(1e-6)


class Outcome(NamedTuple):
    variant: str | None = None
    derived: float = 0.0


def _finite(call: Call, *names: str) -> list[float]:
    for name in names:
        if not math.isfinite(call.attrs[name]):
            raise TilingRefused(
                f"attribute {name} is {call.attrs[name]}; accepted: a finite number"
            )
    return [call.attrs[name] for name in names]


def _tightly(a: float, b: float) -> bool:
    return abs(a - b) <= EPSILON * max(abs(a), abs(b))


def _loosely(a: float, b: float) -> bool:
    return abs(a - b) < 100 * EPSILON * max(1, abs(a), abs(b))


def exp(call: Call) -> Outcome:
    base, scale, shift = _finite(call, "base", "scale", "shift")
    natural = _tightly(base, NATURAL)
    if base <= SMALLEST_EXP_BASE and not natural:
        raise TilingRefused(f"attribute base is {base:g}; accepted: -1 (for e), or above 1e-06")
    log_base = 1.0 if natural else to_float32(math.log(base))
    plain = _tightly(scale, 1) and shift == 0 and abs(log_base - 1) < EPSILON
    return Outcome("plain" if plain else "general", log_base)


def log(call: Call) -> Outcome:
    base, scale, shift = _finite(call, "base", "scale", "shift")
    natural = _loosely(base, NATURAL)
    if _loosely(base, 1) or (base <= 0 and not natural):
        raise TilingRefused(
            f"attribute base is {base:g}; accepted: -1 (for e), or above 0 but not 1"
        )
    inverse = 1.0 if natural else to_float32(1 / math.log(base))
    plain = _loosely(scale, 1) and _loosely(shift, 0) and abs(inverse - 1) < EPSILON
    return Outcome("plain" if plain else "general", inverse)


def swish(call: Call) -> Outcome:
    (scale,) = _finite(call, "scale")
    if abs(scale + 1) <= EPSILON:
        return Outcome("minus_one")
    return Outcome("zero" if abs(scale) <= EPSILON else "other")


def elu_grad_v2(call: Call) -> Outcome:
    alpha, scale = _finite(call, "alpha", "scale")
    if call.attrs["is_result"] and alpha < 0:
        raise TilingRefused(f"attribute alpha is {alpha:g}; accepted with is_result: 0 or more")
    return Outcome(derived=to_float32(alpha * scale))


BY_OPERATOR: dict[str, Callable[[Call], Outcome]] = {
    "Exp": exp,
    "Log": log,
    "Swish": swish,
    "EluGradV2": elu_grad_v2,
}
