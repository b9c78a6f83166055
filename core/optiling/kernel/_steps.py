"""A loop of equal steps with a shorter last one."""

import operator
from typing import Any, NamedTuple

from attrs import Factory, field, frozen

from optiling._model.errors import OptilingError, PluginError, brief
from optiling.kernel._index import Affine, Index


class KernelHalts(OptilingError):
    """The kernel cannot be followed any further. The checker makes a finding of it."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


def integer(value: Any, what: str) -> int:
    """A description's figure as an `int`. A float has most likely come from `/` for `//`."""
    if type(value) is int:
        return value
    if isinstance(value, Affine):
        raise PluginError(f"{what} depends on a loop's index; accepted: the same for every turn")
    try:
        return operator.index(value)
    except TypeError:
        raise PluginError(f"{what} is {brief(value)}; accepted: an integer") from None


class Step(NamedTuple):
    """One turn of a loop: its `number` from 0, where it starts, and its length."""

    number: Index
    start: Index
    length: int


@frozen
class Steps:
    """`count` steps that lie `size` apart. Each is `size` long, but the last is `last` long.

    `Steps()` has no end. It serves as the outermost axis of `deal` where the tiling data does not
    say how many rows or batches there are.
    """

    count: int = 0
    size: int = 1
    last: int = field(default=Factory(lambda self: self.size, takes_self=True))

    def __attrs_post_init__(self) -> None:
        for figure in (self.count, self.size, self.last):
            integer(figure, "a figure of a loop")

    @classmethod
    def with_rest(cls, full: int, size: int, rest: int) -> "Steps":
        """`full` steps of `size`, then one of `rest` unless that is 0."""
        return cls(full + 1, size, rest) if rest else cls(full, size)

    def at(self, number: int) -> Step:
        """The step with this number."""
        return Step(
            number, number * self.size, self.last if number == self.count - 1 else self.size
        )


def cut(total: int, size: int) -> Steps:
    """The steps of `size` that cover `total`. A size that is not positive makes no progress."""
    total, size = integer(total, "the total to cut"), integer(size, "the size of a step")
    if size <= 0:
        raise KernelHalts("no-progress", f"a loop over {total} elements advances by {size}")
    return Steps(max(-(-total // size), 0), size, (total - 1) % size + 1)
