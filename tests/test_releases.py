"""A program that was written against a release keeps working."""

import json

import pytest

import public_surface
from support import ROOT

RELEASES = sorted(ROOT.glob("tests/released/*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text("utf-8"))


def breaks(then, now):
    """How a call that fits the parameters `then` could fail, or mean another thing, `now`."""
    current = {name: (at, kind, default) for at, (name, kind, default) in enumerate(now)}
    for at, (name, kind, default) in enumerate(then):
        if name not in current:
            yield f"{name} is gone"
            continue
        new_at, new_kind, new_default = current.pop(name)
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD") or ("POS" in kind and new_at != at):
            yield f"{name} has moved"
        if default is not False and new_default != default:
            yield f"the default of {name} has changed"
    for name, (_, kind, default) in current.items():
        if default is False and not kind.startswith("VAR"):
            yield f"{name} is new and required"


def test_names_and_signatures(release):
    names = public_surface.names()
    assert not release["names"].keys() - names.keys()
    broken = {
        name: list(breaks(then, names[name])) for name, then in release["names"].items() if then
    }
    # It is `None` now, which still means 500 for all but a real kernel, which came later.
    assert broken.pop("optiling.sweep") in ([], ["the default of cases has changed"])
    assert not {name: found for name, found in broken.items() if found}


def test_commands_and_options(release):
    commands = public_surface.commands()
    for name, then in release["commands"].items():
        now = commands.pop(name)
        assert now["flag"] == then["flag"], name
        assert now["required"] <= then["required"], name
        assert now["repeats"] >= then["repeats"], name
    released = {name.split()[0] for name in release["commands"]}
    assert not [n for n, now in commands.items() if now["required"] and n.split()[0] in released]
