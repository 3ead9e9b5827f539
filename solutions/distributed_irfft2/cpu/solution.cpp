// distributed_irfft2 at half the arithmetic of a complex transform, with no all-gather.
//
// Ranks share each large plane (by_pairs.hpp). Many small planes are dealt out whole instead
// (by_planes.hpp), since their rows are too short or too few to fill vectors and ranks. A few
// planes of one or two rows have no pairs to share (by_rows.hpp).
#include "by_pairs.hpp"
#include "by_planes.hpp"
#include "by_rows.hpp"

int kj_prepare(kj_call* raw) {
  using namespace irfft2;
  return prepare(raw, []<class T>(const Geometry& geometry) -> std::unique_ptr<Plan> {
    if (std::max(geometry.height, geometry.width) > Index{1} << 27) {
      throw kj::Unsupported("a size is above 2^27");
    }
    if (ByRows<T>::suits(geometry)) return std::make_unique<ByRows<T>>(geometry);
    if (ByPlanes<T>::suits(geometry)) return std::make_unique<ByPlanes<T>>(geometry);
    return std::make_unique<ByPairs<T>>(geometry);
  });
}

int kj_run(const kj_call* raw) { return irfft2::run(raw); }
void kj_release(kj_call* raw) { kj::release<irfft2::Plan>(raw); }
