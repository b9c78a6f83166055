"""Prints what optiling offers to programs: names, signatures, commands and options.

At a release: python tests/public_surface.py > tests/released/COMMIT.json
"""

import importlib
import inspect
import json
import pkgutil

import optiling
from optiling._cli import main


def parameters(function):
    """Each parameter as `name`, `kind` and the repr of a plain default, or whether it has one."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [
            each.name,
            each.kind.name,
            repr(each.default)
            if isinstance(each.default, int | float | str | None)
            else each.default is not each.empty,
        ]
        for each in found
    ]


def names():
    found = {}
    packages = pkgutil.walk_packages(optiling.__path__, "optiling.")
    for module in ["optiling", *(each.name for each in packages if "._" not in each.name)]:
        imported = importlib.import_module(module)
        for name in imported.__all__:
            value = getattr(imported, name)
            is_ours = getattr(value, "__module__", "").startswith("optiling")
            is_enum = hasattr(value, "__members__")
            found[f"{module}.{name}"] = parameters(value) if is_ours and not is_enum else None
            bases = value.__mro__ if inspect.isclass(value) else ()
            for base in (each for each in bases if each.__module__.startswith("optiling")):
                for member in [*vars(base), *inspect.get_annotations(base)]:
                    method = getattr(value, member, None)
                    if not member.startswith("_") or member == "__call__":
                        is_method = inspect.isfunction(method)
                        found[f"{module}.{name}.{member}"] = (
                            parameters(method) if is_method else None
                        )
    return found


def commands():
    """Each option and argument, with whether it takes a value, is required and may repeat."""
    return {
        f"{name} {spelling}": {
            "flag": getattr(each, "is_flag", False),
            "required": each.required,
            "repeats": each.multiple or each.nargs == -1,
        }
        for name, command in {"optiling": main, **main.commands}.items()
        for each in command.params
        for spelling in each.opts
    }


if __name__ == "__main__":
    parts = [
        f' "{title}": {{\n'
        + ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in sorted(part.items()))
        + "\n }"
        for title, part in (("names", names()), ("commands", commands()))
    ]
    print("{\n" + ",\n".join(parts) + "\n}")
