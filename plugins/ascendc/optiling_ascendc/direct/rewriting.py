"""From a preprocessed source with launches and kernels to plain C++.

    void add(float* x, int n) {          add<<<8, 0, stream>>>(x, n);
      ...
    }

become

    void add(float* x, int n) {          (Configure(8, 0, stream), add(Given(0, x), Given(1, n)));
      auto body = [x, n]() mutable { ... };
      Enter("description", body, x, n);
    }

So the compiler itself picks the overload, deduces and converts. No newline is added or removed.
The body names what it captures, so that its build for the cube cores finds the same layout.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from optiling.loading import BuildFailed, Unsupported
from optiling_ascendc import syntax
from optiling_ascendc.direct import namesakes
from optiling_ascendc.kernel import dialect, inference, scan, task_types
from optiling_ascendc.kernel.attributes import ignored_attributes
from optiling_ascendc.kernel.device_code import DEVICE_QUALIFIERS, require_device_cpp
from optiling_ascendc.kernel.edits import Edits
from optiling_ascendc.kernel.names import NEWER_ARCH
from optiling_ascendc.kernel.scan import GlobalFunction, LaunchSite, Preprocessed
from optiling_ascendc.kernel.task_types import TaskType
from optiling_ascendc.syntax import Code

_WORDS = (*DEVICE_QUALIFIERS, "__cube__", "__vector__", "__aicpu__", "__kfc_workspace__")
_MACROS = ("__mix__", "KERNEL_TASK_TYPE_DEFAULT", "KERNEL_TASK_TYPE", inference.MARK)
# A macro that stands for itself stays in the preprocessed text.
KEEP_MARKS = dialect.marks(*_WORDS, *_MACROS)
_SIGN = "|".join(["<<<", *_WORDS, *_MACROS, dialect.SIGN])
_OURS = "::optiling_direct::"
_NO_TYPES = frozenset(
    ["const", "volatile", "struct", "class", "enum", "typename", "__restrict", "__restrict__"]
)
_BUILT_IN_TYPES = frozenset(
    ["void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"]
)


class Build(NamedTuple):
    """What a source's options say of its kernels.

    `workspace` counts from the end to the parameter that is advanced past the system's part.
    `sync_turned_off_by` names what has turned the compiler's automatic synchronisation off.
    `inferred` has the types of the kernels that state none. A source that is built for both kinds
    of core has a `twin`, a name that no other has. This build may be the one `for_cube` cores.
    """

    arch: int | None
    workspace: int | None
    sync_turned_off_by: str | None
    inferred: Mapping[str, TaskType]
    twin: str = ""
    for_cube: bool = False


class KernelFacts(NamedTuple):
    """What a kernel tells the judge of itself. A parameter with no name has an empty one.

    `task_type` is the one that it states or else, if that `is_assumed`, the one of its code.
    """

    name: str
    parameters: Sequence[str]
    workspaces: Sequence[str]
    task_type: str | None
    is_assumed: bool
    has_cube_build: bool
    unchecked: Sequence[str]
    arch: int | None
    sync_turned_off_by: str | None


def device_part(whole: str) -> Preprocessed:
    return Preprocessed(whole, _SIGN)


def stated_types(text: Preprocessed) -> Iterator[tuple[str, str | None]]:
    """Each kernel's name, with the type that it states."""
    for entry in scan.entries(text.code, with_specialisations=True):
        yield entry.name, _stated_type(text, entry)


def _stated_type(text: Preprocessed, entry: GlobalFunction) -> str | None:
    body = text.code.inside(_index(text.code, entry.head) + len(entry.head))
    return task_types.task_type_of(0, text.only(body), entry, None)


def rewritten(whole: str, text: Preprocessed, build: Build) -> str:
    """`text` is the `device_part` of the whole."""
    if "__aicpu__" in text.code:
        place = text.site(text.code[text.code.words.index("__aicpu__") :])
        raise Unsupported(f"{place}: __aicpu__ marks a kernel of the AI CPU, which optiling lacks")
    require_device_cpp(text)
    edits = Edits(text)
    namesakes.rename(whole, text, edits)
    for site in scan.launch_sites(text.code):
        _rewrite_launch(text, site, build.arch, edits)
    entries = [*scan.entries(text.code, with_specialisations=True)]
    counts = Counter(entry.name for entry in entries)
    unchecked = ignored_attributes(text) if entries else []
    for entry in entries:
        _rewrite_kernel(text, entry, build, unchecked, counts[entry.name] == 1, edits)
    dialect.rewrite(text, edits)
    for at, word in enumerate(text.code.words):
        if word in _MACROS and text.code.word(at + 1) == "(":
            edits.remove(at, text.code.closing(at + 1) + 1)
        elif word in _WORDS:
            edits.remove(at, at + 1)
    return dialect.without_spaces(edits.applied(whole))


def _index(code: Code, part: Code) -> int:
    return code.starts.index(part.starts[0])


def _rewrite_launch(text: Preprocessed, site: LaunchSite, arch: int | None, edits: Edits) -> None:
    code = text.code
    if code.word(site.after) != "(":
        return  # the compiler will object
    configuration, closing = code[site.opening + 1 : site.after - 3], code.closing(site.after)
    if len(configuration.split()) > 3 and arch != NEWER_ARCH:
        raise BuildFailed(
            f"{text.site(configuration)}: a launch of four parts starts SIMT threads, which only"
            f" architecture {NEWER_ARCH} has"
        )
    edits.before[site.first] += f"({_OURS}Configure({configuration}), "
    edits.remove(site.opening, site.after)
    edits.after[closing] = ")" + edits.after[closing]
    for position, argument in enumerate(_plain_arguments(code.inside(site.after))):
        words = [word for word in argument.words if word not in "()"]
        may_be_null = len(words) == 1 and (words[0] == "__null" or syntax.integer(words[0]) == 0)
        if not (may_be_null or argument.words[0] == "{"):
            first = _index(code, argument)
            edits.before[first] += f"{_OURS}Given({position}, "
            edits.after[first + len(argument) - 1] += ")"


def _plain_arguments(arguments: Code) -> Iterator[Code]:
    """Up to the first after which positions are in doubt: a pack, or a `<` that does not close."""
    for argument in arguments.split():
        outermost = (at for at in argument.outermost() if argument.words[at] == "<")
        if argument.words[-1] == "." or any(argument.after_template(at) == at for at in outermost):
            return
        yield argument


def _rewrite_kernel(
    text: Preprocessed,
    entry: GlobalFunction,
    build: Build,
    unchecked: Sequence[str],
    has_own_name: bool,
    edits: Edits,
) -> None:
    code = text.code
    opening = _index(code, entry.head) + len(entry.head)
    closing = code.closing(opening)
    if closing == len(code):
        return
    declarations = [each for each in entry.declarations if each.words != ["void"]]
    names = [*map(_name_of, declarations)]
    advanced = names[-build.workspace :][:1] if build.workspace else []
    advanced += [_name_of(each) for each in declarations if "__kfc_workspace__" in each]
    marked = [name for name in names if "workspace" in name.lower()]
    stated = _stated_type(text, entry)
    task_type = TaskType(stated) if stated else build.inferred.get(entry.name, TaskType())
    description = KernelFacts(
        entry.name,
        names,
        advanced + marked,
        task_type.name,
        task_type.is_assumed,
        build.for_cube or bool(build.twin),
        unchecked,
        build.arch,
        build.sync_turned_off_by,
    )
    literal = json.dumps(json.dumps(description._asdict()))
    dots = ["..." if each.has(".", ".", ".") else "" for each in declarations]
    packs = [*zip(names, dots, strict=True)]
    values = [name + pack if name else f"{_OURS}Unnamed()" for name, pack in packs]
    skips = "".join(f" {_OURS}SkipSystemWorkspace({name});" for name in advanced if name)
    captures = ", ".join(name + pack for name, pack in packs if name)
    # The body gets them as parameters, since g++ gives each use of a capture the capture's line.
    parameters = ", ".join(f"decltype({name}){pack} {name}" for name, pack in packs if name)
    edits.after[opening] += (
        f" auto optiling_body = [{captures}]() mutable {{{skips} []({parameters}) -> void {{"
    )
    tag = f"struct {build.twin} {{}};" if build.twin else ""
    if build.twin and build.for_cube:
        call = f"EnterTwin<{build.twin}>(optiling_body)"
    else:
        arguments = ", ".join([literal, "optiling_body", *values])
        call = f"Enter<{build.twin or f'{_OURS}NoTwin'}>({arguments})"
    edits.after[closing] += f"({captures}); }}; {tag} {_OURS}{call}; }}"
    for at in range(opening, closing):
        if code.words[at] in ("__func__", "__FUNCTION__"):  # these would name the lambda
            edits.remove(at, at + 1)
            edits.before[at] += f'"{entry.name}"'
    is_scoped = entry.head.has("::", entry.name)
    is_hidden = "static" in entry.head or _is_in_unnamed_namespace(code, opening)
    if has_own_name and not (is_scoped or is_hidden or "template" in entry.head):
        edits.after[closing] += _by_name(entry.name, declarations)


def _is_in_unnamed_namespace(code: Code, at: int) -> bool:
    return any(code.closing(each + 1) > at for each in code[:at].find("namespace", "{"))


def _without_default(declaration: Code) -> Code:
    ends = (at for at in declaration.outermost() if declaration.words[at] == "=")
    return declaration[: next(ends, len(declaration))]


def _name_of(declaration: Code) -> str:
    declared = _without_default(declaration)
    outermost = (declared.words[at] for at in declared.outermost())
    *before, last = "", *(word for word in outermost if word not in ("[", "(", "__attribute__"))
    has_type = any(
        word.isidentifier() and word not in (*_NO_TYPES, *_WORDS, "__ubuf__") for word in before
    )
    is_name = last.isidentifier() and last not in _NO_TYPES | _BUILT_IN_TYPES
    return last if is_name and has_type and before[-1] != "::" else ""


def _by_name(name: str, declarations: Sequence[Code]) -> str:
    """The two functions behind ACLRT_LAUNCH_KERNEL: for our header, and for the user's own."""
    parameters = ", ".join(str(_without_default(each)) for each in declarations)
    parameters = parameters.replace("__kfc_workspace__", "")
    kernel = f"OptilingKernel_{name}"
    own = [
        f", {_OURS}HostForm<{at}, {kernel}>::Type argument{at}" for at in range(len(declarations))
    ]
    stub = f"uint32_t OptilingLaunch_{name}(uint32_t blocks, void* stream{''.join(own)})"
    passed = "".join(f", argument{at}" for at in range(len(declarations)))
    return (
        f" using {kernel} = void (*)({parameters});"
        f' extern "C" [[gnu::weak]] void optiling_call_{name}'
        f"(const {_OURS}Value* given, size_t count)"
        f" {{ {_OURS}CallWith(static_cast<{kernel}>({name}), given, count); }}"
        f' extern "C" [[gnu::weak]] {stub} __asm__("aclrtlaunch_{name}");'
        f' extern "C" {stub}'
        f" {{ return {_OURS}ByName{{optiling_call_{name}}}(blocks, stream{passed}); }}"
    )
