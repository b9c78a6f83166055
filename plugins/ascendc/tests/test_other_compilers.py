"""The parts of a kernel's build that differ between compilers, on the oldest that we name."""

import shutil

import numpy as np
import pytest

from host_support import B1
from optiling import DType
from optiling.schedule import Region
from optiling_ascendc import Launch, load_kernels
from optiling_ascendc.kernel import runtime

pytestmark = pytest.mark.compiles
SOURCE = """#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
__BLOCK_LOCAL__ int own;
__global__ __aicore__ void steps(__gm__ float* y, int step, int last) {
  LocalTensor<half> tile(TPosition::VECCALC, 0, 16);
  own += GetBlockIdx();
  SyncAll();
  Duplicate(tile, half(1.5), 16);
  PipeBarrier<PIPE_ALL>();
  const float value = tile.GetValue(0);
  for (int at = 0; at <= last; at += step) y[16 * own + at] = value * own;
}
template <typename T>
struct Square {
  using Matrix = MatmulType<TPosition::GM, CubeFormat::ND, T>;
  static constexpr auto kTiling = GetMatmulApiTiling<Matrix, Matrix, Matrix, Matrix>(
      GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{4, 4, 4, 16, 16, 16}));
  MatmulImpl<Matrix, Matrix, Matrix, Matrix, kTiling> product;
};
__global__ __cube__ void square(__gm__ float* x, __gm__ float* y) {
  GlobalTensor<float> from, to;
  from.SetGlobalBuffer(x);
  to.SetGlobalBuffer(y);
  Square<float> own;
  own.product.Init(nullptr);
  own.product.SetTensorA(from);
  own.product.SetTensorB(from);
  own.product.IterateAll(to);
}
"""
Y = Region("y", "output", 32, DType.FLOAT32)


@pytest.mark.parametrize("name", ["g++-10", "clang++"])
def test_values_raw_pointers_endless_loops_and_a_product(name, monkeypatch, tmp_path):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    monkeypatch.setenv("CXX", name)
    runtime.for_library([])  # also the parts that these kernels do not call must compile
    (tmp_path / "steps.cpp").write_text(SOURCE)
    kernels = load_kernels(tmp_path / "steps.cpp", soc=B1)
    matrix = np.arange(16, dtype="float32").reshape(4, 4)
    both = [Region("x", "input", 16, DType.FLOAT32), Region("y", "output", 16, DType.FLOAT32)]
    (y,) = Launch(kernels["square"], 1, both, both, values={"x": matrix.tobytes()}).run().outputs
    assert np.frombuffer(y, "float32").tolist() == (matrix @ matrix).ravel().tolist()
    entry = kernels["steps"]
    (y,) = Launch(entry, 2, [Y], [Y, 1, 15]).run().outputs
    assert np.frombuffer(y, "float32").tolist() == [0] * 16 + [1.5] * 16
    for step, last, rule in [(1, 400, "out-of-bounds"), (0, 15, "no-progress")]:
        assert rule in [each.rule for each in Launch(entry, 2, [Y], [Y, step, last]).check().faults]
