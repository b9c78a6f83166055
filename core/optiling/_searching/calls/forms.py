"""A call as a function of a shape, which is all that the sweep needs to vary it."""

import abc
import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from optiling._model.call import Call
from optiling._model.errors import OutputsNeeded, PluginError, TilingRefused
from optiling._model.prototype import Slot
from optiling._model.shapes import Shape
from optiling._registry.hooks import blaming
from optiling.sampling import _MAX_ELEMENTS, Example, Sampler

Script = tuple[int, ...]


@frozen(kw_only=True)
class Form(abc.ABC):
    """A call that is known or taken to be legal at the shape `plain`, and at these `ranks`."""

    plain: Shape
    ranks: tuple[int, ...]

    @abc.abstractmethod
    def call(self, sampler: Sampler, shape: Shape) -> Example:
        """The call at a shape. Its first choice is the dtypes; zeros after that give the plain."""

    def generate(self, sampler: Sampler) -> Example:
        rank, top = sampler.choice(self.ranks), max(self.ranks)
        limit = max(_MAX_ELEMENTS, math.prod(filter(None, self.plain)))
        return self.call(sampler, sampler.shape(top, top, limit)[top - rank :])

    def script(self, shape: Shape, row: int = 0) -> Script:
        """The choices from which `generate` makes the call at this shape and row of dtypes."""
        top = max(self.ranks)
        unused = [1] * (top - len(shape))
        return (self.ranks.index(len(shape)), top, *reversed(shape), *unused, row)


def inferred_outputs(
    sampler: Sampler, inputs: Sequence[Any], attrs: Mapping[str, Any] | None
) -> list[Slot] | None:
    """Each output as inferred, or `None` where it is not; `None` for all if inference fails."""
    outputs: list[Slot] = [None] * len(sampler.prototype.outputs)
    try:
        with blaming("the prototype"), contextlib.suppress(OutputsNeeded):
            call = Call(sampler.prototype, inputs, None, attrs, sampler.platform)
            for at in range(len(outputs)):
                with contextlib.suppress(OutputsNeeded):
                    outputs[at] = call._inferred_output(at)
    except (TilingRefused, PluginError):
        return None
    return outputs
