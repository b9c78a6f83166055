"""The parts of an elementwise operator's declaration."""

from collections.abc import Callable, Hashable

from attrs import field, frozen

from optiling._model.call import Call
from optiling._model.records import float32
from optiling.strategies._family import DTypes


@frozen
class Variant:
    """The kernel that is built under `key` for these `dtypes`, where `select` gives `when`.

    The tiler budgets `buffers` buffers of `buffer_bits` for each element. `min_bits` is the
    narrowest type in the computation, intermediates included. `kernel_bits` is what the kernel
    really takes for each element, where that is less than the budget.
    """

    dtypes: DTypes
    key: int = field(kw_only=True)
    min_bits: int = field(kw_only=True)
    buffers: int = field(kw_only=True)
    buffer_bits: int = field(kw_only=True)
    when: Hashable = field(default=None, kw_only=True)
    kernel_bits: int | None = field(default=None, kw_only=True)


@frozen
class Extra:
    """A field after the common ones. `value` is an attribute's name, or a function of the call."""

    c_name: str
    value: str | Callable[[Call], float]
    type: object = float32

    def value_in(self, call: Call) -> float:
        """The field's value in a call."""
        return call.attrs[self.value] if isinstance(self.value, str) else self.value(call)  # type: ignore[no-any-return]
