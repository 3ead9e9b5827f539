// channels_last_scatter's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "channels_last_scatter.hpp"
#include "common/copying.hpp"

namespace channels_last_scatter {
namespace {

using copying::channels_last;
using kj::DType;
constexpr DType float32 = DType::float32;
constexpr kj::Suite full = kj::Suite::full;

kj::Case even(std::string name, kj::Input x, std::int64_t dim, std::int64_t chunks,
              kj::Suite suite = kj::Suite::quick) {
  return {std::move(name), {{"dim", dim}, {"chunks", chunks}}, {std::move(x)}, suite};
}

kj::Case listed(std::string name, kj::Input x, std::int64_t dim, const kj::Shape& sizes) {
  return {std::move(name), {{"dim", dim}, {"chunk_sizes", sizes}}, {std::move(x)}};
}

std::vector<kj::Case> rules() {
  const kj::Input image{channels_last(float32, {4, 6, 5, 7})};
  return {
      even("one-chunk", image, 0, 1),
      even("layout-is-kept", image, 1, 2),
      even("layout-is-kept-rank-5", {channels_last(float32, {2, 3, 4, 5, 6})}, -2, 2),
      even("fewer-chunks-than-asked", image, 2, 4),
      even("far-more-chunks-than-elements", image, 3, 1'000'000'000),
      even("empty-along-dim", {kj::contiguous(float32, {3, 0})}, 1, 4),
      even("empty-across-dim", {channels_last(float32, {0, 6, 5, 7})}, 1, 3),
      listed("empty-chunks", image, 1, {0, 2, 0, 4, 0}),
      listed("uneven-vectors", {kj::contiguous(float32, {4167})}, 0, {1, 67, 4099}),
      even("transposed", {{float32, {19, 23}, {1, 19}}}, 0, 3),
      even("gaps-are-closed", {{float32, {2, 6, 4, 5}, {800, 2, 140, 19}, 3}}, 1, 2),
      even("stride-0-keeps-its-place", {{float32, {6, 5, 4, 3, 2}, {6, 0, 120, 0, 1}}}, 0, 2),
      even("size-1-moves-past-stride-0", {{float32, {4, 3, 1}, {1, 0, 4}}}, 0, 2),
      even("broadcast-along-dim", {{float32, {9, 70}, {1, 0}}}, 1, 2),
      even("broadcast-across-dim", {{float32, {9, 70}, {0, 1}}}, 1, 2),
      listed("equal-strides-sort-by-size", {{float32, {70, 20}, {1, 1}}}, 0, {10, 20, 40}),
      even("rank-16",
           {channels_last(DType::int16, {2, 4, 2, 2, 1, 2, 3, 2, 1, 2, 2, 1, 2, 2, 1, 2})}, 6, 2),
      even("many-chunks", {channels_last(float32, {2, 300, 3, 3})}, 1, 300),
  };
}

// Several megabytes of odd sizes: enough for threads, tiles with edges, and streaming stores.
std::vector<kj::Case> large_outputs() {
  constexpr DType wide = DType::float64;
  return {
      even("long-runs", {channels_last(DType::complex128, {3, 7, 131, 127})}, 0, 3),
      even("short-runs", {channels_last(wide, {3, 11, 131, 127})}, 1, 4),
      listed("short-and-long-runs", {channels_last(wide, {1, 1103, 23, 23})}, 1, {1, 1001, 3, 98}),
      even("offsets-beyond-31-bits", {{DType::uint8, {3, 70}, {(1 << 30) + 1, 1}}}, 1, 2, full),
  };
}

}  // namespace

std::vector<kj::Case> edge_cases() {
  std::vector<kj::Case> cases = rules();
  for (kj::Case& item : large_outputs()) cases.push_back(std::move(item));
  for (const kj::DTypeInfo& type : kj::dtypes) {
    const kj::TensorSpec x = channels_last(type.dtype, {3, 35, 5, 9});
    cases.push_back(even(fmt::format("{}-channels", type.name), {x, "specials"}, 1, 4));
    cases.push_back(even(fmt::format("{}-batch", type.name), {x}, 0, 2));
  }
  // Every count of channels up to 33, and with it every short run.
  kj::Shape sizes(33);
  std::iota(sizes.begin(), sizes.end(), 1);
  for (const DType dtype : copying::sized_dtypes) {
    const kj::TensorSpec x =
        channels_last(dtype, {2, std::reduce(sizes.begin(), sizes.end()), 5, 7});
    cases.push_back(listed("1-to-33-channels-" + kj::to_string(dtype), {x}, 1, sizes));
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  const copying::Partition whole = copying::random_partition(random);
  const kj::Input x = copying::random_input(random, whole.dtype, whole.shape, 0.4);
  return random.chance(0.5) ? even("", x, whole.dim, random.between(1, 9))
                            : listed("", x, whole.dim, whole.sizes);
}

std::vector<kj::Case> benchmarks() {
  return {
      even("32x64x112x112-dim0", {channels_last(float32, {32, 64, 112, 112})}, 0, 4),
      even("32x256x56x56-dim1", {channels_last(float32, {32, 256, 56, 56})}, 1, 4, full),
      even("32x12x224x224-dim1", {channels_last(float32, {32, 12, 224, 224})}, 1, 4),
      even("small-1x64x8x8-dim1", {channels_last(float32, {1, 64, 8, 8})}, 1, 4),
      even("extra-32x4x512x512-dim1-uint8", {channels_last(DType::uint8, {32, 4, 512, 512})}, 1, 4,
           full),
      even("large-64x256x64x64-dim1", {channels_last(float32, {64, 256, 64, 64})}, 1, 4, full),
      even("gpu-64x256x96x96-dim1", {channels_last(float32, {64, 256, 96, 96})}, 1, 4,
           kj::Suite::gpu),
      even("gpu-224x12x224x224-dim1", {channels_last(float32, {224, 12, 224, 224})}, 1, 4,
           kj::Suite::gpu),
  };
}

}  // namespace channels_last_scatter
