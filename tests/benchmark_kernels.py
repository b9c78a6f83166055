"""Prints the cost of tracing real kernels: python tests/benchmark_kernels.py"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optiling
from benchmark import B1, OPTILING, best_times, row
from optiling import Tensor, Tiling
from optiling.loading import Source

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "plugins/ascendc/tests"))


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def seconds_row(what, seconds, target=None):
    row(what, seconds / (target or 1), f"{target or 1:g} s", target and 1, f"{seconds:.3f} s")


def adding(project, defines=()):
    registry = optiling.Registry()
    registry.register(Source(project, defines=defines))
    registry.load("AddCustom", soc=B1)

    def check(*shape):
        report = optiling.check("AddCustom", [Tensor(shape, "fp16")] * 2, soc=B1, registry=registry)
        assert report.status == "ok"

    return check


def scattered(copies):
    """The tests' kernel that writes single elements, at places that no stride leads to."""
    from test_kernel_faults import CASES, FaultsData, faults_registry

    registry, data = faults_registry(), FaultsData(CASES.index("scattered"), 0, copies)
    case = {"inputs": [Tensor([copies], "float32")], "attrs": {"case": "", "faulty": False}}

    def check():
        result = Tiling(data, 1, 32)
        assert optiling.check("Faults", soc=B1, result=result, registry=registry, **case).passes(
            strict=True
        )

    return check


def kernels():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPTILING_CACHE_DIR"] = folder
        project = shutil.copytree(ROOT / "docs/examples/add_custom", Path(folder, "add_custom"))
        kernel = project / "op_kernel/add_custom.cpp"
        kernel.write_text(kernel.read_text().replace("sizeof(half)", "sizeof(T)"))
        check = adding(project)
        seconds_row("Kernel: the very first build, with our own parts", timed(lambda: check(8)))
        others = [adding(project, f"BUILD={number}") for number in range(3)]
        seconds_row("Kernel: a build", min(timed(lambda c=c: c(8)) for c in others), 2)
        usual = best_times({"usual": lambda: check(1024, 4096)})["usual"]
        seconds_row("Kernel: `check` of 2^22 elements", usual, 0.01)
        seconds_row("Kernel: 2^32 elements", min(timed(lambda: check(2**32)) for _ in "123"), 1)
        many = scattered(2**17)
        seconds_row("Kernel: 2^17 scattered copies", min(timed(many) for _ in "123"), 2)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        row("Kernel: peak memory of these checks", peak, "1 GB", 1, f"{peak * 1024:.0f} MB")
        words = [OPTILING, "sweep", "--from", project, "--soc", B1, "-D", "BUILD=sweep"]
        sweep = timed(lambda: subprocess.run(words, check=True, capture_output=True))
        seconds_row("Kernel: a default `sweep`, with its builds", sweep, 30)


if __name__ == "__main__":
    print("| Work | Ratio | Target | Absolute |\n|---|---|---|---|")
    kernels()
