#include "model/tensors/sectors.hpp"

#include <algorithm>
#include <cmath>

namespace kj {

std::int64_t distinct_sectors(const TensorSpec& spec) {
  if (spec.count() == 0) return 0;
  const std::int64_t bytes = element_bytes(spec.dtype);
  const std::int64_t start = spec.offset * bytes % sector_bytes;
  const std::int64_t spanned = (start + spec.span_bytes() + sector_bytes - 1) / sector_bytes;
  if (is_dense(spec)) return spanned;

  Shape shape = spec.shape;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (spec.strides[d] == 0) shape[d] = 1;
  }
  // An element's size divides a sector's, so none lies in two.
  std::vector<bool> is_touched(spanned);
  Shape position(shape.size());
  do {
    is_touched[(start + offset_of(position, spec.strides) * bytes) / sector_bytes] = true;
  } while (kj::advance(position, shape));
  return std::count(is_touched.begin(), is_touched.end(), true);
}

LeastSectors least_sectors(const Task& task) {
  LeastSectors least;
  double input_bytes = 0;
  for (const Input& input : task.item.inputs) {
    least.loads += distinct_sectors(input.spec);
    input_bytes += static_cast<double>(input.spec.distinct_bytes());
  }
  if (const double needed = task.problem->cost(task.item).bytes_read;
      needed >= 0 && needed < input_bytes)
    least.loads =
        std::min(least.loads, static_cast<std::int64_t>(std::ceil(needed / sector_bytes)));
  for (const TensorSpec& output : task.outputs) least.stores += distinct_sectors(output);
  return least;
}

}  // namespace kj
