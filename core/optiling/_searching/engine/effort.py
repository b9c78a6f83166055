"""How much of each kind of work a search does."""

from typing import NamedTuple


class Effort(NamedTuple):
    """A limit of `None` is no limit."""

    cases: int
    cases_per_task: int
    plain_cases_per_task: int
    # For each boundary: a pair of keys, or a step such as the block dim.
    bisections: int
    cases_per_climb: int
    # The pairs of a pattern and a row of dtypes that get all listed sizes, and a huge one.
    listed_calls: int
    huge_calls: int
    # The size of random cases, and of their neighbours and the listed ones.
    random_elements: int | None
    most_elements: int | None
    # The cases that only the tiler sees, in search of other keys.
    scouted_cases: int


USUAL = Effort(
    cases=500,
    cases_per_task=25,
    plain_cases_per_task=25,
    bisections=4,
    cases_per_climb=11,
    listed_calls=32,
    huge_calls=32,
    random_elements=None,
    most_elements=None,
    scouted_cases=0,
)
# Where a real kernel runs, each dtype costs a build and each element time.
FRUGAL = Effort(
    cases=40,
    cases_per_task=10,
    plain_cases_per_task=1,
    bisections=1,
    cases_per_climb=10,
    listed_calls=10,
    huge_calls=2,
    random_elements=2**18,
    most_elements=2**22,
    scouted_cases=300,
)
