import logging
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import evolve

import optiling
from optiling import (
    Declined,
    PluginError,
    Tensor,
    Tiling,
    TilingRefused,
    hookimpl,
    impl_op_optiling,
)
from records import Pair
from support import B1, PR, Count, X, answering, prototype, registry_of


def raising(error, name, **registration):
    def tile(context):
        raise error

    return impl_op_optiling(prototype(), name, **registration).tiling(tile)


@pytest.mark.parametrize("order", [1, -1])
def test_restricted_tilers_go_first_then_low_priority_numbers(order):
    tilers = [
        answering(1, "any", priority=1),
        answering(2, "late", priority=9, archs=[3510]),
        answering(3, "early", priority=5, archs=[3510, 2002]),
        answering(4, "last", priority=2),
    ]
    registry = registry_of(*tilers[::order])
    assert [tiler.name for tiler in registry.tilers("Op")] == ["early", "late", "any", "last"]
    assert registry.tile("Op", [X], soc=PR).tiling_key == 3
    assert registry.tile("Op", [X], soc=B1).tiling_key == 1
    assert registry.tile("Op", [X], soc=PR, tiler="last").tiling_key == 4
    with pytest.raises(TilingRefused, match="'late' does not serve Ascend910B1"):
        registry.load("Op", soc=B1, tiler="late")
    with pytest.raises(TilingRefused, match=r"unknown tiler 'erly' \(did you mean early"):
        registry.load("Op", soc=PR, tiler="erly")


def test_declining_passes_the_turn_and_is_explained():
    registry = registry_of(
        raising(Declined("too big"), "fast", priority=1),
        answering(7),
        answering(8, "other", archs=[3510]),
    )
    explanation = registry.load("Op", soc=B1).explain([X])
    assert (explanation.tiling.tiling_key, explanation.tiler.name) == (7, "default")
    assert [(each.tiler, each.reason) for each in explanation.passed_over] == [
        ("other", "it serves 3510 (Ascend350, Ascend950)"),
        ("fast", "too big"),
    ]
    with pytest.raises(TilingRefused, match="no tiler accepts this: 'fast' declined: too big"):
        registry.tile("Op", [X], soc=B1, tiler="fast")


def test_a_refusal_ends_the_call():
    registry = registry_of(raising(TilingRefused("no"), "strict", priority=1), answering(7))
    with pytest.raises(TilingRefused, match=r"^Op: no$"):
        registry.tile("Op", [X], soc=B1)


def test_a_tie_is_a_clash_only_where_the_platforms_overlap():
    assert registry_of(answering(1, "a", archs=[1]), answering(2, "b", archs=[2])).problems() == []
    for archs in (None, [2201]):
        with pytest.raises(PluginError, match=r"'a' from this process clashes with .*'b'"):
            registry_of(answering(1, "a", archs=archs), answering(2, "b", archs=archs)).tilers("Op")


def test_registering_again_exchanges_the_tiler():
    registry = registry_of(answering(1))
    assert registry.tile("Op", [X], soc=B1).tiling_key == 1
    registry.register(answering(2))
    assert registry.tile("op", [X], soc=B1).tiling_key == 2


def test_replacing_in_one_registry_leaves_the_others_alone(optiling_registry):
    optiling_registry.register(evolve(answering(9, replaces=True), prototype=prototype("Sigmoid")))
    explanation = optiling_registry.load("Sigmoid", soc=B1).explain([X])
    assert explanation.tiling.tiling_key == 9
    assert {each.reason for each in explanation.passed_over} == {"replaced by this process"}
    assert optiling.tile("Sigmoid", [X], soc=B1).tiling_key == 0


@pytest.mark.parametrize(
    ("tiler", "message"),
    [
        (raising(KeyError("k"), "t"), "Op's tiler 't' from this process failed: KeyError: 'k'"),
        (answering(0).tiling(lambda context: None), "returned None; it must return a Tiling"),
        (answering(0).tiling_parse(lambda context: None), "TilingParse of .* returned nothing"),
        (answering(0).tiling_parse(lambda context: 1 / 0), "TilingParse of .* ZeroDivisionError"),
        (answering(0).layout(Pair), "returned Count under key 0, for which it declares Pair"),
        (answering(0).layout(Count, [1]), "for which it declares no layout"),
        (
            evolve(answering(0), prototype=prototype(infer_shapes=lambda call: [][0])),
            "the prototype of",
        ),
    ],
)
def test_a_broken_tiler_is_named(tiler, message):
    with pytest.raises(PluginError, match=message):
        registry_of(tiler).tile("Op", [X], soc=B1)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: answering(0).tiling(lambda a, b: None), "needs a function of one argument"),
        (lambda: answering(0).layout(Count, [1]).layout(Pair, [1]), "two layouts for key 1"),
        (lambda: answering(0).layout(int), "not declared with @tiling_data"),
        (lambda: answering(0, archs=["Ascend950"]), "accepted: numbers"),
        (lambda: impl_op_optiling("Op"), "takes a Prototype"),
        (lambda: registry_of(impl_op_optiling(prototype())), "neither"),
    ],
)
def test_a_bad_registration_fails_at_once(action, message):
    with pytest.raises(PluginError, match=message):
        action()


def test_parse_runs_once_for_each_platform_whatever_the_threads_do():
    parsed, start = [], threading.Barrier(16)

    def prepare(context):
        parsed.append(context.platform.name)
        time.sleep(0.01)
        return context.platform.vector_cores

    def tile(context):
        return Tiling(
            Count(context.input(0).elements), context.deterministic_level, context.compile_info
        )

    registry = registry_of(impl_op_optiling(prototype()).tiling_parse(prepare).tiling(tile))

    def work(number):
        start.wait()
        soc, cores = ((B1, 48), (PR, 64))[number % 2]
        operator = registry.load(
            "Op", soc=soc, deterministic_level=number % 3, tiler=[None, "default"][number > 7]
        )
        results = ((n, operator([Tensor((n,), "float32")])) for n in range(number, 6000, 2))
        return all(
            (r.data.elements, r.block_dim, r.tiling_key) == (n, cores, number % 3)
            for n, r in results
        )

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(work, range(16)))
    assert sorted(parsed) == [B1, PR]


def test_parse_sees_the_compiled_json():
    tiler = answering(0).tiling_parse(lambda context: int(context.compiled_json))
    registry = registry_of(tiler.tiling(lambda context: Tiling(b"", context.compile_info, 1)))
    assert [registry.load("Op", soc=B1, compiled_json=n)([X]).tiling_key for n in "12"] == [1, 2]


def test_extensions_wrap_both_hooks(optiling_registry):
    seen = []

    class Recorder:
        @hookimpl(wrapper=True)
        def tiling_parse(self, context):
            seen.append(("parse", context.op, context.tiler))
            return (yield)

        @hookimpl(wrapper=True)
        def tiling(self, context):
            result = yield
            seen.append((context.op, context.tiler, result.block_dim))
            return result

    optiling_registry.add_extension(Recorder())
    optiling_registry.tile("Sigmoid", [X], soc=B1)
    assert seen == [("parse", "Sigmoid", "former_tail"), ("Sigmoid", "former_tail", 1)]


def test_a_broken_extension_is_named():
    class Forgetful:
        @hookimpl(wrapper=True)
        def tiling(self):
            yield

    class Misspelt:
        @hookimpl
        def tilling(self, context): ...

    registry = registry_of(answering(0))
    with pytest.raises(PluginError, match=r"extension Misspelt .*tilling"):
        registry.add_extension(Misspelt())
    registry.add_extension(Forgetful())
    with pytest.raises(PluginError, match="extension Forgetful returned None"):
        registry.tile("Op", [X], soc=B1)


def test_debug_logging_has_one_record_for_each_parse_and_tiling(optiling_registry, caplog):
    with caplog.at_level(logging.DEBUG, "optiling"):
        for _ in range(2):
            optiling_registry.tile("Sigmoid", [Tensor((1024, 4096), "float16")], soc=B1)
    parse, first, second = caplog.messages
    assert "cores=48" in parse
    assert second.startswith("Tiling from the cache of Sigmoid on")
    assert first.partition(" on ")[2] == second.partition(" on ")[2]
    for part in ("key 1", "block dim 48", "16777216", "'formerNum': 47", "'tileLength': 16352"):
        assert part in first


def test_loading_one_operator_imports_and_builds_no_other():
    code = """
import gc, sys, optiling
assert len(optiling.default_registry.operators()) >= 140
assert not [name for name in sys.modules if name.startswith("optiling_")]
optiling.load("Abs", soc="Ascend950PR_9589")
print(sorted({name.split(".")[0] for name in sys.modules if name.startswith("optiling_")}))
print([each.op for each in gc.get_objects() if isinstance(each, optiling.Prototype)])
print([name for name in ("numpy", "click", "rich", "optiling._checking") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("['optiling_elementwise']\n['Abs']\n[]\n", "")


@pytest.mark.parametrize("metadata", [None, "Name: 算子\nVersion: 1\n".encode("gbk")])
def test_a_distribution_with_bad_metadata_harms_no_other(tmp_path, monkeypatch, metadata):
    info = tmp_path / "acme_ops-1.dist-info"
    info.mkdir()
    (info / "entry_points.txt").write_text("[optiling.operators]\nMine = acme_ops:tiler\n")
    if metadata:
        (info / "METADATA").write_bytes(metadata)
    monkeypatch.syspath_prepend(tmp_path)
    registry = optiling.Registry()
    assert registry.tile("Sigmoid", [X], soc=B1).block_dim == 1
    assert registry.operators()["Mine"] == ["acme-ops"]
