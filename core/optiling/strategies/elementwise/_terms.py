"""The parts of an elementwise operator's declaration."""

from collections.abc import Hashable

from attrs import field, frozen

from optiling._model.records import float32
from optiling.strategies._family import DTypes


@frozen
class Variant:
    """The kernel that is built under `key` for these `dtypes`, where `choose` gives `when`.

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
    """A field after the common ones. `source` names an attribute, or a value from `choose`."""

    c_name: str
    source: str
    type: object = float32
