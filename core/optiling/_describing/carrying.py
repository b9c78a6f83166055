"""Noticing that a description's loop carries something from one turn to the next.

A summary runs a loop's body once for many turns, so the body cannot show it. Its bytecode tells
which names it reads before it sets them. If one turn changes what such a name holds, the next turn
would differ. Tiles are `None` in a summary, so a sum of tiles that is kept for replay is no change.
"""

import dis
import functools
import inspect
import itertools
import operator
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from optiling._describing.places import site_of
from optiling._model.dtypes import DType
from optiling.kernel import Buffer, Launch, Step, Steps
from optiling.kernel._index import Affine

# These number or pair a loop's turns, and so tell them apart.
_COUNTING = (enumerate, zip, itertools.islice, itertools.zip_longest, itertools.accumulate)
_CONSTANT = {int, bool, float, str, bytes, range, DType, Affine, Step, Steps, Buffer, ModuleType}
_DEPTH, _ITEMS = 3, 64
_NAMES = ("FAST", "DEREF", "NAME", "GLOBAL", "CLOSURE")


class _ForLoop(NamedTuple):
    # The names in the `for` line, and those that the body reads before it sets them.
    head: frozenset[str]
    inherited: tuple[str, ...]
    # Those of `inherited` that the body also sets.
    rebound: frozenset[str]


class Watch:
    """Looks at the `for` statements that wait for a turn, before it and after it."""

    def __init__(self, frame: FrameType) -> None:
        self._found: str | None = None
        self._watched: list[tuple[FrameType, str, Any]] = []
        waiting: FrameType | None = frame
        while waiting:
            # A generator passes the turn on to whoever loops over it.
            passes_on = waiting.f_code.co_flags & inspect.CO_GENERATOR
            if loop := _for_loop(waiting.f_code, waiting.f_lasti):
                self._watch(waiting, loop)
            elif not passes_on:
                self._found = f"the loop at {site_of(waiting)} is not run by a for statement"
            waiting = waiting.f_back if passes_on else None

    def carried(self) -> str | None:
        """What the turn has left for the next one, if anything."""
        for frame, name, before in self._watched:
            after = _state(_value(frame, frame.f_locals, name), _DEPTH)
            if _differs(before, after):
                return f"the loop at {site_of(frame)} carries {name!r} from one turn to the next"
        return self._found

    def _watch(self, frame: FrameType, loop: _ForLoop) -> None:
        names = frame.f_locals
        for name in loop.head:
            value = _value(frame, names, name)
            if (value if type(value) is type else type(value)) in _COUNTING:
                self._found = f"the loop at {site_of(frame)} counts its turns"
        for name in loop.inherited:
            value = _value(frame, names, name)
            if type(value) in _CONSTANT and name not in loop.rebound:
                continue
            if isinstance(value, Iterator):
                self._found = (
                    f"all turns of the loop at {site_of(frame)} share the iterator {name!r}"
                )
            elif (state := _state(value, _DEPTH)) is not _FIXED or name in loop.rebound:
                self._watched.append((frame, name, state))


def _value(frame: FrameType, names: Any, name: str) -> Any:
    if name in names:
        return names[name]
    return frame.f_globals[name] if name in frame.f_globals else frame.f_builtins.get(name)


_FIXED = object()


def _state(value: Any, depth: int) -> Any:
    """What can change in a value, as plain data to compare."""
    kind = type(value)
    if kind in _CONSTANT or value is None:
        return _FIXED if kind is ModuleType else value
    if not depth or isinstance(value, Launch | type):
        return _FIXED
    if kind is MethodType:
        return _state(value.__self__, depth)
    if kind is FunctionType:
        parts = _reached_by(value)
        if not parts:
            return _FIXED
    elif isinstance(value, dict):
        parts = list(value.values())
    elif isinstance(value, list | tuple | set | deque | bytearray):
        parts = list(value)
    elif isinstance(value, Iterator):
        frame = getattr(value, "gi_frame", None)
        parts = [repr(value), operator.length_hint(value), frame and dict(frame.f_locals)]
    elif not (parts := _attributes(value)):
        return _FIXED
    parts = [each for each in parts if each is not None] if kind is list else parts
    return [len(parts), *(_state(each, depth - 1) for each in parts[-_ITEMS:])]


def _attributes(value: Any) -> list[Any]:
    """The attributes of an object, unless it is frozen or otherwise guards them."""
    kind: Any = type(value)
    if kind.__setattr__ is not object.__setattr__ and kind is not SimpleNamespace:
        return []
    slots = [getattr(value, name, None) for name in getattr(kind, "__slots__", ())]
    return [*slots, *getattr(value, "__dict__", {}).values()]


def _reached_by(function: FunctionType) -> list[Any]:
    """The values in a function's closure and defaults, and the globals that it sets."""
    values = [function.__globals__.get(name) for name in _globals_set(function.__code__)]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # not set yet
            values.append(None)
    return [*values, *(function.__defaults__ or ())]


def _differs(before: Any, after: Any) -> bool:
    if before is after or before is None or after is None:
        return False
    if isinstance(before, list) and isinstance(after, list):
        return len(before) != len(after) or any(map(_differs, before, after))
    return isinstance(before, Affine | Step) or isinstance(after, Affine | Step) or before != after


@functools.lru_cache(1024)
def _globals_set(code: CodeType) -> tuple[str, ...]:
    return tuple(
        each.argval for each in dis.get_instructions(code) if each.opname == "STORE_GLOBAL"
    )


@functools.lru_cache(1024)
def _for_loop(code: CodeType, offset: int) -> _ForLoop | None:
    """The `for` statement that asks for its next item at this offset, if it is one."""
    instructions = list(dis.get_instructions(code))
    at = next(
        at
        for at, each in enumerate(instructions)
        if each.offset >= offset and each.opname not in ("GET_ITER", "EXTENDED_ARG")
    )
    if instructions[at].opname != "FOR_ITER":
        return None
    lines = {at: line for start, stop, line in code.co_lines() for at in range(start, stop)}
    line = lines[instructions[at].offset] or 0
    head = itertools.takewhile(
        lambda each: (lines[each.offset] or 0) >= line, reversed(instructions[:at])
    )
    body = (each for each in instructions[at:] if each.offset < instructions[at].argval)
    first_use: dict[str, str] = {}
    stored = set()
    for verb, name in itertools.chain.from_iterable(map(_uses, body)):
        first_use.setdefault(name, verb)
        stored.update([name] if verb == "STORE" else [])
    inherited = tuple(name for name, verb in first_use.items() if verb == "LOAD")
    named = frozenset(name for each in head for _, name in _uses(each))
    return _ForLoop(named, inherited, frozenset(stored.intersection(inherited)))


def _uses(instruction: dis.Instruction) -> list[tuple[str, str]]:
    """`LOAD` or `STORE` with each variable of an instruction. Newer Pythons pair them."""
    words = instruction.opname.split("_")
    if len(words) < 2 or words[1] not in _NAMES or words[-1] == "CLEAR":
        return []
    names = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
    return list(zip((word for word in words if word in ("LOAD", "STORE")), names, strict=False))
