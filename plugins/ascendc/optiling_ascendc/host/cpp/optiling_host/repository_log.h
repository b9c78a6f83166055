// The further log and check macros of CANN's operator repositories, for an operator that is built
// outside its checkout.
#ifndef OPTILING_HOST_REPOSITORY_LOG_H_
#define OPTILING_HOST_REPOSITORY_LOG_H_

#include "log.h"

#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define CUBE_INNER_ERR_REPORT OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define OPS_REPORT_CUBE_INNER_ERR OP_LOGE
#define OPS_LOG_E OP_LOGE
#define OPS_LOG_W OP_LOGW
#define OPS_LOG_I OP_LOGI
#define OPS_LOG_D OP_LOGD

#define OP_TILING_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OP_LOGE_IF(condition, result, ...) \
  OP_CHECK_IF(condition, OP_LOGE(__VA_ARGS__), return result)
#define OPS_LOG_E_IF_NULL(who, pointer, leave) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(who, "%s is null", #pointer), leave)
#define OPS_CHECK_NULL_WITH_CONTEXT_RET(who, pointer, result) \
  OPS_LOG_E_IF_NULL(who, pointer, return result)

#endif  // OPTILING_HOST_REPOSITORY_LOG_H_
