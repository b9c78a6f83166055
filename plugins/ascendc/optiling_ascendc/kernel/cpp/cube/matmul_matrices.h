// A matrix of the Matmul object in memory: the footprint of a part of it, and that part's values.
#ifndef OPTILING_KERNEL_CUBE_MATMUL_MATRICES_H_
#define OPTILING_KERNEL_CUBE_MATMUL_MATRICES_H_

#include "api/matmul/object.h"
#include "isa/fractals.h"

namespace optiling_kernel {

constexpr int64_t ElementsInBlock(Type type) { return ElementsInBlock(type.bits); }

// Its rows and columns are those in memory, whether or not the product transposes it.
struct StoredMatrix {
  static StoredMatrix InRows(const MatrixPlace& place, Type type, int64_t pitch) {
    return {place, type, pitch};
  }
  // Nz: the columns are cut into groups, and each group has all rows, padded to whole fractals.
  static StoredMatrix InGroups(const MatrixPlace& place, Type type, int64_t rows, int64_t group) {
    return {place, type, RoundUp(rows, kFractalRows) * group, group};
  }
  StoredMatrix After(int64_t elements) const {
    return {place, type, pitch, group, first + elements};
  }
  // What it takes if it has this size.
  int64_t Elements(int64_t rows, int64_t columns) const {
    return (group == 0 ? rows : CeilDiv(columns, group)) * pitch;
  }

  MatrixPlace place;
  Type type;
  int64_t pitch = 0;  // elements from one row to the next, or from one group to the next
  int64_t group = 0;
  int64_t first = 0;  // in elements from its place
};

// A matrix that is a scalar, or is not set, gives no operand.
Operand* DeclareMatrix(Issue& issue, const char* name, Use use, const StoredMatrix& matrix,
                       const MatrixPart& part);

// The part in the type of the sums, row after row; or column after column if it is transposed.
template <typename Sum>
std::vector<Sum> LoadMatrix(const Operand* operand, const StoredMatrix& matrix,
                            const MatrixPart& part);
// All bytes of an operand's walk.
std::vector<uint8_t> LoadBytes(const Operand& operand);
// `rows` has the part's elements, packed. Padding in the operand becomes 0.
void StoreMatrix(const Operand& operand, const StoredMatrix& matrix, const MatrixPart& part,
                 const std::vector<uint8_t>& rows, Atomic atomic);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_CUBE_MATMUL_MATRICES_H_
