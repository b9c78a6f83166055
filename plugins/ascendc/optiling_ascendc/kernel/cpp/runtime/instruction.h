// What the vector instructions share: reading their arguments, and walking their lanes.
//
// An instruction works in repeats of 8 blocks of 32 bytes. Its count form is the same walk with
// adjacent blocks and repeats, which stops after `count` elements.
#ifndef OPTILING_KERNEL_RUNTIME_INSTRUCTION_H_
#define OPTILING_KERNEL_RUNTIME_INSTRUCTION_H_

#include <algorithm>

#include "optiling_kernel/instructions.h"
#include "runtime/buffers.h"
#include "runtime/numbers.h"

namespace optiling_kernel {

// The elements of a mask in the UB.
inline constexpr Type kBit{Type::kUnsigned, 0, 1};

// The lanes that an instruction works on.
struct Lanes {
  int64_t width = 0;  // lanes in a repeat
  int64_t repeats = 0;
  int64_t count = -1;  // all lanes, unless the mask chooses them
  uint64_t mask[2] = {};
  bool adjacent = false;  // the count form, which has no strides

  int64_t In(int64_t repeat) const {
    return count < 0 ? width : std::min(width, count - repeat * width);
  }
  bool Has(int64_t lane) const { return count >= 0 || (mask[lane / 64 % 2] >> lane % 64 & 1) != 0; }
  // One past the last lane that is used in a repeat.
  int64_t Stop(int64_t repeat) const;
  // The same, counted through all repeats.
  int64_t Span() const { return repeats == 0 ? 0 : (repeats - 1) * width + Stop(repeats - 1); }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      const int64_t lanes = In(repeat);
      Step(1 + lanes / 4);
      for (int64_t lane = 0; lane < lanes; ++lane) {
        if (Has(lane)) {
          visit(repeat, lane);
        }
      }
    }
  }
};

// In blocks.
struct Strides {
  int64_t block = 1;
  int64_t repeat = 8;
};

// An operand's elements by repeat and lane, or one scalar for all.
struct View {
  uint8_t* start = nullptr;
  Type type;
  int64_t block_bits = 0;
  int64_t repeat_bits = 0;
  uint64_t scalar = 0;

  int64_t BitOf(int64_t repeat, int64_t lane) const {
    const int64_t bit = lane * type.bits;
    return repeat * repeat_bits + (bit >> 8) * block_bits + (bit & 255);
  }
  uint64_t Get(int64_t repeat, int64_t lane) const {
    return start != nullptr ? LoadBits(start, BitOf(repeat, lane), type.bits) : scalar;
  }
  void Set(int64_t repeat, int64_t lane, uint64_t bits) const {
    StoreBits(start, BitOf(repeat, lane), type.bits, bits);
  }
  // For a view of adjacent elements.
  uint64_t At(int64_t index) const { return LoadBits(start, index * type.bits, type.bits); }
  void Put(int64_t index, uint64_t bits) const {
    StoreBits(start, index * type.bits, type.bits, bits);
  }
};

// One call. Argument 0 is the destination.
class Instruction {
 public:
  Instruction(Op op, const Options& options, const Arg* const* args, Site site);

  const Op op;
  const char* const name;
  const Options& options;
  const Site site;

  const Arg& operator[](int at) const { return at < count_ ? *args_[at] : kAbsent; }
  bool Is(int at, Arg::Kind kind) const { return (*this)[at].kind == kind; }
  const Tensor& TensorAt(int at) const { return *(*this)[at].tensor; }
  // An integer or a mode, or `otherwise` if the argument is neither.
  int64_t Number(int at, int64_t otherwise = 0) const;
  // The place of the first argument of a kind from `from` on, or past the last one.
  int Next(Arg::Kind kind, int from) const;

  int64_t Repeats(int64_t given) const;
  Lanes Counted(int64_t count, int widest_bits) const;
  Lanes Masked(int mask_at, int64_t repeats, int widest_bits) const;
  // From `at` on come scratch tensors, then a count, or a mask and repeats, or nothing at all.
  Lanes LanesFrom(int at, int widest_bits, int64_t whole) const;
  // The strides of one of `operands`, the destination first, from the struct of parameters.
  Strides StridesOf(int operand, int operands) const;

  // These check the extent that an operand is used in, and gather the doubts of what is read.
  View Read(int at, const Lanes& lanes, Strides strides, Type scalar_type);
  View Write(const Lanes& lanes, Strides strides = {});
  View ReadAll(const Tensor& tensor, Type type, int64_t count, bool aligned = true);
  View WriteAll(const Tensor& tensor, Type type, int64_t count, bool aligned = true);

  // Whether values are wanted, and all operands can be reached.
  bool Computes() const { return request.with_values != 0 && reachable_; }
  // Refuses to compute with a type whose values are only moved.
  bool Computes(const View& a, const View& b);
  Doubt Doubts() const { return doubt_ | (Computes() ? 0 : kUncomputed); }
  void SkipForm() const;

 private:
  uint8_t* Touched(const Tensor& tensor, Access access, int64_t nbytes, bool aligned);
  View ViewOf(const Tensor& tensor, Access access, const Lanes& lanes, Strides strides);

  const Arg* const* args_;
  int count_ = 0;
  bool reachable_ = true;
  Doubt doubt_ = 0;
};

// Each runs the instructions of its kind, and returns false for any other.
bool RunElementwise(Instruction& instruction);
bool RunReduction(Instruction& instruction);
bool RunMove(Instruction& instruction);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_INSTRUCTION_H_
