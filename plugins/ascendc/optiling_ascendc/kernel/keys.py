"""From a tiling key to the instance of the kernel that CANN would launch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optiling.loading import BuildFailed
from optiling.schedule import Site
from optiling_ascendc.kernel.scan import GlobalFunction, Preprocessed, integers
from optiling_ascendc.syntax import Code, integer

_WIDTHS = {
    "BOOL": 1,
    "DATATYPE": 8,
    "DTYPE": 8,
    "FORMAT": 8,
    "KERNEL_TYPE": 8,
    "SHARED_KERNEL_TYPE": 8,
}
_MOST_LISTED = 12


class NoKernel(Exception):
    """CANN builds no kernel for this key."""

    def __init__(self, message: str, site: Site | None) -> None:
        super().__init__(message)
        self.site = site


class Instance(NamedTuple):
    """The entry's template `arguments`, and the tiling `struct` that their selection names.

    `task_type` is the number of the kernel type that they or their selection name.
    `doubt` says why CANN may have no kernel for the key, although this one was chosen.
    """

    arguments: tuple[str, ...] = ()
    struct: str | None = None
    task_type: str | None = None
    doubt: NoKernel | None = None


class _Part(NamedTuple):
    """What a template key declares or selects of one parameter. `kind` is such as `UINT`."""

    kind: str
    arguments: list[str]


def instance_of(key: int, text: Preprocessed, entry: GlobalFunction) -> Instance:
    if not entry.takes_types:
        _require_named(key, text)
        return Instance()
    try:
        return _from_template(key, text, entry)
    except NoKernel as doubt:
        # Some kernels keep the template that their project began with, and choose by TILING_KEY_IS.
        if key not in _named_keys(text):
            raise
        return _from_template(0, text, entry)._replace(doubt=doubt)


def _named_keys(text: Preprocessed) -> list[int]:
    return integers([arguments[0] for arguments in text.calls("TILING_KEY_IS") if arguments]) or []


def _from_template(key: int, text: Preprocessed, entry: GlobalFunction) -> Instance:
    declarations = [*text.code.calls("ASCENDC_TPL_ARGS_DECL")]
    if not declarations:
        raise BuildFailed(
            f"{text.site(entry.head)}: {entry.name} is a template, but no ASCENDC_TPL_ARGS_DECL"
            " says what its arguments are"
        )
    site = text.site_of("ASCENDC_TPL_ARGS_DECL")
    declared = [*_parts(declarations[-1].code, "DECL")]
    values = _decode(key, declared, site)
    groups = [[*_parts(call.code, "SEL")] for call in text.code.calls("ASCENDC_TPL_ARGS_SEL")]
    group = next((group for group in groups if _selects(group, values)), None)
    if groups and group is None:
        shown = ", ".join(f"{name} = {value}" for name, value in values.items())
        message = f"no kernel is built for key {key}: no ASCENDC_TPL_ARGS_SEL has {shown}"
        raise NoKernel(message, text.site_of("ASCENDC_TPL_SEL"))
    selected = {kind: ",".join(arguments) for kind, arguments in group or ()}
    task_types = (values[name] for kind, (name, *_) in declared if kind.endswith("KERNEL_TYPE"))
    task_type = selected.get("KERNEL_TYPE") or next(task_types, None)
    return Instance(tuple(values.values()), selected.get("TILING_STRUCT"), task_type)


def _parts(call: Code, ending: str) -> Iterator[_Part]:
    """The uses of `ASCENDC_TPL_<kind>_<ending>` within a macro's arguments."""
    prefix, suffix = "ASCENDC_TPL_", f"_{ending}"
    for part in call[1:].calls(lambda word: word.startswith(prefix) and word.endswith(suffix)):
        if part.arguments:
            kind = part.name.removeprefix(prefix).removesuffix(suffix)
            yield _Part(kind, [*map(str, part.arguments)])


def _require_named(key: int, text: Preprocessed) -> None:
    """CANN builds a kernel only for the keys that the source names, even if it has an `else`."""
    named = _named_keys(text)
    if named and key not in named:
        built = sorted(set(named))
        more = ", ..." if len(built) > _MOST_LISTED else ""
        shown = ", ".join(map(str, built[:_MOST_LISTED])) + more
        message = f"no kernel is built for key {key}; built: {shown}"
        raise NoKernel(message, text.site_of("TILING_KEY_IS"))


def _decode(key: int, declared: Sequence[_Part], site: Site | None) -> dict[str, str]:
    """Each parameter's value, as C++ text. The first parameter has the key's lowest bits."""
    values, rest = {}, key
    for kind, (name, *tokens) in declared:
        bits = integer(tokens[0]) if kind == "UINT" else _WIDTHS.get(kind)
        if bits is None:
            raise BuildFailed(f"{site}: the width of the key's parameter {name} is no number")
        rest, code = divmod(rest, 2**bits)
        choices = _expanded(tokens[1:]) if kind == "UINT" else None
        if choices is not None and code >= len(choices):
            cause = f"it asks for value {code + 1} of {name}, which has {len(choices)}"
            raise NoKernel(f"no kernel is built for key {key}: {cause}", site)
        values[name] = str(code) if choices is None else choices[code]
    if rest:
        cause = "it has more bits than ASCENDC_TPL_ARGS_DECL declares"
        raise NoKernel(f"no kernel is built for key {key}: {cause}", site)
    return values


def _expanded(tokens: Sequence[str]) -> list[str]:
    """The values of a mode and its list. With ranges, their count and their ends come first."""
    mode, *values = tokens
    if mode.endswith("UI_LIST") or mode == "1":
        return values
    count = integer(values[0]) or 0
    ends = integers(values[1 : 1 + 2 * count]) or []
    ranges = (range(low, high + 1) for low, high in zip(ends[::2], ends[1::2], strict=False))
    return [str(value) for each in ranges for value in each] + values[1 + 2 * count :]


def _selects(group: Sequence[_Part], values: dict[str, str]) -> bool:
    for kind, arguments in group:
        if arguments[0] in values:
            tokens = _expanded(arguments[1:]) if kind == "UINT" else arguments[1:]
            # What is no literal, such as ASCENDC_TPL_INPUT(0), may stand for any value.
            allowed, value = integers(tokens), integer(values[arguments[0]])
            if allowed is not None and value is not None and value not in allowed:
                return False
    return True
