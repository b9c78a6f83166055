"""Our values behave as Python's own do."""

import multiprocessing
import pickle
import threading
import traceback
import warnings

import attrs
import numpy as np
import pytest

import optiling
from optiling import (
    Declined,
    Operand,
    OptilingWarning,
    Platform,
    PluginError,
    Tensor,
    Tiling,
    TilingRefused,
    hookimpl,
    impl_op_optiling,
)
from support import B1, CASE_FILES, PR, X, answering, check_kernel, prototype, registry_of


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.parent.parent.name)
def test_cases_handles_results_and_reports_pickle(path):
    cases = optiling.read_cases(path)
    for case in {each.op: each for each in cases if each.expectation()[0] == "ok"}.values():
        handle, result, report = optiling.load(case.op, soc=case.soc), case.tile(), case.check()
        copies = pickle.loads(pickle.dumps((case, handle, result, report)))
        assert copies[0].tile() == copies[1](case.inputs, case.outputs, case.attrs) == result
        assert str((copies[2].fields, copies[3])) == str((result.fields, report))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_another_threads_load():
    started, finish = threading.Event(), threading.Event()
    slow = answering(0, "slow", priority=1).tiling_parse(lambda _: started.set() or finish.wait())
    registry = registry_of(slow, answering(1))
    thread = threading.Thread(target=lambda: registry.load("Op", soc=B1))
    thread.start()
    started.wait()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: registry.load("Op", soc=B1, tiler="default"), daemon=True
    )
    child.start()
    finish.set()
    thread.join()
    child.join(30)
    assert child.exitcode == 0


def test_evolve():
    result = optiling.tile("Sigmoid", [Tensor((2**22,), "float16")], soc=B1)
    fewer = attrs.evolve(result, block_dim=47)
    assert (fewer.block_dim, fewer.fields) == (47, result.fields)
    moved = attrs.evolve(Tensor((4, 4), "int8"), shape=(8, 2), format="NC")
    assert moved == Tensor((8, 2), "int8", format="NC")
    assert attrs.evolve(Tensor((4, 4), "int8", ori_shape=[16]), shape=(8, 2)).ori_shape == (16,)


def test_a_strided_array_warns_at_every_call():
    add, dense = optiling.load("Add", soc=PR), np.zeros((64, 32), "float16")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        expected = add([dense, dense])
    for strided in [np.broadcast_to(dense[0], (64, 32)), np.asfortranarray(dense)] * 2:
        with pytest.warns(OptilingWarning, match="x2 is not contiguous"):
            assert add([dense, strided]) == expected


def test_pytorchs_tensors():
    torch = pytest.importorskip("torch")
    add, total = optiling.load("Add", soc=PR), optiling.load("ReduceSum", soc=PR)
    dense = torch.zeros(64, 1024)
    assert add([dense, dense]) == add([Tensor((64, 1024), "float32")] * 2)
    with pytest.warns(OptilingWarning, match="not contiguous"):
        add([dense, torch.zeros(1, 1024).expand(64, 1024)])
    assert total([dense, torch.tensor([0])]) != total([dense, torch.tensor([1])])
    with pytest.raises(TilingRefused, match="values cannot be read"):
        total([dense, torch.zeros(1, dtype=torch.int64, device="meta")])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nested = torch.nested.nested_tensor([dense, dense[:3]])
    with pytest.raises(TilingRefused, match="shape cannot be read"):
        add([nested, nested])


def test_values_that_a_library_cannot_give():
    class Meta:
        shape, dtype = (1,), "int32"

        def tolist(self):
            raise NotImplementedError("no data")

    with pytest.raises(TilingRefused, match=r"axes: its values cannot be read \(no data\)"):
        optiling.tile("ReduceSum", [X, Meta()], soc=PR)


def operator_of(**changes):
    def tile(context):
        return Tiling(bytes(context.output(0).elements), 0, 1)

    return registry_of(impl_op_optiling(prototype(**changes)).tiling(tile)).load("Op", soc=B1)


def test_default_inference_without_a_first_input():
    operator = operator_of(inputs=[Operand(name, optional=True) for name in "ab"])
    assert len(operator([None, X]).tiling_data) == 8
    for bare in (operator, operator_of(inputs=[])):
        assert len(bare([], [X]).tiling_data) == 8
        with pytest.raises(TilingRefused, match="cannot be inferred"):
            bare([])


def test_one_name_is_not_split_into_letters():
    declared = prototype(inputs="x1", outputs="out", dtypes="float16")
    assert [each.name for each in (*declared.inputs, *declared.outputs)] == ["x1", "out"]


def test_an_iterator_of_inputs_cold_and_warm():
    operator = operator_of()
    assert [len(operator(iter([X])).tiling_data) for _ in range(2)] == [8, 8]
    assert optiling.check("Sigmoid", iter([X]), soc=B1).status == "ok"


def test_a_subclass_of_tensor_in_a_list():
    class Mine(Tensor):
        pass

    def tiled(kind):
        tensors = [kind((8,), "float32"), kind((3,), "float32")]
        return optiling.Registry().tile("ForeachAbs", [tensors], soc=B1)

    assert tiled(Mine) == tiled(Tensor)


def test_numpys_integers_in_a_platform():
    chip = Platform(vector_cores=np.uint8(200), ub_bytes=np.int32(2**18), npu_arch=np.int64(2201))
    assert optiling.tile("Sigmoid", [Tensor([200 * 2**30], "fp16")], soc=chip).block_dim == 200


def test_a_refusals_traceback_shows_only_public_errors():
    with pytest.raises(TilingRefused) as caught:
        optiling.tile("Sigmoid", [Tensor((8,), "int8")], soc=B1)
    text = "".join(traceback.format_exception(caught.value))
    assert "\noptiling.TilingRefused: Sigmoid" in text
    assert "KeyError" not in text


def test_too_many_values_or_cores_are_refused_before_any_work():
    class Untouchable:
        def tolist(self):
            raise AssertionError

    with pytest.raises(TilingRefused, match="65536 at most"):
        Tensor([1], "int32", [[[Untouchable()] * 300] * 300] * 300)
    chip = attrs.evolve(optiling.platform(PR), vector_cores=10**7)
    huge = [Tensor([2**50], "float32")]
    with pytest.raises(TilingRefused, match="cores; accepted: 80 at most"):
        optiling.tile("ForeachAddList", [huge, huge, Tensor([1], "float32")], soc=chip)


def test_the_old_chip_is_told_from_the_family_of_its_name():
    with pytest.warns(OptilingWarning), pytest.raises(TilingRefused, match="one of Ascend910B1"):
        optiling.load("SwiGlu", soc="ascend910b")


def test_declined_never_reaches_the_caller():
    def describe(launch):
        raise Declined("no")

    with pytest.raises(PluginError, match="Declined, which only a tiler may"):
        check_kernel(describe)


def test_an_extension_that_drops_the_compile_info_is_named():
    class Dropping:
        @hookimpl(wrapper=True)
        def tiling_parse(self, context):
            yield

    registry = registry_of(answering(0).tiling_parse(lambda context: 1))
    registry.add_extension(Dropping())
    with pytest.raises(PluginError, match=r"extension Dropping .* dropped the compile info"):
        registry.load("Op", soc=B1)


@pytest.mark.parametrize(
    ("op", "dtypes", "attr"),
    [
        ("ApplyGradientDescent", ["fp32"] * 3, {"use_locking": True}),
        ("SigmoidGrad", ["fp32"] * 2, {"complex_conj": False}),
        ("ComplexAbs", ["complex64"], {"Tout": 0}),
    ],
)
def test_attributes_of_the_graph_prototypes_change_nothing(op, dtypes, attr):
    inputs = [Tensor([1], dtype) for dtype in dtypes]
    assert optiling.tile(op, inputs, attrs=attr, soc=PR) == optiling.tile(op, inputs, soc=PR)
