// Values on stretches of addresses. Its cost follows the stretches, and not their lengths.
#ifndef OPTILING_KERNEL_MACHINE_SPAN_MAP_H_
#define OPTILING_KERNEL_MACHINE_SPAN_MAP_H_

#include <algorithm>
#include <cstdint>
#include <map>

namespace optiling_kernel {

template <typename Value>
class SpanMap {
 public:
  bool Meets(int64_t first, int64_t stop) const {
    const auto at = spans_.upper_bound(first);
    return at != spans_.end() && at->second.first < stop && first < stop;
  }

  // Calls `visit(first, stop, value)` for each part that has a value.
  template <typename Visit>
  void ForEach(int64_t first, int64_t stop, Visit visit) const {
    for (auto at = spans_.upper_bound(first); at != spans_.end() && at->second.first < stop; ++at) {
      visit(std::max(first, at->second.first), std::min(stop, at->first), at->second.value);
    }
  }

  void Erase(int64_t first, int64_t stop) {
    auto at = spans_.upper_bound(first);
    if (at != spans_.end() && at->second.first < first && first < stop) {
      spans_.emplace_hint(at, first, at->second);
      at->second.first = first;
    }
    while (at != spans_.end() && at->first <= stop) {
      at = spans_.erase(at);
    }
    if (at != spans_.end() && first < stop) {
      at->second.first = std::max(at->second.first, stop);
    }
  }

  void Assign(int64_t first, int64_t stop, const Value& value) {
    auto after = spans_.upper_bound(first);
    if (first >= stop || (after != spans_.end() && after->second.first <= first &&
                          stop <= after->first && after->second.value == value)) {
      return;
    }
    Erase(first, stop);
    if (const auto before = spans_.find(first);
        before != spans_.end() && before->second.value == value) {
      first = before->second.first;
      spans_.erase(before);
    }
    after = spans_.upper_bound(stop);
    if (after != spans_.end() && after->second.first == stop && after->second.value == value) {
      after->second.first = first;
    } else {
      spans_.emplace_hint(after, stop, Span{first, value});
    }
  }

 private:
  struct Span {
    int64_t first;
    Value value;
  };
  // By their ends, so that one search finds the span at an address or else the next.
  std::map<int64_t, Span> spans_;
};

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_MACHINE_SPAN_MAP_H_
