"""The figures of one broadcast kernel."""

from collections.abc import Mapping

from attrs import field, frozen

from optiling.strategies._family import DTypes


@frozen(kw_only=True)
class Variant:
    """The kernel for these `dtypes`, where the attributes have the values in `when`.

    `widest_bytes` and `narrowest_bytes` count every type in the computation, casts and masks too.
    It takes `buffers` buffers, and leaves `extra_buffers` and `reserved_bytes` to library calls.
    The tiler also keeps room for `unused_buffers`, which nothing takes.
    `key_high` is the tiling key from bit 16 up. With `spread`, tiles shrink to occupy more cores.
    """

    dtypes: DTypes = field(kw_only=False)
    widest_bytes: int
    narrowest_bytes: int
    buffers: int
    extra_buffers: int = 0
    unused_buffers: int = 0
    reserved_bytes: int = 0
    key_high: int = 0
    spread: bool = False
    when: Mapping[str, object] = field(factory=dict)

    @property
    def budgeted_buffers(self) -> int:
        """How many buffers the tiler divides the UB into."""
        return self.buffers + self.extra_buffers + self.unused_buffers
