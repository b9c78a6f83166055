"""What a description states outside its loops: operands, workspace, buffers and waivers."""

from collections.abc import Callable
from typing import Any

from optiling._describing.places import LoopFrame, calling_frame, locate, site_of
from optiling._model.call import Call
from optiling._model.dtypes import DType
from optiling._model.errors import PluginError, TilingRefused, brief
from optiling._model.integers import BLOCK_BYTES, align_up
from optiling.kernel import Buffer, Launch, Subject
from optiling.kernel._index import Point
from optiling.kernel._steps import integer
from optiling.schedule import Allocation, Region, Site, Waiver, regions_of
from optiling.schedule._family import place_name
from optiling.schedule._findings import Finding

_POSITIONS = (None, "VECIN", "VECOUT", "VECCALC")


class Declarations(Launch[Any]):
    """Keeps what a description declares."""

    def __init__(self, data: Any, subject: Subject) -> None:
        self.subject, tiling, call = subject, subject.tiling, subject.call
        super().__init__(data, tiling.tiling_key, tiling.block_dim, subject.platform.npu_arch)
        self._frames: list[LoopFrame] = []
        self.findings: list[Finding] = []
        self.waivers: list[Waiver] = []
        self.buffers: list[Allocation] = []
        self.stage = 0
        self.needs_own_cores = self.has_simt = self.is_direct = False
        self.unit: int | None = None
        # By role and name, with all the tensors of a dynamic operand.
        self.regions: dict[tuple[str, str], list[Region]] = {
            **{("input", operand.name): [] for operand in call.prototype.inputs},
            **{("output", operand.name): [] for operand in call.prototype.outputs},
        }
        self.used: set[tuple[str, str]] = set()
        for region in regions_of(call):
            self.regions[region.role, region.operand].append(region)
        for operand in call.prototype.outputs:
            inputs = self.regions.get(("input", operand.name))
            if inputs and _sizes(inputs) == _sizes(self.regions["output", operand.name]):
                self.in_place(operand.name, operand.name)

    def in_role(self, role: str) -> list[Region]:
        return [each for group in self.regions.values() for each in group if each.role == role]

    def dtype(self, operand: str) -> DType:
        regions = self.regions[self._key(operand, ("input", "output"))]
        if not regions:
            raise PluginError(f"{operand} is absent, so it has no dtype; ask has() first")
        return regions[0].dtype

    def has(self, operand: str) -> bool:
        return bool(self.regions[self._key(operand, ("input", "output"))])

    def buffer(
        self, name: str, nbytes: int, copies: int = 1, *, position: str | None = None
    ) -> Buffer:
        if self._frames:
            raise PluginError(f"the buffer {name!r} is allocated inside a loop")
        nbytes = integer(nbytes, f"the size of the buffer {name!r}")
        copies = integer(copies, f"the number of copies of {name!r}")
        if copies < 1:
            raise PluginError(f"the buffer {name!r} has {copies} copies; accepted: 1 or more")
        if position not in _POSITIONS:
            raise PluginError(f"position is {brief(position)}; accepted: VECIN, VECOUT, VECCALC")
        if nbytes < 0:
            self._find("ub-overflow", f"the buffer {name!r} asks for {nbytes} bytes")
        buffer = Buffer(name, align_up(max(nbytes, 0), BLOCK_BYTES), copies)
        site = site_of(calling_frame())
        buffer._allocation = Allocation(
            name, buffer.nbytes, copies, None, position, self.stage, site
        )
        self.buffers.append(buffer._allocation)
        return buffer

    def reset(self) -> None:
        if self._frames:
            raise PluginError("reset() stands inside a loop; end the loop, and start another")
        self.stage += 1

    def workspace(self, name: str, elements: int, dtype: str = "uint8") -> None:
        elements = integer(elements, f"the size of the workspace region {name!r}")
        if any((role, name) in self.regions for role in ("input", "output", "workspace")):
            raise PluginError(f"the workspace region {name!r} has a name that is already taken")
        if elements < 0:
            self._find("integer-wrap", f"the workspace region {name!r} has {elements} elements")
        region = Region(name, "workspace", max(elements, 0), parse_dtype(dtype))
        self.regions["workspace", name] = [region]

    def direct_launch(self) -> None:
        self.is_direct = True

    def in_place(self, output: str, input: str) -> None:
        inputs = self.regions[self._key(input, ("input",))]
        self._change(output, ("output",))
        outputs = self.regions["output", output]
        if outputs and _sizes(inputs) != _sizes(outputs):
            raise PluginError(f"{output} cannot be in place of {input}, whose size differs")
        outputs[:] = [a._replace(in_place_of=b.name) for a, b in zip(outputs, inputs, strict=False)]

    def overwritten(self, input: str) -> None:
        inputs = self.regions[self._key(input, ("input",))]
        if ("output", input) in self.regions:
            raise PluginError(f"{input} is an output already; overwritten() is for a mere input")
        self.regions["output", input] = [each._replace(role="output") for each in inputs]
        self.in_place(input, input)

    def partly_written(self, output: str, *, unless: Callable[[Call], bool] | None = None) -> None:
        self._change(output, ("output",), partial=not (unless and unless(self.subject.call)))

    def initialised(self, name: str) -> None:
        self._change(name, ("output", "workspace"), initialised=True)

    def rewritten(self, output: str) -> None:
        self._change(output, ("output",), rewritten=True)

    def unused(self, input: str) -> None:
        self._change(input, ("input",), required=False)

    def simt(self) -> None:
        self.has_simt = True

    def waive(self, rule: str, reason: str, tensor: str | None = None) -> None:
        self.waivers.append(Waiver(rule, reason, tensor))

    def one_block_per_core(self) -> None:
        self.needs_own_cores = True

    def whole_units(self, elements: int) -> None:
        self.unit = integer(elements, "the unit of whole_units")
        if self.unit < 1:
            raise PluginError(f"the unit of whole_units is {elements}; accepted: 1 or more")

    def unchecked(self, what: str) -> None:
        self.findings.append(Finding("unchecked", f"not described, so not checked: {what}"))

    def expect(self, what: str, stated: object, actual: Callable[[Call], object] | object) -> None:
        needed = actual(self.subject.call) if callable(actual) else actual
        if stated != needed:
            message = f"{what} is {brief(stated)}, but this call needs {brief(needed)}"
            self._find("operand-mismatch", message)

    def _find(
        self,
        rule: str,
        message: str,
        point: Point | None = None,
        tensor: str | None = None,
        site: Site | None = None,
    ) -> None:
        core, tile = locate(self._frames, point or {})
        where = "" if core is None else f"{place_name(core, tile)}: "
        site = site or site_of(calling_frame())
        self.findings.append(Finding(rule, where + message, core, tile, tensor, site=site))

    def _key(self, name: str, roles: tuple[str, ...]) -> tuple[str, str]:
        for role in roles:
            if (role, name) in self.regions:
                return role, name
        raise PluginError(f"there is no {' or '.join(roles)} named {name!r}")

    def _change(self, name: str, roles: tuple[str, ...], **changes: Any) -> None:
        key = self._key(name, roles)
        if key in self.used:
            raise PluginError(f"say what kind of {key[0]} {name} is before its first copy")
        self.regions[key] = [region._replace(**changes) for region in self.regions[key]]


def _sizes(regions: list[Region]) -> list[int | None]:
    return [region.nbytes for region in regions]


def parse_dtype(name: str) -> DType:
    """A dtype that the description names, so that a wrong one is not the caller's mistake."""
    try:
        return DType.parse(name)
    except TilingRefused as error:
        raise PluginError(str(error)) from None
