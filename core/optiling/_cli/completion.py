"""What the shell offers for an operator or a SoC. It never runs the code of `--from`."""

from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem

from optiling._model.socs import socs
from optiling._registry.registry import default_registry


def _starting_with(typed: str, names: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names if name.lower().startswith(typed.lower())]


def complete_op(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return _starting_with(typed, default_registry.operators())


def complete_soc(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    names = _starting_with(typed, (soc.name for soc in socs()))
    return names or [CompletionItem(typed, type="file")]  # a platform .ini
