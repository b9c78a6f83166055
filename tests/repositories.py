"""A loader of folders that have a `tiler.py`, so that a repository's tests need no compiler."""

import runpy
import subprocess

from optiling import hookimpl
from optiling.loading import BuildFailed, FoundOperator

TILER = """
import os
from optiling import Prototype, Tiling, impl_op_optiling, int64, tiling_data
from optiling.sampling import Example

@tiling_data
class Count:
    elements: int64

def tile(context):
    n = context.input(0).elements
    {tiling}
    return Tiling(Count(n), 0, 1)

def describe(launch):
    n = launch.data.elements
    for _ in launch.cores():
        x = launch.read("x", 0, n, None)
        launch.write("y", 0, n, None, x)
        {kernel}

def generate(sampler):
    return Example([{{"shape": [sampler.extent(0, 64)], "dtype": "float32"}}])

prototype = Prototype("{op}", inputs=["x"], outputs=["y"], dtypes=["float32"])
tiler = impl_op_optiling(prototype).tiling(tile).layout(Count).kernel(describe).cases(generate)
{last}
"""
OVERRUN = 'launch.read("x", 0, n + 8 * (n > 0), None)'


@hookimpl
def find_operators(source):
    return [
        FoundOperator(
            file.parent,
            file.parent.name.title(),
            file=file,
            skipped="it has no operator" if "# defines nothing" in file.read_text() else None,
            families={"ascend950"} if "# only 950" in file.read_text() else None,
            depends_on=lambda files, own=file.parent: [
                each for each in files if each.is_relative_to(own) or each.name == "shared.h"
            ],
        )
        for file in source.path.rglob("tiler.py")
    ]


@hookimpl(tryfirst=True)
def load_source(source, platform):
    file = source.path / "tiler.py"
    if not file.exists():
        return None
    if f"# no build for {platform.npu_arch}" in file.read_text():
        raise BuildFailed(f"{file}:3:1: error: expected ';'")
    return [runpy.run_path(str(file))["tiler"]]


def distribution(folder):
    """With this on their path, other processes find the loader too."""
    info = folder / "repositories-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: repositories\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[optiling.loaders]\nfolders = repositories\n")
    return folder


def enter(folder, monkeypatch):
    """Makes an empty repository the working folder."""
    monkeypatch.syspath_prepend(distribution(folder / "site"))
    monkeypatch.setenv("OPTILING_BLOCK", "ascendc")
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)  # operators are swept side by side
    (folder / "repo").mkdir()
    monkeypatch.chdir(folder / "repo")
    return folder / "repo"


def operator(folder, kernel="pass", tiling="pass", last=""):
    folder.mkdir(parents=True, exist_ok=True)
    text = TILER.format(op=folder.name.title(), kernel=kernel, tiling=tiling, last=last)
    (folder / "tiler.py").write_text(text, "utf-8")
    return folder / "tiler.py"


def git(folder, *words):
    who = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    subprocess.run(["git", "-C", folder, *who, *words], check=True, capture_output=True)


def commit(folder):
    for words in (["init"], ["add", "-A"], ["commit", "-m", "all", "--allow-empty"]):
        git(folder, *words)
