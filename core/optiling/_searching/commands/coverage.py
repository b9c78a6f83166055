"""How much of a real kernel's source a sweep has run."""

import itertools
from collections.abc import Set

from attrs import frozen

from optiling.schedule import Site

_SHOWN_RANGES = 24


@frozen
class LineRange:
    """The lines of a `file` from `first` to `last`, both included."""

    file: str
    first: int
    last: int


@frozen
class Coverage:
    """Of the kernel's `lines` that have code, so many were `reached`. The others are `unreached`.

    Lines count in the project's own sources, and in the builds that were launched.
    """

    reached: int
    lines: int
    unreached: tuple[LineRange, ...] = ()

    def __str__(self) -> str:
        return f"reached {100 * self.reached // self.lines}% of the kernel's {self.lines} lines"

    def unreached_text(self) -> str:
        """The longest ranges, by file."""
        longest = sorted(self.unreached, key=lambda each: each.first - each.last)[:_SHOWN_RANGES]
        shown = (each for each in self.unreached if each in longest)
        parts = [
            f"{file}:{', '.join(map(_numbers, ranges))}"
            for file, ranges in itertools.groupby(shown, lambda each: each.file)
        ]
        if more := len(self.unreached) - len(longest):
            parts.append(f"and {more} more, which --json lists")
        return "; ".join(parts)


def coverage_of(lines: Set[Site], reached: Set[Site]) -> Coverage | None:
    """A range runs on over lines with no code. There is no coverage without a real kernel."""
    ranges = []
    for (file, ran), group in itertools.groupby(sorted(lines), lambda s: (s.file, s in reached)):
        sites = list(group)
        if not ran:
            ranges.append(LineRange(file, sites[0].line, sites[-1].line))
    return Coverage(len(lines & reached), len(lines), tuple(ranges)) if lines else None


def _numbers(lines: LineRange) -> str:
    return str(lines.first) if lines.first == lines.last else f"{lines.first}-{lines.last}"
