"""Which cores a kernel is launched on, and the refusal of one that needs more than vector cores."""

from optiling import TilingRefused
from optiling.loading import BuildFailed
from optiling_ascendc import gaps, syntax
from optiling_ascendc.diagnostics import CompileError
from optiling_ascendc.kernel.names import NEWER_ARCH
from optiling_ascendc.kernel.scan import Entry, Preprocessed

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
_ON_CUBE_CORES = "runs on the cube cores"
_CONSEQUENCES = {
    gaps.MATMUL: f"{_ON_CUBE_CORES} (matmul)",
    gaps.CUBE: _ON_CUBE_CORES,
    gaps.COMMUNICATION: "communicates between cores or chips",
}


def task_type_of(key: int, text: Preprocessed, entry: Entry, selected: str | None) -> str | None:
    """The key's type without `KERNEL_TYPE_`, if one is stated. `selected` is a template key's."""
    if selected and (named := _TEMPLATE_CODES.get(syntax.integer(selected))):
        return named
    own = [each[1:] for each in text.calls("KERNEL_TASK_TYPE") if each and _is_key(each[0], key)]
    stated = [
        arguments[0].rpartition("KERNEL_TYPE_")[2]
        for arguments in own or text.calls("KERNEL_TASK_TYPE_DEFAULT")
        if arguments
    ]
    # Of several in different branches, we cannot tell which holds. Cube code will fail to build.
    return min(stated, key=_has_cube_cores) if stated else _by_qualifier(entry)


def _is_key(argument: str, key: int) -> bool:
    return syntax.integer(argument) == key


def _by_qualifier(entry: Entry) -> str | None:
    for mix in entry.head.calls("__mix__"):
        match [syntax.integer(str(each)) for each in mix.arguments]:
            case [0, _]:
                return "MIX_AIV_1_0"
            case [int(cube), int(vector)]:
                return f"MIX_AIC_{cube}_{vector}"
    return next((name for word, name in _QUALIFIERS.items() if word in entry.head), None)


def _has_cube_cores(task_type: str) -> bool:
    return "AIC" in task_type.split("_")


def require_vector_cores(task_type: str | None) -> None:
    if task_type and _has_cube_cores(task_type):
        raise refusal(f"KERNEL_TYPE_{task_type}")


def explained(error: CompileError, arch: int | None) -> BuildFailed | TilingRefused:
    """The error to raise for a kernel that does not compile."""
    gap = gaps.gap_in(error, ["kernel", "kernel_3510"] if arch == NEWER_ARCH else ["kernel"])
    if gap and gap.part in _CONSEQUENCES:
        return refusal(gap.missing.name, _CONSEQUENCES[gap.part])
    return gap.error() if gap else BuildFailed(str(error))


def refusal(name: str, consequence: str = _ON_CUBE_CORES) -> TilingRefused:
    """For a kernel that needs more than the vector cores of one chip."""
    return TilingRefused(
        f"the kernel uses {name}, so it {consequence}; only vector kernels can be traced"
    )
