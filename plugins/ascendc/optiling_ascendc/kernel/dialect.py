"""What CANN's compiler adds to C++ and no macro can stand for, rewritten as plain C++.

    __ubuf__ float tile[64];          a reference to a place in the UB, which all threads share
    __launch_bounds__(256)            a call at the start of the body
    __simd_vf__                       the same, which starts a vector function
    ext_vector_type(4)                our `Vector`
    clock()                           the model's own clock

cpp/api/declarations.h has the other side. The text comes from the preprocessor, with `marks`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from optiling_ascendc import cache, compiler, syntax
from optiling_ascendc.compiler import Options
from optiling_ascendc.kernel import attributes, conditionals, device_code, scan
from optiling_ascendc.kernel.device_code import DEVICE_QUALIFIERS
from optiling_ascendc.kernel.edits import Edits
from optiling_ascendc.kernel.scan import Preprocessed
from optiling_ascendc.syntax import Code

_OURS = "::optiling_kernel::"
_BOUNDS = ("__launch_bounds__", "__maxnreg__")
_MARKS = (*DEVICE_QUALIFIERS, *_BOUNDS, "__ubuf__")
_USUAL_BOUND = "1024"
# The most threads for each count of registers that `__maxnreg__` may state.
_BOUND_BY_REGISTERS = "{0} <= 16 ? 2048 : {0} <= 32 ? 1024 : {0} <= 64 ? 512 : 256"
# As `__VEC_SCOPE__` does, for a function that is called with no `asc_vf_call`.
_VECTOR_SCOPE = (
    f" const {_OURS}registers::FunctionCall optiling_call; if (!optiling_call.runs) return;"
)
_STORAGE = ("static", "extern")

SIGN = "|".join([*_MARKS, "ext_vector_type"])
PREPROCESSING = {"gcc": ("-fpch-preprocess", "-ftrack-macro-expansion=0"), "clang": ()}
# What is made of a text depends on these.
SOURCES = [
    Path(__file__),
    *(Path(each.__file__ or "") for each in (attributes, conditionals, device_code, scan, syntax)),
]


def marks(*more: str) -> str:
    """A macro that stands for itself stays in the preprocessed text."""
    names = dict.fromkeys([*_MARKS, *more])
    return "".join(f"#undef {name}\n#define {name} {name}\n" for name in names)


# An operator's entry gets no symbol, as macros.h explains.
OPERATOR_MARKS = marks().replace(
    "__global__ __global__", "__global__ __global__ inline __attribute__((always_inline))"
)


def needs_rewriting(text: Preprocessed) -> bool:
    code = text.code
    return (
        any(word in code for word in ("__simd_vf__", "__simt_vf__", "threadIdx", *_BOUNDS))
        or any(attributes.vector_types(code))
        or any(_variable_at(code, at) for at in code.find("__ubuf__"))
    )


def rewrite(text: Preprocessed, edits: Edits) -> None:
    """Also removes the marks, but for those that `without_spaces` does."""
    code = text.code
    functions = {each.starts[0]: each for each in device_code.device_functions(code)}
    indices = {start: at for at, start in enumerate(code.starts)}
    bodies = []
    for start, function in functions.items():
        first = indices[start]
        body = first + (scan.body_start(function, 0) or 0)
        bodies.append(range(body, first + len(function)))
        if bound := _bound_of(code[first:body], code[body : bodies[-1].stop]):
            edits.after[body] += f" {_OURS}BoundThreads({bound});"
        elif "__simd_vf__" in code[first:body] and "void" in code[first:body]:
            edits.after[body] += _VECTOR_SCOPE
    for at in code.find("__ubuf__"):
        if declaration := _variable_at(code, at):
            is_local = any(at in body for body in bodies)
            users = None if is_local else [body for body in bodies if body.start > at]
            _rewrite_variables(code, declaration, users, edits)
    for at in code.find("clock", "(", ")"):
        if code.word(at - 1) not in (".", "->", "::") and any(at in body for body in bodies):
            edits.remove(at, at + 1)
            edits.before[at] += f"{_OURS}Cycle"
    for vector in attributes.vector_types(code):
        edits.remove(vector.attribute.start, vector.attribute.stop)
        edits.before[vector.element[0]] += f"{_OURS}Vector<"
        edits.after[vector.element[-1]] += f", {vector.lanes}>"
    for at, word in enumerate(code.words):
        if word in _BOUNDS and code.word(at + 1) == "(":
            edits.remove(at, code.closing(at + 1) + 1)
        elif word in DEVICE_QUALIFIERS:
            edits.remove(at, at + 1)


def without_spaces(whole: str) -> str:
    """An address space may stand in any text: in ours too, and in what an edit has copied."""
    return re.sub(r"\b__ubuf__\b", "", whole)


def _bound_of(head: Code, body: Code) -> str | None:
    """For a function that threads start with."""
    is_entry = "__global__" in head and "threadIdx" in body
    if not (is_entry or "__simt_vf__" in head):
        return None
    for bounds in head.calls("__launch_bounds__"):
        return str(bounds.arguments[0])
    for registers in head.calls("__maxnreg__"):
        return _BOUND_BY_REGISTERS.format(f"({registers.arguments[0]})")
    return _USUAL_BOUND


def _variable_at(code: Code, at: int) -> range | None:
    """The declaration around this `__ubuf__`, up to its `;`, unless it is that of a pointer."""
    start = code.statement_start(at)
    depth, is_own = 0, False
    for index in code.outermost(start):
        word = code.words[index]
        if word in ("*", "&", "&&", "=", "{", "}", "typedef", "using", "return") or (
            word == "(" and code.word(index - 1) not in ("alignas", "__attribute__", "decltype")
        ):
            return None
        depth += {"<": 1, ">": -1}.get(word, 0)
        is_own = is_own or (index == at and not depth)
        if word == ";":
            return range(start, index) if is_own else None
    return None


def _rewrite_variables(
    code: Code, declaration: range, later_bodies: Sequence[range] | None, edits: Edits
) -> None:
    """The declaration becomes a `typedef`, so the compiler works out each size.

    Outside a function no core runs, so there the `later_bodies` that use it each get the reference.
    """
    tokens = [at for at in declaration if code.words[at][0] != "#"]
    statement = code[tokens[0] : declaration.stop]
    is_dynamic = "extern" in statement
    stated = [call for name in ("alignas", "aligned") for call in statement.calls(name)]
    alignment = str(stated[0].arguments[0]) if stated else "1"
    edits.before[tokens[0]] += "typedef "
    for at in tokens:
        if code.words[at] in _STORAGE:
            edits.remove(at, at + 1)
        elif code.words[at] in ("alignas", "__attribute__"):
            edits.remove(at, code.closing(at + 1) + 1)
    for part in statement.split(declarations=True):
        words = (at for at in part.outermost() if part.words[at].isidentifier())
        index = [at for at in words if part.word(at + 1) != "("][-1]
        edits.before[code.starts.index(part.starts[index])] += "OptilingTypeOf_"
        name = part.words[index]
        type_ = f"OptilingTypeOf_{name}"
        place = "DynamicUb()" if is_dynamic else f"StaticUb(sizeof({type_}), {alignment})"
        variable = f"*static_cast<{type_}*>({_OURS}{place})"
        if later_bodies is None:
            edits.after[declaration.stop] += f" {type_}& {name} = {variable};"
            continue
        edits.after[declaration.stop] += f" inline auto& Optiling_{name}() {{ return {variable}; }}"
        for body in later_bodies:
            if _uses(code[code.statement_start(body.start) : body.stop], name):
                edits.after[body.start] += f" auto& {name} = Optiling_{name}();"


def _uses(function: Code, name: str) -> bool:
    """Whether the name is in its body, and is no parameter or member."""
    places = [at for at in function.find(name) if function.word(at - 1) not in (".", "->")]
    return bool(places) and places[0] > (scan.body_start(function, 0) or 0)


def compile_object(source: Path, options: Options) -> Path:
    """As `compiler.compile_object`, for a source that starts with `OPERATOR_MARKS`."""
    preprocessed = compiler.preprocessed_file(
        source, options, PREPROCESSING[compiler.find().family]
    )

    def make(into: Path) -> list[Path]:
        whole = preprocessed.read_text("utf-8", "surrogateescape")
        text = Preprocessed(whole, SIGN)
        edits = Edits(text)
        rewrite(text, edits)
        plain, flags = without_spaces(edits.applied(whole)), Options(options.flags).arguments()
        conditionals.compile_text(plain, flags, into / "object.o", source.name)
        return SOURCES

    return cache.cached(["dialect", preprocessed], make) / "object.o"
