// The tiling-template registries, for a project that is built without its repository's own.
#ifndef OPTILING_HOST_TILING_REGISTRY_H_
#define OPTILING_HOST_TILING_REGISTRY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "contexts.h"
#include "types.h"

namespace optiling_host {

// The three registries are independent. Two of them are also keyed by the platform.
enum class TemplateKind { kPlain, kByArch, kBySocVersion };
using TemplateRunner = ge::graphStatus (*)(gert::TilingContext*);

// Of two classes with one priority, the first stays.
bool RegisterTemplate(TemplateKind kind, const std::vector<int32_t>& platforms,
                      const std::string& op, int32_t priority, TemplateRunner run);
// Tries the classes of these priorities or, given none, all of them from the lowest number up.
ge::graphStatus RunTemplates(TemplateKind kind, gert::TilingContext* context,
                             const std::vector<int32_t>* priorities);

template <typename Class>
ge::graphStatus RunTemplate(gert::TilingContext* context) {
  return Class(context).DoTiling();
}

template <typename Platform>
std::vector<int32_t> PlatformNumbers(const Platform& platform) {
  return {static_cast<int32_t>(platform)};
}
template <typename Platform>
std::vector<int32_t> PlatformNumbers(const std::vector<Platform>& platforms) {
  std::vector<int32_t> numbers;
  numbers.reserve(platforms.size());
  for (const Platform& platform : platforms) numbers.push_back(static_cast<int32_t>(platform));
  return numbers;
}

template <TemplateKind kind>
class TemplateRegistry {
 public:
  static TemplateRegistry& GetInstance() {
    static TemplateRegistry instance;
    return instance;
  }
  ge::graphStatus DoTilingImpl(gert::TilingContext* context) const {
    return RunTemplates(kind, context, nullptr);
  }
  ge::graphStatus DoTilingImpl(gert::TilingContext* context,
                               const std::vector<int32_t>& priorities) const {
    return RunTemplates(kind, context, &priorities);
  }
};

}  // namespace optiling_host

#define OPTILING_HOST_TEMPLATE(kind, platforms, op, Class, priority)                        \
  static const bool OPTILING_HOST_UNIQUE_NAME = ::optiling_host::RegisterTemplate(          \
      ::optiling_host::TemplateKind::kind, ::optiling_host::PlatformNumbers(platforms), op, \
      priority, ::optiling_host::RunTemplate<Class>)

#define REGISTER_TILING_TEMPLATE(op, Class, priority) \
  OPTILING_HOST_TEMPLATE(kPlain, 0, op, Class, priority)
#define REGISTER_OPS_TILING_TEMPLATE(op, Class, priority) \
  OPTILING_HOST_TEMPLATE(kPlain, 0, #op, Class, priority)
#define REGISTER_TILING_TEMPLATE_WITH_ARCH(op, Class, archs, priority) \
  OPTILING_HOST_TEMPLATE(kByArch, archs, #op, Class, priority)
#define REGISTER_TILING_TEMPLATE_WITH_SOCVERSION(op, Class, versions, priority) \
  OPTILING_HOST_TEMPLATE(kBySocVersion, versions, #op, Class, priority)
#define REGISTER_TILING_TEMPLATE_NEW(op, Class, version, priority) \
  OPTILING_HOST_TEMPLATE(kBySocVersion, version, #op, Class, priority)

#endif  // OPTILING_HOST_TILING_REGISTRY_H_
