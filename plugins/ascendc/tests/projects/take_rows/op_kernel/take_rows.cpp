#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kRowBytes = 4096 * sizeof(float);
#ifdef FAULT
constexpr uint32_t kBiasBytes = kRowBytes / 2;
#else
constexpr uint32_t kBiasBytes = kRowBytes;
#endif

extern "C" __global__ __aicore__ void take_rows(GM_ADDR table, GM_ADDR index, GM_ADDR bias,
                                                GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  GlobalTensor<float> table_gm, bias_gm, y_gm;
  GlobalTensor<int32_t> index_gm;
  table_gm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(table));
  index_gm.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(index));
  y_gm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  TPipe pipe;
  TBuf<TPosition::VECCALC> bias_buffer, row_buffer;
  pipe.InitBuffer(bias_buffer, kBiasBytes);
  pipe.InitBuffer(row_buffer, kRowBytes);
  const LocalTensor<float> row = row_buffer.Get<float>(), added = bias_buffer.Get<float>();
  const DataCopyExtParams copy(1, data.width * sizeof(float), 0, 0, 0);
  if (data.hasBias) {
    bias_gm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(bias));
    DataCopyPad(added, bias_gm, copy, DataCopyPadExtParams<float>());  // loads the bias
  }
  for (uint64_t pick = GetBlockIdx(); pick < data.picks; pick += GetBlockNum()) {
    const uint64_t start = static_cast<uint64_t>(index_gm.GetValue(pick)) * data.width;
    DataCopyPad(row, table_gm[start], copy, DataCopyPadExtParams<float>());
    PipeBarrier<PIPE_ALL>();
    if (data.hasBias) {
      Add(row, row, added, data.width);
    }
    PipeBarrier<PIPE_V>();
    if (data.doubles) {
      Muls(row, row, 2.0f, data.width);  // doubles
    }
    PipeBarrier<PIPE_V>();
    if (data.negates) {
      Muls(row, row, -1.0f, data.width);  // negates
    }
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(y_gm[pick * data.width], row, copy);
    PipeBarrier<PIPE_ALL>();
  }
}
