"""`new`, `header`, `export` and `decode`: the commands for an operator's author."""

import json
import os
import shlex
from pathlib import Path

import click

from optiling._cases.results import fields_to_json, parse_hex, parse_words, read_data
from optiling._cli.completion import complete_op, complete_soc
from optiling._cli.running import (
    Command,
    complain,
    json_option,
    say,
    soc_option,
    source_options,
    table,
    tiler_option,
)
from optiling._cli.tiling import field_rows
from optiling._model.errors import OptilingError, TilingRefused, listed, unknown
from optiling._model.layout import Layout
from optiling._registry.ranking import siblings
from optiling._registry.registry import Registry, default_registry
from optiling._registry.tiler import Tiler

_soc_option = click.option(
    "--soc",
    metavar="SOC",
    shell_complete=complete_soc,
    help="Use the tilers that answer on this SoC.",
)


@click.command(cls=Command)
@click.argument("op")
@click.option("--dir", "folder", type=Path, metavar="DIR", help="Default: optiling-NAME.")
@click.option("--kernel", is_flag=True, help="With an Ascend C kernel in place of a description.")
def new(op: str, folder: Path | None, kernel: bool) -> None:
    """Write a complete, working plugin project for a new operator."""
    from optiling._cli.scaffold import write_project

    folder = write_project(op, folder, kernel)
    if providers := default_registry.operators().get(op):
        complain(f"warning: {op} is already provided by {listed(providers)}; see 'optiling list'")
    where = shlex.quote(os.path.join(os.curdir, folder))
    say(f"Wrote {folder}. Next:")
    packages = "pytest numpy" if kernel else "pytest"
    say(f"  pip install -e {where} {packages}")
    say(f"  optiling check {op} --soc Ascend910B1 float16:1024x4096")
    say(f"  pytest {where}")


def _layouts(
    registry: Registry, op: str, soc: str | None, name: str | None
) -> tuple[list[Tiler], dict[int | None, set[Layout]], list[Layout]]:
    """The tilers meant, every layout that they declare for each key, and those with no key."""
    tilers = registry.tilers(op, soc=soc, tiler=name)
    tilers = siblings(tilers) if soc else [t for t in tilers if t.from_path == tilers[0].from_path]
    keys = dict.fromkeys(key for tiler in tilers for key in tiler.layouts)
    unkeyed = list(dict.fromkeys(layout for tiler in tilers for layout in tiler.unkeyed_layouts))
    if not (keys or unkeyed):
        raise OptilingError(f"{tilers[0]} declares no layouts")
    by_key = {key: {found for t in tilers if (found := t.layout_for(key))} for key in keys}
    return tilers, by_key, unkeyed


def _fitting(layouts: list[Layout], size: int, as_words: bool) -> Layout:
    """The one layout that has this size, for a tiler whose keys do not tell."""
    fits = [each for each in layouts if size == (each.size // 8 * 8 if as_words else each.size)]
    if len(fits) != 1 and len(layouts) > 1:
        sizes = listed(f"{each.c_type} ({each.size} bytes)" for each in fits or layouts)
        raise TilingRefused(f"{size} bytes do not tell the struct; give --struct: {sizes}")
    return (fits or layouts)[0]


def _ambiguous(tilers: list[Tiler]) -> OptilingError:
    names = listed(tiler.name for tiler in tilers)
    return OptilingError(
        f"the tilers of {tilers[0].prototype.op} differ here ({names}); give --soc or --tiler"
    )


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@_soc_option
@source_options
@tiler_option
def header(op: str, soc: str | None, tiler: str | None, registry: Registry) -> None:
    """Print a C++ header with an operator's layouts and keys."""
    from optiling._cli.cpp import header_text

    tilers, by_key, unkeyed = _layouts(registry, op, soc, tiler)
    distinct = set(unkeyed).union(*by_key.values())
    names = {layout.c_type for layout in distinct}
    if len(tilers) > 1 and (
        len(names) < len(distinct) or any(len(found) > 1 for found in by_key.values())
    ):
        raise _ambiguous(tilers)
    layouts = {key: found.pop() for key, found in by_key.items()}
    print(header_text(tilers[0].prototype.op, layouts, unkeyed))


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@soc_option
@click.option(
    "--dir", "folder", type=Path, required=True, metavar="DIR", help="Where op_host/ goes."
)
@click.option("--check", is_flag=True, help="Write nothing, and fail if the files are stale.")
@source_options
@tiler_option
def export(
    op: str, soc: str | None, folder: Path, check: bool, tiler: str | None, registry: Registry
) -> int:
    """Write a Python tiler as C++: a header, and an op_host/ for CANN."""
    from optiling._export import files

    result = files.export(op, folder, soc=soc, tiler=tiler, check=check, registry=registry)
    for path in dict.fromkeys([*result.files, *result.stale]):
        change = "stale" if check else "wrote" if path in result.files else "removed"
        say(f"{change if path in result.stale else 'up to date'}: {path}")
    return int(check and bool(result.stale))


@click.command(cls=Command)
@click.argument("op", shell_complete=complete_op)
@click.argument("data", required=False, metavar="[HEX|FILE.bin]")
@click.option("--key", type=int, required=True, metavar="K", help="The tiling key.")
@click.option("--words", metavar="TEXT", help="The int64 words of a C++ unit test, as the data.")
@click.option("--struct", metavar="NAME", help="The struct, where the key and size do not tell.")
@_soc_option
@source_options
@tiler_option
@json_option
def decode(
    op: str,
    data: str | None,
    key: int,
    words: str | None,
    struct: str | None,
    registry: Registry,
    soc: str | None,
    tiler: str | None,
    as_json: bool,
) -> None:
    """Turn hex or a binary file back into named fields."""
    if (data is None) == (words is None):
        raise click.UsageError("give the data once: as hex, as a file or with --words")
    tilers, by_key, unkeyed = _layouts(registry, op, soc, tiler)
    if data is None:
        raw = parse_words(words or "")
    else:
        raw = read_data(Path(data)) if os.path.exists(data) or "." in data else parse_hex(data)
    layouts = list(by_key.get(key) or by_key.get(None) or ())
    if len(layouts) > 1:
        raise _ambiguous(tilers)
    layouts += unkeyed if key not in by_key else []
    if not layouts:
        raise TilingRefused(f"{op} has no layout for key {key}; declared: {listed(by_key)}")
    named = [each for each in dict.fromkeys(layouts) if struct in (None, each.c_type)]
    if not named:
        raise unknown("struct", struct, (each.c_type for each in layouts))
    layout = _fitting(named, len(raw), data is None)
    # The words leave out a last part of fewer than eight bytes.
    cut_off = layout.size % 8 if data is None and len(raw) == layout.size // 8 * 8 else 0
    fields = layout.by_c_name(layout.unpack(raw + bytes(cut_off)))
    if lost := [f.c_name for f in layout.fields if f.offset + f.size > len(raw)]:
        complain(f"warning: the words do not reach {listed(lost)}")
    fields = fields_to_json({name: value for name, value in fields.items() if name not in lost})
    if as_json:
        print(json.dumps({"layout": layout.c_type, "fields": fields}))
    else:
        table((layout.c_type, ""), field_rows(fields))
