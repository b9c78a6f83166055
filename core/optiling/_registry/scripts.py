"""A user's Python file of functions, such as a definition."""

import contextlib
import functools
import inspect
import os
import sys
import threading
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from optiling._model.errors import PluginError, unknown
from optiling._registry.hooks import broken

_IMPORTING = threading.RLock()


class Script:
    """A Python file that has been run; `Script.at` gives one. `names` are its globals.

    It may import the modules beside it. They stay its own, so two projects may each have a
    `helpers.py`, and no bytecode is left there. What it prints goes to standard error.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._neighbours: dict[str, types.ModuleType] = {}
        module = types.ModuleType(f"optiling-script:{path}")
        module.__file__, self.names = str(path), vars(module)
        sys.modules[module.__name__] = module  # dataclasses look it up
        try:
            with self._in_its_folder():
                exec(compile(path.read_bytes(), path, "exec"), self.names)
        except ModuleNotFoundError as error:
            raise PluginError(f"{path} needs {error.name}, which is not installed") from error
        except (Exception, SystemExit) as error:
            raise broken(str(path), error) from error

    @staticmethod
    def at(path: str | os.PathLike[str]) -> "Script":
        """Runs the file with your rights, unless it has run since it was last saved."""
        path = Path(os.path.abspath(path))
        try:
            saved = path.stat()
        except OSError as error:
            raise PluginError(f"cannot read {path}: {error.strerror}") from None
        with _IMPORTING:
            return _script(path, saved.st_mtime_ns, saved.st_size)

    def function(self, name: str) -> Callable[..., Any]:
        """The function of this name, which may be `Class.function`. It too can import."""
        outer, _, member = name.partition(".")
        found = getattr(self.names.get(outer), member, None) if member else self.names.get(name)
        if not callable(found):
            known = [key for key, each in self.names.items() if inspect.isfunction(each)]
            raise PluginError(f"{self.path}: {unknown('function', name, known)}")

        @functools.wraps(found)
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self._in_its_folder():
                return found(*arguments, **keywords)

        return call

    @contextlib.contextmanager
    def _in_its_folder(self) -> Iterator[None]:
        folder = str(self.path.parent)
        with _IMPORTING, contextlib.redirect_stdout(sys.stderr):
            before, wrote_none = set(sys.modules), sys.dont_write_bytecode
            sys.modules.update({n: m for n, m in self._neighbours.items() if n not in before})
            sys.path.insert(0, folder)
            sys.dont_write_bytecode = True
            try:
                yield
            finally:
                sys.dont_write_bytecode = wrote_none
                for name in [name for name in sys.modules.keys() - before if self._holds(name)]:
                    self._neighbours[name] = sys.modules.pop(name)
                sys.path.remove(folder)

    def _holds(self, module: str) -> bool:
        top = module.partition(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = [*(spec.submodule_search_locations or [spec.origin])] if spec else []
        return any(place and Path(place).parent == self.path.parent for place in places)


@functools.lru_cache(maxsize=32)
def _script(path: Path, *_version: int) -> Script:
    return Script(path)
