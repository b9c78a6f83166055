// Copies, fills and atomic operations.
#include "optiling_kernel/copies.h"

#include <algorithm>
#include <cinttypes>

#include "runtime/buffers.h"
#include "runtime/cores.h"
#include "runtime/global_memory.h"
#include "runtime/numbers.h"

namespace optiling_kernel {
namespace {

// A copy in bytes. Each of its three levels has a count, and a pitch on either side.
struct Geometry {
  struct Level {
    int64_t count = 1;
    int64_t global = 0;
    int64_t local = 0;
  };
  int64_t length = 0;
  int64_t left = 0;    // padding before each burst in the UB
  int64_t filled = 0;  // what a burst takes in the UB
  Level levels[3];

  int64_t InnerBytes() const { return (levels[0].count - 1) * levels[0].local + filled; }
  int64_t LocalBytes() const {
    return InnerBytes() + (levels[1].count - 1) * levels[1].local +
           (levels[2].count - 1) * levels[2].local;
  }
  bool IsEmpty() const {
    return length <= 0 || levels[0].count * levels[1].count * levels[2].count <= 0;
  }

  template <typename Visit>
  void ForEachBurst(Visit visit) const {
    Step(levels[0].count * levels[1].count * levels[2].count * (1 + length / kRepeatBytes));
    for (int64_t c = 0; c < levels[2].count; ++c) {
      for (int64_t b = 0; b < levels[1].count; ++b) {
        for (int64_t a = 0; a < levels[0].count; ++a) {
          visit(a * levels[0].global + b * levels[1].global + c * levels[2].global,
                a * levels[0].local + b * levels[1].local + c * levels[2].local);
        }
      }
    }
  }
};

Geometry GeometryOf(const Bursts& bursts, bool inwards, Type element, const Padding& padding) {
  const int64_t unit = bursts.how == Bursts::kBlocks ? kBlockBytes : 1;
  const int64_t length = bursts.length * unit;
  const bool compact = bursts.how == Bursts::kCompact;
  const int64_t left = compact ? 0 : int64_t{padding.left} * element.bits / 8;
  const int64_t filled =
      compact ? length : WholeBlocks(left + length + int64_t{padding.right} * element.bits / 8);
  const int64_t global_gap = (inwards ? bursts.src_gap : bursts.dst_gap) * unit;
  const int64_t local_gap = compact ? 0 : (inwards ? bursts.dst_gap : bursts.src_gap) * kBlockBytes;
  Geometry geometry{
      length, left, filled, {{bursts.count, length + global_gap, filled + local_gap}}};
  if (const auto& loops = CurrentCore().modes.loops[inwards ? 1 : 0]) {
    const auto level = [inwards](int64_t count, uint64_t src, uint64_t dst) {
      return Geometry::Level{count, static_cast<int64_t>(inwards ? src : dst),
                             static_cast<int64_t>(inwards ? dst : src)};
    };
    geometry.levels[1] = level(loops->loop1Size, loops->loop1SrcStride, loops->loop1DstStride);
    geometry.levels[2] = level(loops->loop2Size, loops->loop2SrcStride, loops->loop2DstStride);
  }
  return geometry;
}

struct Ends {
  Place place;
  uint8_t* local;
};

Ends Record(const Tensor& tensor, const void* address, const Geometry& geometry, Bursts::How how,
            bool writes, Site site) {
  if (geometry.IsEmpty()) {
    return {RecordCopy({.site = site, .kind = Kind::kExact}, address, 0, 0), nullptr};
  }
  const auto& [bursts, middle, outer] = geometry.levels;
  const char* name = how == Bursts::kBlocks ? "DataCopy" : "DataCopyPad";
  const Slot& slot = SlotOf(tensor, name, site);
  // A family knows nothing of paddings and outer loops in the UB.
  const bool plain =
      middle.count * outer.count == 1 && geometry.filled < geometry.length + kBlockBytes;
  const Use use{name, site, writes ? Access::kRead : Access::kWrite, geometry.LocalBytes(), 0,
                true, plain};
  const bool strided = bursts.count > 1;
  const Shape shape{
      .site = site,
      .buffer = slot.buffer,
      .kind = static_cast<Kind>(how),
      .writes = writes,
      .atomic = static_cast<uint8_t>(writes ? CurrentCore().modes.atomic : Atomic::kNone),
      .length = geometry.length,
      .bursts = {bursts.count, strided ? bursts.global : 0},
      .ub_pitch = strided ? bursts.local : 0,
      .own_loops = {{{middle.count, middle.global}, {outer.count, outer.global}}}};
  const int64_t ub_offset =
      plain && IsMisplaced(slot, tensor.ub_address, use) ? tensor.ub_address - slot.address : 0;
  uint8_t* local = Touch(tensor, use);
  return {RecordCopy(shape, address, ub_offset, DoubtOf(tensor)),
          bursts.local < 0 ? nullptr : local};
}

void FillElements(uint8_t* start, int64_t nbytes, Type element, uint64_t bits) {
  const int width = std::clamp<int>(element.bits, 8, 64);
  for (int64_t bit = 0; bit + width <= nbytes * 8; bit += width) {
    StoreBits(start, bit, width, bits);
  }
}

// With no padding asked for, the rest of the last block repeats the burst's first element.
void Pad(uint8_t* burst, const Geometry& geometry, Type element, const Padding& padding) {
  const bool asked = padding.left + padding.right > 0;
  const int64_t stop = geometry.left + geometry.length;
  if (asked && !padding.on && request.arch != 3510) {
    std::memset(burst, static_cast<int>(request.poison), geometry.left);
    std::memset(burst + stop, static_cast<int>(request.poison), geometry.filled - stop);
    return;
  }
  const uint64_t given = padding.on ? padding.bits : CurrentCore().modes.padding;
  const uint64_t bits = asked ? given : LoadBits(burst, 0, std::clamp<int>(element.bits, 8, 64));
  FillElements(burst, geometry.left, element, bits);
  FillElements(burst + stop, geometry.filled - stop, element, bits);
}

void WriteCombined(const Place& place, int64_t skip, int64_t nbytes, const uint8_t* from, Type type,
                   Atomic mode) {
  std::vector<uint8_t> values(nbytes);
  place.Read(skip, nbytes, values.data());
  for (int64_t bit = 0; bit + type.bits <= nbytes * 8; bit += type.bits) {
    StoreBits(values.data(), bit, type.bits,
              Combination(LoadBits(values.data(), bit, type.bits), LoadBits(from, bit, type.bits),
                          type, mode));
  }
  place.Write(skip, nbytes, values.data());
}

void CopyAxis(const Place& place, uint8_t* dst, int64_t skip, const Axis* axes, int at,
              int64_t element_bytes, const uint64_t* padding, bool inside) {
  if (at < 0) {
    inside ? place.Read(skip, element_bytes, dst)
           : static_cast<void>(std::memcpy(dst, padding, element_bytes));
    return;
  }
  const Axis& axis = axes[at];
  Step(axis.size);
  for (int64_t turn = -axis.left; turn < int64_t{axis.size} + axis.right; ++turn) {
    CopyAxis(place, dst + (turn + axis.left) * axis.dst_pitch * element_bytes,
             skip + turn * static_cast<int64_t>(axis.src_pitch) * element_bytes, axes, at - 1,
             element_bytes, padding, inside && turn >= 0 && turn < axis.size);
  }
}

}  // namespace

Bursts CountedBursts(uint32_t count, Type type, const void* global, bool writes, Site site) {
  const int64_t nbytes = int64_t{count} * type.bits / 8;
  const auto blocks = static_cast<uint16_t>(nbytes / kBlockBytes);
  if (nbytes % kBlockBytes != 0) {
    NoteRoundedDown(global, nbytes, writes, site);
  } else if (blocks != nbytes / kBlockBytes) {
    Find("copy-limit", Format("DataCopy of %u elements has more than 65535 blocks", count), site);
  }
  return {Bursts::kBlocks, 1, blocks, 0, 0};
}

void CopyIn(const Tensor& dst, const void* src, const Bursts& bursts, const Padding& padding,
            Site site) {
  const Geometry geometry = GeometryOf(bursts, true, dst.element, padding);
  if (int64_t{std::max(padding.left, padding.right)} * dst.element.bits > 8 * kBlockBytes &&
      bursts.how == Bursts::kExact) {
    Find("copy-limit",
         Format("DataCopyPad has paddings of %d and %d elements; each may take 32 bytes",
                padding.left, padding.right),
         site);
  }
  const Ends ends = Record(dst, src, geometry, bursts.how, false, site);
  if (ends.local == nullptr) {
    return;
  }
  AddDoubt(dst, ends.place.Doubts() | (ends.place.HasValues() ? 0 : kUncomputed));
  if (ends.place.HasValues()) {
    geometry.ForEachBurst([&](int64_t global, int64_t local) {
      ends.place.Read(global, geometry.length, ends.local + local + geometry.left);
      Pad(ends.local + local, geometry, dst.element, padding);
    });
  }
}

void CopyOut(const void* dst, const Tensor& src, const Bursts& bursts, Site site) {
  const Geometry geometry = GeometryOf(bursts, false, src.element, {});
  const Ends ends = Record(src, dst, geometry, bursts.how, true, site);
  if (ends.local == nullptr || !ends.place.HasValues()) {
    return;
  }
  const Modes& modes = CurrentCore().modes;
  geometry.ForEachBurst([&](int64_t global, int64_t local) {
    if (modes.atomic == Atomic::kNone) {
      ends.place.Write(global, geometry.length, ends.local + local);
    } else {
      WriteCombined(ends.place, global, geometry.length, ends.local + local, modes.atomic_type,
                    modes.atomic);
    }
  });
}

void CopyWithin(const Tensor& dst, const Tensor& src, const Bursts& bursts, Site site) {
  Step();
  const int64_t length = bursts.length * kBlockBytes;
  const int64_t src_pitch = length + bursts.src_gap * kBlockBytes;
  const int64_t dst_pitch = length + bursts.dst_gap * kBlockBytes;
  if (length == 0 || bursts.count == 0) {
    return;
  }
  const uint8_t* from =
      Touch(src, {"DataCopy", site, Access::kRead, (bursts.count - 1) * src_pitch + length});
  uint8_t* to =
      Touch(dst, {"DataCopy", site, Access::kWrite, (bursts.count - 1) * dst_pitch + length});
  AddDoubt(dst, DoubtOf(src) | LaunchDoubt());
  for (int64_t at = 0;
       request.with_values != 0 && from != nullptr && to != nullptr && at < bursts.count; ++at) {
    std::memmove(to + at * dst_pitch, from + at * src_pitch, length);
  }
}

void CopyAxes(const Tensor& dst, const void* src, const Axis* axes, int rank, uint64_t padding,
              Site site) {
  const int64_t element_bytes = dst.element.bits / 8;
  Shape shape{.site = site, .kind = Kind::kAxes, .length = element_bytes};
  int64_t local_bytes = element_bytes;
  for (int at = 0; at < rank; ++at) {
    const Axis& axis = axes[at];
    const Loop loop{axis.size, static_cast<int64_t>(axis.src_pitch) * element_bytes};
    if (at == 0 && axis.src_pitch == 1) {
      shape.length *= axis.size;
    } else {
      (at == 0 ? shape.bursts : shape.own_loops.at(at - 1)) = loop;
    }
    shape.length = axis.size == 0 ? 0 : shape.length;
    local_bytes +=
        (int64_t{axis.size} + axis.left + axis.right - 1) * axis.dst_pitch * element_bytes;
  }
  const Place place = RecordCopy(shape, src, 0, 0);
  uint8_t* local =
      Touch(dst, {"DataCopy", site, Access::kWrite, shape.length == 0 ? 0 : local_bytes, 0, false});
  if (local != nullptr) {
    AddDoubt(dst, place.Doubts() | LaunchDoubt());
    if (request.with_values != 0) {
      CopyAxis(place, local, 0, axes, rank - 1, element_bytes, &padding, true);
    }
  }
}

void FillGlobal(const void* dst, uint64_t count, Scalar value, Site site) {
  const int64_t element_bytes = CeilDiv(value.type.bits, 8);
  const auto nbytes = static_cast<int64_t>(std::min(count, uint64_t{1} << 56)) * element_bytes;
  const Place place =
      RecordCopy({.site = site, .kind = Kind::kFill, .writes = true, .length = nbytes}, dst, 0, 0);
  if (place.region == nullptr || !place.HasValues()) {
    return;
  }
  uint8_t chunk[4096];
  FillElements(chunk, sizeof(chunk), value.type, value.bits);
  for (int64_t done = 0; done < nbytes && place.offset + done < place.region->nbytes;
       done += sizeof(chunk)) {
    Step();
    place.Write(done, std::min<int64_t>(sizeof(chunk), nbytes - done), chunk);
  }
}

uint64_t Combine(void* address, Scalar value, Atomic mode, Site site) {
  const int64_t nbytes = value.type.bits / 8;
  Place place{nullptr, 0, static_cast<uint8_t*>(address)};
  if (RegionAt(address) != nullptr) {
    place = RecordCopy(
        {.site = site, .writes = true, .atomic = static_cast<uint8_t>(mode), .length = nbytes},
        address, 0, SteeredDoubt());
  }
  uint64_t before = 0;
  place.Read(0, nbytes, reinterpret_cast<uint8_t*>(&before));
  WriteCombined(place, 0, nbytes, reinterpret_cast<const uint8_t*>(&value.bits), value.type, mode);
  return before;
}

void SetLoops(bool inwards, const AscendC::LoopModeParams* loops) {
  CurrentCore().modes.loops[inwards ? 1 : 0] =
      loops != nullptr ? std::optional(*loops) : std::nullopt;
}

void SetPadding(uint64_t bits) { CurrentCore().modes.padding = bits; }
void SetAtomic(Atomic mode) { CurrentCore().modes.atomic = mode; }
void SetAtomicType(Type type) { CurrentCore().modes.atomic_type = type; }

}  // namespace optiling_kernel
