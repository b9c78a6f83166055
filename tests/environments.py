"""Virtual environments for the tests that really install things."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import venv

import pytest

from support import ROOT

HAS_PYASC = sys.platform == "linux" and sys.version_info < (3, 13)


def copy_checkout(folder):
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "venv")
    return shutil.copytree(ROOT, folder, ignore=litter)


def require_pyasc():
    if not HAS_PYASC:
        pytest.skip("pyasc has wheels only for Linux, up to Python 3.12")


class Environment:
    """A new environment: empty or, with `inherit`, on top of the one that runs the tests."""

    def __init__(self, folder, inherit=False):
        self.home = folder / "work"
        self.home.mkdir(parents=True)
        venv.create(folder / "env", symlinks=True)
        scripts = folder / "env" / "bin"
        ours = ("PYTEST", "PYTHONPATH", "PYTHONUNBUFFERED")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        self.variables["PATH"] = f"{scripts}{os.pathsep}{os.environ['PATH']}"
        self.variables["PIP_COMPILE"] = "0"  # most of what is installed is never imported
        # For a mere warning, pip would read the requirements of all that is inherited.
        self.variables["PIP_NO_WARN_CONFLICTS"] = "0"  # which, to pip, turns the option on
        self.site = folder / "env/lib/python{}.{}/site-packages".format(*sys.version_info)
        python = shlex.quote(str(scripts / "python"))
        if inherit:
            lines = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
            (self.site / "zz_inherited.pth").write_text("".join(lines))
            commands = {name: f"python -m {name}" for name in ("pip", "pytest", "optiling")}
        else:  # to install a pip of its own would take seconds
            commands = {"pip": f"{shlex.quote(sys.executable)} -m pip --python {python}"}
        for name, command in commands.items():
            (scripts / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (scripts / name).chmod(0o755)

    def run(self, command, status=0, cwd=None):
        """What a shell command prints on both streams. It must end with `status`, if given."""
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=cwd or self.home,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert status in (None, done.returncode), done.stdout
        return done.stdout
