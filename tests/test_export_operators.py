"""The bundled tilers as C++, held to their recorded results and to the Python."""

import os
import subprocess

import attrs
import pytest

import optiling
from exported import STRICT, Program, Target, in_python
from optiling import Tiling, TilingRefused
from optiling.export import export
from optiling.loading import Source
from optiling.search import compare
from support import B1, PR, ROOT

pytestmark = pytest.mark.compiles
PLUGINS = ("sigmoid", "equal", "adjacent_difference", "glu_grad", "trilu", "rms_norm", "swi_glu")
# One for each feature of the family. OPTILING_EXPORT_ALL=1 takes all of them.
ELEMENTWISE = (
    "Abs",
    "AbsGrad",
    "ApplyMomentum",
    "EluGradV2",
    "Log",
    "MishGrad",
    "ReluV2",
    "GeluV2",
)


def recorded(plugin, registry=None):
    for path in sorted(ROOT.glob(f"plugins/{plugin}/tests/cases*.jsonl*")):
        yield from optiling.read_cases(path, registry=registry or optiling.default_registry)


def test_the_headers_give_the_recorded_results(tmp_path):
    cases = [case for plugin in PLUGINS for case in recorded(plugin)]
    everything = os.environ.get("OPTILING_EXPORT_ALL")
    cases += [case for case in recorded("elementwise") if everything or case.op in ELEMENTWISE]
    targets, chosen = {}, []
    for case in cases:
        try:
            tiler = case.registry.tilers(case.op, soc=case.soc, tiler=case.tiler)[0]
        except TilingRefused:  # no tiler serves that chip
            continue
        if tiler.name != "broadcast":
            chosen.append((case, targets.setdefault(tiler, Target(case.op, case.soc, tiler.name))))
    program = Program(tmp_path, targets.values())
    lines, expected = [], []
    for case, target in chosen:
        status, tiling = case.expectation()
        call = case.soc, case.inputs, case.outputs, case.attrs
        try:
            target.prototype._coerce("input", case.inputs[: len(target.prototype.inputs)])
            lines.append(program.line(target, *call))
        except TilingRefused:  # such as a missing input, which C++'s types rule out
            assert status != "ok"
            continue
        # Where CANN crashes, either a refusal or a tiling is right, so the Python decides.
        expected.append((case, in_python(target, *call) if status == "crash" else tiling))
    assert len(lines) > 4000
    for (case, tiling), answer in zip(expected, program.run(lines), strict=True):
        assert answer == tiling if isinstance(tiling, Tiling) else isinstance(answer, str), case


@pytest.mark.parametrize(
    ("plugin", "op", "soc"),
    [("equal", "Equal", B1), ("trilu", "Triu", PR), ("elementwise", "Exp", PR)],
)
def test_loaded_back_it_agrees(tmp_path, plugin, op, soc):
    export(op, tmp_path, soc=soc)
    registry = optiling.Registry(discover=False)  # so that only the C++ can answer
    registry.register(Source(tmp_path))
    arch = optiling.platform(soc).npu_arch
    cases = [case for case in recorded(plugin) if case.op == op]
    cases = [case for case in cases if optiling.platform(case.soc).npu_arch == arch][:150]
    assert cases
    for case in cases:
        attrs.evolve(case, registry=registry, tiler=None).verify()
    assert compare(op, "installed", tmp_path, socs=soc, cases=60).differences == ()


def test_the_host_source_has_no_warnings(tmp_path):
    """Our headers stand in for the toolkit's."""
    from optiling_ascendc.host.include_names import include_files
    from optiling_ascendc.host.toolchain import CPP

    for name, text in include_files().items():
        (tmp_path / "cann" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "cann" / name).write_text(f"#include <optiling_host/prelude.h>\n{text}")
    source = export("RmsNorm", tmp_path, soc=B1).files[-1]
    flags = [flag for flag in STRICT if flag not in ("-pedantic", "-fno-exceptions")]
    includes = ["-isystem", tmp_path / "cann", "-isystem", CPP]
    subprocess.run([*flags, *includes, "-fsyntax-only", source], check=True)
