"""Unwritten bytes that only some input values let through."""

import pytest

from host_support import B1
from optiling import DType
from optiling.schedule import Region
from optiling_ascendc import Launch, load_entry

pytestmark = pytest.mark.compiles
SOURCE = """#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void hide(__gm__ int32_t* x, __gm__ int32_t* y, bool selects, bool fills) {
  GlobalTensor<int32_t> from, to;
  from.SetGlobalBuffer(x);
  to.SetGlobalBuffer(y);
  LocalMemAllocator<> memory;
  auto tile = memory.Alloc<int32_t>(64), other = memory.Alloc<int32_t>(64);
  auto is_positive = memory.Alloc<uint8_t>(32);
  DataCopy(tile, from, 64);
  if (fills) Duplicate(other, 0, 64);
  PipeBarrier<PIPE_ALL>();
  if (selects) {
    auto reals = tile.ReinterpretCast<float>();
    CompareScalar(is_positive, reals, 0.0F, CMPMODE::GT, 64);
    Select(reals, is_positive, reals, other.ReinterpretCast<float>(),
           SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
  } else {
    Mul(tile, tile, other, 64);
  }
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, tile, 64);
}
"""


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    path = tmp_path_factory.mktemp("entry") / "hide.cpp"
    path.write_text(SOURCE)
    return load_entry(path, "hide", soc=B1)


@pytest.mark.parametrize(("dtype", "reader"), [(DType.FLOAT32, "Select"), (DType.INT32, "Mul")])
def test_the_first_invented_values_do_not_hide_them(entry, dtype, reader):
    x, y = Region("x", "input", 64, dtype), Region("y", "output", 64, dtype)
    selects = int(reader == "Select")
    assert Launch(entry, 1, [x, y], [x, y, selects, 1]).check().findings == ()
    (fault,) = Launch(entry, 1, [x, y], [x, y, selects, 0]).check().faults
    assert fault.rule == "read-unwritten"
    assert f"{reader} reads bytes" in fault.message
