"""Prints how long each tiling takes."""

import sys
import time
from collections.abc import Generator

from optiling import Tiling, TilingContext, hookimpl


@hookimpl(wrapper=True)
def tiling(context: TilingContext[object]) -> Generator[None, Tiling, Tiling]:
    started = time.perf_counter()
    try:
        return (yield)
    finally:  # also where the tiler declines or refuses
        micros = (time.perf_counter() - started) * 1e6
        print(f"{context.op} ({context.tiler}): {micros:.0f} us", file=sys.stderr)
