#include "machine/text.h"

namespace optiling_kernel {

const char* NameOf(Type type) {
  struct Named {
    Type type;
    const char* name;
  };
  static constexpr Named kNames[] = {{{Type::kBool, 0, 8}, "bool"},
                                     {{Type::kSigned, 0, 4}, "int4"},
                                     {kTypeOf<int8_t>, "int8"},
                                     {kTypeOf<int16_t>, "int16"},
                                     {kTypeOf<int32_t>, "int32"},
                                     {kTypeOf<int64_t>, "int64"},
                                     {kTypeOf<uint8_t>, "uint8"},
                                     {kTypeOf<uint16_t>, "uint16"},
                                     {kTypeOf<uint32_t>, "uint32"},
                                     {kTypeOf<uint64_t>, "uint64"},
                                     {kHalf, "float16"},
                                     {kBfloat16, "bfloat16"},
                                     {kFloat32, "float32"},
                                     {kFloat64, "float64"},
                                     {{Type::kSmallFloat, 4, 8}, "hifloat8"},
                                     {{Type::kSmallFloat, 2, 8}, "float8_e5m2"},
                                     {{Type::kSmallFloat, 3, 8}, "float8_e4m3fn"},
                                     {{Type::kSmallFloat, 0, 8}, "float8_e8m0"},
                                     {{Type::kSmallFloat, 1, 4}, "float4_e2m1"},
                                     {{Type::kSmallFloat, 2, 4}, "float4_e1m2"},
                                     {kTypeOf<Complex<half>>, "complex32"},
                                     {kTypeOf<Complex<float>>, "complex64"}};
  for (const Named& each : kNames) {
    if (each.type == type) {
      return each.name;
    }
  }
  return "a type of its own";
}

void Append(std::string& text, int64_t part) { text += std::to_string(part); }

}  // namespace optiling_kernel
