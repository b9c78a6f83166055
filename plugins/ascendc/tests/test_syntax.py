"""Reading C++ as tokens."""

import pytest

from optiling_ascendc import syntax

MISLEADING = [
    "// Use(0);",
    "// a line that goes on \\\n Use(0);",
    "/* Use(0);\n */",
    'auto s = "\\" Use(0); /*";',
    'auto s = R"x( )" Use(0);\n /* )x";',
    "char quote = '\"'; char other = '\\'';",
    "int n = 1'000; /* ' Use(0); */",
    "#error don't",
    "#define N 1'000 /* ' \n Use(0); */",
    "#define TWICE \\\r\n Use(0);",
    "ReUse(0);",
]


@pytest.mark.parametrize("before", MISLEADING)
def test_only_code_is_taken_for_code(before):
    (call,) = syntax.tokens(f"{before}\nUse(1'0, /* , */ \",)\"); // '").calls("Use")
    assert [*map(str, call.arguments)] == ["1'0", '",)"']
    assert call.code.line(0) == before.count("\n") + 2


def test_tokens_know_their_places():
    text = "#define A(x) #x\nk<<<8, 0>>>(a->b /* c */, 1.5e-3f);"
    code = syntax.tokens(text)
    for part in code.with_directives():
        assert part.words == [text[part.starts[at] : part.end(at)] for at in range(len(part))]
    assert " ".join(code.words[1:]) == "k <<< 8 , 0 > > > ( a -> b , 1.5e-3f ) ;"


@pytest.mark.parametrize("text", ["", "Use(", "Use<(", "/* Use(", 'R"(', '"', "'", "#", "\\"])
def test_unfinished_code_is_read_as_far_as_it_goes(text):
    code = syntax.tokens(text)
    assert ([*code.includes()], [call.arguments for call in code.calls("Use")][1:]) == ([], [])


def test_includes():
    text = '#include "a.h" // b\n  # include <c/d.h>\n/*\n#include "e.h"\n*/\n#include NAME\n'
    assert [*syntax.tokens(text).includes()] == ["a.h", "c/d.h"]


def test_the_arguments_of_the_calls_on_a_line(tmp_path):
    file = tmp_path / "k.cpp"
    file.write_bytes(
        b"p.InitBuffer(a, 1); p.InitBuffer<T>(this->b[0], Max<1, 2>()); // \xb8\xb1\n"
        b"p.InitBuffer(\n  c, i < 2, j > 3);\n"
    )
    found = [syntax.call_arguments(str(file), line, "InitBuffer") for line in (1, 2, 3, 4)]
    spanning = [["c", "i < 2", "j > 3"]]
    assert found == [[["a", "1"], ["this->b[0]", "Max<1, 2>()"]], spanning, spanning, []]
    file.write_text("InitBuffer(d);")
    assert syntax.call_arguments(str(file), 1, "InitBuffer") == [["d"]]
    assert syntax.call_arguments(str(tmp_path / "gone.cpp"), 1, "InitBuffer") == []


def test_integers():
    texts = ["1'000UL", "(0x1F)", "010", "0", "0b11", "(-2)", "true", "N", "(1) + (2)", "1.0"]
    assert [*map(syntax.integer, texts)] == [1000, 31, 8, 0, 3, -2, 1, None, None, None]
