#include "isa/arrays.h"

#include <cmath>

#include "isa/control.h"

namespace optiling_kernel {
namespace {

template <typename From, typename To, typename Change>
void MapArray(const void* from, int64_t count, void* to, Change change) {
  const auto* __restrict source = static_cast<const uint8_t*>(from);
  auto* __restrict target = static_cast<uint8_t*>(to);
  for (int64_t index = 0; index < count; ++index) {
    From value;
    std::memcpy(&value, source + index * sizeof(From), sizeof(From));
    const auto changed = static_cast<To>(change(value));
    std::memcpy(target + index * sizeof(To), &changed, sizeof(To));
  }
}

template <typename From, typename To>
void CastArray(const void* from, int64_t count, void* to) {
  MapArray<From, To>(from, count, to, [](From value) { return value; });
}

// DecodeHalf, with no branch.
float WidenHalf(uint16_t bits) {
  const uint32_t rest = static_cast<uint32_t>(bits & 0x7FFF) << 13;
  const auto finite = BitCast<uint32_t>(BitCast<float>(rest) * 0x1p112F);
  const uint32_t special = rest >= 0x7C00 << 13 ? 0x7F800000 : 0;
  return BitCast<float>(static_cast<uint32_t>(bits & 0x8000) << 16 | finite | special);
}

// Returns false for the types that C++ lacks.
template <typename To>
bool WidenIntegers(const void* elements, Type type, int64_t count, To* into) {
  const bool is_signed = type.kind == Type::kSigned;
  switch (type.bits) {
    case 8:
      (is_signed ? CastArray<int8_t, To> : CastArray<uint8_t, To>)(elements, count, into);
      return true;
    case 16:
      (is_signed ? CastArray<int16_t, To> : CastArray<uint16_t, To>)(elements, count, into);
      return true;
    case 32:
      (is_signed ? CastArray<int32_t, To> : CastArray<uint32_t, To>)(elements, count, into);
      return true;
    case 64:
      (is_signed ? CastArray<int64_t, To> : CastArray<uint64_t, To>)(elements, count, into);
      return true;
    default:
      return false;
  }
}

// To an integer type of at most 32 bits.
void RoundToIntegers(const float* floats, int64_t count, Type type, void* elements,
                     RoundMode mode) {
  const auto low = static_cast<double>(LowestOf(type));
  const auto high = static_cast<double>(HighestOf(type));
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t part = std::min(kChunk, count - done);
    int64_t integers[kChunk];
    for (int64_t index = 0; index < part; ++index) {
      const double value = floats[done + index];
      integers[index] =
          std::isnan(value) ? 0 : static_cast<int64_t>(ToWhole(std::clamp(value, low, high), mode));
    }
    FromIntegers(integers, part, type, static_cast<uint8_t*>(elements) + done * type.bits / 8);
  }
}

// Calls `use(elements, done, part)` for each chunk of a part of the walk.
template <typename Use>
void LoadChunks(const Operand& operand, int64_t from, int64_t count, Use use) {
  const Footprint& footprint = operand.footprint;
  if (footprint.IsAdjacent() && footprint.bits % 8 == 0) {
    use(StartOf(operand) + from * footprint.bits / 8, 0, count);
    return;
  }
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t part = std::min(kChunk, count - done);
    uint64_t elements[kChunk];
    std::memset(elements, 0, CeilDiv(part * footprint.bits, 8));
    Load(operand, from + done, part, elements);
    use(elements, done, part);
  }
}

// Calls `fill(elements, done, part)` for each chunk, and stores it.
template <typename Fill>
void StoreChunks(const Operand& operand, int64_t from, int64_t count, Fill fill) {
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t part = std::min(kChunk, count - done);
    uint64_t elements[kChunk];
    fill(elements, done, part);
    Store(operand, from + done, part, elements);
  }
}

}  // namespace

void ToFloats(const void* elements, Type type, int64_t count, float* floats) {
  if (type == kFloat32) {
    std::memcpy(floats, elements, count * sizeof(float));
  } else if (type == kHalf) {
    MapArray<uint16_t, float>(elements, count, floats,
                              [](uint16_t bits) { return WidenHalf(bits); });
  } else if (type == kBfloat16) {
    MapArray<uint16_t, uint32_t>(elements, count, floats, [](uint32_t bits) { return bits << 16; });
  } else if (IsReal(type) || !WidenIntegers(elements, type, count, floats)) {
    for (int64_t index = 0; index < count; ++index) {
      const uint64_t bits =
          LoadBits(static_cast<const uint8_t*>(elements), index * type.bits, type.bits);
      floats[index] = static_cast<float>(AsReal(bits, type));
    }
  }
}

void FromFloats(const float* floats, int64_t count, Type type, void* elements, RoundMode mode) {
  const bool nearest = mode <= RoundMode::CAST_RINT;
  if (type == kFloat32) {
    std::memcpy(elements, floats, count * sizeof(float));
  } else if (type == kHalf && nearest) {
    MapArray<float, uint16_t>(floats, count, elements, [](float x) { return EncodeHalf(x); });
  } else if (type == kBfloat16 && nearest) {
    MapArray<float, uint16_t>(floats, count, elements, [](float x) { return EncodeBfloat16(x); });
  } else if (!IsReal(type) && type.bits <= 32) {
    RoundToIntegers(floats, count, type, elements, mode);
  } else {
    for (int64_t index = 0; index < count; ++index) {
      StoreBits(static_cast<uint8_t*>(elements), index * type.bits, type.bits,
                FromReal(floats[index], type, mode));
    }
  }
}

void ToIntegers(const void* elements, Type type, int64_t count, int64_t* integers) {
  if (WidenIntegers(elements, type, count, integers)) {
    return;
  }
  for (int64_t index = 0; index < count; ++index) {
    const uint64_t bits =
        LoadBits(static_cast<const uint8_t*>(elements), index * type.bits, type.bits);
    integers[index] = static_cast<int64_t>(AsInteger(bits, type));
  }
}

void FromIntegers(const int64_t* integers, int64_t count, Type type, void* elements) {
  switch (type.bits) {
    case 8:
      return CastArray<int64_t, uint8_t>(integers, count, elements);
    case 16:
      return CastArray<int64_t, uint16_t>(integers, count, elements);
    case 32:
      return CastArray<int64_t, uint32_t>(integers, count, elements);
    default:
      for (int64_t index = 0; index < count; ++index) {
        StoreBits(static_cast<uint8_t*>(elements), index * type.bits, type.bits, integers[index]);
      }
  }
}

void LoadFloats(const Operand& operand, int64_t from, int64_t count, float* floats) {
  LoadChunks(operand, from, count, [&](const void* elements, int64_t done, int64_t part) {
    ToFloats(elements, operand.type, part, floats + done);
  });
}

void StoreFloats(const Operand& operand, int64_t from, int64_t count, const float* floats,
                 RoundMode mode) {
  const Type type = operand.type;
  if (type == kFloat32) {
    Store(operand, from, count, floats);
    return;
  }
  const bool saturates = SaturatesFloats(type);
  StoreChunks(operand, from, count, [&](void* elements, int64_t done, int64_t part) {
    float finite[kChunk];
    for (int64_t index = 0; saturates && index < part; ++index) {
      finite[index] = static_cast<float>(SaturatedFloat(floats[done + index], type));
    }
    FromFloats(saturates ? finite : floats + done, part, type, elements, mode);
  });
}

void LoadIntegers(const Operand& operand, int64_t from, int64_t count, int64_t* integers) {
  LoadChunks(operand, from, count, [&](const void* elements, int64_t done, int64_t part) {
    ToIntegers(elements, operand.type, part, integers + done);
  });
}

void StoreIntegers(const Operand& operand, int64_t from, int64_t count, const int64_t* integers) {
  StoreChunks(operand, from, count, [&](void* elements, int64_t done, int64_t part) {
    FromIntegers(integers + done, part, operand.type, elements);
  });
}

}  // namespace optiling_kernel
