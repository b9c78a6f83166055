// How matrices lie in the cube's memories, and what its instructions share.
#ifndef OPTILING_KERNEL_ISA_FRACTALS_H_
#define OPTILING_KERNEL_ISA_FRACTALS_H_

#include <initializer_list>

#include "api/cube.h"
#include "isa/issue.h"
#include "machine/memory.h"
#include "machine/spaces.h"

namespace optiling_kernel {

// A fractal has 16 rows of one block each. One of sums has 16 rows of 16.
inline constexpr int64_t kFractalRows = 16;
inline constexpr int64_t kFractalBytes = kFractalRows * kBlockBytes;
inline constexpr int64_t kSumFractalBytes = 1024;

constexpr int64_t ElementsInBlock(int bits) { return std::max<int64_t>(8 * kBlockBytes / bits, 1); }

// One axis of a matrix. In a `group` its elements are `inner` apart, and groups are `outer` apart.
struct Steps {
  static constexpr Steps Even(int64_t pitch) { return {int64_t{1} << 40, pitch, 0}; }

  int64_t group;
  int64_t inner;
  int64_t outer;
};

// An element's offset is the sum of its row's and its column's. The steps count elements.
struct Layout {
  static Layout ByRows(int bits, int64_t pitch) {
    return {Steps::Even(pitch), Steps::Even(1), bits};
  }
  // Groups of `width` columns, `pitch` apart. L1 and L0C have this, and L0B its transpose.
  static Layout Nz(int bits, int64_t width, int64_t pitch) {
    return {Steps::Even(width), {width, 1, pitch}, bits};
  }
  // Fractals, `across` apart within a row of them, and those rows `down` apart. L0A has this.
  static Layout Zz(int bits, int64_t across, int64_t down);

  Layout Transposed() const { return {columns, rows, bits}; }
  // Row by row, from byte `first`. `width` is whole groups, or lies within one.
  Footprint Walk(int64_t height, int64_t width, int64_t first = 0) const;

  Steps rows;
  Steps columns;
  int bits;
};

void MoveMatrix(void* to, const Layout& to_layout, const void* from, const Layout& from_layout,
                int64_t height, int64_t width);

// Where the tensor of an operand in a core's own memory starts on the host.
inline uint8_t* TensorStart(const Operand& operand) { return operand.memory->data + operand.start; }

// Declares an operand, which must lie in one of the `spaces`, with the alignment of its memory.
Operand& Declare(Issue& issue, const char* name, Use use, const Anywhere& place,
                 const Footprint& footprint, std::initializer_list<Space> spaces);
// Bytes of an operand's memory. Those outside a region read as poison.
void ReadBytes(const Operand& operand, int64_t first, int64_t nbytes, uint8_t* into);
// Gives `count` elements the same bits.
void SetElements(uint8_t* start, int64_t count, int bits, uint64_t value);

inline void FeedsAs(Operand& source, const Feed& feed) {
  source.flow = Flow::kMixed;
  source.feed = &feed;
}

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_FRACTALS_H_
