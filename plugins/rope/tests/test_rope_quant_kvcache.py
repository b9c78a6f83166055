import numpy as np
import pytest

import optiling
from optiling import Tensor, TilingRefused
from optiling.testing import assert_conforms
from optiling_rope.kvcache.kernel import quantise

OP, B1 = "RopeQuantKvcache", "Ascend910B1"
DTYPES = ("float16", "float16", "float16", "float32", "int32", "int8", "int8", "int32")


def case(batch=2, length=1, query_heads=8, kv_heads=1, width=128, **attrs):
    splits = [query_heads * width, kv_heads * width, kv_heads * width]
    angles, cache = (batch, length, 1, width), (batch, 16, kv_heads, width)
    shapes = (batch, length, sum(splits)), angles, angles, [width], [width], cache, cache, [batch]
    inputs = list(map(Tensor, shapes, DTYPES))
    return {"op": OP, "inputs": inputs, "attrs": {"size_splits": splits} | attrs, "soc": B1}


def rules(report):
    return {finding.rule for finding in report.findings}


@pytest.mark.optiling_cases("cases_kvcache.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases_kvcache.jsonl", status="ok")
def test_the_check_finds_just_the_known_faults(optiling_case):
    batch, length, query_heads, width = optiling_case.outputs[0]["shape"]
    kv_heads = optiling_case.outputs[1]["shape"][2]
    wraps = width <= 128 and max(query_heads, kv_heads) > 255
    expected = {
        "output-unwritten": (length > 1 or optiling_case.attrs.get("kv_output")) and not wraps,
        "misaligned": width % 32,
        "ub-overflow": (4 * query_heads + 6 * kv_heads + 12) * width > 196352,
        "integer-wrap": wraps,
    }
    if not 0 < batch < 32768:
        expected = {"block-dim-limit" if batch else "block-dim-zero": True}
    assert rules(optiling_case.check()) == {rule for rule in expected if expected[rule]}


def test_conforms():
    assert_conforms(OP)


@pytest.mark.parametrize(("change", "tensor"), [({"length": 2}, "q"), ({"kv_output": True}, "k")])
def test_what_stays_unwritten(change, tensor):
    fault = optiling.check(**case(**change)).faults[0]
    assert (fault.rule, fault.tensor) == ("output-unwritten", tensor)


def test_an_index_outside_the_cache_shows_if_it_is_given():
    arguments = case()
    arguments["inputs"][-1] = Tensor([2], "int32", [0, 16])
    assert rules(optiling.check(**arguments)) == {"out-of-bounds"}


def test_another_chip_gets_the_same_tiling_and_a_warning():
    report = optiling.check(**case() | {"soc": "Ascend310P3"})
    assert (report.tiling, rules(report)) == (optiling.tile(**case()), {"soc-not-built"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 0}, "only B may be 0"),
        ({"width": 33}, "an even D"),
        ({"length": 17}, "S from 1 to 16"),
        ({"query_heads": 0}, "size_splits"),
        ({"size_splits": [128, 64, 64]}, r"\[query heads \* 128, 128, 128\]"),
        ({"size_splits": [1000, 128, 128]}, "size_splits"),
        ({"size_splits": [1024, 128]}, "size_splits"),
        ({"size_splits": []}, "size_splits"),
        ({"size_splits": [512, 128, 128]}, r"input qkv .* accepted: \[2, 1, 768\]"),
        ({"layout": "TND"}, "accepted: BSND, BNSD"),
    ],
)
def test_what_cann_lets_through_is_refused(change, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(**case(**change))


@pytest.mark.parametrize("at", range(8))
def test_every_inputs_shape_is_held_to_the_others(at):
    arguments = case()
    first, *rest = arguments["inputs"][at].shape
    arguments["inputs"][at] = Tensor([first + 2, *rest], DTYPES[at])
    with pytest.raises(TilingRefused, match="accepted: "):
        optiling.tile(**arguments)


@pytest.mark.parametrize("shape", [(1, 1, 8, 1, 128), (70, 1, 3, 2, 32), (3, 1, 4, 4, 256)])
def test_replay_agrees_with_the_definition(shape):
    assert optiling.replay(**case(*shape)).findings == ()


def test_quantising_rounds_to_even_and_saturates():
    x, scale, offset = np.float16([1, 3, 900, -900]), np.float32([2] * 4), np.int32([2, 0, 0, 0])
    assert quantise(x, scale, offset).tolist() == [2, 2, 127, -128]
