// Allocating the UB: pipes, pools, queues and plain buffers.
#ifndef OPTILING_KERNEL_API_PIPE_H_
#define OPTILING_KERNEL_API_PIPE_H_

#include "system.h"
#include "tensors.h"

namespace AscendC {
class TPipe;
}  // namespace AscendC

namespace optiling_kernel {

using AscendC::TPosition;

// Pools and queues are numbers, whose state the runtime keeps for each core.
inline constexpr int32_t kWholeUb = 0;
inline constexpr int32_t kNoId = -1;

struct QueueTraits {
  TPosition position;
  int32_t depth;
  bool plain;  // a TBuf, on which the methods of a queue keep no state
};

void OpenPipe(AscendC::TPipe* pipe);
AscendC::TPipe* CurrentPipe();
int32_t OpenPool(int32_t parent, uint32_t nbytes, int32_t shared_with, Site site);
void ResetPool(int32_t pool);
int32_t OpenQueue(int32_t pool, QueueTraits traits, uint8_t copies, uint32_t nbytes, Site site);
Tensor Allocate(int32_t queue, Site site);
// A buffer with no memory gives a tensor with none, which is a fault only if it is used.
Tensor Whole(int32_t buffer, Site site);
void Enqueue(int32_t queue, const Tensor& tensor, Site site);
Tensor Dequeue(int32_t queue, Site site);
void Free(int32_t queue, const Tensor& tensor, Site site);
int32_t QueuedCount(int32_t queue);
int32_t FreeCount(int32_t queue);
Tensor UnallocatedUb();

}  // namespace optiling_kernel

namespace AscendC {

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
  static constexpr optiling_kernel::QueueTraits kTraits{kFrom == TPosition::GM ? kTo : kFrom,
                                                        kDepth, false};

  template <typename T>
  LocalTensor<T> AllocTensor() {
    return As<T>(optiling_kernel::Allocate(id_, OPTILING_SITE));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = As<T>(optiling_kernel::Allocate(id_, OPTILING_SITE));
  }

  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    Enqueue(id_, tensor, OPTILING_SITE);
    return true;
  }
  template <TPosition, TPosition, typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    Enqueue(id_, tensor, OPTILING_SITE);
    return true;
  }

  template <typename T = uint8_t>
  LocalTensor<T> DeQue() {
    return As<T>(optiling_kernel::Dequeue(id_, OPTILING_SITE));
  }
  template <TPosition, TPosition, typename T>
  LocalTensor<T> DeQue() {
    return As<T>(optiling_kernel::Dequeue(id_, OPTILING_SITE));
  }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = As<T>(optiling_kernel::Dequeue(id_, OPTILING_SITE));
  }

  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    Free(id_, tensor, OPTILING_SITE);
  }

  int32_t GetTensorCountInQue() const { return optiling_kernel::QueuedCount(id_); }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() const { return optiling_kernel::FreeCount(id_) > 0; }
  void FreeAllEvent() {}

 protected:
  friend class PoolBase;

  template <typename T>
  OPTILING_INLINE static LocalTensor<T> As(const optiling_kernel::Tensor& tensor) {
    return {tensor.ub_address, tensor.size_in_bytes, tensor.slot};
  }

  int32_t id_ = optiling_kernel::kNoId;
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue : public TQueBind<kPosition, kPosition, kDepth, kConfig> {};

template <TPosition kPosition = TPosition::VECCALC>
class TBuf : public TQueBind<kPosition, kPosition, 0> {
 public:
  static constexpr optiling_kernel::QueueTraits kTraits{kPosition, 0, true};

  template <typename T>
  LocalTensor<T> Get() {
    return this->template As<T>(optiling_kernel::Whole(this->id_, OPTILING_SITE));
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t count) {
    return Part<T>(count, 0, OPTILING_SITE);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset_bytes) {
    return Part<T>(count, offset_bytes, OPTILING_SITE);
  }

 private:
  template <typename T>
  LocalTensor<T> Part(uint32_t count, uint32_t offset_bytes, optiling_kernel::Site site) {
    LocalTensor<T> part = this->template As<T>(optiling_kernel::Whole(this->id_, site));
    part.ub_address += offset_bytes;
    part.SetSize(count);
    return part;
  }
};

// What a pipe and a pool share: each gives out consecutive parts of its own memory.
class PoolBase {
 public:
  template <typename Queue>
  bool InitBuffer(Queue& queue, uint8_t copies, uint32_t nbytes) {
    queue.id_ = OpenQueue(id_, Queue::kTraits, copies, nbytes, OPTILING_SITE);
    return true;
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint32_t nbytes) {
    buffer.id_ = OpenQueue(id_, TBuf<kPosition>::kTraits, 1, nbytes, OPTILING_SITE);
    return true;
  }
  bool InitBufPool(PoolBase& pool, uint32_t nbytes) const {
    pool.id_ = optiling_kernel::OpenPool(id_, nbytes, optiling_kernel::kNoId, OPTILING_SITE);
    return true;
  }
  bool InitBufPool(PoolBase& pool, uint32_t nbytes, const PoolBase& shared) const {
    pool.id_ = optiling_kernel::OpenPool(id_, nbytes, shared.id_, OPTILING_SITE);
    return true;
  }
  void Reset() const { optiling_kernel::ResetPool(id_); }

 private:
  int32_t id_ = optiling_kernel::kWholeUb;
};

template <TPosition, uint32_t = 4>
class TBufPool : public PoolBase {};

class TPipe : public PoolBase {
 public:
  TPipe() { Init(); }
  void Init() { optiling_kernel::OpenPipe(this); }
  void Destroy() const { Reset(); }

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

template <Hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  explicit LocalMemAllocator(uint32_t address = 0) : next_(address) {}
  uint32_t GetCurAddr() const { return next_; }

  template <typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    const LocalTensor<T> tensor(TPosition::VECCALC, next_, count);
    next_ += tensor.size_in_bytes;
    return tensor;
  }
  template <typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<T>(kCount);
  }
  template <TPosition, typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Alloc<T>(count);
  }
  template <TPosition, typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<T>(kCount);
  }

 private:
  uint32_t next_;
};

template <typename T, TPosition>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  const optiling_kernel::Tensor rest = optiling_kernel::UnallocatedUb();
  tensor = {rest.ub_address, rest.size_in_bytes, rest.slot};
  return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return optiling_kernel::CurrentPipe(); }

#endif  // OPTILING_KERNEL_API_PIPE_H_
