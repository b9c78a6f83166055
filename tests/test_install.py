"""Every way of installing, each into a fresh environment and run from another folder."""

import re
import shutil
import zipfile

import pytest

from environments import Environment, copy_checkout
from support import ROOT

pytestmark = pytest.mark.installs
COMMAND = "optiling tile Sigmoid --soc Ascend910B1 float16:1024x4096"
EXPECTED = "block dim 48 tiling key 1 workspace 16777216"
EXPECTED += " formerNum 47 formerLength 87552 tailLength 79360 tileLength 16352"


def assert_tiles(output):
    assert " ".join(output.split()).endswith(EXPECTED)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("source") / "optiling")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory, checkout):
    builder = Environment(tmp_path_factory.mktemp("wheels"), inherit=True)
    build = "pip wheel --no-deps --no-build-isolation -w"
    builder.run(f"{build} whole {checkout} && OPTILING_CORE_ONLY=1 {build} core {checkout}")
    builder.run(f"{build} plugins {checkout}/plugins/*")
    return builder.home


@pytest.fixture
def fresh(tmp_path):
    return Environment(tmp_path)


def test_the_readmes_first_command(fresh):
    first, second = re.findall("```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[:2]
    folder = copy_checkout(fresh.home / "optiling")
    assert_tiles(fresh.run(first, cwd=folder))
    assert " passed" in fresh.run(f"{second.strip()} plugins/sigmoid", cwd=folder)
    assert second.strip() in (ROOT / ".ci/run").read_text()


def test_the_checkout(fresh, checkout):
    fresh.run(f"pip install {checkout}")
    assert_tiles(fresh.run(COMMAND))
    assert "pip install numpy" in fresh.run(COMMAND.replace("tile", "replay"), status=2)
    assert "no fault or crash found" in fresh.run("optiling sweep Sigmoid -n 5 && optiling new Op")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url(fresh):
    folder = copy_checkout(fresh.home / "optiling")
    commit = "git -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm test"
    fresh.run(f"git init -q && git add . && {commit}", cwd=folder)
    fresh.run(f"pip install git+file://{folder}")
    assert_tiles(fresh.run(COMMAND))


def test_the_wheel_and_a_plugins_own_wheel_over_it(fresh, wheels):
    origin = "python -c 'import optiling_sigmoid as m; print(m.__file__)'; optiling list Sigmoid"
    fresh.run(f"pip install {wheels}/whole/*.whl")
    assert_tiles(fresh.run(COMMAND))
    fresh.run(f"pip install {wheels}/plugins/optiling_sigmoid*.whl")
    assert_tiles(fresh.run(COMMAND))
    assert re.match(
        r".*site-packages/optiling_sigmoid/.*\n.* from optiling-sigmoid", fresh.run(origin)
    )
    fresh.run("pip uninstall -y optiling-sigmoid")
    assert re.match(r".*/_bundled/optiling_sigmoid/.*\n.* from optiling\n", fresh.run(origin))


@pytest.mark.compiles
def test_the_wheel_builds_cpp_that_another_package_ships(tmp_path, wheels):
    fresh = Environment(tmp_path / "我的 环境")
    package = fresh.home / "my ops"
    shutil.copytree(ROOT / "plugins/ascendc/tests/projects/scale_rows", package / "my_ops/my_op")
    (package / "my_ops/__init__.py").write_text(
        "from pathlib import Path\nfrom optiling.loading import Source\n"
        "my_op = Source(Path(__file__).with_name('my_op'))\n"
    )
    (package / "pyproject.toml").write_text(
        "build-system = {requires = ['hatchling'], build-backend = 'hatchling.build'}\n"
        "[project]\nname = 'my-ops'\nversion = '1'\n"
        "entry-points.'optiling.operators'.ScaleRows = 'my_ops:my_op'\n"
    )
    fresh.run(f"pip install {wheels}/whole/*.whl './my ops'")
    fresh.variables["OPTILING_CACHE_DIR"] = str(tmp_path / "缓存 目录")
    for source in ("", "--from 'my ops/my_ops/my_op'"):
        output = fresh.run(f"optiling tile ScaleRows {source} --soc Ascend910B1 float16:1000x333")
        assert re.search(r"block dim +48\n.*perCore\W+21\b", output, re.S)


def test_the_core_alone_and_one_plugin(fresh, wheels):
    fresh.run(f"pip install {wheels}/core/*.whl")
    assert "unknown operator" in fresh.run(COMMAND, status=1)
    fresh.run(f"pip install {wheels}/plugins/optiling_sigmoid*.whl")
    assert_tiles(fresh.run(COMMAND))
    assert fresh.run("optiling list").split() == ["operator", "from", "Sigmoid", "optiling-sigmoid"]
    fresh.run(f"pip install {wheels}/plugins/*.whl")
    assert fresh.run("optiling list --check") == "204 operators, 0 problems\n"


def test_a_target_folder(fresh, wheels):
    fresh.run(f"pip install --target lib {wheels}/whole/*.whl")
    assert_tiles(fresh.run(f"PYTHONPATH=lib python -m {COMMAND}"))
    fresh.run("python -m zipapp lib -m optiling._cli:main -o app.pyz")
    assert "ubFormer" in fresh.run("python app.pyz tile Abs --soc Ascend950PR_9589 float16:64")


def test_wheels_are_typed_and_hold_no_cases(wheels):
    for wheel in wheels.glob("*/*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
        assert any(name.endswith("/py.typed") for name in names)
        assert not [name for name in names if name.endswith((".jsonl", ".gz"))]
