// What the compiled solutions share: scratch memory, and the step from the ABI to a typed plan.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// Zeroed, and aligned to a cache line. A large one asks for huge pages, which also spare MPI the
/// pinning of many small ones.
template <class T>
class Buffer {
 public:
  explicit Buffer(Index count = 0) {
    constexpr Index huge_page = Index{1} << 21;
    const Index wanted = std::max<Index>(count, 1) * Index{sizeof(T)};
    const Index alignment = wanted < huge_page / 32 ? 64 : huge_page;
    const Index bytes = divide_up(wanted, alignment) * alignment;
    memory_.reset(std::aligned_alloc(alignment, bytes));
    if (!memory_) throw std::bad_alloc();
    if (alignment == huge_page) madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    std::memset(memory_.get(), 0, wanted);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  T& operator[](Index index) const { return data()[index]; }

 private:
  std::unique_ptr<void, decltype(&std::free)> memory_{nullptr, &std::free};
};

/// The base of an interface. Its objects stay where they are made, and may refer to their members.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  virtual ~Pinned() = default;
};

/// A solution's state between kj_prepare and kj_release.
class Plan : public Pinned {
 public:
  /// `x` and `y` are the data of this rank's input and output.
  virtual void run(const void* x, void* y) = 0;
};

/// For kj_prepare: `make<T>` turns the call's Geometry into a plan, where T is float or double.
template <class Make>
int prepare(kj_call* raw, const Make& make) {
  return kj::prepare(raw, [&](const kj::Call& call) {
    return kj::dispatch(kj::float_types, call.output(0).dtype,
                        [&]<class T>() -> std::unique_ptr<Plan> {
                          return make.template operator()<T>(Geometry(call));
                        });
  });
}

/// The same, where the plan is always a Typed<T>.
template <template <class> class Typed>
int prepare(kj_call* raw) {
  return prepare(raw, []<class T>(const Geometry& g) { return std::make_unique<Typed<T>>(g); });
}

/// For kj_run.
inline int run(const kj_call* raw) {
  return kj::guarded(raw, [](const kj::Call& call) {
    call.state<Plan>().run(call.input(0).data, call.output(0).data);
  });
}

}  // namespace irfft2
