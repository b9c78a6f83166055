"""Importing a package that only an extra installs."""

import importlib
import importlib.util
from typing import Any

from optiling._model.errors import OptilingError

_FOR_VALUES = ("numpy", "ml_dtypes")


def require(extra: str, *packages: str) -> None:
    for package in packages:
        try:
            importlib.import_module(package)
        except ImportError:
            raise OptilingError(
                f"{extra} needs {package}. Run: pip install {' '.join(packages)}"
                f" (or, in optiling's checkout, pip install '.[{extra}]')"
            ) from None


def require_for_values() -> None:
    """It only looks for the packages: to import ml_dtypes can take most of a second."""
    if not all(map(importlib.util.find_spec, _FOR_VALUES)):
        require("replay", *_FOR_VALUES)


def narrow_types() -> Any:
    """ml_dtypes. It tells NumPy of names such as "bfloat16", on which a user's code may count."""
    require("replay", *_FOR_VALUES)
    return importlib.import_module("ml_dtypes")
