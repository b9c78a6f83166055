#include "opdev/op_executor.h"

bool HasWork(const aclTensor* x) { return !x->IsEmpty(); }
