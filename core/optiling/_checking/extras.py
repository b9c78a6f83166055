"""Importing a package that only an extra installs."""

import importlib

from optiling._model.errors import OptilingError


def require(extra: str, *packages: str) -> None:
    for package in packages:
        try:
            importlib.import_module(package)
        except ImportError:
            raise OptilingError(
                f"{extra} needs {package}. Run: pip install {' '.join(packages)}"
                f" (or, in optiling's checkout, pip install '.[{extra}]')"
            ) from None
