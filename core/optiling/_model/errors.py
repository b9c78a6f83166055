"""The errors that optiling raises, and the wording that they share."""

import reprlib
from collections.abc import Iterable
from typing import TypeVar

Error = TypeVar("Error", bound="OptilingError")


class OptilingError(Exception):
    """The base of every error that optiling raises."""


class TilingRefused(OptilingError):
    """Something is wrong with what the caller gave. A tiler raises it to end the call."""


class Declined(OptilingError):
    """Raised by a tiler to pass the call to the next one: CANN's "not capable"."""


class PluginError(OptilingError):
    """A plugin is broken, or two plugins clash. The caller's input is not at fault."""


class OutputsNeeded(TilingRefused):
    """The prototype cannot infer an output, and the caller gave none."""


class BuildFailed(PluginError):
    """The code at a path could not be compiled or linked.

    A loader may set `operators` to all names that the path can hold. Others then stay usable.
    """

    operators: tuple[str, ...] = ()


class Unsupported(BuildFailed):
    """The code needs a part of CANN that its loader lacks, and may well be sound.

    `check` and `sweep` call that `unchecked`, where any other `BuildFailed` is a failure.
    """


class NoLegalCall(TilingRefused):
    """A sweep could guess no call that the tiler takes, which says nothing against the operator."""


class TilerCrashed(PluginError):
    """A native tiler died or hung, at `file` and `line` if these are known.

    A loader sets `hung` if it ran out of time. A sweep then spares itself the larger cases.
    """

    hung: bool = False

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file, self.line = file, line


class OptilingWarning(UserWarning):
    """Something worked, but probably not as the caller meant."""


# Tracebacks and pickles name them as users import them.
for _each in (OptilingError, TilingRefused, Declined, PluginError, OptilingWarning):
    _each.__module__ = "optiling"
for _error in (OutputsNeeded, BuildFailed, Unsupported, TilerCrashed):
    _error.__module__ = "optiling.loading"


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print an integer of thousands of digits.
        return str(x) if x.bit_length() <= 128 else f"an integer of {x.bit_length()} bits"


_BRIEF = _Brief()
_BRIEF.maxstring = _BRIEF.maxother = 120
_BRIEF.maxlist = _BRIEF.maxtuple = 26


def brief(value: object) -> str:
    """A caller's value for a message, cut short if it is huge."""
    return _BRIEF.repr(value)


def reworded(error: Error, message: str) -> Error:
    """An error of the same class and with the same attributes, but with this message."""
    other = type(error).__new__(type(error), message)
    vars(other).update(vars(error))
    return other


def listed(values: Iterable[object]) -> str:
    """The distinct values, in order, joined by commas."""
    return ", ".join(dict.fromkeys(map(str, values))) or "none"


def near_names(given: object, known: Iterable[str], likeness: float = 0.6) -> list[str]:
    """The known names that `given` may be a misspelling of, best first."""
    import difflib

    by_lower = {name.lower(): name for name in known}
    word = given[:100].lower() if isinstance(given, str) else ""
    return [by_lower[name] for name in difflib.get_close_matches(word, by_lower, cutoff=likeness)]


def unknown(kind: str, given: object, known: Iterable[str], hint: str = "") -> TilingRefused:
    """The refusal for a name that does not exist. Without a `hint` it lists those that do."""
    names = list(known)
    near = near_names(given, names)
    suggestion = f" (did you mean {' or '.join(near)}?)" if near else ""
    accepted = hint or f"accepted: {listed(names)}"
    return TilingRefused(f"unknown {kind} {brief(given)}{suggestion}; {accepted}")
