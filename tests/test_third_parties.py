"""Other people's distributions, really built and installed, beside ours and each other."""

import json

import pytest

from environments import Environment

pytestmark = pytest.mark.installs
PRELUDE = """
from optiling import *

def make(op, name="default", tile=lambda context: Tiling(b"", 77, 1), **registration):
    prototype = Prototype(op, inputs=["x"], outputs=["y"], dtypes=["float16"])
    return impl_op_optiling(prototype, name, **registration).tiling(tile)

def only_small(context):
    if context.input(0).elements > 8:
        raise Declined("more than 8")
    return Tiling(b"", 77, 1)
"""
EXTENSION = """
class Hooks:
    @hookimpl(wrapper=True)
    def tiling(self, %s):
        raise OSError("disk full")
        yield
it = Hooks()
"""
# By distribution: its entry point's name, and the module in which that names `it`.
DISTRIBUTIONS = {
    "adds": ("Sigmoid", "it = make('Sigmoid', 'small', only_small, priority=1)"),
    "ties": ("Sigmoid", "it = make('Sigmoid')"),
    "replaces": ("Sigmoid", "it = make('Sigmoid', replaces=True)"),
    "also-replaces": ("Sigmoid", "it = make('Sigmoid', replaces=True)"),
    "no-import": ("Bad", "import not_there"),
    "exits": ("Bad", "raise SystemExit(3)"),
    "signature": ("Bad", "it = make('Bad', tile=lambda context, more: None)"),
    "misnamed": ("Bad", "it = make('Other')"),
    "no-tiler": ("Bad", "it = 3"),
    "nothing": ("Bad", "it = make('Bad', tile=lambda context: None)"),
    "throws": ("Bad", "it = make('Bad', tile=lambda context: 1 // 0)"),
    "ext-signature": ("spy", EXTENSION % "ctx"),
    "ext-throws": ("spy", EXTENSION % "context"),
}
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "acme-{name}"
version = "1"
[project.entry-points."optiling.{group}"]
{point} = "{package}:it"
"""


@pytest.fixture(scope="module")
def beside(tmp_path_factory):
    """Runs a command with some of the distributions on the path, in that order."""
    environment = Environment(tmp_path_factory.mktemp("acme"), inherit=True)
    for name, (point, code) in DISTRIBUTIONS.items():
        package, folder = f"acme_{name.replace('-', '_')}", environment.home / "source" / name
        group = "extensions" if name.startswith("ext-") else "operators"
        (folder / package).mkdir(parents=True)
        (folder / package / "__init__.py").write_text(PRELUDE + code)
        (folder / "pyproject.toml").write_text(
            PYPROJECT.format(name=name, group=group, point=point, package=package)
        )
    environment.run("pip install --no-deps --no-build-isolation --target installed source/*")
    for name in DISTRIBUTIONS:
        package = f"installed/acme_{name.replace('-', '_')}"
        environment.run(f"mkdir {name} && mv {package} {package}-1.dist-info {name}")

    def run(names, command, status=0):
        return environment.run(f"export PYTHONPATH={':'.join(names)}; {command}", status)

    return run


def tile(op="Sigmoid", size=8):
    return f"optiling tile {op} --soc Ascend910B1 float16:{size}"


def key(output):
    return json.loads(output.splitlines()[-1])["tiling_key"]


def test_a_tiler_joins_someone_elses_operator(beside):
    assert "answered by 'small' from acme-adds" in beside(["adds"], tile() + " --explain")
    assert beside(["adds"], tile(size=9) + " --explain").endswith(
        "passed over 'small' from acme-adds: more than 8\nanswered by 'former_tail' from optiling\n"
    )
    assert key(beside(["adds"], tile() + " --tiler former_tail --json")) == 1


def test_a_bundled_operator_is_replaced_only_by_saying_so(beside):
    assert key(beside(["replaces"], tile() + " --json")) == 77
    message = beside(["ties"], tile(), status=1)
    assert "from acme-ties clashes with Sigmoid's tiler 'former_tail' from optiling" in message


def test_install_order_decides_nothing(beside):
    names = ["replaces", "also-replaces"]
    assert beside(names, tile(), status=1) == beside(names[::-1], tile(), status=1)
    assert "acme-also-replaces and acme-replaces each replace" in beside(names, tile(), status=1)


def test_the_environment_blocks_a_plugin(beside):
    assert key(beside(["ties"], f"OPTILING_BLOCK=x,ACME_ties {tile()} --json")) == 1
    assert key(beside(["ties"], f"OPTILING_BLOCK=optiling-sigmoid {tile()} --json")) == 77
    assert "OPTILING_BLOCK blocks it" in beside([], f"OPTILING_BLOCK=Sigmoid {tile()}", status=1)


@pytest.mark.parametrize(
    ("name", "cause", "at_load"),
    [
        ("no-import", "No module named 'not_there'", True),
        ("exits", "SystemExit: 3", True),
        ("signature", "needs a function of one argument", True),
        ("misnamed", "the entry point is named Bad", True),
        ("no-tiler", "expected impl_op_optiling", True),
        ("nothing", "returned None", False),
        ("throws", "ZeroDivisionError", False),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other(beside, name, cause, at_load):
    cases = [{"op": op, "inputs": [{"shape": [8], "dtype": "half"}]} for op in ("Bad", "Sigmoid")]
    command = "printf '%s\\n' '{}' '{}' | optiling tile --cases - --soc Ascend910B1 --json"
    bad, good = map(
        json.loads, beside([name], command.format(*map(json.dumps, cases)), 1).splitlines()
    )
    assert (bad["status"], good["status"]) == ("error", "ok")
    assert f"acme-{name}" in bad["message"]
    assert cause in bad["message"]
    assert "Traceback" in beside([name], tile("Bad") + " --debug", status=1)
    assert f"acme-{name}" in beside([name], "optiling list")
    assert (cause in beside([name], "optiling list --check", status=int(at_load))) == at_load


def test_an_extension_that_cannot_load_is_left_out_with_a_warning(beside):
    output = beside(["ext-signature"], tile() + " --json")
    assert output.startswith("warning: going on without an extension")
    assert key(output) == 1
    assert "acme-ext-signature" in beside(["ext-signature"], "optiling list --check", status=1)


def test_an_extension_that_throws_is_named(beside):
    assert "spy from acme-ext-throws failed: OSError" in beside(["ext-throws"], tile(), status=1)


def test_malformed_metadata_harms_no_other(beside):
    beside([], "cp -r adds damaged && echo oops >> $(echo damaged/*.dist-info)/entry_points.txt")
    assert key(beside(["damaged"], tile() + " --json")) == 1
    assert "acme-adds are malformed" in beside(["damaged"], "optiling list --check", status=1)


def test_a_new_project_works_with_no_edit(tmp_path):
    environment = Environment(tmp_path, inherit=True)
    environment.run("optiling new MyOp --dir 'my op' && pip install './my op'")
    for command in ("tile", "check", "replay"):
        output = environment.run(f"optiling {command} MyOp --soc Ascend031 bf16:99999 --json")
        assert json.loads(output)["status"] == "ok"
    assert "7 passed" in environment.run("pytest 'my op'")
