#include "isa/folds.h"

#include <limits>
#include <vector>

#include "isa/arrays.h"
#include "isa/control.h"

namespace optiling_kernel {
namespace {

uint64_t BitsAt(const Elements& elements, int64_t index) {
  const int bits = elements.type.bits;
  return LoadBits(static_cast<const uint8_t*>(elements.values), index * bits, bits);
}

// The elements as floats, with `neutral` for those that are left out, and up to `length`.
std::vector<float> FloatsOf(const Elements& elements, int64_t length, float neutral) {
  std::vector<float> floats(length, neutral);
  ToFloats(elements.values, elements.type, elements.count, floats.data());
  for (int64_t at = 0; elements.mask.period != 0 && at < elements.count;) {
    const int64_t alike = std::min(elements.mask.Alike(at), elements.count - at);
    if (!elements.mask.Has(at)) {
      std::fill_n(&floats[at], alike, neutral);
    }
    at += alike;
  }
  return floats;
}

uint64_t FloatBits(float value, Type type) {
  return type == kFloat32 ? BitCast<uint32_t>(value)
         : type == kHalf  ? EncodeHalf(value)
                          : FromReal(value, type);
}

float RoundedSum(float a, float b, Type type) {
  const float sum = RoundedTo(type, a + b);
  return !__builtin_isfinite(sum) && SaturatesFloats(type)
             ? static_cast<float>(SaturatedFloat(sum, type))
             : sum;
}

// It destroys the values.
float TreeSum(float* values, int64_t count, Type type) {
  for (; count > 1; count = (count + 1) / 2) {
    if (type == kFloat32) {
      for (int64_t at = 0; at < count / 2; ++at) {
        values[at] = values[2 * at] + values[2 * at + 1];
      }
    } else {
      for (int64_t at = 0; at < count / 2; ++at) {
        values[at] = RoundedSum(values[2 * at], values[2 * at + 1], type);
      }
    }
    if (count % 2 != 0) {
      values[count / 2] = values[count - 1];
    }
  }
  return count == 0 ? 0 : values[0];
}

void FoldFloats(ReduceType fold, const Elements& elements, int64_t group,
                std::span<Folded> results) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float sign = fold == ReduceType::MIN ? -1 : 1;
  const float neutral = fold == ReduceType::SUM ? 0 : -sign * kInfinity;
  std::vector<float> values = FloatsOf(elements, group * std::ssize(results), neutral);
  int64_t first = 0;
  for (Folded& result : results) {
    const int64_t stop = first + group;
    if (fold == ReduceType::SUM) {
      result = {FloatBits(TreeSum(values.data() + first, group, elements.type), elements.type), 0};
    } else {
      int64_t best = first;
      while (best + 1 < stop && !elements.mask.Has(best)) {
        ++best;
      }
      float greatest = best < stop ? sign * values[best] : -kInfinity;
      for (int64_t at = best + 1; at < stop && !__builtin_isnan(greatest); ++at) {
        if (!(sign * values[at] <= greatest)) {
          greatest = sign * values[at];
          best = at;
        }
      }
      result = {FloatBits(sign * greatest, elements.type), best};
    }
    first = stop;
  }
}

Folded FoldIntegers(ReduceType fold, const Elements& elements, int64_t first, int64_t stop) {
  Integer total = 0;
  int64_t best = -1;
  for (int64_t at = first; at < std::min(stop, elements.count); ++at) {
    if (!elements.mask.Has(at)) {
      continue;
    }
    const Integer value = AsInteger(BitsAt(elements, at), elements.type);
    if (fold == ReduceType::SUM) {
      total += value;
    } else if (best < 0 || (fold == ReduceType::MAX ? value > total : value < total)) {
      total = value;
      best = at;
    }
  }
  return {static_cast<uint64_t>(total), std::max(best, first)};
}

}  // namespace

void FoldGroups(ReduceType fold, const Elements& elements, int64_t group,
                std::span<Folded> results) {
  if (elements.type.kind == Type::kFloat) {
    FoldFloats(fold, elements, group, results);
    return;
  }
  for (int64_t at = 0; at < std::ssize(results); ++at) {
    results[at] = FoldIntegers(fold, elements, at * group, (at + 1) * group);
  }
}

uint64_t SumByLanes(const Elements& elements, int64_t width) {
  if (elements.type.kind != Type::kFloat) {
    return FoldAll(ReduceType::SUM, elements).bits;
  }
  std::vector<float> values = FloatsOf(elements, std::max(elements.count, width), 0);
  for (int64_t at = width; at < elements.count; ++at) {
    values[at % width] = RoundedSum(values[at % width], values[at], elements.type);
  }
  return FloatBits(TreeSum(values.data(), width, elements.type), elements.type);
}

uint64_t SumByRows(const Elements& elements, int64_t width) {
  if (elements.type.kind != Type::kFloat) {
    return FoldAll(ReduceType::SUM, elements).bits;
  }
  std::vector<float> values = FloatsOf(elements, elements.count, 0);
  float total = 0;
  for (int64_t first = 0; first < elements.count; first += width) {
    const int64_t count = std::min(width, elements.count - first);
    total = RoundedSum(total, TreeSum(&values[first], count, elements.type), elements.type);
  }
  return FloatBits(total, elements.type);
}

}  // namespace optiling_kernel
