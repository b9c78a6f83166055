"""Prints optiling's speed and memory as ratios from one run: python tests/benchmark.py

Each figure is the best of several rounds, and each round times every piece of work in turn, so
that a busy moment on the machine does not fall on one side of a ratio.
"""

import compileall
import functools
import importlib.util
import itertools
import json
import math
import os
import platform
import random
import struct
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import optiling
import optiling_sigmoid
from optiling import Tensor
from optiling.loading import Source
from optiling.schedule import Allocation, Dealing, Family, Loop, Region, Schedule, judge

CALLS, ROUNDS = 10_000, 15  # more calls than the cache holds, so that each shape is new to it
B1, PR = "Ascend910B1", "Ascend950PR_9589"
OPTILING = str(Path(sysconfig.get_path("scripts"), "optiling"))
# Linux's own figure: `ru_maxrss` would start from the peak of the parent process.
PEAK_MB = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024)"

pack = struct.Struct("<4q").pack


def bare(shape):
    n = math.prod(shape)
    cores = min(max(1, -(-n * 2 // 16384)), 48)
    share = -(-(-(-n // cores)) // 256) * 256  # noqa: B002
    used = -(-n // share)
    return (
        pack(used - 1, share, n - (used - 1) * share, 196352 // 12 // 16 * 16),
        used,
        1,
        (1 << 24,),
    )


def json_round_trip(shape, attrs=None):
    """Only the JSON work that CANN's `do_op_tiling` does in Python, for one input and output."""
    tensor = {"shape": shape, "ori_shape": shape, "dtype": "float16"}
    tensor |= {"format": "ND", "ori_format": "ND"}
    for argument in ({}, [tensor], [tensor]):
        json.dumps(argument)
    if attrs:
        json.dumps(attrs)
    return bytes.fromhex(json.loads(CANN_REPLY)["tiling_data"])


def json_round_trip_with_attr(shape):
    return json_round_trip(shape, [{"name": "diagonal", "dtype": "int", "value": 1}])


CANN_REPLY = json.dumps(
    {"block_dim": 48, "workspaces": [1 << 24], "tiling_data": "00" * 32, "clear_atomic": True}
    | {"tiling_key": 1, "tiling_cond": 0, "schedule_mode": 0, "local_memory_size": 0}
)


def best_times(work):
    """Seconds for each piece of work."""
    best = dict.fromkeys(work, math.inf)
    for _ in range(ROUNDS):
        for name, run in work.items():
            started = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def row(what, ratio, of, target=None, note=""):
    goal = "" if target is None else f"{target}: {'met' if ratio <= target else '**missed**'}"
    print(f"| {what} | {ratio:.2f} x {of} | {goal} | {note} |")


def calling(operator, calls, attrs=None):
    def run():
        for inputs in calls:
            operator(inputs, None, attrs).tiling_data  # noqa: B018

    return run


def plain(function, shapes):
    def run():
        for shape in shapes:
            function(shape)

    return run


def crowded_registry(folder):
    """A registry that finds 500 more operators, each in a distribution of its own, all loaded."""
    for number in range(500):
        info = Path(folder, f"more{number}-1.dist-info")
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: more{number}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(
            f"[optiling.operators]\nM{number} = more:M{number}\n"
        )
    Path(folder, "more.py").write_text(
        "from optiling import Prototype, Tiling, impl_op_optiling\n"
        "def __getattr__(op):\n"
        "    if not op.startswith('M'): raise AttributeError(op)\n"
        "    prototype = Prototype(op, inputs=['x'], outputs=['y'], dtypes=['float16'])\n"
        "    return impl_op_optiling(prototype).tiling(lambda context: Tiling(b'', 0, 1))\n"
    )
    sys.path.append(folder)
    registry = optiling.Registry()
    for number in range(500):
        registry.load(f"M{number}", soc=B1)
    sys.path.remove(folder)
    return registry


def views(memory, shapes):
    return [[memory[: math.prod(shape)].reshape(shape)] for shape in shapes]


def recent_arrays():
    shapes = [(2, n + 2, 64) for n in range(100)]
    known = {}

    def numpy_floor(calls):
        for (x,) in calls:
            known.get((x.shape, x.dtype, x.flags.c_contiguous))

    def torch_floor(calls):
        for (x,) in calls:
            known.get((x.shape, x.dtype, x.is_contiguous()))

    libraries = [("a NumPy array", np.empty(2**14, "float16"), numpy_floor)]
    if importlib.util.find_spec("torch"):
        import torch

        libraries.append(("a PyTorch tensor", torch.empty(2**14, dtype=torch.half), torch_floor))
    for name, memory, floor in libraries:
        calls = views(memory, shapes) * (CALLS // 100)
        known.update({(x.shape, x.dtype, True): None for (x,) in calls})
        ours = calling(optiling.Registry().load("Sigmoid", soc=B1), calls)
        times = best_times({"ours": ours, "floor": functools.partial(floor, calls)})
        note = f"{times['ours'] / CALLS * 1e6:.2f} µs"
        row(f"Sigmoid, recent, from {name}", times["ours"] / times["floor"], "its floor", 3, note)


def calls():
    rng = random.Random(0)
    shapes = [(2 * (n // 2500) + 2, rng.randint(2, 4000), 2 * (n % 2500) + 2) for n in range(CALLS)]
    recent = shapes[:100] * (CALLS // 100)
    one = [[Tensor(shape, "float16")] for shape in shapes]

    def on(op, inputs, attrs=None, soc=PR):
        # A registry each, so that no piece of work finds another's results in the cache.
        return calling(optiling.Registry().load(op, soc=soc), inputs, attrs)

    def sigmoid(inputs):
        return on("Sigmoid", inputs, soc=B1)

    def building(shapes):
        operator = optiling.Registry().load("Sigmoid", soc=B1)

        def run():
            for shape in shapes:
                operator([Tensor(shape, "float16")]).tiling_data  # noqa: B018

        return run

    def arrays(shapes):
        return views(np.empty(max(map(math.prod, shapes)), "float16"), shapes)

    def reduce(*axes):
        return on("ReduceSum", [[x, Tensor([len(axes)], "int32", axes)] for [x] in one])

    halves = [[Tensor((*x.shape[:2], x.shape[2] // 2), "float16"), x] for [x] in one]
    pairs = [[x, Tensor(x.shape, "float16")] for [x] in one]
    scalar = Tensor((), "float16")
    fives = [[x, y, scalar, x, scalar] for x, y in pairs]
    stretched = [[x, Tensor((x.shape[1], 1), "float16")] for [x] in one]
    normed = [[x, Tensor(x.shape[-1:], "float16")] for [x] in one]
    gated = [[Tensor((n + 1, shape[2] % 1024 + 2), "float16")] for n, shape in enumerate(shapes)]

    def by_tokens(op, operands, attrs=None):
        return on(op, [list(operands(n)) for n in range(50, 50 + CALLS)], attrs, B1)

    def rotary(n):
        return (Tensor((1, n, heads, 128), "float16") for heads in (32, 8, 1, 1))

    def unpermute(n):
        return Tensor((n * 8, 7168), "bf16"), Tensor([n * 8], "int32"), Tensor((n, 8), "fp32")

    def scatter(n):
        return Tensor((32000, 64), "fp32"), Tensor([n], "int32"), Tensor((n, 64), "fp32")

    def kvcache(n):
        angles, cache = Tensor((4, 1, 1, 128), "fp16"), Tensor((4, n, 8, 128), "int8")
        scaling = Tensor([128], "fp32"), Tensor([128], "int32")
        qkv, indices = Tensor((4, 1, 6144), "fp16"), Tensor([4], "int32")
        return qkv, angles, angles, *scaling, cache, cache, indices

    with tempfile.TemporaryDirectory() as folder:
        crowded = crowded_registry(folder).load("Sigmoid", soc=B1)
    by_bare = {
        "Sigmoid, a new shape": (sigmoid(one), 12),
        "Sigmoid, a recent shape": (sigmoid(one[:100] * (CALLS // 100)), 1.5),
        "Sigmoid, new, building the `Tensor`": (building(shapes), None),
        "Sigmoid, recent, building the `Tensor`": (building(recent), None),
        "Sigmoid, new, from a NumPy array": (sigmoid(arrays(shapes)), None),
    }
    by_json = {
        "Equal on Ascend910B1": (on("Equal", pairs, soc=B1), 1),
        "AdjacentDifference": (on("AdjacentDifference", one), 1),
        "GLUGrad": (on("GLUGrad", halves), 1),
        "Triu": (on("Triu", one), 1),
        "Elementwise: Abs": (on("Abs", one), 1),
        "Elementwise: AbsGrad, two inputs": (on("AbsGrad", pairs), 1),
        "Elementwise: ApplyMomentum, five inputs": (on("ApplyMomentum", fives), 1),
        "Elementwise: Tanh": (on("Tanh", one), 1),
        "Elementwise: Elu, three fields from attributes": (on("Elu", one), 1),
        "Elementwise: Exp, a rule on its attributes": (on("Exp", one), 1),
        "Broadcast: Add, flat": (on("Add", pairs), 5),
        "Broadcast: Add, on three axes": (on("Add", stretched), 5),
        "Reduce: ReduceSum, last axis": (reduce(2), 5),
        "Reduce: ReduceSum, middle axis": (reduce(1), 5),
        "Reduce: ReduceSum, outer axes": (reduce(0, 2), 5),
        "RmsNorm": (on("RmsNorm", normed, soc=B1), 2),
        "GemmaRmsNorm": (on("GemmaRmsNorm", normed, soc=B1), 2),
        "InplaceAddRmsNorm": (on("InplaceAddRmsNorm", [[x, x, g] for x, g in normed], soc=B1), 2),
        "SwiGlu": (on("SwiGlu", one, soc=B1), 2),
        "GeluMul": (on("GeluMul", gated, soc=B1), 2),
        "ApplyRotaryPosEmb": (by_tokens("ApplyRotaryPosEmb", rotary), 2),
        "MoeTokenUnpermute": (by_tokens("MoeTokenUnpermute", unpermute), 2),
        "MoeTokenUnpermute, no `probs`": (
            by_tokens("MoeTokenUnpermute", lambda n: unpermute(n)[:2]),
            2,
        ),
        "InplaceScatterAdd": (by_tokens("InplaceScatterAdd", scatter), 2),
        "IsFinite on Ascend910B1": (on("IsFinite", one, soc=B1), 2),
        "IsInf on Ascend910B1": (on("IsInf", one, soc=B1), 2),
        "Foreach: ForeachAbs, one tensor": (on("ForeachAbs", [[x] for x in one], soc=B1), None),
    }
    by_json_with_attr = {
        "GLUGrad, given `dim`": (on("GLUGrad", halves, {"dim": 2}), 1),
        "Triu, given `diagonal`": (on("Triu", one, {"diagonal": 1}), 1),
        "RopeQuantKvcache, given `size_splits`": (
            by_tokens("RopeQuantKvcache", kvcache, {"size_splits": [4096, 1024, 1024]}),
            2,
        ),
    }
    groups = {"bare": by_bare, "JSON": by_json, "JSON with an attribute": by_json_with_attr}
    times = best_times(
        {"JSON with an attribute": plain(json_round_trip_with_attr, shapes)}
        | {"JSON": plain(json_round_trip, shapes), "bare": plain(bare, shapes)}
        | {"crowded": calling(crowded, one)}
        | {name: run for work in groups.values() for name, (run, _) in work.items()}
    )

    def micros(name):
        return f"{times[name] / CALLS * 1e6:.2f} µs"

    for yardstick in groups:
        row(
            f"Yardstick: {yardstick}",
            times[yardstick] / times["bare"],
            "bare",
            None,
            micros(yardstick),
        )
    for yardstick, work in groups.items():
        for name, (_, target) in work.items():
            row(name, times[name] / times[yardstick], yardstick, target, micros(name))
    ratio = times["crowded"] / times["Sigmoid, a new shape"]
    row("Sigmoid, with 500 more operators", ratio, "without", 1.1, micros("crowded"))


def lists():
    sizes = itertools.count(1000)

    def tiling(length):
        operator = optiling.Registry().load("ForeachAddList", soc=B1)
        rest, alpha = [Tensor([n, 333], "fp16") for n in range(1, length)], Tensor([1], "fp16")

        def run():
            for _ in range(200):
                tensors = [Tensor([next(sizes)], "fp16"), *rest]
                operator([tensors, tensors, alpha]).tiling_data  # noqa: B018

        return run

    times = best_times({"long": tiling(256), "short": tiling(16)})
    note = f"{times['long'] / 200 * 1e6:.0f} µs"
    row("ForeachAddList, 256 tensors", times["long"] / times["short"], "16 tensors", 16, note)


def checks():
    for op, soc, count in (("Sigmoid", B1, 1), ("Triu", PR, 1), ("Add", PR, 2)):

        def checking(side, op=op, soc=soc, count=count):
            inputs = [Tensor((side, side), "float16")] * count
            return lambda: optiling.check(op, inputs, soc=soc)

        times = best_times({"small": checking(2**10), "large": checking(2**20)})
        note = f"{times['large'] * 1e3:.2f} ms"
        row(f"`check` {op}, 2^40 elements", times["large"] / times["small"], "2^20", 3, note)


def schedules():
    def judging(families, block_dim=48):
        def run():
            made = list(families())
            schedule = Schedule({family.region for family in made}, made, traced=True)
            report = judge(schedule, optiling.Tiling(b"", 0, block_dim), optiling.platform(B1))
            assert report.status == "ok"

        return run

    def scattered(count):
        y, buffer = Region("y", "output", 32 * count), Allocation("row", 32)
        places = random.Random(0).sample(range(count), count)
        return judging(
            lambda: (Family(y, True, 32 * at, 32, at % 48, buffer=buffer) for at in places)
        )

    def strides(count):
        sizes = [32 * (number + 1) for number in range(count)]
        *starts, total = itertools.accumulate((48 * size for size in sizes), initial=0)
        y = Region("y", "output", total)
        return judging(
            lambda: (
                Family(y, True, start, size, loops=(Loop(48, size, 1),))
                for start, size in zip(starts, sizes, strict=True)
            )
        )

    def blocks(count):
        y = Region("y", "output", 640 * count)
        loops, dealing = (Loop(10 * count, 64, 1),), Dealing(cycle=count)
        return judging(lambda: [Family(y, True, 0, 64, loops=loops, dealing=dealing)], count)

    for what, of, target, large, small in (
        ("10^5 scattered copies", "10^4", 15, scattered(10**5), scattered(10**4)),
        ("300 different strides", "30", 15, strides(300), strides(30)),
        ("block dim 65,535", "48", 3, blocks(65535), blocks(48)),
    ):
        times = best_times({"large": large, "small": small})
        note = f"{times['large'] * 1e3:.2f} ms"
        row(f"Building and judging {what}", times["large"] / times["small"], of, target, note)


def python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout


def starts():
    # As pip leaves an installed package; an editable one may have no bytecode yet.
    for package in (optiling, optiling_sigmoid):
        compileall.compile_dir(package.__path__[0], quiet=1)
    libraries = "import pluggy, attrs, importlib_metadata"
    timed = "import time; t = time.perf_counter(); {}; print(time.perf_counter() - t)"
    pairs = [
        [float(python(timed.format(code))) for code in (libraries, "import optiling")]
        for _ in range(ROUNDS)
    ]
    theirs, ours = map(min, zip(*pairs, strict=True))
    row("`import optiling`", ours / theirs, "its libraries", 1.5, f"{ours * 1e3:.0f} ms")

    def command(*options):
        words = [OPTILING, "tile", "Sigmoid", "--soc", B1, "float16:1024x4096", *options]
        return lambda: subprocess.run(words, check=True, capture_output=True)

    times = best_times(
        {"import": lambda: python(libraries), "`--json`": command("--json"), "table": command()}
    )
    for name, target in (("`--json`", 3), ("table", 4)):
        ratio, note = times[name] / times["import"], f"{times[name] * 1e3:.0f} ms"
        row(f"`optiling tile`, {name}", ratio, "their process", target, note)


def cpp():
    projects = Path(__file__).parent.parent / "plugins/ascendc/tests/projects"
    compileall.compile_dir(projects.parents[1] / "optiling_ascendc", quiet=1)

    def tile(*words):
        words = [OPTILING, "tile", *map(str, words), "--soc", B1, "--json"]
        return lambda: subprocess.run(words, check=True, capture_output=True)

    def first_build(op, project, number):
        # A new definition, so that none of the project's sources is found in the cache.
        registry = optiling.Registry()
        registry.register(Source(projects / project, defines=f"BUILD={number}"))
        started = time.perf_counter()
        return registry.load(op, soc=B1), time.perf_counter() - started

    def seconds_row(what, seconds, target=None):
        row(what, seconds, "1 s", target, f"{seconds:.2f} s")

    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        os.environ["OPTILING_CACHE_DIR"] = folder
        operator, seconds = first_build("ScaleRows", "scale_rows", 0)
        seconds_row("C++: the very first build, with our own parts", seconds)
        for op, project, sources in (("ScaleRows", "scale_rows", 1), ("Pick", "pick", 3)):
            seconds = min(first_build(op, project, number)[1] for number in (1, 2, 3))
            seconds_row(f"C++: an operator's first build; sources: {sources}", seconds, 3)
        times = best_times(
            {
                "bundled": tile("Sigmoid", "float16:1024x4096"),
                "cached": tile("ScaleRows", "--from", projects / "scale_rows", "float16:1024x4096"),
            }
        )
        ratio, note = times["cached"] / times["bundled"], f"{times['cached'] * 1e3:.0f} ms"
        row("C++: `optiling tile`, build cached", ratio, "a bundled operator", 2, note)
        inputs = ([Tensor((n % 60000 + 1, 333), "float16")] for n in itertools.count())
        times = best_times({"call": lambda: calling(operator, itertools.islice(inputs, 200))()})
        millis = times["call"] / 200 * 1e3
        row("C++: a new shape, with its inference", millis, "1 ms", 1, f"{millis * 1e3:.0f} µs")


def memory():
    shapes = (
        "import optiling; op = optiling.load('Sigmoid', soc='Ascend910B1')\n"
        "for n in range({}): op([optiling.Tensor((n,), 'float16')])\n"
    )
    few, many = (float(python(shapes.format(count) + PEAK_MB)) for count in (10**4, 10**6))
    row("Peak memory, a million shapes", many / few, "10^4 shapes", 1.1, f"{many:.0f} MB")

    peaks, seconds = [], []
    for count in (10**4, 10**5):
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            for n in range(count):
                case = {"op": "Sigmoid", "soc": B1, "inputs": [{"shape": [n], "dtype": "float16"}]}
                print(json.dumps(case), file=file)
            file.flush()
            arguments = ["tile", "--json", "--cases", file.name]
            run = f"from optiling._cli import main; main({arguments}, standalone_mode=False)\n"
            runs = []
            for _ in range(3):
                started = time.perf_counter()
                peak = float(python(run + PEAK_MB).splitlines()[-1])
                runs.append(time.perf_counter() - started)
            peaks.append(peak)
            seconds.append(min(runs))
    row("Peak memory, a file of 10^5 cases", peaks[1] / peaks[0], "10^4", 1.1, f"{peaks[1]:.0f} MB")
    row("Time, a file of 10^5 cases", seconds[1] / seconds[0], "10^4", 11, f"{seconds[1]:.1f} s")


def repository():
    """The peak of the command's own process, and that of the largest that it starts."""
    import repositories

    children = "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN)[2] / 1024)\n"
    peaks = []
    for count in (10, 100):
        with tempfile.TemporaryDirectory() as folder:
            site = repositories.distribution(Path(folder, "site"))
            for number in range(count):
                repositories.operator(Path(folder, f"op{number}"), repositories.OVERRUN)
            arguments = ["sweep", "--from", folder, "--soc", B1, "-n", "5"]
            for name in ("sarif", "junit", "write-baseline"):
                arguments += [f"--{name}", f"{folder}/{name}"]
            paths = [str(site), str(Path(__file__).parent)]
            run = f"import sys; sys.path += {paths}; from optiling._cli import main\n"
            run += f"main({arguments}, standalone_mode=False)\n"
            peaks.append([*map(float, python(run + children + PEAK_MB).splitlines()[-2:])])
    for whose, few, many in zip(("its largest worker", "the command"), *peaks, strict=True):
        what = f"Peak memory of {whose}, a sweep of 100 operators"
        row(what, many / few, "10 operators", 1.1, f"{many:.0f} MB")


if __name__ == "__main__":
    print(f"Python {platform.python_version()} on {platform.machine()}\n")
    print("| Work | Ratio | Target | Absolute |\n|---|---|---|---|")
    # PyTorch comes last: its objects would slow every later collection of garbage.
    for part in (calls, lists, starts, cpp, memory, repository, checks, schedules, recent_arrays):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
