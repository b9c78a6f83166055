"""`list` and `socs`."""

import json
from collections import defaultdict
from typing import Any

import click

import optiling
from optiling._cli.completion import complete_op, complete_soc
from optiling._cli.running import (
    Command,
    complain,
    json_option,
    say,
    source_options,
    status_of,
    table,
)
from optiling._model.attributes import Attr
from optiling._model.errors import PluginError, TilingRefused, listed
from optiling._model.layout import Layout
from optiling._model.platform import FIGURES
from optiling._model.prototype import Operand
from optiling._registry.ranking import served
from optiling._registry.registry import Registry
from optiling._registry.tiler import Tiler


@click.command("list", cls=Command)
@click.argument("op", required=False, shell_complete=complete_op)
@click.option("--check", "load_all", is_flag=True, help="Load everything; show what is broken.")
@click.option(
    "--soc", metavar="SOC", shell_complete=complete_soc, help="Only what this SoC can run."
)
@source_options
@json_option
def list_operators(
    op: str | None, load_all: bool, soc: str | None, registry: Registry, as_json: bool
) -> int:
    """List the operators, or describe one.

    Listing imports none of them. With OP, it shows that one's tilers, prototypes and layouts.
    With --from, it lists what that path holds. With --soc, it loads each operator, and lists those
    that have a tiler for that SoC and a kernel that is built for it.
    """
    if op:
        for number, tiler in enumerate(registry.tilers(op, soc=soc)):
            summary = _summary(tiler) | {"real_kernel": _has_real_kernel(registry, tiler, soc)}
            if as_json:
                print(json.dumps(summary))
            else:
                _show(summary, tiler, first=number == 0)
        return 0
    operators = registry.operators(soc)
    if registry.sources:
        operators = {name: operators[name] for name in registry.held(soc)}
    if load_all:
        problems = registry.problems()
        for problem in problems:
            line = {"status": status_of(problem), "message": str(problem)}
            say(json.dumps(line) if as_json else f"broken: {problem}")
        if not as_json:
            say(f"{len(operators)} operators, {len(problems)} problems")
        return int(bool(problems))
    if soc is not None:
        platform = optiling.platform(soc)
        operators = {op: who for op, who in operators.items() if _runs(registry, op, platform)}
    if as_json:
        for name, providers in operators.items():
            print(json.dumps({"op": name, "providers": providers}))
    else:
        table(("operator", "from"), [(name, listed(each)) for name, each in operators.items()])
    return 0


def _has_real_kernel(registry: Registry, tiler: Tiler, soc: str | None) -> bool:
    chips = [optiling.platform(soc)] if soc else optiling.socs()
    chip = next(filter(tiler.serves, chips), None)
    try:
        kernel = registry.kernel_for(tiler, chip) if chip else None
    except (TilingRefused, PluginError):  # `list --check` shows what is broken
        return False
    return bool(kernel and kernel.trace)


def _runs(registry: Registry, op: str, platform: optiling.Platform) -> bool:
    """A tiler that says nothing of its kernel is taken to have one wherever it serves."""
    try:
        tilers = [each for each in registry.tilers(op, soc=platform) if each.tiling_function]
        kernels = [registry.kernel_for(tiler, platform) for tiler in tilers]
    except TilingRefused:
        return False
    except PluginError as error:
        complain(f"warning: {op} is left out: {error}")
        return False
    return any(kernel is None or kernel.serves(platform) for kernel in kernels)


def keys_by_layout(tiler: Tiler) -> dict[Layout, list[int | None]]:
    grouped = defaultdict(list)
    for key, layout in tiler.layouts.items():
        grouped[layout].append(key)
    return {layout: [] for layout in tiler.unkeyed_layouts} | grouped


def _operand(operand: Operand) -> str:
    marks = [mark for mark in ("optional", "dynamic", "value_dependent") if getattr(operand, mark)]
    return operand.name + (f" ({listed(marks)})" if marks else "")


def _attr(attr: Attr) -> str:
    kind = attr.type.__name__ if attr.type.__name__ != "list" else str(attr.type)
    choices = f" in {list(attr.choices)}" if attr.choices else ""
    return f"{attr.name}: {kind}{choices}" + ("" if attr.required else f" = {attr.default!r}")


def _summary(tiler: Tiler) -> dict[str, Any]:
    prototype = tiler.prototype
    return {
        "op": prototype.op,
        "tiler": tiler.name,
        "provider": tiler.provider,
        "archs": tiler.archs and sorted(tiler.archs),
        "families": tiler.families and sorted(tiler.families),
        "priority": tiler.priority,
        "source": tiler.source,
        "kernel": tiler.description is not None,
        "inputs": list(map(_operand, prototype.inputs)),
        "outputs": list(map(_operand, prototype.outputs)),
        "attrs": list(map(_attr, prototype.attrs)),
        "dtypes": prototype.dtypes,
        "layouts": [
            {
                "name": layout.c_type,
                "size": layout.size,
                "keys": keys,
                "fields": [[field.offset, field.c_type, field.c_name] for field in layout.fields],
            }
            for layout, keys in keys_by_layout(tiler).items()
        ],
    }


def _show(summary: dict[str, Any], tiler: Tiler, first: bool) -> None:
    count = len(summary["inputs"])
    described = "described" if summary["kernel"] else "not described"
    rows = {
        "serves": served([tiler]) if tiler.archs or tiler.families else "any platform",
        "priority": tiler.priority,
        "source": tiler.source,
        "kernel": "real" if summary["real_kernel"] else described,
        **{part: listed(summary[part]) for part in ("inputs", "outputs", "attrs")},
        "dtypes": "\n".join(
            f"{', '.join(row[:count])} -> {', '.join(row[count:])}" for row in summary["dtypes"]
        ),
    }
    say(("" if first else "\n") + str(tiler))
    table((), [(f"  {name}", value) for name, value in rows.items() if value != ""])
    for layout in summary["layouts"]:
        keys = listed("any other" if key is None else key for key in layout["keys"])
        use = f", for keys: {keys}" if layout["keys"] else ""
        say(f"  {layout['name']}, {layout['size']} bytes{use}")
        if layout["fields"]:
            table((), [(f"    {offset}", *rest) for offset, *rest in layout["fields"]])


def _figures(platform: optiling.Platform) -> dict[str, Any]:
    return {name: getattr(platform, name) for name in FIGURES}


@click.command(cls=Command)
@click.argument("soc", required=False, shell_complete=complete_soc)
@json_option
def socs(soc: str | None, as_json: bool) -> None:
    """List the built-in SoCs, or show one SoC or .ini file."""
    platforms = [optiling.platform(soc)] if soc else optiling.socs()
    if as_json:
        for platform in platforms:
            print(json.dumps(_figures(platform)))
    elif soc:
        table((), _figures(platforms[0]).items())
    else:
        table(
            ("SoC", "family", "arch", "cube cores", "vector cores", "UB bytes"),
            [
                (p.name, p.short_soc_version, p.npu_arch, p.cube_cores, p.vector_cores, p.ub_bytes)
                for p in platforms
            ],
        )
