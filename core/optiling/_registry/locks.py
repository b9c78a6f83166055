"""A lock that a forked child can still take."""

import os
import threading
import weakref

_PATIENCE_SECONDS = 2


class LoadLock:
    """Reentrant. A fork waits for it a little, so that the child finds no import half done."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self.lock.acquire()

    def __exit__(self, *_: object) -> None:
        self.lock.release()


_LOCKS: "weakref.WeakSet[LoadLock]" = weakref.WeakSet()
_forking = threading.local()


def _take_all() -> None:
    _forking.taken = [each for each in list(_LOCKS) if each.lock.acquire(timeout=_PATIENCE_SECONDS)]


def _release_taken() -> None:
    while _forking.taken:
        _forking.taken.pop().lock.release()


def _free_all() -> None:
    for each in set(_LOCKS).difference(_forking.taken):
        each.lock = threading.RLock()  # its owner is a thread that the child does not have
    _release_taken()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_take_all, after_in_parent=_release_taken, after_in_child=_free_all)
