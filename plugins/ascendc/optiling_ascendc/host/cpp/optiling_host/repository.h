// What CANN's operator repositories keep in their common folders, for an operator that is built
// outside its checkout. Inside one, the repository's own headers are found first.
#ifndef OPTILING_HOST_REPOSITORY_H_
#define OPTILING_HOST_REPOSITORY_H_

#include "log.h"
#include "tiling_class.h"
#include "tiling_registry.h"
#include "tiling_util.h"

#define OPTILING_HOST_SHARE_WITH(Namespace)                                                        \
  namespace Namespace {                                                                            \
  using ::Ops::Base::AiCoreParams;                                                                 \
  using ::Ops::Base::EnsureNotScalar;                                                              \
  using ::Ops::Base::IsRegbaseSocVersion;                                                          \
  using ::Ops::Base::TilingBaseClass;                                                              \
  using TilingRegistry = ::optiling_host::TemplateRegistry<::optiling_host::TemplateKind::kPlain>; \
  using TilingRegistryArch =                                                                       \
      ::optiling_host::TemplateRegistry<::optiling_host::TemplateKind::kByArch>;                   \
  using TilingRegistryNew =                                                                        \
      ::optiling_host::TemplateRegistry<::optiling_host::TemplateKind::kBySocVersion>;             \
  }
OPTILING_HOST_SHARE_WITH(Ops::NN::Optiling)
OPTILING_HOST_SHARE_WITH(Ops::NN::OpTiling)
OPTILING_HOST_SHARE_WITH(Ops::Math::OpTiling)
OPTILING_HOST_SHARE_WITH(Ops::Cv::OpTiling)
OPTILING_HOST_SHARE_WITH(Ops::Transformer::OpTiling)
#undef OPTILING_HOST_SHARE_WITH

#endif  // OPTILING_HOST_REPOSITORY_H_
