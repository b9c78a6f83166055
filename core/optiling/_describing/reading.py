"""From a description to its schedule."""

from collections.abc import Callable, Iterator
from typing import Any

from optiling._describing.places import Frame
from optiling._describing.recording import Recorder
from optiling._describing.summary import Summary
from optiling._describing.walk import Walk
from optiling.kernel import Launch, Subject
from optiling.schedule import Schedule

MAX_PLAIN_COPIES = 100_000
_LEFT_OUT = {
    "copies": "which elements are written",
    "phases": "races, and reads of what nobody wrote",
    "values": "the values themselves, in place of their legal range",
}


class _TooLong(BaseException):
    """Not an `Exception`, so that no handler of a description's can catch it."""


class _Plain(Walk, Recorder):
    """Records every copy by itself."""

    turns_left = 2 * MAX_PLAIN_COPIES

    def _enter(self, frame: Frame, cores: range | None = None) -> Iterator[None]:
        self.turns_left -= 1
        if self.turns_left < 0:
            raise _TooLong
        return super()._enter(frame, cores)


def read(describe: Callable[[Launch[Any]], None], data: Any, subject: Subject) -> Schedule:
    """The summary if that is exact. Else the plain reading or, if too long, what is left to say."""
    summary = Summary(data, subject)
    summary.follow(describe)
    doubts = summary.doubts
    if not doubts:
        return summary.schedule()
    if sum(family.copies for family in summary.families) <= MAX_PLAIN_COPIES:
        plain = _Plain(data, subject)
        # Two of a core's indices may be equal, and then it writes one place twice.
        for region in {f.region for f in summary.families if f.choices and f.writes}:
            if region.role == "output":
                plain.rewritten(region.name.partition("[")[0])
        try:
            plain.follow(describe)
        except _TooLong:
            pass
        else:
            return plain.schedule()
    too_long = "and there are too many tiles to follow one by one"
    return summary.schedule(
        finished="copies" not in doubts,
        phases_known="phases" not in doubts,
        unchecked=[f"{_LEFT_OUT[doubt]}; {why}, {too_long}" for doubt, why in doubts.items()],
    )
