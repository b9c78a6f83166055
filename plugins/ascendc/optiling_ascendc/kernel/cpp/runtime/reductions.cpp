// Sums, maxima and minima: of a whole vector, of each repeat, block or pair, or along an axis.
// A sum of floats is rounded once, so it matches a device's only to a tolerance.
#include <cmath>
#include <optional>

#include "runtime/cores.h"
#include "runtime/instruction.h"

namespace optiling_kernel {
namespace {

using AscendC::ReduceOrder;

enum class Fold : uint8_t { kSum, kMax, kMin, kMean, kProduct };

class Accumulator {
 public:
  Accumulator(Fold fold, Type type) : fold_(fold), type_(type) {}

  void Add(uint64_t bits, int64_t index) {
    const double real = AsReal(bits, type_);
    const bool is_float = type_.kind == Type::kFloat;
    total_ = count_ == 0 ? real : fold_ == Fold::kProduct ? total_ * real : total_ + real;
    whole_ = count_ == 0 ? bits : fold_ == Fold::kProduct ? whole_ * bits : whole_ + bits;
    const double best = AsReal(best_, type_);
    const bool greater = is_float ? real > best : AsInteger(bits, type_) > AsInteger(best_, type_);
    const bool less = is_float ? real < best : AsInteger(bits, type_) < AsInteger(best_, type_);
    if (count_++ == 0 || (fold_ == Fold::kMax ? greater : less) ||
        (std::isnan(real) && !std::isnan(best))) {
      best_ = bits;
      index_ = index;
    }
  }
  uint64_t Value() const {
    if (fold_ == Fold::kMax || fold_ == Fold::kMin) {
      return best_;
    }
    return type_.kind != Type::kFloat
               ? whole_
               : FromReal(fold_ == Fold::kMean ? total_ / static_cast<double>(count_) : total_,
                          type_);
  }
  uint64_t Index() const { return index_; }
  bool IsEmpty() const { return count_ == 0; }

 private:
  Fold fold_;
  Type type_;
  int64_t count_ = 0;
  double total_ = 0;
  uint64_t whole_ = 0;
  uint64_t best_ = 0;
  int64_t index_ = 0;
};

// (dst, src, scratch, count[, with index]) or (dst, src, scratch, mask, repeats, stride[, with
// index]).
void ReduceVector(Instruction& call, Fold fold) {
  const Type type = call.TensorAt(1).element;
  const bool masked = call.Is(5, Arg::kScalar);
  Lanes lanes = masked ? call.Masked(3, 1, type.bits) : call.Counted(call.Number(3), type.bits);
  if (masked && lanes.count < 0) {
    lanes.repeats = call.Number(4);  // unlike other instructions, these take more than 255
  }
  const bool with_index = fold != Fold::kSum && call.Number(masked ? 6 : 4) != 0;
  const View src = call.Read(1, lanes, {1, call.Number(5)}, type);
  const View dst = call.WriteAll(call.TensorAt(0), type, with_index ? 2 : 1, false);
  Modes& modes = CurrentCore().modes;
  if (call.Computes(src, dst)) {
    Accumulator result(fold, type);
    lanes.ForEach([&](int64_t repeat, int64_t lane) {
      result.Add(src.Get(repeat, lane), src.BitOf(repeat, lane) / type.bits);
    });
    modes.reduction = result.Value();
    dst.Put(0, result.Value());
    if (with_index) {
      dst.Put(1, result.Index());
    }
  }
  modes.reduction_doubt = call.Doubts();
}

// Reduces each `group` lanes of each repeat. `pitch` counts the elements of the destination between
// repeats.
void ReduceGroups(Instruction& call, Fold fold, const Lanes& lanes, Strides strides, int64_t group,
                  int64_t pitch, ReduceOrder order) {
  const Type type = call.TensorAt(1).element;
  const View src = call.Read(1, lanes, strides, type);
  const int64_t each = order == ReduceOrder::ORDER_ONLY_VALUE   ? 1
                       : order == ReduceOrder::ORDER_ONLY_INDEX ? 32 / type.bits
                                                                : 2;
  const int64_t last_groups =
      lanes.repeats == 0 ? 0 : CeilDiv(lanes.Stop(lanes.repeats - 1), group);
  const int64_t stop = last_groups == 0 ? 0 : ((lanes.repeats - 1) * pitch + last_groups) * each;
  const View dst = call.WriteAll(call.TensorAt(0), type, stop, false);
  for (int64_t repeat = 0; call.Computes(src, dst) && repeat < lanes.repeats; ++repeat) {
    Step(lanes.width / 4);
    for (int64_t first = 0; first < lanes.Stop(repeat); first += group) {
      Accumulator result(fold, type);
      for (int64_t lane = first; lane < std::min(first + group, lanes.Stop(repeat)); ++lane) {
        if (lanes.Has(lane)) {
          result.Add(src.Get(repeat, lane), lane);
        }
      }
      const int64_t at = (repeat * pitch + first / group) * each;
      if (result.IsEmpty() && group > 2) {
        continue;
      }
      if (order == ReduceOrder::ORDER_ONLY_INDEX) {
        StoreBits(dst.start, at * type.bits, 32, result.Index());
        continue;
      }
      const bool index_first = order == ReduceOrder::ORDER_INDEX_VALUE;
      dst.Put(at + (index_first ? 1 : 0), result.Value());
      if (each == 2) {
        dst.Put(at + (index_first ? 0 : 1), result.Index());
      }
    }
  }
}

// (dst, src, mask, repeats, dst stride, block stride, repeat stride[, order]).
void ReduceRepeats(Instruction& call, Fold fold) {
  const Lanes lanes = call.Masked(2, call.Number(3), call.TensorAt(1).element.bits);
  const auto order =
      fold == Fold::kSum ? ReduceOrder::ORDER_ONLY_VALUE : static_cast<ReduceOrder>(call.Number(7));
  ReduceGroups(call, fold, lanes, {call.Number(5), call.Number(6)}, lanes.width, call.Number(4),
               order);
}

// (dst, src, repeats, mask, dst stride, block stride, repeat stride). `parts` is 8 blocks, or 0 for
// pairs.
void ReduceParts(Instruction& call, Fold fold, int64_t parts) {
  const Lanes lanes = call.Masked(3, call.Number(2), call.TensorAt(1).element.bits);
  const int64_t group = parts == 0 ? 2 : lanes.width / parts;
  ReduceGroups(call, fold, lanes, {call.Number(5), call.Number(6)}, group,
               call.Number(4) * (lanes.width / group), ReduceOrder::ORDER_ONLY_VALUE);
}

// Reduces the rows, or else the columns, of a matrix whose rows are `pitch` elements apart.
void ReduceMatrix(Instruction& call, Fold fold, int64_t rows, int64_t columns, int64_t pitch,
                  bool along_rows) {
  const Type type = call.TensorAt(1).element;
  const View src =
      call.ReadAll(call.TensorAt(1), type, rows * columns == 0 ? 0 : (rows - 1) * pitch + columns);
  const View dst = call.WriteAll(call.TensorAt(0), type, along_rows ? rows : columns, false);
  for (int64_t kept = 0; call.Computes(src, dst) && kept < (along_rows ? rows : columns); ++kept) {
    Accumulator result(fold, type);
    for (int64_t at = 0; at < (along_rows ? columns : rows); ++at) {
      Step();
      result.Add(src.At(along_rows ? kept * pitch + at : at * pitch + kept), at);
    }
    dst.Put(kept, result.Value());
  }
}

// The library's form: <T, pattern>(dst, src, [scratch,] shape, rows are padded).
bool ReduceByPattern(Instruction& call, Fold fold) {
  const int at = call.Next(Arg::kArray, 2);
  if (!call.Is(at, Arg::kArray) || call[at].array.item_bytes != sizeof(uint32_t) ||
      call.options.count == 0) {
    return false;
  }
  const auto* shape = static_cast<const uint32_t*>(call[at].array.data);
  const int bits = call.TensorAt(1).element.bits;
  const int64_t pitch =
      call.Number(at + 1) != 0 ? WholeBlocks(int64_t{shape[1]} * bits / 8) * 8 / bits : shape[1];
  ReduceMatrix(call, fold, shape[0], shape[1], pitch, call.options.values[0] != 0);
  return true;
}

bool ReduceWhole(Instruction& call, Fold fold) {
  if (!ReduceByPattern(call, fold)) {
    ReduceVector(call, fold);
  }
  return true;
}

bool ReduceRows(Instruction& call, Fold fold) {
  const int at = call.Next(Arg::kFields, 2);
  if (call.Is(at, Arg::kFields)) {
    const Fields& fields = call[at].fields;
    ReduceMatrix(call, fold, fields.at[0], fields.at[2], fields.at[1], true);
  }
  return call.Is(at, Arg::kFields);
}

}  // namespace

bool RunReduction(Instruction& call) {
  if (!call.Is(1, Arg::kTensor)) {
    return false;
  }
  switch (call.op) {
    case Op::ReduceSum:
      return ReduceWhole(call, Fold::kSum);
    case Op::ReduceMax:
      return ReduceWhole(call, Fold::kMax);
    case Op::ReduceMin:
      return ReduceWhole(call, Fold::kMin);
    case Op::ReduceMean:
      return ReduceByPattern(call, Fold::kMean);
    case Op::ReduceProd:
      return ReduceByPattern(call, Fold::kProduct);
    case Op::Sum:
      return ReduceRows(call, Fold::kSum);
    case Op::Mean:
      return ReduceRows(call, Fold::kMean);
    case Op::WholeReduceSum:
      ReduceRepeats(call, Fold::kSum);
      break;
    case Op::WholeReduceMax:
      ReduceRepeats(call, Fold::kMax);
      break;
    case Op::WholeReduceMin:
      ReduceRepeats(call, Fold::kMin);
      break;
    case Op::BlockReduceSum:
      ReduceParts(call, Fold::kSum, 8);
      break;
    case Op::BlockReduceMax:
      ReduceParts(call, Fold::kMax, 8);
      break;
    case Op::BlockReduceMin:
      ReduceParts(call, Fold::kMin, 8);
      break;
    case Op::PairReduceSum:
      ReduceParts(call, Fold::kSum, 0);
      break;
    case Op::RepeatReduceSum: {
      // (dst, src, repeats, mask, dst block stride, block stride, dst stride, repeat stride)
      const Lanes lanes = call.Masked(3, call.Number(2), call.TensorAt(1).element.bits);
      ReduceGroups(call, Fold::kSum, lanes, {call.Number(5), call.Number(7)}, lanes.width,
                   call.Number(6), ReduceOrder::ORDER_ONLY_VALUE);
      break;
    }
    default:
      return false;
  }
  return true;
}

uint64_t ReductionRegister(Site) {
  const Modes& modes = CurrentCore().modes;
  Steer(modes.reduction_doubt, false);
  return modes.reduction;
}

}  // namespace optiling_kernel
