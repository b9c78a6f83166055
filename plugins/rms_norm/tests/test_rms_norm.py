import attrs
import pytest

import optiling
from optiling import Platform, Tensor, Tiling, TilingRefused
from optiling.testing import assert_conforms

B1, P3 = "Ascend910B1", "Ascend310P3"
BOTH = ["RmsNorm", "GemmaRmsNorm"]


def operands(rows, length, dtype="float16", gamma=None):
    return [Tensor((rows, length), dtype), Tensor((length,), gamma or dtype)]


def rules(findings):
    return {finding.rule for finding in findings}


@pytest.mark.optiling_cases("cases.jsonl")
def test_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases_gemma.jsonl")
def test_gemma_agrees_with_cann(optiling_case):
    optiling_case.verify()


@pytest.mark.optiling_cases("cases.jsonl", status="ok")
def test_only_the_two_known_faults_fail_the_check(optiling_case):
    report = optiling_case.check()
    data, key, cores = report.tiling.data, report.tiling.tiling_key, report.tiling.block_dim
    expected = set()
    if key in (2, 3) and data.block_factor * data.num_col > 2**32:
        expected = {"integer-wrap"}
    elif "310P" in optiling_case.soc and cores > 1 and data.block_factor % 8:
        expected = {"output-written-twice"}
    assert (rules(report.faults), report.unchecked) == (expected, [])


@pytest.mark.optiling_cases("cases_gemma.jsonl", status="ok")
def test_gemma_passes_the_check(optiling_case):
    assert optiling_case.check().findings == ()


@pytest.mark.parametrize("op", BOTH)
def test_conforms(op):
    assert_conforms(op)


@pytest.mark.parametrize("op", BOTH)
def test_sweep_reaches_every_key_and_finds_only_the_wrap(op):
    report = optiling.sweep(op, socs=B1, cases=150)
    assert report.unreached_keys == ()
    assert {failure.rule for failure in report.failures} <= {"integer-wrap"}


@pytest.mark.parametrize(
    ("op", "soc", "inputs", "key"),
    [
        ("RmsNorm", B1, operands(100, 2001), 0),
        ("RmsNorm", P3, operands(8 * 72 - 3, 33, "float32"), 0),
        ("RmsNorm", B1, operands(50, 12289, "bfloat16"), 1),
        ("RmsNorm", B1, operands(3, 13905, "float16", "float32"), 1),
        ("RmsNorm", P3, operands(16 * 4, 10241, "float32"), 1),
        ("RmsNorm", B1, operands(5000, 128), 2),
        ("RmsNorm", B1, operands(1000, 1001, "float32"), 2),
        ("RmsNorm", P3, operands(1008, 128), 2),
        ("RmsNorm", B1, operands(50, 13000, "bfloat16", "float32"), 3),
        ("GemmaRmsNorm", B1, operands(48 * 65, 7), 0),
        ("GemmaRmsNorm", B1, operands(50, 8193, "float32"), 1),
    ],
)
def test_replay_agrees_with_the_definition(op, soc, inputs, key):
    report = optiling.replay(op, inputs, attrs={"epsilon": 0.5}, soc=soc)
    assert (report.status, report.unchecked, report.tiling.tiling_key) == ("ok", [], key)


@pytest.mark.parametrize(
    ("op", "inputs", "change", "rule"),
    [
        ("RmsNorm", operands(8, 4096), {"ub_factor": 4080}, "tile-over-buffer"),
        ("RmsNorm", operands(8, 4096), {"ub_factor": 14336}, "ub-overflow"),
        ("RmsNorm", operands(8, 4096), {"num_row": 6}, "integer-wrap"),
        ("RmsNorm", operands(8, 4096), {"is_gemma": 1}, "operand-mismatch"),
        ("GemmaRmsNorm", operands(8, 4096), {"is_gemma": 0}, "operand-mismatch"),
        ("RmsNorm", operands(8, 20000), {"avg_factor": 1.0}, "operand-mismatch"),
        ("RmsNorm", operands(480, 64), {"last_block_row_tail": 9}, "output-unwritten"),
        ("RmsNorm", operands(480, 64), {"mul_loop": 0}, "operand-mismatch"),
    ],
)
def test_a_wrong_field_is_found(op, inputs, change, rule):
    right = optiling.tile(op, inputs, soc=B1)
    wrong = Tiling(attrs.evolve(right.data, **change), right.tiling_key, right.block_dim)
    assert rule in rules(optiling.check(op, inputs, soc=B1, result=wrong).faults)


def test_the_kernel_with_fewer_buffers_does_nothing_unless_gamma_is_wider():
    inputs = operands(8, 4096)
    wrong = Tiling(optiling.tile("RmsNorm", inputs, soc=B1).data, 3, 8)
    report = optiling.check("RmsNorm", inputs, soc=B1, result=wrong)
    assert rules(report.faults) == {"output-unwritten"}


def test_a_stride_that_no_kernel_reads_wraps_as_in_cann():
    assert optiling.tile("RmsNorm", operands(1, 2064), soc=B1).data.dst_rep_stride == 2


@pytest.mark.parametrize("op", BOTH)
def test_what_cann_lets_through_is_refused(op):
    x, gamma = operands(8, 64)
    with pytest.raises(TilingRefused, match=r"rstd has shape \[1, 1\]; accepted: .* \[8, 1\]"):
        optiling.tile(op, [x, gamma], [x, Tensor((1, 1), "float32")], soc=B1)
    with pytest.raises(TilingRefused, match="x has dtype int16"):
        optiling.tile(op, operands(8, 64, "int16"), soc=B1)
    with pytest.raises(TilingRefused, match="epsilon is -1"):
        optiling.tile(op, [x, gamma], attrs={"epsilon": -1.0}, soc=B1)
    assert optiling.tile(op, [x, gamma], attrs={"epsilon": -0.0}, soc=B1).data.epsilon == 0


@pytest.mark.parametrize(
    ("op", "soc", "inputs", "message"),
    [
        ("RmsNorm", P3, operands(16, 15), "30 bytes; accepted on Ascend310P: 32 or more"),
        ("RmsNorm", P3, operands(16, 64, "bfloat16"), "x has dtype bfloat16"),
        ("RmsNorm", P3, operands(16, 64, "float16", "float32"), "gamma has dtype float32"),
        ("RmsNorm", "Ascend950PR_9589", operands(16, 64), "no tiler serves"),
        ("RmsNorm", Platform(npu_arch=2201, vector_cores=1, ub_bytes=2048), operands(1, 64), "UB"),
        ("GemmaRmsNorm", B1, operands(16, 64, "float16", "float32"), "gamma has dtype float32"),
        ("GemmaRmsNorm", P3, operands(16, 64), "no tiler serves"),
    ],
)
def test_what_a_chip_cannot_run_is_refused(op, soc, inputs, message):
    with pytest.raises(TilingRefused, match=message):
        optiling.tile(op, inputs, soc=soc)
