// Instructions that rearrange elements: gathers, broadcasts and transposes.
#include <vector>

#include "runtime/cores.h"
#include "runtime/instruction.h"

namespace optiling_kernel {
namespace {

// Where a gather reads, and how much a compression writes, depends on values.
bool KnowsValues(const Instruction& call, const Tensor& steering, const char* what) {
  const Doubt doubt = DoubtOf(steering) | LaunchDoubt();
  if ((doubt & kUncomputed) == 0) {
    Steer(doubt, true);
    return call.Computes();
  }
  if (request.may_ask_for_values != 0) {
    End("values");
  }
  LeaveUnchecked(what, call.site);
  return false;
}

// (dst, src, byte offsets, base, count) or (dst, src, byte offsets, base, mask, repeats, stride).
void GatherOrScatter(Instruction& call) {
  const bool gathers = call.op == Op::Gather;
  const Tensor& indexed = call.TensorAt(gathers ? 1 : 0);
  const Type type = indexed.element;
  const Lanes lanes = call.LanesFrom(4, type.bits, 0);
  Lanes adjacent = lanes;
  adjacent.adjacent = true;
  adjacent.count = lanes.Span();
  const View offsets = call.Read(2, adjacent, {}, {});
  const Strides strides{1, call.Number(6, 8)};
  const View plain = gathers ? call.Write(lanes, strides) : call.Read(1, lanes, strides, type);
  if (adjacent.count == 0 ||
      !KnowsValues(call, call.TensorAt(2), "the places that Gather and Scatter reach")) {
    AddDoubt(call.TensorAt(0), adjacent.count == 0 ? 0 : kUncomputed);
    return;
  }
  const auto byte_of = [&, base = call.Number(3)](int64_t repeat, int64_t lane) {
    return int64_t{static_cast<int32_t>(base + offsets.Get(repeat, lane))};
  };
  // Spare lanes often hold no offset and their results are dropped, so only a scatter is judged.
  const int64_t element_bytes = type.bits / 8;
  uint8_t* memory = CurrentCore().ub.memory;
  const Slot& slot = SlotOf(indexed, call.name, call.site);
  std::vector<uint64_t> values;
  lanes.ForEach([&](int64_t repeat, int64_t lane) {
    const Use use{call.name,
                  call.site,
                  gathers ? Access::kRead : Access::kWrite,
                  element_bytes,
                  byte_of(repeat, lane),
                  false};
    const int64_t address = indexed.ub_address + use.skip;
    if (!gathers) {
      if (uint8_t* start = Touch(indexed, use)) {
        StoreBits(start + use.skip, 0, type.bits, plain.Get(repeat, lane));
      }
      return;
    }
    if (IsMisplaced(slot, address, use)) {
      Find("tile-over-buffer", "Gather reads outside {}", call.site, slot.buffer,
           Severity::kWarning);
    }
    const bool mapped = address >= 0 && address < Ub::kMappedBytes;
    values.push_back(mapped ? LoadBits(memory + address, 0, type.bits)
                            : request.poison * 0x0101010101010101U);
  });
  if (gathers) {
    auto value = values.begin();
    lanes.ForEach([&](int64_t repeat, int64_t lane) { plain.Set(repeat, lane, *value++); });
  }
  AddDoubt(call.TensorAt(0), call.Doubts() | DoubtOf(indexed));
}

// (dst, src, repeats, strides): each repeat spreads 8 elements over 8 blocks.
void Brcb(Instruction& call) {
  const Type type = call.TensorAt(0).element;
  const int64_t width = 8 * kRepeatBytes / type.bits;
  const Lanes lanes{width, call.Repeats(call.Number(2)), -1, {~uint64_t{0}, ~uint64_t{0}}};
  const Strides strides =
      call.Is(3, Arg::kFields) ? Strides{call[3].fields.at[0], call[3].fields.at[1]} : Strides{};
  const View src = call.ReadAll(call.TensorAt(1), type, lanes.repeats * 8);
  const View dst = call.Write(lanes, strides);
  if (call.Computes()) {
    const std::vector<uint8_t> before(src.start, src.start + lanes.repeats * type.bits);
    lanes.ForEach([&](int64_t repeat, int64_t lane) {
      dst.Set(repeat, lane,
              LoadBits(before.data(), (repeat * 8 + lane * 8 / width) * type.bits, type.bits));
    });
  }
}

// <T, rank, axis>(dst, src, dst shape, src shape[, scratch]).
bool Broadcast(Instruction& call) {
  if (call.options.count < 2 || !call.Is(2, Arg::kArray) || !call.Is(3, Arg::kArray) ||
      call.options.values[0] > 2) {
    return false;
  }
  const bool matrix = call.options.values[0] == 2;
  const auto* to = static_cast<const uint32_t*>(call[2].array.data);
  const auto* from = static_cast<const uint32_t*>(call[3].array.data);
  const int64_t columns = matrix ? to[1] : 1;
  const int64_t src_columns = matrix ? from[1] : 1;
  const Type type = call.TensorAt(0).element;
  const View src = call.ReadAll(call.TensorAt(1), type, from[0] * src_columns);
  const View dst = call.WriteAll(call.TensorAt(0), type, to[0] * columns);
  for (int64_t at = to[0] * columns; call.Computes() && at-- > 0;) {
    Step();
    dst.Put(at, src.At(at / columns % from[0] * src_columns + at % columns % src_columns));
  }
  return true;
}

// Sixteen by sixteen elements of 16 bits.
void Transpose(Instruction& call) {
  constexpr int64_t kSide = 16;
  const View src = call.ReadAll(call.TensorAt(1), kHalf, kSide * kSide);
  const View dst = call.WriteAll(call.TensorAt(0), kHalf, kSide * kSide);
  if (call.Computes()) {
    uint16_t before[kSide * kSide];
    std::memcpy(before, src.start, sizeof(before));
    for (int64_t at = 0; at < kSide * kSide; ++at) {
      dst.Put(at, before[at % kSide * kSide + at / kSide]);
    }
  }
}

Tensor Listed(const Arg::Array& list, int at, Type type, int64_t skip_blocks) {
  const void* item = static_cast<const uint8_t*>(list.data) + at * list.item_bytes;
  Tensor tensor = list.of_tensors ? *static_cast<const Tensor*>(item)
                                  : TensorAt(*static_cast<const uint64_t*>(item), type);
  tensor.ub_address += skip_blocks * kBlockBytes;
  return tensor;
}

// Transposes 16 listed blocks into 16 others, in each repeat.
void TransposeBlocks(Instruction& call) {
  constexpr int kBlocks = 16;
  const auto& [dst_high, src_high, repeats, dst_stride, src_stride, unused] = call[2].fields.at;
  const Type type =
      Listed(call[1].array, 0, {Type::kOpaque, 0, static_cast<uint16_t>(call.options.values[0])}, 0)
          .element;
  const int64_t per_block = 8 * kBlockBytes / type.bits;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    Step(kBlocks);
    // A single repeat starts one stride on, as the instruction does.
    const int64_t turn = repeats == 1 ? 1 : repeat;
    uint8_t before[kBlocks][kBlockBytes] = {};
    View rows[kBlocks];
    for (int at = 0; at < kBlocks; ++at) {
      const View src =
          call.ReadAll(Listed(call[1].array, at, type, turn * src_stride), type, per_block);
      if (call.Computes()) {
        std::memcpy(before[at], src.start, kBlockBytes);
      }
    }
    for (int at = 0; at < kBlocks; ++at) {
      rows[at] = call.WriteAll(Listed(call[0].array, at, type, turn * dst_stride), type, per_block);
    }
    // Bytes take half of each block, and 32-bit elements give rows of two blocks.
    const int64_t columns = std::min<int64_t>(per_block, kBlocks);
    const int64_t src_first = type.bits == 8 ? int64_t{src_high} * kBlocks : 0;
    const int64_t dst_first = type.bits == 8 ? int64_t{dst_high} * kBlocks : 0;
    for (int64_t at = 0; call.Computes() && at < columns * kBlocks; ++at) {
      rows[at / columns].Put(
          dst_first + at % columns,
          LoadBits(before[at % kBlocks], (src_first + at / kBlocks) * type.bits, type.bits));
    }
  }
}

// The fixed patterns: 1 and 2 keep one lane of every two, 3 to 6 one of every four, 7 keeps all.
bool PatternKeeps(int64_t pattern, int64_t lane) {
  return pattern <= 2 ? lane % 2 == pattern - 1 : pattern == 7 || lane % 4 == pattern - 3;
}

}  // namespace

uint64_t GatherByMask(const Tensor& dst, const Tensor& src, const Arg& pattern, bool counted,
                      uint32_t count, const Fields& strides, Site site) {
  Step();
  const auto& [block_stride, repeats, repeat_stride, pattern_stride, unused, spare] = strides.at;
  const Arg first = dst;
  const Arg* const args[kMaxArgs] = {&first, &pattern};
  const Options options;
  Instruction call(Op::GatherMask, options, args, site);
  const Type type = src.element;
  const int64_t lanes = counted ? count : 8 * kRepeatBytes / type.bits;
  if (lanes == 0 || repeats == 0) {
    return 0;
  }
  View from{nullptr, type, 8 * kBlockBytes * block_stride, 8 * kBlockBytes * repeat_stride};
  from.start = call.ReadAll(src, type, from.BitOf(repeats - 1, lanes - 1) / type.bits + 1).start;
  View bits{nullptr, kBit, 8 * kBlockBytes, 8 * kBlockBytes * pattern_stride};
  if (pattern.kind == Arg::kTensor) {
    bits.start =
        call.ReadAll(*pattern.tensor, bits.type, bits.BitOf(repeats - 1, lanes - 1) + 1).start;
    if (!KnowsValues(call, *pattern.tensor, "how much GatherMask writes")) {
      Steer(kUncomputed, true);
      AddDoubt(dst, kUncomputed);
      return 0;
    }
  } else if (!call.Computes()) {
    const int64_t number = call.Number(1);
    const int64_t period = number <= 2 ? 2 : number == 7 ? 1 : 4;
    const int64_t kept = repeats * CeilDiv(lanes - (number == 7 ? 0 : number - period + 1), period);
    call.WriteAll(dst, type, kept);
    return kept;
  }
  std::vector<uint64_t> kept;
  Lanes{lanes, repeats, lanes * repeats}.ForEach([&](int64_t repeat, int64_t lane) {
    if (bits.start != nullptr ? bits.Get(repeat, lane) != 0 : PatternKeeps(call.Number(1), lane)) {
      kept.push_back(from.Get(repeat, lane));
    }
  });
  const View to = call.WriteAll(dst, type, static_cast<int64_t>(kept.size()));
  for (size_t at = 0; call.Computes() && at < kept.size(); ++at) {
    to.Put(static_cast<int64_t>(at), kept[at]);
  }
  return kept.size();
}

bool RunMove(Instruction& call) {
  const bool from_tensor = call.Is(1, Arg::kTensor);
  if ((call.op == Op::Gather || call.op == Op::Scatter) && from_tensor &&
      call.Is(2, Arg::kTensor)) {
    GatherOrScatter(call);
  } else if (call.op == Op::Brcb && from_tensor) {
    Brcb(call);
  } else if (call.op == Op::Transpose && from_tensor && call.Is(2, Arg::kAbsent)) {
    Transpose(call);
  } else if (call.op == Op::TransDataTo5HD && call.Is(0, Arg::kArray)) {
    TransposeBlocks(call);
  } else {
    return (call.op == Op::Broadcast || call.op == Op::BroadCast) && from_tensor && Broadcast(call);
  }
  return true;
}

}  // namespace optiling_kernel
