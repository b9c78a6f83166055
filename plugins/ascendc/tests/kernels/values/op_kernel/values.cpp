// One case for each instruction or form. `a` and `b` come in as bytes, and `y` goes out so.
#include "kernel_operator.h"

using namespace AscendC;

struct ValuesData {
  uint32_t which;
  uint32_t mode;
};

constexpr uint32_t kBytes = 2048;

class Values {
 public:
  Values(GM_ADDR a, GM_ADDR b, GM_ADDR y, uint32_t mode) : mode_(mode) {
    a_gm_.SetGlobalBuffer(a);
    b_gm_.SetGlobalBuffer(b);
    y_gm_.SetGlobalBuffer(y);
    for (TBuf<>* buffer : {&a_, &b_, &y_, &spare_}) {
      pipe_.InitBuffer(*buffer, kBytes);
    }
    DataCopy(A<uint8_t>(), a_gm_, kBytes);
    DataCopy(B<uint8_t>(), b_gm_, kBytes);
    Duplicate(Y<int16_t>(), 0, kBytes / 2);
  }
  void Finish() { DataCopy(y_gm_, Y<uint8_t>(), kBytes); }

  template <typename T = float>
  LocalTensor<T> A() {
    return a_.Get<T>();
  }
  template <typename T = float>
  LocalTensor<T> B() {
    return b_.Get<T>();
  }
  template <typename T = float>
  LocalTensor<T> Y() {
    return y_.Get<T>();
  }
  template <typename T = float>
  LocalTensor<T> Spare() {
    return spare_.Get<T>();
  }
  RoundMode Rounding() const { return static_cast<RoundMode>(mode_); }

  void add_half() { Add(Y<half>(), A<half>(), B<half>(), 1000); }
  void divide() { Div(Y(), A(), B(), 500); }
  void multiply_int64() { Mul(Y<int64_t>(), A<int64_t>(), B<int64_t>(), 256); }
  void shift_right() { ShiftRight(Y<int32_t>(), A<int32_t>(), 3, 512); }
  void axpy() {
    Adds(Y(), B(), 0.0F, 512);
    Axpy(Y(), A(), 2.0F, 512);
  }
  void sigmoid() { Sigmoid(Y(), A(), Spare<uint8_t>(), 512); }
  void by_pointer() {
    void (*const function)(const LocalTensor<float>&, const LocalTensor<float>&,
                           const LocalTensor<float>&, const int32_t&) = Max;
    function(Y(), A(), B(), 512);
  }
  void strided_repeats() { Sub(Y(), A(), B(), 16, 4, {1, 2, 1, 2, 8, 0}); }
  void bit_mask() {
    const uint64_t odd_lanes[2] = {0xAAAAAAAAAAAAAAAA, 0};
    Muls(Y(), A(), 2.0F, odd_lanes, 8, {1, 1, 8, 8});
  }
  void counter_mask() {
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(100);
    Abs<float, false>(Y(), A(), MASK_PLACEHOLDER, 1, UnaryRepeatParams());
    SetMaskNorm();
  }
  void to_int32() { Cast(Y<int32_t>(), A(), Rounding(), 512); }
  void to_half() { Cast(Y<half>(), A(), Rounding(), 512); }
  void to_bfloat16() { Cast(Y<bfloat16_t>(), A(), RoundMode::CAST_RINT, 512); }
  void to_int8() { Cast(Y<int8_t>(), A<half>(), RoundMode::CAST_NONE, 1024); }
  void from_int64() { Cast(Y(), A<int64_t>(), RoundMode::CAST_RINT, 256); }
  void from_half() { Cast(Y(), A<half>(), RoundMode::CAST_NONE, 512); }
  void compare() { Compare(Y<uint8_t>(), A(), B(), static_cast<CMPMODE>(mode_), 512); }
  void select() {
    CompareScalar(Spare<uint8_t>(), A(), 0.0F, CMPMODE::GT, 512);
    Select(Y(), Spare<uint8_t>(), A(), B(), SELMODE::VSEL_TENSOR_TENSOR_MODE, 512);
  }
  void sum() { ReduceSum(Y(), A(), Spare(), 300); }
  void maximum() { ReduceMax(Y(), A(), Spare(), 300, true); }
  void row_sums() { WholeReduceSum(Y(), A(), 50, 8, 1, 1, 8); }
  void block_minima() { BlockReduceMin(Y(), A(), 8, 64, 1, 1, 8); }
  void pair_sums() { PairReduceSum(Y(), A(), 8, 64, 1, 1, 8); }
  void column_sums() {
    const uint32_t shape[] = {16, 32};
    ReduceSum<float, Pattern::Reduce::RA>(Y(), A(), shape, true);
  }
  void reverse() {
    ArithProgression(Spare<int32_t>(), 4 * 511, -4, 512);
    Gather(Y(), A(), Spare<uint32_t>(), 0, 512);
  }
  void odd_elements() {
    uint64_t kept = 0;
    GatherMask(Y(), A(), 2, false, 0, {1, 8, 8, 0}, kept);
    Y().SetValue(kept, 1.0F);
  }
  void spread() { Brcb(Y(), A(), 8, {1, 8}); }
  void broadcast() {
    const uint32_t to[] = {16, 32};
    const uint32_t from[] = {16, 1};
    Broadcast<float, 2, 1>(Y(), A(), to, from);
  }
  void transpose() { Transpose(Y<half>(), A<half>()); }
  void transpose_blocks() {
    LocalTensor<float> to[16];
    LocalTensor<float> from[16];
    for (uint32_t at = 0; at < 16; ++at) {
      to[at] = Y()[8 * at];
      from[at] = A()[8 * at];
    }
    TransDataTo5HD<float>(to, from, TransDataTo5HDParams());
  }
  void count_up() { CreateVecIndex(Y<int32_t>(), 5, 512); }
  void padded() {
    GlobalTensor<float> from;
    from.SetGlobalBuffer(reinterpret_cast<float*>(a_gm_.GetPhyAddr()));
    DataCopyPad(Y(), from, DataCopyExtParams(2, 20, 12, 0, 0),
                DataCopyPadExtParams<float>(true, 1, 2, 9));
  }

 private:
  uint32_t mode_;
  TPipe pipe_;
  TBuf<> a_, b_, y_, spare_;
  GlobalTensor<uint8_t> a_gm_, b_gm_, y_gm_;
};

constexpr void (Values::* kCases[])() = {
    &Values::add_half,
    &Values::divide,
    &Values::multiply_int64,
    &Values::shift_right,
    &Values::axpy,
    &Values::sigmoid,
    &Values::by_pointer,
    &Values::strided_repeats,
    &Values::bit_mask,
    &Values::counter_mask,
    &Values::to_int32,
    &Values::to_half,
    &Values::to_bfloat16,
    &Values::to_int8,
    &Values::from_int64,
    &Values::from_half,
    &Values::compare,
    &Values::select,
    &Values::sum,
    &Values::maximum,
    &Values::row_sums,
    &Values::block_minima,
    &Values::pair_sums,
    &Values::column_sums,
    &Values::reverse,
    &Values::odd_elements,
    &Values::spread,
    &Values::broadcast,
    &Values::transpose,
    &Values::transpose_blocks,
    &Values::count_up,
    &Values::padded,
};

// The entry has the name of a function of the C library, which the runtime calls too.
extern "C" __global__ __aicore__ void exp(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace,
                                          GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(ValuesData, data, tiling);
  Values kernel(a, b, y, data.mode);
  (kernel.*kCases[data.which])();
  kernel.Finish();
}
