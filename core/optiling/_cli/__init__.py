"""The command line: a thin skin over the library."""

import atexit
import functools
import gc

import click

from optiling._cli import (
    authoring,
    checking,
    executing,
    listing,
    searching,
    shipped,
    tiling,
    timing,
)
from optiling._cli.running import debug_option
from optiling._registry.catalog import Catalog


class _Group(click.Group):
    """Loaders may add commands. They are imported only if ours do not do."""

    @functools.cached_property
    def _added(self) -> dict[str, click.Command]:
        offered = Catalog(discover=True).loaders.hook.commands()
        return {command.name: command for commands in offered for command in commands}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self._added})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or self._added.get(cmd_name)


@click.group(
    cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="optiling", prog_name="optiling")
@debug_option
def main() -> None:
    """Compute Ascend C tilings as CANN does, and test them against their kernels with no NPU.

    \b
      optiling tile Sigmoid --soc Ascend910B1 float16:1024x4096
      optiling sweep --from ./my_op --soc Ascend910B1
      optiling exec program.asc --soc Ascend910B1

    Exit status: 0 all is well; 1 a case was refused, faulty or broke; 2 the command or a file
    could not be used.
    """
    atexit.register(gc.freeze)  # to collect garbage at the exit takes a tenth of a short command


for command in (
    *(tiling.tile, tiling.verify, shipped.cases),
    *checking.COMMANDS,
    *(timing.time, executing.run),
    *searching.COMMANDS,
    *(listing.list_operators, listing.socs),
    *(authoring.new, authoring.header, authoring.export, authoring.decode),
):
    main.add_command(command)
