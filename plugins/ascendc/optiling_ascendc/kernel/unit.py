"""The C++ that is generated around a kernel: its dtype macros, its structs, and the call."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from optiling import DType, Layout, TilingRefused
from optiling.layouts import Scalar
from optiling.loading import BuildFailed
from optiling_ascendc import headers, syntax
from optiling_ascendc.compiler import COMMON_CPP
from optiling_ascendc.kernel import dialect
from optiling_ascendc.kernel.scan import GlobalFunction, Preprocessed, launch_sites
from optiling_ascendc.kernel.toolchain import dtype_macro
from optiling_ascendc.syntax import Code

_TYPES = {
    "float32": "float",
    "float16": "half",
    "bfloat16": "bfloat16_t",
    "float64": "double",
    "bool": "bool",
    "int4": "AscendC::int4b_t",
    "uint1": "uint8_t",
    "complex32": "complex32",
    "complex64": "complex64",
    "hifloat8": "hifloat8_t",
    "float8_e5m2": "fp8_e5m2_t",
    "float8_e4m3fn": "fp8_e4m3fn_t",
    "float8_e8m0": "fp8_e8m0_t",
    "float4_e2m1": "fp4x2_e2m1_t",
    "float4_e1m2": "fp4x2_e1m2_t",
} | {f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}

# CANN's headers leak these, and some kernels rely on that. Others define such names themselves.
_LEAKED_CONSTANTS = {
    "TWO": "int32_t TWO = 2",
    "THREE": "int32_t THREE = 3",
    "FOUR": "int32_t FOUR = 4",
    "EIGHT": "int32_t EIGHT = 8",
    "SIXTEEN": "int32_t SIXTEEN = 16",
    "F32_NEG_INF": "uint32_t F32_NEG_INF = 0xFF800000",
    "TMP_UB_OFFSET": "int32_t TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE",
    "SYNC_AIC_FLAG": "uint16_t SYNC_AIC_FLAG = 11",  # the id that SyncAll takes on the cube cores
    # Values of `unitFlag` and of `addrMode`.
    "UFMode2": "uint8_t UFMode2 = 2",
    "UFMode3": "uint8_t UFMode3 = 3",
    "inc": "uint8_t inc = 0",
}

SIGNATURE = "optiling_signature"
_CORE_QUALIFIERS = {"__mix__": "(...)", "__cube__": "", "__vector__": ""}
# A macro that stands for itself stays in the preprocessed text, where the scan reads it.
KEEP_QUALIFIERS = dialect.marks(*_CORE_QUALIFIERS)
DROP_QUALIFIERS = "".join(
    f"#undef {name}\n#define {name}{parameters}\n" for name, parameters in _CORE_QUALIFIERS.items()
)


def inclusion(path: Path) -> str:
    """Includes a source. One that launches its kernel with `<<<...>>>` is copied without that."""
    code = syntax.read(path)
    launches = sorted(
        (part.starts[site.first], part.end(site.after - 1))
        for part in code.with_directives()
        for site in launch_sites(part)
    )
    if not launches:
        return headers.include_line(path)
    text = code.text
    for start, end in reversed(launches):
        *lines, _ = text[start:end].split("\n")
        breaks = "".join("\\\n" if line.rstrip().endswith("\\") else "\n" for line in lines)
        text = f"{text[:start]}OPTILING_LAUNCH{breaks}{text[end:]}"
    return f'#line 1 {json.dumps(str(path), ensure_ascii=False)}\n{text}\n#line 1 "<generated>"\n'


def operand_macros(
    operands: Iterable[tuple[str, DType, str]], is_parameter: Callable[[str], bool]
) -> str:
    """What CANN's build defines for each operand, from its name, dtype and format.

    A type whose name is also a template's parameter is an alias, which that parameter may hide.
    """
    macros: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for name, dtype, format in operands:
        if dtype in _TYPES:
            type_name = f"DTYPE_{name.upper()}"
            (aliases if is_parameter(type_name) else macros)[type_name] = _TYPES[dtype]
        macros[f"ORIG_DTYPE_{name.upper()}"] = dtype_macro(dtype)
        macros[f"FORMAT_{name.upper()}"] = f"FORMAT_{format.partition(':')[0]}"
    # An operand may be named like a format, or be given a type with -D.
    lines = {name: f"#define {name} {value}" for name, value in macros.items()}
    lines |= {name: f"using {name} = {value};" for name, value in aliases.items()}
    return "".join(f"#ifndef {name}\n{line}\n#endif\n" for name, line in lines.items())


def key_macros(key: int) -> str:
    return f"#undef TILING_KEY_VAR\n#define TILING_KEY_VAR {key}UL\n"


def struct_macro(text: Preprocessed, selected: str | None, hosts: Layout | None) -> str:
    """Defines the struct of `GET_TILING_DATA`: the key's, the kernel's default, or the host's."""
    default = next((",".join(names) for names in text.calls("REGISTER_TILING_DEFAULT")), None)
    otherwise = selected or default or (hosts.c_type if hosts else "optiling_kernel::NoTilingData")
    lines = ["#if 0"]
    for condition, *names in text.calls("REGISTER_TILING_FOR_TILINGKEY"):
        lines += ["#elif " + condition.replace('"', " "), _define_struct(",".join(names))]
    return "\n".join([*lines, "#else", _define_struct(otherwise), "#endif\n"])


def _define_struct(name: str) -> str:
    return f"#define OPTILING_TILING_STRUCT {' '.join(name.split())}"


def leaked_constants(text: Preprocessed) -> str:
    """Those that the kernel uses and does not define."""
    return "".join(
        f"namespace AscendC {{ constexpr {definition}; }}\n"
        for name, definition in _LEAKED_CONSTANTS.items()
        if name in text.code and not any(_defines(text.code, at) for at in text.code.find(name))
    )


def _defines(code: Code, at: int) -> bool:
    start = code.statement_start(at)
    head = code[code.statement_start(max(start - 1, 0)) : start]
    if "enum" in head and code.word(start - 1) == "{":
        # The names of a scoped enum clash with no other.
        return not (head.has("enum", "class") or head.has("enum", "struct"))
    return code.word(at + 1) in ("=", "{", "(")


def missing_structs(text: Preprocessed, layouts: Iterable[Layout]) -> str:
    """The structs that only the host declares, as CANN's build generates them for the kernel."""
    found: dict[str, Layout] = {}
    for layout in layouts:
        if not is_kernels_own(text, layout):
            found |= {each.c_type: each for each in _with_members(layout)}
    return "".join(_struct(each) for name, each in found.items() if name not in _library_structs())


@functools.cache
def _library_structs() -> frozenset[str]:
    """Every kernel has these."""
    table = (COMMON_CPP / "optiling_common/library_tilings.def").read_text("ascii")
    return frozenset(re.findall(r"(?m)^OPTILING_STRUCT\((\w+)", table))


def is_kernels_own(text: Preprocessed, layout: Layout) -> bool:
    """The instance of a template has another name here, so its members tell too."""
    return any(text.defines(each.c_type) for each in _with_members(layout))


def _with_members(layout: Layout) -> Iterator[Layout]:
    for field in layout.fields:
        if isinstance(field.element, Layout):
            yield from _with_members(field.element)
    yield layout


def _struct(layout: Layout) -> str:
    members, end = [], 0
    for field in layout.fields:
        if field.offset > end:
            members.append(f"uint8_t optiling_gap{end}[{field.offset - end}];")
        lengths = "".join(f"[{length}]" for length in field.dims)
        members.append(f"{field.element.c_type} {field.c_name}{lengths};")
        end = field.offset + field.size
    if layout.size > end:
        members.append(f"uint8_t optiling_gap{end}[{layout.size - end}];")
    body = " ".join(members)
    return f"#pragma pack(push, 1)\nstruct {layout.c_type} {{ {body} }};\n#pragma pack(pop)\n"


def field_comparison(layout: Layout | None) -> str:
    """Holds each member of the kernel's struct to the host's field of the same name."""
    checks = [
        f"OPTILING_COMPARE_FIELD({field.c_name}, {field.offset},"
        f" {field.size}, {int(field.element.code in 'fd')})"
        for field in (layout.fields if layout else ())
        if isinstance(field.element, Scalar) and field.size
    ]
    head = "template <typename Struct> void optiling_kernel::CompareFields(Site site) {"
    return "\n".join([head, *checks, "}\n"])


def operator_call(
    text: Preprocessed, entry: GlobalFunction, template_arguments: Sequence[str], operands: int
) -> str:
    """The call of a registered operator's entry."""
    places = [*range(operands + 2)]
    if len(entry.parameters) == operands + 1:  # the workspace may be left out
        del places[-2]
    if len(entry.parameters) != len(places):
        raise BuildFailed(
            f"{text.site(entry.head)}: {entry.name} takes {len(entry.parameters)} parameters, but"
            f" the operator has {operands} inputs and outputs, then the workspace and the tiling"
            " data"
        )
    pairs = zip(template_arguments, entry.takes_types, strict=False)
    instance = ", ".join(_type_of(value) if is_type else value for value, is_type in pairs)
    return entry_call(entry.name + (f"<{instance}>" if entry.takes_types else ""), places)


def entry_call(name: str, places: Sequence[int]) -> str:
    """Defines the function through which the runtime starts a core, with these arguments."""
    arguments = ", ".join(f"arguments[{at}]" for at in places)
    return (
        "static void OptilingCall(const optiling_kernel::Argument* arguments)"
        f" {{ {name}({arguments}); }}\n"
        "void optiling_kernel::Enter(const Argument* arguments, size_t count)"
        f" {{ RequireArguments({max(places, default=-1) + 1}, count); OptilingCall(arguments); }}\n"
    )


def signature(name: str) -> str:
    """Puts the entry's type into the debug information. Its address would give it a symbol."""
    return f"decltype({name})* {SIGNATURE};\n"


def _type_of(code: str) -> str:
    dtype = DType.from_code(syntax.integer(code) or 0)
    if dtype not in _TYPES:
        raise TilingRefused(f"the tiling key asks for a kernel of {dtype}, which has no C++ type")
    return _TYPES[dtype]
