"""Importing a package that only an extra installs."""

import importlib

from optiling._model.errors import OptilingError


class MissingExtra(OptilingError):
    """A command cannot be used until an optional package is installed."""


def require(extra: str, *packages: str) -> None:
    for package in packages:
        try:
            importlib.import_module(package)
        except ImportError:
            raise MissingExtra(
                f"{extra} needs {package}. Run: pip install {' '.join(packages)}"
                f" (or, in optiling's checkout, pip install '.[{extra}]')"
            ) from None
