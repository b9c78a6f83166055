"""One run of a kernel's program, in a process of its own."""

import os
import selectors
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from optiling import PluginError


class Died(Exception):
    """The process ended with no record."""


class Stalled(Died):
    """The clock ended it. That is no fault, as the machine may only have been busy."""

    def __str__(self) -> str:
        return "the kernel was stopped by the clock, so nothing of it is checked"


def debugger() -> list[str]:
    """The words of a command that each run goes through, such as `gdb --args`."""
    return shlex.split(os.environ.get("OPTILING_DEBUGGER", ""))


def answer(program: Path, request: bytes, files: Sequence[int], wall_seconds: float) -> bytes:
    """The record. The program inherits the descriptors `files`."""
    prefix = debugger()
    silenced = None if prefix else subprocess.DEVNULL
    with _small_file() as asked, _small_file() as record:
        asked.write(request)
        asked.flush()
        ours = asked.fileno(), record.fileno()
        try:
            with subprocess.Popen(
                [*prefix, program, *(f"/proc/self/fd/{each}" for each in ours)],
                bufsize=0,
                stdin=silenced,
                stdout=silenced and subprocess.PIPE,
                stderr=silenced,
                pass_fds=(*ours, *files),
            ) as process:
                try:
                    if process.stdout:
                        _drain(process.stdout, wall_seconds)
                    process.wait()
                finally:
                    process.kill()
        except OSError as error:
            runner = prefix[0] if prefix else program
            raise PluginError(f"cannot run the kernel, {runner}: {error.strerror}") from None
        if text := record.read():
            return text
    cause = signal.strsignal(-process.returncode) if process.returncode < 0 else "it calls exit"
    raise Died(f"the kernel dies: {'the debugger has ended it' if prefix else cause}")


def _small_file() -> IO[bytes]:
    """In memory if this Python can. To close a file on a disk may take as long as a usual run."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("optiling"), "w+b")
    return tempfile.TemporaryFile()


def _drain(pipe: IO[bytes], seconds: float) -> None:
    """Waits for the pipe's end. `communicate` with a limit would then sleep a millisecond more."""
    deadline = time.monotonic() + seconds
    with selectors.PollSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while time.monotonic() < deadline and selector.select(deadline - time.monotonic()):
            if not pipe.read(2**16):
                return
    raise Stalled
