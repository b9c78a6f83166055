// Operands that lie on each other in a way that the instruction does not allow.
#include "observers/observer.h"

namespace optiling_kernel {
namespace {

class OverlapObserver : public Listener {};

}  // namespace

std::unique_ptr<Listener> ObserveOverlap() { return std::make_unique<OverlapObserver>(); }

}  // namespace optiling_kernel
