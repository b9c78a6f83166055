"""The values of C++ kernels: definitions, golden scripts, tolerances, and who wrote an element."""

import re
import shlex
import shutil

import numpy as np
import pytest

import optiling
from host_support import B1, PROJECTS, command, line_of, registry_of, write
from optiling import OptilingWarning, PluginError, Tensor, TilingRefused

pytestmark = pytest.mark.compiles
X = [Tensor((13, 300), "float32")]
BAND = "np.where(abs(x) <= 0.25, 0, x)"


def sweep(name, fault):
    project = PROJECTS / name
    definition = f"{project / 'reference.py'}:{name}"
    words = ["--from", project, "-D", f"FAULT={fault}", "--soc", B1, "--definition", definition]
    (report,) = command("sweep", *words, "-n", 2)
    return report, [each for each in report["failures"] if each["kind"] != "refused"]


@pytest.mark.parametrize("name", ["dead_band", "row_ladder"])
def test_a_sound_twin_passes(name):
    report, failures = sweep(name, 0)
    assert (failures, report["warnings"], report["compared_with"]) == ([], [], "definition")
    assert report["largest_error"] == {"tensor": "y", "absolute": 0, "relative": 0}


def test_a_lost_nan_is_found_and_its_writers_are_named():
    _, (failure,) = sweep("dead_band", 1)
    assert (failure["rule"], failure["shapes"]) == ("wrong-value", "special")
    source = PROJECTS / "dead_band/op_kernel/dead_band.cpp"
    select = line_of(source, "in, zeros, SELMODE::VSEL_TENSOR_TENSOR_MODE, t.cols);")
    writers = re.findall(r"(\w+) \(dead_band.cpp:(\d+)\)", failure["message"])
    assert [name for name, _ in writers[:4]] == ["DataCopyPad", "Select", "CompareScalar", "Abs"]
    assert int(writers[1][1]) == failure["earlier_line"] == select
    (again,) = command(*shlex.split(failure["command"])[1:])
    assert again["findings"][0]["message"] == failure["message"]


def test_a_row_number_of_16_bits_is_found():
    _, (failure,) = sweep("row_ladder", 1)
    assert (failure["rule"], failure["shapes"]) == ("wrong-value", "ordinary")
    assert "after Adds (row_ladder.cpp" in failure["message"]
    arrays = np.load(failure["message"].rpartition(" are in ")[2])
    assert (arrays["y.got"][2**16] == arrays["x"][2**16]).all()
    assert (arrays["y.wanted"][2**16] == arrays["x"][2**16] + 2**16).all()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(PROJECTS / "dead_band", tmp_path_factory.mktemp("values") / "dead_band")


@pytest.fixture
def project(folder):
    """One folder serves all tests, which so share its builds."""
    yield folder
    shutil.rmtree(folder / "tests", ignore_errors=True)
    (folder / "optiling.toml").unlink(missing_ok=True)


def golden(project, text):
    write(project / "tests/assets/golden.py", f"import numpy as np\n{text}")
    return {"registry": registry_of(project), "golden": True}


def function(formula):
    return f"""
__golden__ = {{"kernel": {{"dead_band": "band"}}}}
def band(x, **kwargs):
    print("noise")
    assert (kwargs["output_dtypes"], kwargs["short_soc_version"]) == (["float32"], "Ascend910B")
    return {formula}
"""


@pytest.mark.parametrize(
    ("formula", "status"), [(BAND, "ok"), ("x", "fault"), ("1/0", "unchecked")]
)
def test_a_golden_script(project, capsys, formula, status):
    report = optiling.replay("DeadBand", X, soc=B1, **golden(project, function(formula)))
    assert (report.status, capsys.readouterr()) == (status, ("", ""))


def test_a_golden_script_runs_only_on_request(project):
    arguments = golden(project, "raise SystemExit('it ran')")
    assert optiling.replay("DeadBand", X, soc=B1, registry=arguments["registry"]).status == "ok"
    with pytest.raises(PluginError, match="it ran"):
        optiling.replay("DeadBand", X, soc=B1, **arguments)


def test_a_golden_script_that_is_missing_or_of_another_operator(project):
    with pytest.raises(PluginError, match=r"there is no .*tests/assets/golden\.py"):
        optiling.replay("DeadBand", X, soc=B1, registry=registry_of(project), golden=True)
    with pytest.raises(PluginError, match="names nothing for the kernel of DeadBand"):
        optiling.replay("DeadBand", X, soc=B1, **golden(project, "__spec__ = {'other': 'Spec'}"))


def test_a_golden_script_that_does_not_fit_fails_no_sweep(project):
    report = optiling.sweep("DeadBand", socs=B1, cases=1, **golden(project, function("x, x")))
    assert report.status == "unchecked"
    assert "gives 2 arrays" in str(report)


def test_a_class_with_its_tolerance_and_seeded_inputs(project):
    spec = """
__spec__ = {"dead_band": "Spec"}
class Spec:
    tolerance = {"float32": {"atol": 0.011}, "hifloat4": {"standard": "binary_equal"}}
    golden = staticmethod(lambda x, **kwargs: x * 1.005)
    customize_inputs = staticmethod(lambda x, **kwargs: [np.random.uniform(1, 2, x.shape)])
"""
    arguments = golden(project, spec)
    first, second = (optiling.replay("DeadBand", X, soc=B1, **arguments) for _ in range(2))
    assert (first.status, first.largest_error) == ("ok", second.largest_error)
    assert 0.0099 < first.largest_error.absolute < 0.0101


def with_settings(project, text):
    write(project / "optiling.toml", f"[kernel]\n{text}")
    return registry_of(project)


@pytest.mark.parametrize(
    ("tolerance", "status"),
    [
        ("0.2", "ok"),
        ("0.01", "fault"),
        ("{ absolute = 0.25 }", "ok"),
        ("[{ absolute = 0.25 }, { output = 'y', absolute = 0.2 }]", "fault"),
        ("[{ absolute = 0.25 }, { dtype = 'half', absolute = 0.2 }]", "ok"),
    ],
)
def test_tolerances_in_the_settings(project, tolerance, status):
    registry = with_settings(project, f"tolerance = {tolerance}")
    report = optiling.replay("DeadBand", X, soc=B1, registry=registry, definition=lambda _, x: x)
    assert report.status == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tolerance = { output = 'y' }", "relative, absolute or both"),
        ("tolerance = { rtol = 0.1 }", "unknown key 'rtol'"),
        ("tolerance = [{ dtype = 'float17', absolute = 1 }]", "float17"),
        ("tolerance = { absolute = -1 }", "absolute"),
        ("special_values = ['tiny']", "tiny"),
    ],
)
def test_bad_settings_are_named(project, text, message):
    with pytest.raises(TilingRefused, match=message):
        with_settings(project, text).load("DeadBand", soc=B1)


def test_a_tolerance_of_no_output_is_warned_of(project):
    with pytest.warns(OptilingWarning, match="a tolerance's output names 'z'"):
        with_settings(project, "tolerance = { output = 'z', absolute = 1 }").load(
            "DeadBand", soc=B1
        )
