// Allocating a core's memories: pipes, pools, queues and plain buffers.
#ifndef OPTILING_KERNEL_API_PIPE_H_
#define OPTILING_KERNEL_API_PIPE_H_

#include <tuple>

#include "sync.h"
#include "tensors.h"

namespace optiling_kernel {

using AscendC::TPosition;

// Pools and queues are numbers, whose state the runtime keeps for each core.
inline constexpr int32_t kNoId = -1;

// A queue is only flags between two pipes, which its positions fix, however it is used.
struct Handover {
  pipe_t producer;
  pipe_t consumer;
};
constexpr bool IsInUb(TPosition position) {
  return position >= TPosition::VECIN && position <= TPosition::VECCALC;
}

// Where the buffers of a queue lie.
constexpr TPosition PositionOf(TPosition from, TPosition to) {
  const bool leaves = to == TPosition::GM || to == TPosition::CO2;
  return leaves || (IsInUb(from) && IsInUb(to)) ? from : to;
}

constexpr Handover HandoverOf(TPosition from, TPosition to) {
  switch (PositionOf(from, to)) {
    case TPosition::A1:
    case TPosition::B1:
    case TPosition::C1:
    case TPosition::TSCM:
      return {from == TPosition::CO1 ? PIPE_FIX : IsInUb(from) ? PIPE_MTE3 : PIPE_MTE2, PIPE_MTE1};
    case TPosition::A2:
    case TPosition::B2:
    case TPosition::C2:
      return {from == TPosition::GM ? PIPE_MTE2 : PIPE_MTE1, PIPE_M};
    case TPosition::CO1:
      return {PIPE_M, PIPE_FIX};
    case TPosition::C2PIPE2GM:
      return {PIPE_FIX, PIPE_FIX};
    default:
      return {to == TPosition::GM ? PIPE_V : PIPE_MTE2, from == TPosition::GM ? PIPE_V : PIPE_MTE3};
  }
}

// For an `EnQue` or `DeQue` that names its positions.
template <TPosition kFrom, TPosition kTo>
inline constexpr Handover kStated = HandoverOf(kFrom, kTo);
#if __NPU_ARCH__ == 3510
// The manual has no such pairs, but shipped kernels put no other wait around their vector work.
template <>
inline constexpr Handover kStated<TPosition::VECIN, TPosition::VECCALC>{PIPE_MTE2, PIPE_V};
template <>
inline constexpr Handover kStated<TPosition::VECCALC, TPosition::VECOUT>{PIPE_V, PIPE_MTE3};
#endif

struct QueueTraits {
  TPosition from;
  TPosition to;
  int32_t depth;
  bool plain;  // a TBuf, on which the methods of a queue keep no state
};

// One buffer of a queue, where the kernel chooses its address.
struct Placement {
  uint32_t address;
  uint32_t nbytes;
};

int32_t OpenPipe(void* pipe);
// If it `drains`, all work of the core's pipes finishes first.
void ClosePipe(int32_t pool, const void* pipe, bool drains);
void* CurrentPipe();
int32_t OpenPool(int32_t parent, TPosition position, uint32_t nbytes, int32_t most_buffers,
                 int32_t shared_with, Site site);
void ResetPool(int32_t pool);
// Without `placements`, the buffers lie after the pool's last.
int32_t OpenQueue(int32_t pool, QueueTraits traits, int copies, uint32_t nbytes,
                  const Placement* placements, Site site);
// For a pool of the kernel's own making. A queue opens with the last of its buffers' places.
int32_t PlaceBuffer(int32_t pool, QueueTraits traits, int copies, Placement placement, Site site);
uint32_t PoolAddress(int32_t pool, Site site);
void SetPoolAddress(int32_t pool, uint32_t address, Site site);
Tensor Allocate(int32_t queue, bool in_place, Site site);
// A buffer with no memory gives a tensor with none, which is a fault only if it is used.
Tensor Whole(int32_t buffer, Site site);
Tensor PartOf(int32_t buffer, int64_t first, int64_t nbytes, Site site);
void Enqueue(int32_t queue, const Tensor& tensor, pipe_t producer, Site site);
Tensor Dequeue(int32_t queue, bool in_place, pipe_t consumer, Site site);
void Free(int32_t queue, const Tensor& tensor, Site site);
void WaitForFrees(int32_t queue);
int32_t QueuedCount(int32_t queue, Site site);
int32_t FreeCount(int32_t queue, Site site);
// The UB above the pipe's last buffer.
Tensor UnallocatedUb(Site site);

}  // namespace optiling_kernel

namespace AscendC {

// The model keeps the buffers itself, so a handle points to nothing.

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto = 0>
class TQueBind {
 public:
  static constexpr optiling_kernel::QueueTraits kTraits{kFrom, kTo, kDepth, false};

  template <typename T>
  LocalTensor<T> AllocTensor() {
    return LocalTensor<T>(optiling_kernel::Allocate(id_, false, OPTILING_SITE));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(optiling_kernel::Allocate(id_, true, OPTILING_SITE));
  }

  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    Enqueue(id_, tensor, kPipes.producer, OPTILING_SITE);
    return true;
  }
  template <TPosition kSource, TPosition kTarget, typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    constexpr pipe_t kProducer = optiling_kernel::kStated<kSource, kTarget>.producer;
    Enqueue(id_, tensor, kProducer, OPTILING_SITE);
    return true;
  }

  template <typename T = uint8_t>
  LocalTensor<T> DeQue() {
    return LocalTensor<T>(optiling_kernel::Dequeue(id_, false, kPipes.consumer, OPTILING_SITE));
  }
  template <TPosition kSource, TPosition kTarget, typename T>
  LocalTensor<T> DeQue() {
    constexpr pipe_t kConsumer = optiling_kernel::kStated<kSource, kTarget>.consumer;
    return LocalTensor<T>(optiling_kernel::Dequeue(id_, false, kConsumer, OPTILING_SITE));
  }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(optiling_kernel::Dequeue(id_, true, kPipes.consumer, OPTILING_SITE));
  }

  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    Free(id_, tensor, OPTILING_SITE);
  }

  int32_t GetTensorCountInQue() const { return optiling_kernel::QueuedCount(id_, OPTILING_SITE); }
  bool HasTensorInQue() const { return optiling_kernel::QueuedCount(id_, OPTILING_SITE) > 0; }
  bool VacantInQue() const { return optiling_kernel::QueuedCount(id_, OPTILING_SITE) < kDepth; }
  bool HasIdleBuffer() const { return optiling_kernel::FreeCount(id_, OPTILING_SITE) > 0; }
  TBuffAddr GetBufferAddr(TBufHandle buffer) const { return optiling_kernel::AddressOf(buffer); }
  void FreeAllEvent() { optiling_kernel::WaitForFrees(id_); }

  void InitStartBufHandle(TBufHandle, uint8_t copies, uint32_t /*nbytes*/) { copies_ = copies; }
  template <typename Pool>
  void InitBufHandle(Pool* pool, uint32_t /*index*/, TBufHandle, uint32_t address,
                     uint32_t nbytes) {
    id_ = PlaceBuffer(pool->id_, kTraits, copies_, {address, nbytes}, OPTILING_SITE);
  }

 protected:
  friend class PoolBase;

  static constexpr optiling_kernel::Handover kPipes = optiling_kernel::HandoverOf(kFrom, kTo);
  int32_t id_ = optiling_kernel::kNoId;
  uint8_t copies_ = 0;
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue
    : public TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                      kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth, kConfig> {
};

template <TPosition kFrom, int32_t kDepth = 1, auto kConfig = 0>
using TSCM = TQueBind<kFrom, TPosition::TSCM, kDepth, kConfig>;

template <TPosition kPosition = TPosition::VECCALC>
class TBuf : public TQueBind<kPosition, kPosition, 0> {
 public:
  static constexpr optiling_kernel::QueueTraits kTraits{kPosition, kPosition, 0, true};

  template <typename T>
  LocalTensor<T> Get() {
    return LocalTensor<T>(optiling_kernel::Whole(this->id_, OPTILING_SITE));
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t count) {
    return Part<T>(count, 0, OPTILING_SITE);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset_bytes) {
    return Part<T>(count, offset_bytes, OPTILING_SITE);
  }
  template <typename Pool>
  void InitBufHandle(Pool* pool, uint32_t /*index*/, TBufHandle, uint32_t address,
                     uint32_t nbytes) {
    this->id_ = PlaceBuffer(pool->id_, kTraits, 1, {address, nbytes}, OPTILING_SITE);
  }

 private:
  template <typename T>
  LocalTensor<T> Part(int64_t count, uint32_t offset_bytes, optiling_kernel::Site site) {
    const int64_t nbytes = count * optiling_kernel::kTypeOf<T>.bits / 8;
    return LocalTensor<T>(optiling_kernel::PartOf(this->id_, offset_bytes, nbytes, site));
  }
};

// What a pipe and a pool share: each gives out consecutive parts of its own memory.
class PoolBase {
 public:
  template <typename Queue>
  bool InitBuffer(Queue& queue, uint8_t copies, uint32_t nbytes) {
    queue.id_ = OpenQueue(id_, Queue::kTraits, copies, nbytes, nullptr, OPTILING_SITE);
    return true;
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint32_t nbytes) {
    buffer.id_ = OpenQueue(id_, TBuf<kPosition>::kTraits, 1, nbytes, nullptr, OPTILING_SITE);
    return true;
  }
  // Each tuple is a buffer's address and its bytes.
  template <typename Queue, typename... Addresses, typename... Sizes>
  bool InitBuffer(Queue& queue, const std::tuple<Addresses, Sizes>&... places) {
    const optiling_kernel::Placement placements[] = {
        {static_cast<uint32_t>(std::get<0>(places)),
         static_cast<uint32_t>(std::get<1>(places))}...};
    queue.id_ = OpenQueue(id_, Queue::kTraits, sizeof...(places), 0, placements, OPTILING_SITE);
    return true;
  }

  template <typename Pool>
  bool InitBufPool(Pool& pool, uint32_t nbytes) const {
    pool.id_ = optiling_kernel::OpenPool(id_, Pool::kPosition, nbytes, Pool::kMostBuffers,
                                         optiling_kernel::kNoId, OPTILING_SITE);
    return true;
  }
  template <typename Pool>
  bool InitBufPool(Pool& pool, uint32_t nbytes, const PoolBase& shared) const {
    pool.id_ = optiling_kernel::OpenPool(id_, Pool::kPosition, nbytes, Pool::kMostBuffers,
                                         shared.id_, OPTILING_SITE);
    return true;
  }
  void Reset() const { optiling_kernel::ResetPool(id_); }

 protected:
  int32_t id_ = 0;
};

template <TPosition kAt, uint32_t kBuffers = 4>
class TBufPool : public PoolBase {
 public:
  static constexpr TPosition kPosition = kAt;
  static constexpr int32_t kMostBuffers = kBuffers;

  TBufPool() { id_ = optiling_kernel::kNoId; }
};

class TPipe : public PoolBase {
 public:
  TPipe() { id_ = optiling_kernel::OpenPipe(this); }
  ~TPipe() { optiling_kernel::ClosePipe(id_, this, true); }

  void Init() {
    DestroyWithoutPipeAll();
    id_ = optiling_kernel::OpenPipe(this);
  }
  void Destroy() const {
    optiling_kernel::PipeBarrier(PIPE_ALL, OPTILING_SITE);
    DestroyWithoutPipeAll();
  }
  void DestroyWithoutPipeAll() const {
    Reset();
    optiling_kernel::ClosePipe(id_, this, false);
  }

  TEventID FetchEventID(HardEvent event) const {
    return optiling_kernel::FreeEventId(event, false, OPTILING_SITE);
  }
  template <HardEvent kEvent>
  TEventID FetchEventID() const {
    return optiling_kernel::FreeEventId(kEvent, false, OPTILING_SITE);
  }
  template <HardEvent kEvent>
  TEventID AllocEventID() const {
    return optiling_kernel::FreeEventId(kEvent, true, OPTILING_SITE);
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) const {
    optiling_kernel::ReleaseEventId(kEvent, id);
  }
};

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                             TPosition::A2, TPosition::B2,       TPosition::CO1,
                                             TPosition::C2, TPosition::C2PIPE2GM};
  static constexpr TPosition kPosition = kPositions[static_cast<int>(kMemory)];

 public:
  explicit LocalMemAllocator(uint32_t address = 0) : next_(address) {}
  uint32_t GetCurAddr() const { return next_; }

  template <typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Take<T>(kPosition, count, OPTILING_SITE);
  }
  template <typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Take<T>(kPosition, kCount, OPTILING_SITE);
  }
  template <TPosition kAt, typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Take<T>(kAt, count, OPTILING_SITE);
  }
  template <TPosition kAt, typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Take<T>(kAt, kCount, OPTILING_SITE);
  }

 private:
  template <typename T>
  LocalTensor<T> Take(TPosition position, uint64_t count, optiling_kernel::Site site) {
    const auto nbytes = static_cast<uint32_t>(count * optiling_kernel::kTypeOf<T>.bits / 8);
    next_ += nbytes;
    return LocalTensor<T>(optiling_kernel::Place(position, next_ - nbytes, nbytes, site));
  }

  uint32_t next_;
};

template <typename T, TPosition>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  tensor = LocalTensor<T>(optiling_kernel::UnallocatedUb(OPTILING_SITE));
  return true;
}

}  // namespace AscendC

// The members of a pool that the kernel writes itself.
#define EXTERN_IMPL_BUFPOOL(Pool, position, buffers)                                        \
 public:                                                                                    \
  static constexpr AscendC::TPosition kPosition = position;                                 \
  static constexpr int32_t kMostBuffers = buffers;                                          \
  int32_t id_ = optiling_kernel::kNoId;                                                     \
  uint8_t optiling_buffers_ = 0;                                                            \
  void Init() { optiling_buffers_ = 0; }                                                    \
  void Reset() {                                                                            \
    optiling_kernel::ResetPool(id_);                                                        \
    Init();                                                                                 \
  }                                                                                         \
  AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                             \
  uint32_t GetCurAddr() { return optiling_kernel::PoolAddress(id_, OPTILING_SITE); }        \
  void SetCurAddr(uint32_t at) { optiling_kernel::SetPoolAddress(id_, at, OPTILING_SITE); } \
  uint8_t GetCurBufSize() { return optiling_buffers_; }                                     \
  void SetCurBufSize(uint8_t count) { optiling_buffers_ = count; }

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(optiling_kernel::CurrentPipe());
}

#endif  // OPTILING_KERNEL_API_PIPE_H_
