"""Layouts as a C++ header."""

from collections.abc import Iterable, Iterator, Mapping

from optiling._model.errors import PluginError
from optiling._model.integers import align_up
from optiling._model.layout import Layout


def header_text(
    op: str, by_key: Mapping[int | None, Layout], unkeyed: Iterable[Layout] = ()
) -> str:
    """A header that needs only the standard library. `None` stands for any other key."""
    structs: dict[str, Layout] = {}
    for layout in (*by_key.values(), *unkeyed):
        for each in _with_members(layout):
            if structs.setdefault(each.c_type, each) is not each:
                raise PluginError(f"{op} has two different layouts named {each.c_type}")
    guard = f"OPTILING_{op.upper()}_TILING_DATA_H"
    lines = [f"// The tiling data of {op}, little-endian. Written by 'optiling header'."]
    lines += [
        f"#ifndef {guard}",
        f"#define {guard}",
        "",
        "#include <stddef.h>",
        "#include <stdint.h>",
    ]
    for layout in structs.values():
        lines += ["", *_struct(layout)]
        keys = [key for key, found in by_key.items() if found is layout]
        if numbers := sorted(key for key in keys if key is not None):
            values = ", ".join(f"{key}ULL" for key in numbers)
            lines.append(f"constexpr uint64_t k{op}_{layout.c_type}_Keys[] = {{{values}}};")
        if None in keys:
            lines.append(f"// {layout.c_type} serves every key that is not listed.")
    return "\n".join([*lines, "", f"#endif  // {guard}"])


def _with_members(layout: Layout) -> Iterator[Layout]:
    for field in layout.fields:
        if isinstance(field.element, Layout):
            yield from _with_members(field.element)
    yield layout


def _struct(layout: Layout) -> Iterator[str]:
    name = layout.c_type
    if not layout.size:
        yield f"// {name} has no bytes, which no C++ struct can express."
        return
    # Packed, with the padding spelled out: one form is then right for macro classes and for
    # plain structs under any `pack`.
    yield from ("#pragma pack(push, 1)", f"struct alignas({layout.alignment}) {name} {{")
    end = 0
    for field in layout.fields:
        if field.offset > end:
            yield f"    uint8_t padding{end}_[{field.offset - end}];"
        lengths = "".join(f"[{length}]" for length in field.dims)
        member = f"{field.element.c_type} {field.c_name}{lengths};"
        yield f"    {member}" if field.size else f"    // {member} has no bytes"
        end = field.offset + field.size
    if align_up(max(end, 1), layout.alignment) < layout.size:
        yield f"    uint8_t padding{end}_[{layout.size - end}];"
    yield from ("};", "#pragma pack(pop)")
    yield f'static_assert(sizeof({name}) == {layout.size}, "size of {name}");'
    for field in layout.fields:
        if field.size:
            where = f"offsetof({name}, {field.c_name})"
            yield f'static_assert({where} == {field.offset}, "offset of {field.c_name}");'
