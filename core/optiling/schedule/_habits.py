"""How severe the usual habits of real kernels are. A trace cannot state its intent."""

from typing import NamedTuple

from optiling.schedule._findings import Severity
from optiling.schedule._schedule import Schedule


class Habits(NamedTuple):
    """What the finding on each habit is lowered to. With `None`, it has its rule's severity."""

    barrier_without_batch: Severity | None = None
    many_buffers_at_a_position: Severity | None = None
    buffers_in_the_scratch: Severity | None = None
    filling_the_last_block: Severity | None = None
    reading_unwritten: Severity | None = None
    reading_a_neighbours_block: Severity | None = None


_IN_A_DESCRIPTION = Habits()
_IN_A_TRACE = Habits(
    # The hang takes a second stream with such a kernel, and many real ones run alone.
    barrier_without_batch="warning",
    # A trace cannot tell whether these two limits, which only the documentation gives, do harm.
    many_buffers_at_a_position="warning",
    buffers_in_the_scratch="warning",
    # Allocators round a tensor up to whole blocks.
    filling_the_last_block="note",
    # Kernels read whole slots and tables, of which they use a part.
    reading_unwritten="warning",
    # A block copy may take in a little of what another core writes, and not use it.
    reading_a_neighbours_block="warning",
)


def habits_of(schedule: Schedule) -> Habits:
    return _IN_A_TRACE if schedule.traced else _IN_A_DESCRIPTION
