"""The line that shows on a terminal while something is being built."""

import contextlib
import sys
import threading
from collections.abc import Iterator

_ERASE_LINE = "\r\x1b[K"
_showing = threading.Lock()


@contextlib.contextmanager
def building(what: str) -> Iterator[None]:
    """Shows `Building WHAT...` until the block ends. Of nested blocks, the outermost shows."""
    if not (sys.stderr and sys.stderr.isatty() and _showing.acquire(blocking=False)):
        yield
        return
    try:
        name = "".join(filter(str.isprintable, what))
        print(f"{_ERASE_LINE}Building {name}...", end="", file=sys.stderr, flush=True)
        yield
    finally:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        _showing.release()
