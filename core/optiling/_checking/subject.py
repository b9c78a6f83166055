"""What is checked: a tiling, with its call, its platform and its kernel."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from optiling import kernel as kernels
from optiling._model import socs
from optiling._model.call import Call
from optiling._model.errors import OutputsNeeded, TilingRefused, brief
from optiling._model.platform import Platform
from optiling._model.prototype import as_list
from optiling._model.result import Tiling
from optiling._registry.hooks import blaming
from optiling._registry.ranking import siblings
from optiling._registry.registry import Registry, default_registry
from optiling._registry.tiler import Tiler
from optiling.schedule import Schedule, Waiver, judge
from optiling.schedule._report import Report


class CheckSubject(NamedTuple):
    """A tiling, with all that it is judged against. `values` are the inputs as they were given.

    `retile` gives the tiling of the same call on another chip. `timed` asks for an estimate.
    """

    tiling: Tiling
    tiler: Tiler
    call: Call
    platform: Platform
    kernel: kernels.Kernel | None
    values: Sequence[Any] = ()
    retile: Callable[[Platform], Tiling] | None = None
    timed: bool = False

    @property
    def kernel_is_own(self) -> bool:
        kernel, tiler = self.kernel, self.tiler
        if kernel is None or kernel is tiler.own_kernel:
            return True
        return tiler.from_path and kernel.provider == tiler.provider

    @property
    def describer(self) -> str:
        """Who is to blame if the kernel's Python code fails."""
        if self.kernel is self.tiler.own_kernel:
            return f"the kernel description of {self.tiler}"
        return str(self.kernel)

    def launch(self) -> kernels.Subject:
        """The launch as the kernel sees it, with the call under the kernel's own prototype."""
        call, prototype = self.call, self.kernel and self.kernel.prototype
        if prototype and prototype is not call.prototype:
            names = [attr.name for attr in prototype.attrs]
            attrs = {name: value for name, value in call.attrs.items() if name in names}
            for name, (theirs, value) in zip(names, call.attrs.items(), strict=False):
                if theirs not in names:
                    attrs.setdefault(name, value)
            try:
                outputs = call.outputs
            except OutputsNeeded:
                outputs = None
            try:
                with blaming(f"the prototype of {self.kernel}"):
                    call = Call(prototype, call.inputs, outputs, attrs, self.platform)
            except TilingRefused as error:
                raise TilingRefused(f"{self.kernel} cannot take this call: {error}") from None
        tiling, tiler = self.tiling, self.tiler
        if not (self.kernel and self.kernel.trace):
            return kernels.Subject(tiling, call, self.platform, self.values)
        declared = tiler.layout_for(tiling.tiling_key)
        layouts = filter(None, (declared, *tiler.layouts.values(), *tiler.unkeyed_layouts))
        distinct = tuple(dict.fromkeys(layouts))
        return kernels.Subject(tiling, call, self.platform, self.values, distinct, self.timed)

    def waivers(self) -> Sequence[Waiver]:
        """The kernel's waivers that hold for this call."""
        waivers = self.kernel.waivers if self.kernel else ()
        if not any(waiver.attrs for waiver in waivers):
            return waivers
        call = self.launch().call
        return [each for waiver in waivers if (each := waiver.for_call(call))]

    def verdict(self, schedule: Schedule) -> Report:
        """The report on a schedule that a run of the kernel gave."""
        waivers, tiler = self.waivers(), self.tiler.name
        return judge(schedule, self.tiling, self.platform, waivers=waivers, tiler=tiler)

    def data(self) -> Any:
        """The tiling's record, as a described kernel reads it."""
        layout = self.kernel and self.kernel.layout_for(self.tiling.tiling_key)
        assert layout
        return layout.unpack(self.tiling.tiling_data)


def subject_of(
    op: str,
    inputs: Sequence[Any],
    outputs: Sequence[Any] | None,
    attrs: Mapping[str, Any] | None,
    soc: socs.Soc,
    tiler: str | None,
    result: Tiling | None,
    registry: Registry | None,
) -> CheckSubject:
    registry = registry or default_registry
    inputs, outputs = as_list(inputs), as_list(outputs)
    call: Call
    if result is None:
        operator = registry.load(op, soc=soc, tiler=tiler)
        result, owner, call, _ = operator.explain(inputs, outputs, attrs)
        platform = operator.platform
    else:
        platform = socs.platform(soc)
        tilers = registry.tilers(op, soc=platform, tiler=tiler)
        try:
            owner = _owner(result, tilers)
            with blaming(f"the prototype of {owner}"):
                call = Call(owner.prototype, inputs, outputs, attrs, platform)
        except TilingRefused as error:
            raise TilingRefused(f"{tilers[0].prototype.op}: {error}") from None
    kernel = registry.kernel_for(owner, platform, result.tiling_key)
    values = inputs if isinstance(inputs, Sequence) else ()

    def retile(chip: Platform) -> Tiling:
        return registry.load(op, soc=chip, tiler=owner.name).explain(inputs, outputs, attrs).tiling

    return CheckSubject(result, owner, call, platform, kernel, values, retile)


def _owner(result: Tiling, tilers: Sequence[Tiler]) -> Tiler:
    """The tiler that a result from elsewhere stands in for."""
    if not isinstance(result, Tiling):
        raise TilingRefused(f"result is {brief(result)}; accepted: an optiling.Tiling")
    # The key tells sibling kernels apart, but never leads to another architecture's.
    candidates = siblings(tilers)
    described = [tiler for tiler in candidates if tiler.own_kernel] or candidates
    key = result.tiling_key
    owners = (each for each in described if each.own_kernel and each.own_kernel.layout_for(key))
    return next(owners, described[0])
