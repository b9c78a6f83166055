"""The declarations and functions that one export collects."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from optiling._export import kinds, names
from optiling._export.errors import NotExportable
from optiling._export.kinds import Basic, Const, EnumMember, Kind, Many, Maybe, OneOf, Struct
from optiling._model.layout import Layout

OWN_NAME = "\x03"  # stands for a function's name until it has one
_TEXT = re.compile(r'"(?:\\.|[^"\\])*"|//.*')


def identifiers(lines: Iterable[str]) -> list[str]:
    """The names that these lines use, apart from members, strings and comments."""
    return re.findall(r"(?<![\w.])(?<!->)[A-Za-z_]\w*", _TEXT.sub("", "\n".join(lines)))


class Unit:
    """`declarations` go before the tiler's class, and `functions` into it; both are by C++ name."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.declarations: dict[str, list[str]] = {}
        self.functions: dict[str, list[str]] = {}
        self.layouts: dict[Layout, str] = {}
        self.packed: dict[Struct, Layout] = {}
        self.max_workspaces = 1
        self.translated: dict[Hashable, Any] = {}
        self.active: list[object] = []
        self._named: dict[Hashable, str] = {}

    def reserve(self, name: str) -> str:
        free = names.unique(name, self.names)
        self.names.add(free)
        return free

    def declare(self, key: Hashable, name: str, lines: Callable[[str], list[str]]) -> str:
        """The C++ name of a declaration, which is made the first time that `key` is seen."""
        if key not in self._named:
            self._named[key] = free = self.reserve(name)
            self.declarations[free] = lines(free)
        return self._named[key]

    def constant(self, name: str, cpp_type: str, text: str) -> str:
        return self.declare(
            (name, text), name, lambda free: [f"inline constexpr {cpp_type} {free} = {text};"]
        )

    def define(self, name: str, lines: list[str]) -> str:
        """Adds a member function, unless it is there already, and gives its name."""
        key = name, *lines
        if key not in self._named:
            self._named[key] = free = self.reserve(name)
            self.functions[free] = [line.replace(OWN_NAME, free) for line in lines]
        return self._named[key]

    def reached_from(self, lines: Iterable[str]) -> dict[str, list[str]]:
        """The declarations and functions that these lines need. Attempts leave others behind."""
        everything = self.declarations | self.functions
        reached: set[str] = set()
        wanted = identifiers(lines)
        while wanted:
            if (name := wanted.pop()) in everything and name not in reached:
                reached.add(name)
                wanted += identifiers(everything[name])
        return {name: text for name, text in everything.items() if name in reached}

    def layout_name(self, layout: Layout) -> str:
        if layout not in self.layouts:
            for field in layout.fields:
                if isinstance(field.element, Layout):
                    self.layout_name(field.element)
            self.layouts[layout] = self.reserve(layout.c_type)
        return self.layouts[layout]

    def type_of(self, kind: Kind) -> str:
        match kind:
            case Basic():
                return kind.cpp
            case Const():
                return "void"
            case Maybe(inner):
                return f"std::optional<{self.type_of(inner)}>"
            case OneOf(records):
                return f"std::variant<{', '.join(map(self.type_of, records))}>"
            case EnumMember(members):
                return self.declare(kind, members.__name__, lambda name: _enum(name, kind))
            case Many():
                return self._list_type(kind)
        members_ = {key: self.type_of(each) for key, each in held(kind).items()}
        if not kinds.is_record(kind):
            return f"std::tuple<{', '.join(members_.values())}>"
        fields = [f"  {cpp} {member(kind, key)};" for key, cpp in members_.items()]
        layout = getattr(kind.form, "__layout__", None)
        name = f"{layout.c_type}Fields" if layout else kind.form.__name__
        return self.declare(
            (kind.form, *fields), name, lambda free: [f"struct {free} {{", *fields, "};"]
        )

    def _list_type(self, kind: Many) -> str:
        item = kind.item or kinds.INT
        if kind.storage in ("Shape", "Range"):
            return kind.storage
        if kind.storage == "Span":
            return f"Span<{STORED.get(item) or self.type_of(item)}>"
        if isinstance(item, Const) or "List<" in self.type_of(item):
            raise NotExportable(
                f"a list of varying length whose items are {kinds.describe(item)}",
                "such a list may hold numbers, shapes, records and tuples of a fixed length",
            )
        return f"List<{self.type_of(item)}>"


# How the caller holds the items of an attribute.
STORED: dict[Kind, str] = {kinds.INT: "int64_t", kinds.FLOAT: "float"}


def held(kind: Struct) -> dict[Hashable, Kind]:
    """The members that C++ holds."""
    pairs = zip(kind.keys, kind.kinds, strict=True)
    return {key: each for key, each in pairs if not isinstance(each, Const)}


def member(kind: Struct, key: Hashable) -> str:
    """The C++ name of a record's field."""
    return names.distinct(map(str, kind.keys))[str(key)]


def enumerator(kind: EnumMember, value: Any) -> str:
    return names.distinct(each.name for each in kind.members)[value.name]


def _enum(name: str, kind: EnumMember) -> list[str]:
    numbered = issubclass(kind.members, int)
    lines = [
        f"  {enumerator(kind, each)} = {each.value if numbered else at},"
        for at, each in enumerate(kind.members)
    ]
    return [f"enum class {name} : int64_t {{", *lines, "};"]
