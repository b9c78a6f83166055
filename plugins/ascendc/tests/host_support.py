"""The tests' C++ projects, and short ways to load and change them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from optiling import Registry, Tensor
from optiling.loading import Source

PROJECTS = Path(__file__).with_name("projects")
B1, PR = "Ascend910B1", "Ascend950PR_9589"
MATRIX = Tensor((1000, 333), "float16")


def registry_of(path, **options):
    registry = Registry(discover=False)
    registry.register(Source(PROJECTS / path, **options))
    return registry


def copy_of(name, folder):
    return shutil.copytree(PROJECTS / name, folder / name)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def replace(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def line_of(path, text):
    lines = path.read_text("utf-8").splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(text))
    return number


def process(*words):
    """A command in a process of its own, whose output C++ could spoil."""
    words = [sys.executable, "-m", "optiling", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True)


def command(*words):
    """The JSON lines of a command."""
    return [json.loads(line) for line in process(*words, "--json").stdout.splitlines()]
