"""From a description to its schedule."""

from collections.abc import Callable
from typing import Any

from optiling._describing.places import Statement
from optiling._describing.summary import Summary, TooLong
from optiling.kernel import Launch, Subject
from optiling.schedule import Schedule

MAX_PLAIN_TURNS = 100_000
_COPIES_PER_TURN = 4
_LEFT_OUT = {
    "copies": "which elements are written",
    "phases": "races, and reads of what nobody wrote",
    "values": "the values themselves, in place of their legal range",
}


def read(describe: Callable[[Launch[Any]], None], data: Any, subject: Subject) -> Schedule:
    """Summarises a description, and again with its doubtful loops run plainly, until none is left.

    If that takes too many turns, the schedule says what it leaves unchecked.
    """
    plain: set[Statement] = set()
    indexed: set[str] = set()
    summary = Summary(data, subject, plain, MAX_PLAIN_TURNS)
    summary.follow(describe)
    while summary.doubts:
        if summary.copies_without_doubts() > _COPIES_PER_TURN * MAX_PLAIN_TURNS:
            return _with_doubts(summary)
        plain |= summary.doubts.keys()
        indexed |= _indexed_outputs(summary)
        plainer = Summary(data, subject, plain, MAX_PLAIN_TURNS)
        for output in indexed:  # two of a core's indices may be equal
            plainer.rewritten(output)
        try:
            plainer.follow(describe)
        except TooLong:
            return _with_doubts(summary)
        summary = plainer
    return summary.schedule()


def _indexed_outputs(summary: Summary) -> set[str]:
    regions = {family.region for family in summary.families if family.choices and family.writes}
    return {region.operand for region in regions if region.role == "output"}


def _with_doubts(summary: Summary) -> Schedule:
    reasons = dict(summary.doubts.values())
    too_long = "and there are too many turns to follow one by one"
    return summary.schedule(
        finished="copies" not in reasons,
        phases_known="phases" not in reasons,
        unchecked=[f"{_LEFT_OUT[about]}; {why}, {too_long}" for about, why in reasons.items()],
    )
