"""Doing jobs on all cores, or on a Dask cluster.

Each job gets a new process. So no operator leaves memory or state to the next, and one that kills
its process costs no other.
"""

import functools
import importlib
import os
import pickle
import selectors
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from optiling._checking import extras
from optiling._model.errors import OptilingError, OptilingWarning, PluginError
from optiling._registry.hooks import broken
from optiling._registry.registry import Registry
from optiling._searching.repository.jobs import Job, JobSettings, Verdict
from optiling._searching.repository.sweeping import Sweeper, failed

# The working folder must not come first on the path, as a repository may have a `random/`.
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as own; own.serve()"
_KEPT_OUTPUT_BYTES = 2**16
_WATCH_SECONDS = 0.5


class Done(NamedTuple):
    """A job's `verdicts`, and the end of what it `printed`."""

    verdicts: list[Verdict]
    printed: str = ""


def on_cores(jobs: Sequence[Job], settings: JobSettings, cores: int | None) -> Iterator[Done]:
    """In the order in which they end."""
    import loky  # type: ignore[import-untyped]

    # Unlike an executor's, these threads do not keep a process that is told to end.
    with ThreadPool(min(cores or loky.cpu_count(), len(jobs))) as pool:
        yield from pool.imap_unordered(functools.partial(in_a_process, settings=settings), jobs)


def on_cluster(jobs: Sequence[Job], settings: JobSettings, address: str) -> Iterator[Done]:
    extras.require("dask", "distributed")
    distributed = sys.modules["distributed"]
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise OptilingError(f"cannot use the Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            warnings.warn(f"{address} has no workers yet; waiting", OptilingWarning, 2)
        waiting = {
            client.submit(functools.partial(_on_a_worker, job, settings), pure=False): job
            for job in jobs
        }
        for future in distributed.as_completed(waiting, loop=client.loop):
            job = waiting.pop(future)
            try:
                done = future.result()
            except Exception as error:
                done = Done([_lost(job, settings, broken("the Dask worker", error))])
            future.release()
            yield done


def _on_a_worker(job: Job, settings: JobSettings) -> Done:
    """Dask cannot stop a task whose client has gone. It only marks the task as cancelled."""
    worker = importlib.import_module("distributed").get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return in_a_process(job, settings, lambda: task is None or task.state == "cancelled")


def in_a_process(
    job: Job, settings: JobSettings, is_cancelled: Callable[[], bool] = lambda: False
) -> Done:
    words = [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)]
    with tempfile.TemporaryFile() as output:
        try:
            with subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                cwd=settings.folder,
            ) as child:
                assert child.stdin
                assert child.stdout
                pickle.dump((job, settings), child.stdin)
                child.stdin.flush()
                with selectors.DefaultSelector() as selector:
                    selector.register(child.stdout, selectors.EVENT_READ)
                    while not selector.select(_WATCH_SECONDS):
                        if is_cancelled():
                            child.kill()
                answer = child.stdout.read()
                status = child.wait()
        except OSError as error:
            return Done([_lost(job, settings, broken("starting its process", error))])
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES, 0))
        printed = output.read().decode(errors="replace")
    if status or not answer:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return Done([_lost(job, settings, PluginError(f"the process of its sweep {how}"))], printed)
    return Done(pickle.loads(answer), printed)


def _lost(job: Job, settings: JobSettings, error: OptilingError) -> Verdict:
    return failed(job, settings, job.project, job.op, job.socs, error)


def serve() -> None:
    """The other side of `in_a_process`."""
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    job, settings = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    verdicts: list[Verdict] = []
    with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor(1) as only_here:
        try:
            registry = Registry()
            for source in job.projects:
                registry.register(source)
            for verdict in Sweeper(job, settings, registry, only_here).verdicts():
                verdicts.append(verdict)  # those before an error are kept
        except OptilingError as error:
            verdicts.append(_lost(job, settings, error))
        except Exception as error:  # our own bug, which must not cost the other operators
            traceback.print_exception(error)
            verdicts.append(_lost(job, settings, broken("optiling", error)))
    for message in dict.fromkeys(str(each.message) for each in caught):
        print(f"warning: {message}", file=sys.stderr)
    with answer:
        pickle.dump(verdicts, answer)


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)
