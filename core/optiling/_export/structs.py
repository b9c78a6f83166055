"""Layouts as C++ structs, and the code that fills them."""

from collections.abc import Iterator, Mapping

from optiling._export import names
from optiling._export.kinds import Many, Struct
from optiling._export.unit import held, member
from optiling._model.integers import align_up
from optiling._model.layout import Field, Layout


def with_members(layout: Layout) -> Iterator[Layout]:
    """The layout, after those that it holds."""
    for field in layout.fields:
        if isinstance(field.element, Layout):
            yield from with_members(field.element)
    yield layout


def field_name(layout: Layout, field: Field) -> str:
    name, others = names.c_identifier(field.c_name), {each.c_name for each in layout.fields}
    while name != field.c_name and name in others:
        name += "_"
    return name


def _follows(layout: Layout, struct_alignment: int | None) -> bool:
    """Whether aligning each member gives its offsets. A macro class aligns structs to 8."""
    end, widest = 0, struct_alignment or 1
    for field in layout.fields:
        element = field.element
        own = (
            (struct_alignment or element.alignment) if isinstance(element, Layout) else element.size
        )
        if field.offset != align_up(end, own) or not field.size:
            return False
        end, widest = field.offset + field.size, max(widest, own)
    return bool(end) and (layout.size, layout.alignment) == (align_up(end, widest), widest)


def _suits_macro(field: Field) -> bool:
    most_dims = 0 if isinstance(field.element, Layout) else 1
    return len(field.dims) <= most_dims and field.element.c_type != "char"


def is_macro_class(layout: Layout) -> bool:
    """Whether `BEGIN_TILING_DATA_DEF` can declare it."""
    return all(
        _follows(each, 8) and all(map(_suits_macro, each.fields)) for each in with_members(layout)
    )


def definition(
    layout: Layout, c_types: Mapping[Layout, str], *, packed: bool = True, indent: str = "    "
) -> Iterator[str]:
    """The struct and its assertions. Unless `packed`, padding is left to C++ where that agrees."""
    name = c_types[layout]
    if not layout.size:
        yield f"// {name} has no bytes, which no C++ struct can express."
        return
    # Packed, with the padding spelled out: one form is then right for macro classes and for
    # plain structs under any `pack`.
    packed = packed or not (_follows(layout, None) or (_follows(layout, 8) and _is_flat(layout)))
    if packed:
        yield "#pragma pack(push, 1)"
    yield f"struct alignas({layout.alignment}) {name} {{"
    end = 0
    for field in layout.fields:
        if packed and field.offset > end:
            yield f"{indent}uint8_t padding{end}_[{field.offset - end}];"
        lengths = "".join(f"[{length}]" for length in field.dims)
        element = field.element
        c_type = c_types[element] if isinstance(element, Layout) else element.c_type
        declared = f"{c_type} {field_name(layout, field)}{lengths};"
        yield indent + (declared if field.size else f"// {declared} has no bytes")
        end = field.offset + field.size
    if align_up(max(end, 1), layout.alignment) < layout.size:
        yield f"{indent}uint8_t padding{end}_[{layout.size - end}];"
    yield "};"
    if packed:
        yield "#pragma pack(pop)"
    yield f'static_assert(sizeof({name}) == {layout.size}, "size of {name}");'
    for field in layout.fields if packed else ():
        if field.size:
            where = f"offsetof({name}, {field_name(layout, field)})"
            yield f'static_assert({where} == {field.offset}, "offset of {field.c_name}");'


def _is_flat(layout: Layout) -> bool:
    return not any(isinstance(field.element, Layout) for field in layout.fields)


def filling(
    layout: Layout, kind: Struct, source: str, target: str, depth: int = 0
) -> Iterator[str]:
    """Statements that narrow each field of a record into the struct."""
    members = held(kind)
    for field in layout.fields:
        if (own := members.get(field.name)) is None or not (field.size or field.dims):
            continue
        value, place = (
            f"{source}.{member(kind, field.name)}",
            f"{target}.{field_name(layout, field)}",
        )
        what, at = f"field {layout.c_type}.{field.c_name}", f"at{depth or ''}"
        if isinstance(own, Many):
            room = f'Refuse("{what} holds {field.dims[0]} entries, not ", {value}.size());'
            yield f"if ({value}.size() > {field.dims[0]}) {room}"
            if not field.size:
                continue
            is_within = f"{at} < {value}.size() && {at} < {field.dims[0]}"
            yield f"for (size_t {at} = 0; {is_within}; ++{at}) {{"
            value, place, own = f"{value}[{at}]", f"{place}[{at}]", own.item
        if isinstance(field.element, Layout):
            assert isinstance(own, Struct)
            lines = list(filling(field.element, own, value, place, depth + 1))
        else:
            c_type = field.element.c_type
            fit = "FitFloat" if c_type == "float" else f"Fit<{c_type}>"
            narrowed = value if c_type == "double" else f'{fit}({value}, "{what} ({c_type})")'
            lines = [f"{place} = {narrowed};"]
        yield from [*(f"  {line}" for line in lines), "}"] if field.dims else lines
