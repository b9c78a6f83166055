// The basic blocks of the kernel that have run. kernel/coverage.py turns them into lines.
#include "observers/observer.h"

namespace optiling_kernel {
namespace {

class CoverageObserver : public Listener {
 public:
  void OnFirstVisit(const Site& site) override { blocks_.push_back(site); }
  void OnFinish(json::Tables& record) override { record["coverage"].Add({{"blocks", blocks_}}); }

 private:
  std::vector<Site> blocks_;
};

}  // namespace

std::unique_ptr<Listener> ObserveCoverage() { return std::make_unique<CoverageObserver>(); }

}  // namespace optiling_kernel
