"""Which cores a kernel is launched on, and the refusal of one that needs what is not modelled."""

from typing import NamedTuple

from optiling import TilingRefused
from optiling.loading import BuildFailed, Unsupported
from optiling_ascendc import gaps, syntax
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.kernel.names import CUBE_ARCH, NEWER_ARCH
from optiling_ascendc.kernel.scan import GlobalFunction, Preprocessed

# By the numbers of the ASCENDC_TPL_ macros.
_TEMPLATE_CODES: dict[int | None, str] = {
    0: "AIV_ONLY",
    1: "AIC_ONLY",
    4: "MIX_AIV_1_0",
    5: "MIX_AIC_1_0",
    6: "MIX_AIC_1_1",
    7: "MIX_AIC_1_2",
    8: "AICORE",
    9: "VECTORCORE",
    10: "MIX_AICORE",
    11: "MIX_VECTOR_CORE",
}
_QUALIFIERS = {"__cube__": "AIC_ONLY", "__vector__": "AIV_ONLY"}
# The cube cores and the vector cores of a block. All other types have one vector core.
BLOCKS = {
    "AIV_ONLY": (0, 1),
    "AIC_ONLY": (1, 0),
    "MIX_AIV_1_0": (0, 1),
    "MIX_AIC_1_0": (1, 0),
    "MIX_AIC_1_1": (1, 1),
    "MIX_AIC_1_2": (1, 2),
}
ON_CUBE_CORES = f"runs on the cube cores; those can be traced only on architecture {CUBE_ARCH}"
_COMMUNICATES = "communicates between cores or chips, which cannot be traced"


class TaskType(NamedTuple):
    """A kernel's type, without `KERNEL_TYPE_`. It `is_assumed` if only its code suggests it."""

    name: str | None = None
    is_assumed: bool = False

    @property
    def cube_cores(self) -> int:
        return BLOCKS.get(self.name or "", (0, 1))[0]

    @property
    def vector_cores(self) -> int:
        return BLOCKS.get(self.name or "", (0, 1))[1]

    @property
    def takes_flags(self) -> bool:
        return self.name not in ("AIV_ONLY", "AIC_ONLY")

    def require_model(self, arch: int | None) -> None:
        if self.cube_cores and arch != CUBE_ARCH:
            raise refusal(f"KERNEL_TYPE_{self.name}", ON_CUBE_CORES)
        if "AIC" in (self.name or "").split("_") and self.name not in BLOCKS:
            raise refusal(f"the type {self.name}", "has a block that the chip lacks")


def task_type_of(
    key: int, text: Preprocessed, entry: GlobalFunction, selected: str | None
) -> str | None:
    """The key's type without `KERNEL_TYPE_`, if one is stated. `selected` is a template key's."""
    if selected and (named := _TEMPLATE_CODES.get(syntax.integer(selected))):
        return named
    own = [each[1:] for each in text.calls("KERNEL_TASK_TYPE") if each and _is_key(each[0], key)]
    stated = [
        arguments[0].rpartition("KERNEL_TYPE_")[2]
        for arguments in own or text.calls("KERNEL_TASK_TYPE_DEFAULT")
        if arguments
    ]
    # Of several in different branches, we cannot tell which holds.
    return min(stated, key=lambda name: TaskType(name).cube_cores, default=_by_qualifier(entry))


def _is_key(argument: str, key: int) -> bool:
    return syntax.integer(argument) == key


def _by_qualifier(entry: GlobalFunction) -> str | None:
    for mix in entry.head.calls("__mix__"):
        match [syntax.integer(str(each)) for each in mix.arguments]:
            case [0, _]:
                return "MIX_AIV_1_0"
            case [int(cube), int(vector)]:
                return f"MIX_AIC_{cube}_{vector}"
    return next((name for word, name in _QUALIFIERS.items() if word in entry.head), None)


def explained(error: CompileError, arch: int | None) -> BuildFailed | TilingRefused:
    """The error to raise for a kernel that does not compile."""
    if "internal compiler error" in error.output:
        return Unsupported(f"{error}\n  The compiler itself crashed. Set CXX to another one.")
    # Its source may hold host code too.
    lists = ["kernel", "host", *(["kernel_3510"] if arch == NEWER_ARCH else [])]
    gap = gaps.gap_in(error, lists)
    if gap and gap.part == gaps.COMMUNICATION:
        return refusal(gap.missing.name, _COMMUNICATES)
    if gap and gap.part in (gaps.MATMUL, gaps.CUBE) and arch != CUBE_ARCH:
        return refusal(gap.missing.name, ON_CUBE_CORES)
    return gap.error() if gap else BuildFailed(str(error))


def refusal(name: str, consequence: str) -> TilingRefused:
    return TilingRefused(f"the kernel uses {name}, so it {consequence}")
