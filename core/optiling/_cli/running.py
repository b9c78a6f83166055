"""What every command shares: errors as one message, warnings, `--debug` and progress."""

import contextlib
import functools
import io
import logging
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

from optiling._cli.completion import complete_soc
from optiling._model.errors import (
    NoLegalCall,
    OptilingError,
    PluginError,
    TilingRefused,
    Unsupported,
)
from optiling._registry.registry import Registry, default_registry
from optiling._registry.sources import Source

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_DEBUG = "optiling.debug"


def _enable_debug(context: click.Context, _: click.Parameter, debug: bool) -> None:
    if debug:
        context.meta[_DEBUG] = True
        logging.basicConfig(format="%(name)s: %(message)s")
        logging.getLogger("optiling").setLevel(logging.DEBUG)


debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    callback=_enable_debug,
    help="Log each parse and tiling, and show a broken plugin's traceback.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
soc_option = click.option(
    "--soc",
    metavar="SOC",
    shell_complete=complete_soc,
    help="A SoC name or a platform .ini. Default: the variable SOC_VERSION.",
)
encoding_option = click.option(
    "--encoding", default="UTF-8", metavar="NAME", help="The case file's encoding, such as gbk."
)
tiler_option = click.option("--tiler", metavar="NAME", help="Use only the tiler of this name.")


def stacked(*options: Decorator) -> Decorator:
    """Several options as one, in this order."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


definition_options = stacked(
    click.option(
        "--definition",
        metavar="FILE.py:FUNCTION",
        help="Compare the values with function(call, *arrays). This runs its code.",
    ),
    click.option(
        "--golden",
        is_flag=True,
        help="Compare them with the project's tests/assets/golden.py. This runs its code.",
    ),
)
path_options = stacked(
    click.option(
        "--from",
        "paths",
        multiple=True,
        metavar="PATH",
        help="Load an Ascend C project, its optiling.toml or a .py file. This runs its code.",
    ),
    click.option("-I", "include_dirs", multiple=True, metavar="DIR", help="An include folder."),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="A C++ macro."),
)


def registry_of(
    paths: Sequence[str], include_dirs: Sequence[str], defines: Sequence[str]
) -> Registry:
    registry = Registry() if paths else default_registry
    for path in paths:
        registry.register(Source(path, include_dirs, defines))
    return registry


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command `--from`, `-I` and `-D`, which it receives as one `registry`."""

    @functools.wraps(command)
    def with_registry(
        paths: Sequence[str], include_dirs: Sequence[str], defines: Sequence[str], **options: Any
    ) -> Any:
        if (include_dirs or defines) and not paths:
            raise click.UsageError("-I and -D are for the code of --from PATH")
        return command(registry=registry_of(paths, include_dirs, defines), **options)

    return path_options(with_registry)


def printable(text: object) -> str:
    """Text from a file or a plugin, with nothing left in it that a terminal would act on."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def say(text: object = "") -> None:
    print(printable(text))


def complain(text: object) -> None:
    """Prints to standard error, with nothing that a terminal would act on."""
    print(printable(text), file=sys.stderr)


def _is_gap(error: OptilingError) -> bool:
    """Whether a command that gives verdicts, and so has `--strict`, could not tell."""
    return (
        isinstance(error, Unsupported | NoLegalCall)
        and "strict" in click.get_current_context().params
    )


def is_tolerated(error: OptilingError) -> bool:
    """Whether the command passes in spite of this error."""
    return _is_gap(error) and not click.get_current_context().params["strict"]


def status_of(error: OptilingError) -> str:
    """`unchecked`, `refused` or `error`. Under `--debug` it also shows where a plugin broke."""
    if _is_gap(error):
        return "unchecked"
    if isinstance(error, TilingRefused):
        return "refused"
    if click.get_current_context().meta.get(_DEBUG):
        traceback.print_exception(error)
    return "error"


class Command(click.Command):
    """A command that has `--debug`, and turns our errors into a message and an exit status."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        debug_option(self)

    def invoke(self, ctx: click.Context) -> None:
        """Exits with what the command's function returns."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings():
            said = set()

            def show(message: object, *_: object, **__: object) -> None:
                if str(message) not in said:
                    said.add(str(message))
                    complain(f"warning: {message}")

            warnings.showwarning = show
            try:
                status = super().invoke(ctx)
                sys.stdout.flush()
                ctx.exit(status or 0)
            except BrokenPipeError:  # click ends quietly
                raise
            except OSError as error:
                complain(f"error: {error.filename or 'cannot write'}: {error.strerror or error}")
                _drop_unwritable_output()
                ctx.exit(2)
            except OptilingError as error:
                complain(f"{status_of(error)}: {error}")
                failure = 1 if isinstance(error, TilingRefused | PluginError) else 2
                ctx.exit(0 if is_tolerated(error) else failure)


def _drop_unwritable_output() -> None:
    """Python would otherwise try again as it exits, and report that as well."""
    try:
        sys.stdout.flush()
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()


@contextlib.contextmanager
def progress(
    label: str, total: int | None = None, counts: bool = True
) -> Iterator[Callable[..., None]]:
    """Yields a function to call after each case, or with what is being done, for a terminal."""
    if not sys.stderr.isatty():
        yield lambda doing=None: None
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        *([bars.MofNCompleteColumn()] if counts else []),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(printable(label), total=total)

        def show(doing: str | None = None) -> None:
            if doing is None:
                bar.advance(task)
            else:
                bar.update(task, description=printable(f"{label}: {doing}"))

        yield show


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints aligned columns. With no headers it is a plain list of names and values."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, show_header=bool(headers), pad_edge=False)
    cells = [[Text(printable(cell)) for cell in row] for row in rows]
    for title in headers or [""] * len(cells[0]):
        grid.add_column(title, overflow="fold")
    for row in cells:
        grid.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
