"""Layouts as a C++ header."""

import hashlib
from collections.abc import Iterable, Mapping

from optiling._export import names, structs
from optiling._model.errors import PluginError
from optiling._model.layout import Layout


def header_text(
    op: str, by_key: Mapping[int | None, Layout], unkeyed: Iterable[Layout] = ()
) -> str:
    """A header that needs only the standard library. `None` stands for any other key."""
    by_name: dict[str, Layout] = {}
    for layout in (*by_key.values(), *unkeyed):
        for each in structs.with_members(layout):
            if by_name.setdefault(each.c_type, each) is not each:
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
    c_types = {layout: names.c_identifier(name) for name, layout in by_name.items()}
    for layout in by_name.values():
        # Operators share structs. One that differs under the same name is still an error.
        struct = list(structs.definition(layout, c_types))
        own = f"OPTILING_{layout.c_type}_{hashlib.sha256(str(struct).encode()).hexdigest()[:8]}"
        lines += ["", f"#ifndef {own}", f"#define {own}", *struct, "#endif"]
        keys = [key for key, found in by_key.items() if found is layout]
        if numbers := sorted(key for key in keys if key is not None):
            values = ", ".join(f"{key}ULL" for key in numbers)
            lines.append(f"constexpr uint64_t k{op}_{layout.c_type}_Keys[] = {{{values}}};")
        if None in keys:
            lines.append(f"// {layout.c_type} serves every key that is not listed.")
    return "\n".join([*lines, "", f"#endif  // {guard}"])
