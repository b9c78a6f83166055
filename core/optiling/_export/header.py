"""The header: the support code, the structs, and the tiler as one class."""

import functools
import hashlib
import struct
from collections.abc import Iterator

from optiling._export import context, names, structs
from optiling._export.conversions import dtype_name, format_literal, literal
from optiling._export.program import TilerProgram
from optiling._export.wrapping import wrapped
from optiling._model.attributes import Attr
from optiling._model.dtypes import DType
from optiling._model.errors import listed
from optiling._model.formats import FORMAT_CODES, PLAIN_FORMATS

_INCLUDES = """algorithm cmath cstddef cstdint cstdio cstdlib cstring initializer_list new optional
    string_view tuple type_traits utility variant"""


def _codes() -> Iterator[str]:
    """DType and Format, with CANN's numbers."""
    yield from ("// The values are those of ge::DataType.", "enum class DType : int32_t {")
    yield "  " + ", ".join(f"{dtype_name(each)} = {each.code}" for each in DType)
    yield from ("};", "", "// The values are those of ge::Format.", "enum class Format : int32_t {")
    yield "  " + ", ".join(f"{names.c_identifier(n)} = {code}" for n, code in FORMAT_CODES.items())
    yield from ("};", "", "// These only name the axes, so they pass wherever ND does.")
    plain = ", ".join(map(format_literal, PLAIN_FORMATS))
    yield f"inline constexpr Format kPlainFormats[] = {{{plain}}};"
    by_code = {each.code: each for each in DType}
    dtypes = [by_code.get(code, DType.UNDEFINED) for code in range(max(by_code) + 1)]
    formats = sorted(FORMAT_CODES, key=FORMAT_CODES.__getitem__)
    for result, function, argument, table, otherwise in (
        ("int64_t", "bits_of", "DType", [str(each.bits) for each in dtypes], "0"),
        ("std::string_view", "NameOf", "DType", [f'"{each}"' for each in dtypes], '"unknown"'),
        ("std::string_view", "NameOf", "Format", [f'"{each}"' for each in formats], '"unknown"'),
    ):
        yield from ("", f"inline {result} {function}({argument} code) {{")
        yield f"  static constexpr {result} kByCode[] = {{{', '.join(table)}}};"
        yield "  const auto at = static_cast<size_t>(code);"
        yield from (f"  return at < {len(table)} ? kByCode[at] : {otherwise};", "}")


@functools.cache
def support() -> tuple[str, str]:
    """The code that all exports share, and its namespace, which differs between its versions."""
    integers, lists, *rest = (
        (names.SUPPORT / f"{name}.h").read_text("utf-8")
        for name in ("integers", "lists", "tensors", "texts", "checker")
    )
    code = "\n".join([integers, lists, wrapped(_codes()), *rest])
    namespace = f"support_{hashlib.sha256(code.encode()).hexdigest()[:8]}"
    guard = f"OPTILING_EXPORT_{namespace.upper()}_"
    return (
        f"#ifndef {guard}\n#define {guard}\nnamespace optiling_export::{namespace} {{\n\n{code}\n"
        f"}}  // namespace optiling_export::{namespace}\n#endif  // {guard}\n"
    ), namespace


def namespace_of(op: str) -> str:
    return f"optiling_export::{names.stem_of(op)}"


def header_text(program: TilerProgram, arch: int | None) -> str:
    op, (shared, shared_namespace) = program.prototype.op, support()
    version = f"arch{arch or ''}"
    guard = f"OPTILING_EXPORT_{names.stem_of(op)}_{version}_H_".upper()
    opening = [
        f"// The tiler of {op} for architecture {arch or 'any'}, from the Python tiler"
        f" {listed(repr(tiler.name) for tiler in program.tilers)}. It needs only C++17, allocates"
        " nothing, throws nothing and keeps no state. Call `Tile`, at the end of this file."
        f" Of the Platform it reads {listed(program.figures())}.",
        *(f"#ifndef {guard}", f"#define {guard}", ""),
        *(f"#include <{name}>" for name in _INCLUDES.split()),
        "",
        "#pragma GCC diagnostic push",
        "#ifdef __clang__",
        '#pragma GCC diagnostic ignored "-Wunused-private-field"',
        "#else  // GCC cannot see that a list reads only the items that were put into it.",
        '#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"',
        "#endif",
        "",
        f'// Support code, the same for every operator. The tiler starts at "{namespace_of(op)}".',
    ]
    own = [
        "",
        f"namespace {namespace_of(op)} {{",
        f"inline namespace {version} {{",
        "",
        f"using namespace {shared_namespace};",
        # These would otherwise compete with the C library's.
        *(f"using {shared_namespace}::{name};" for name in ("abs", "max", "min", "pow")),
        *_interface(program),
        *_tiler(program),
        *_entries(program),
        "",
        f"}}  // namespace {version}",
        f"}}  // namespace {namespace_of(op)}",
        "",
        "#pragma GCC diagnostic pop",
        f"#endif  // {guard}",
    ]
    return wrapped(opening) + shared + wrapped(own)


def _interface(program: TilerProgram) -> Iterator[str]:
    unit, prototype = program.unit, program.prototype
    for layout in unit.layouts:
        yield from ("", *structs.definition(layout, unit.layouts, packed=False, indent="  "))
    size = max([1, *(layout.size for layout in unit.layouts)])
    alignment = max([8, *(layout.alignment for layout in unit.layouts)])
    yield from ("", f"using Tiling = BasicTiling<{size}, {alignment}, {unit.max_workspaces}>;")
    for title, operands in (("Inputs", prototype.inputs), ("Outputs", prototype.outputs)):
        yield from ("", f"struct {title} {{")
        for operand, name in zip(operands, context.field_names(operands), strict=True):
            cpp = unit.type_of(context.operand_kind(operand))
            yield f"  {cpp} {name}{{}};" if operand.optional else f"  {cpp} {name};"
        if title == "Outputs":
            yield "  bool compare_shapes = true;  // With the inferred ones."
        yield "};"
    yield from ("", "struct Attrs {")
    for attr, name in zip(prototype.attrs, context.field_names(prototype.attrs), strict=True):
        yield from _attribute(program, attr, name)
    yield "};"


def default_text(value: object) -> str:
    """An attribute's value, where a float is a `float`."""
    if not isinstance(value, float):
        return literal(value).text
    for digits in range(1, 10):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 2**128 - 2**103 and struct.pack("f", short) == struct.pack("f", value):
            return f"{short!r}f"
    return f"static_cast<float>({literal(value).text})"


def _attribute(program: TilerProgram, attr: Attr, name: str) -> Iterator[str]:
    cpp = program.unit.type_of(context.attr_kind(attr)).replace("double", "float")
    default = program.prototype._defaults[attr.name]
    if default is None or default == ():
        remark = "  // Required." if attr.required else ""
        yield f"  {cpp} {name}{{}};{remark}"
    elif isinstance(default, tuple):
        items = ", ".join(map(default_text, default))
        yield f"  static constexpr {cpp[len('Span<') : -1]} kDefault_{name}[] = {{{items}}};"
        yield f"  {cpp} {name} = kDefault_{name};"
    else:
        yield f"  {cpp} {name} = {default_text(default)};"


def _packing(program: TilerProgram) -> Iterator[str]:
    unit = program.unit
    for kind, layout in unit.packed.items():
        unused = "" if layout.size and layout.fields else "[[maybe_unused]] "
        yield from (
            "",
            f"void Pack({unused}const {unit.type_of(kind)}& fields, {unused}Tiling& tiling) {{",
        )
        if layout.size:
            yield f"  auto& data = *new (tiling.data) {unit.layouts[layout]};"
            yield "  std::memset(&data, 0, sizeof(data));  // The padding too."
            yield from (f"  {line}" for line in structs.filling(layout, kind, "fields", "data"))
            yield "  tiling.data_bytes = sizeof(data);"
            yield f"  tiling.layout = {list(unit.layouts).index(layout)};"
        yield "}"
    text = program.text_of("Run")
    if "NoData{}" in text:
        yield from ("", "struct NoData {};", "void Pack(NoData, Tiling&) {}")
    if "std::variant<" in text:
        yield from _PACK_ANY.splitlines()
    if "Wants(" in program.text_of(*program.steps):
        yield from _WANTS.splitlines()
    yield from _MAKE_TILING.splitlines()


def _tiler(program: TilerProgram) -> Iterator[str]:
    unit = program.unit
    packing = list(_packing(program))
    steps = [line for step in program.steps.values() for line in ("", *step)]
    reached = unit.reached_from([*steps, *packing, *program.fields])
    declared = [lines for name, lines in reached.items() if name in unit.declarations]
    yield from ("", *(lines[0] for lines in declared if len(lines) == 1))
    yield from (line for lines in declared if len(lines) > 1 for line in ("", *lines))
    yield from _CLASS_HEAD.splitlines()
    public = [*steps, "", "const DType* signature() const { return signature_; }"]
    if any(program.shapes):
        shapes = ", ".join(f"&{each.text}" if each else "nullptr" for each in program.shapes)
        public += [
            "const Shape* output_shape(size_t at) const {",
            f"  const Shape* const shapes[] = {{{shapes}}};",
            "  return shapes[at];",
            "}",
        ]
    functions = [
        line for n, lines in reached.items() if n in unit.functions for line in ("", *lines)
    ]
    references = ["const Platform& platform_;", "const Inputs& inputs_;", "const Attrs& attrs_;"]
    private = [
        *functions[1:],
        *packing,
        "",
        *references,
        "const Outputs* outputs_;",
        *program.fields,
    ]
    yield from (line and f"  {line}" for line in public)
    yield from ("", " private:", *(line and f"  {line}" for line in private), "};")


def _entries(program: TilerProgram) -> Iterator[str]:
    is_required = any(attr.required for attr in program.prototype.attrs)
    yield from _TILE.replace("Attrs& attrs = {}", "Attrs& attrs", is_required).splitlines()


_CLASS_HEAD = """
class Tiler : public Checker {
 public:
  Tiler(const Platform& platform, const Inputs& inputs, const Attrs& attrs, const Outputs* outputs,
        Text* refusal)
      : Checker(refusal), platform_(platform), inputs_(inputs), attrs_(attrs), outputs_(outputs) {}
"""
_PACK_ANY = """
template <typename... Records>
void Pack(const std::variant<Records...>& fields, Tiling& tiling) {
  Visit([this, &tiling](const auto& each) { this->Pack(each, tiling); }, fields);
}
"""
_WANTS = """
bool Wants(std::optional<Tensor> Outputs::*output) const {
  return outputs_ == nullptr || IsKept(outputs_->*output);
}
"""
_MAKE_TILING = """
template <typename Fields, typename Sizes = std::initializer_list<Int>>
Tiling MakeTiling(const Fields& fields, Int tiling_key, Int block_dim, const Sizes& workspaces,
                  Int schedule_mode = 0, Int local_memory_size = 0, bool clear_atomic = true,
                  Int tiling_cond = 0) {
  Tiling tiling;
  Pack(fields, tiling);
  tiling.tiling_key = Fit<uint64_t>(tiling_key, "the tiling key (uint64)");
  tiling.block_dim = Fit<uint32_t>(block_dim, "the block dim (uint32)");
  tiling.schedule_mode = Fit<uint32_t>(schedule_mode, "the schedule mode (uint32)");
  tiling.local_memory_size = Fit<uint32_t>(local_memory_size, "the local memory size (uint32)");
  tiling.clear_atomic = clear_atomic;
  tiling.tiling_cond = Fit<int32_t>(tiling_cond, "the tiling cond (int32)");
  for (const auto& size : workspaces) {
    tiling.workspaces.push_back(Fit<uint64_t>(size, "a workspace (uint64)"));
  }
  if (tiling.workspaces.overflows()) Refuse("the tiler gives too many workspaces");
  return tiling;
}
"""
_TILE = """
inline Tiling Attempt(Tiler tiler, const Platform& platform) {
  tiler.RequireFigures(platform);
  tiler.CheckCall();
  tiler.ChooseSignature();
  if (tiler.ok()) tiler.CheckShapes();
  Tiling tiling = tiler.ok() ? tiler.Run() : Tiling();
  tiling.ok = tiler.ok();
  return tiling;
}

[[gnu::cold, gnu::noinline]] inline void AttemptInFull(const Platform& platform,
                                                       const Inputs& inputs, const Attrs& attrs,
                                                       const Outputs* outputs, Tiling& tiling) {
  Text refusal;
  tiling = Attempt(Tiler(platform, inputs, attrs, outputs, &refusal), platform);
  tiling.refusal = refusal;
}

// The tiling of one call. If `outputs` are given, they are held to the inferred ones.
[[gnu::flatten]] inline Tiling Tile(const Platform& platform, const Inputs& inputs,
                                    const Attrs& attrs = {}, const Outputs* outputs = nullptr) {
  Tiling tiling = Attempt(Tiler(platform, inputs, attrs, outputs, nullptr), platform);
  if (!tiling) AttemptInFull(platform, inputs, attrs, outputs, tiling);
  return tiling;
}
"""
