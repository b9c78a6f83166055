"""Running the tasks of a search here, on all cores, or on the caller's executor."""

import concurrent.futures
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Result = TypeVar("_Result")
# Starting the processes takes about this long, so less work than this is done sooner in place.
_START_SECONDS = 1.0


class Workers:
    """Runs tasks in order. With no `executor` it starts processes if it `may_spread` and it pays.

    A task's result depends on its arguments alone, so where it runs never shows in a report.
    """

    def __init__(self, executor: concurrent.futures.Executor | None, may_spread: bool) -> None:
        self._executor, self._may_spread = executor, may_spread
        self._own: Any = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._own:
            self._own.shutdown(kill_workers=error is not None)

    def map(
        self, task: Callable[..., _Result], calls: Sequence[tuple[Any, ...]]
    ) -> Iterator[_Result]:
        done, start = 0, time.monotonic()
        while done < len(calls) and self._executor is None:
            yield task(*calls[done])
            done += 1
            spent, left = time.monotonic() - start, len(calls) - done
            if self._may_spread and left > 1 and spent / done * left > 2 * _START_SECONDS:
                self._spread()
        if self._executor is not None:
            futures = [self._executor.submit(task, *call) for call in calls[done:]]
            try:
                for future in futures:
                    yield future.result()
            finally:
                for future in futures:
                    future.cancel()

    def _spread(self) -> None:
        # Unlike multiprocessing, loky neither forks nor runs the caller's script again.
        import loky  # type: ignore[import-untyped]

        self._may_spread = False
        if (cores := loky.cpu_count()) > 1:
            self._executor = self._own = loky.ProcessPoolExecutor(cores)
