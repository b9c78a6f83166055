"""Which definition a replay uses. This needs no NumPy."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from optiling._checking import extras
from optiling._model.errors import OptilingError, PluginError, brief
from optiling._model.prototype import Prototype
from optiling._registry.scripts import Script
from optiling.kernel import Definition, Kernel

AnyDefinition = str | Callable[..., Any] | Definition | None


class DefinitionChoice(NamedTuple):
    """The caller's `definition`, or the project's `golden` script, or else the kernel's own."""

    definition: AnyDefinition = None
    golden: bool = False

    @staticmethod
    def of(definition: AnyDefinition, golden: bool) -> "DefinitionChoice":
        if golden and definition is not None:
            raise OptilingError("give a definition or ask for the golden script, but not both")
        if isinstance(definition, str):
            file, _, name = definition.rpartition(":")
            if not (file and name.isidentifier()):
                raise OptilingError(
                    f"the definition is {brief(definition)}; accepted: FILE.py:FUNCTION"
                )
            if not os.path.isfile(os.path.expanduser(file)):
                raise OptilingError(f"cannot load the definition: there is no file {file}")
        elif not (definition is None or isinstance(definition, Definition) or callable(definition)):
            raise OptilingError(
                f"the definition is {brief(definition)}; accepted: FILE.py:FUNCTION, a function"
                " or a kernel.Definition"
            )
        return DefinitionChoice(definition, golden)

    def for_kernel(self, kernel: Kernel) -> Definition | None:
        """It runs the file that was asked for."""
        given = self.definition
        if self.golden or isinstance(given, str):
            extras.narrow_types()
        if self.golden:
            if kernel.golden is None:
                raise OptilingError(f"{kernel} is of no project that could have a golden script")
            return kernel.golden()
        if isinstance(given, str):
            file, _, name = given.rpartition(":")
            given = Script.at(Path(file).expanduser()).function(name)
        if given is None or isinstance(given, Definition):
            return given or kernel.definition
        return Definition(given, exact=False)

    def words(self) -> list[str]:
        """The options that make this choice on a command line."""
        if isinstance(self.definition, str):
            return ["--definition", self.definition]
        return ["--golden"] if self.golden else []


def require_fit(function: Callable[..., Any], prototype: Prototype) -> None:
    """Refuses a definition that cannot take the call and an array for each input."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # a built-in function tells nothing
        return
    names = [operand.name for operand in prototype.inputs]
    try:
        signature.bind("call", *names)
    except TypeError:
        name = getattr(function, "__name__", "function")
        raise PluginError(
            f"the definition {name}{signature} does not fit {prototype.op}. It gets the Call first,"
            f" and then an array for each input: {name}({', '.join(['call', *names])})"
        ) from None
