"""optiling.toml, as people save it, and the conventions of a project."""

import pytest

from optiling import TilingRefused
from optiling.loading import Source
from optiling_ascendc.project import find_project


@pytest.fixture
def root(tmp_path):
    for folder in ("op/op_host", "op/公共 头/inc"):
        (tmp_path / folder).mkdir(parents=True)
    return tmp_path / "op"


def project_with(root, data):
    (root / "optiling.toml").write_bytes(data.encode() if isinstance(data, str) else data)
    return find_project(Source(root))


@pytest.mark.parametrize(
    "text",
    [
        'include_dirs = ["公共 头/inc"]\ndefines = ["A=1"]\n',
        '\ufeffinclude_dirs = "公共 头/inc/"\r\ndefines = "-DA=1"\r\n',
        "Include-Dirs = '.\\公共 头\\inc'\n[DEFINES]\nA = true",
        'include_dirs = " */inc "\ndefines = {A = 1}',
    ],
)
def test_spellings_of_one_file(root, text):
    project = project_with(root, text)
    assert (project.include_dirs[0], project.defines) == (root / "公共 头/inc", ("A=1",))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("include = []", "unknown key 'include'; accepted: .*include_dirs"),
        ("defines = []\nDefines = []", "stands twice"),
        ("sources = 'gone.cpp'", "sources: there is no 'gone.cpp'"),
        ("sources = 3", "a string or a list of strings"),
        ('sources = "..\\new"', "single quotes"),
        ('sources = "..\\src"', "single quotes"),
        ("defines = '-fplugin=x.so'", "NAME or NAME=VALUE"),
        ("bounds_checks = 'no'", "true or false"),
        ("time_limit_seconds = nan", "a number from"),
        ("project = '公共 头'", "has no op_host/"),
        ("sources = [", "not valid TOML"),
        ("# 注释".encode("gbk"), "save it as UTF-8"),
        pytest.param("#" * 2**21, "longer than the limit", id="huge"),
    ],
)
def test_mistakes_are_named(root, data, message):
    with pytest.raises(TilingRefused, match=f"optiling.toml.*{message}"):
        project_with(root, data)


def test_the_paths_that_name_a_project(root):
    assert find_project(Source(root / "op_host")).root == root
    assert find_project(Source(root.parent)) is None


@pytest.mark.parametrize(
    ("path", "arch"),
    [("a.cpp", None), ("arch22/a.cpp", 2201), ("a_arch35.cpp", 3510), ("Ascend310P/a.cpp", 2002)],
)
def test_the_architecture_of_a_file(root, path, arch):
    assert find_project(Source(root)).arch_of(root / "op_host" / path) == arch
