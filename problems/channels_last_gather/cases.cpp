// channels_last_gather's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <utility>

#include "channels_last_gather.hpp"
#include "common/copying.hpp"

namespace channels_last_gather {
namespace {

using kj::DType;
using Specs = std::vector<kj::TensorSpec>;

kj::TensorSpec last(kj::Shape shape, DType dtype = DType::float32) {
  return copying::channels_last(dtype, std::move(shape));
}
kj::TensorSpec plain(kj::Shape shape, DType dtype = DType::float32) {
  return kj::contiguous(dtype, std::move(shape));
}
kj::TensorSpec strided(kj::Shape shape, kj::Shape strides, std::int64_t offset = 0) {
  return {DType::float32, std::move(shape), std::move(strides), offset};
}
Specs four(const kj::TensorSpec& spec) { return {spec, spec, spec, spec}; }
Specs alternating(const kj::Shape& shape, DType dtype = DType::float32) {
  return {last(shape, dtype), plain(shape, dtype), last(shape, dtype), plain(shape, dtype)};
}

kj::Case make(std::string name, const Specs& specs, std::int64_t dim,
              const std::string& format = "preserve") {
  kj::Case item{.name = std::move(name), .attrs = {{"dim", dim}, {"memory_format", format}}};
  for (const kj::TensorSpec& spec : specs) item.inputs.push_back({spec});
  return item;
}

kj::Case gpu(kj::Case item) {
  item.suite = kj::Suite::gpu;
  return item;
}

kj::Case full(kj::Case item) {
  item.suite = kj::Suite::full;
  return item;
}

kj::Case with_specials(kj::Case item) {
  for (kj::Input& input : item.inputs) input.fill = "specials";
  return item;
}

std::vector<kj::Case> rules() {
  const kj::Shape image{2, 3, 4, 5};
  return {
      make("one-input", {last(image)}, 0),
      make("layout-is-kept", four(last(image)), 0),
      make("layout-is-kept-rank-5", four(last({2, 3, 2, 4, 5})), -2),
      make("one-contiguous-input-decides", {last(image), last(image), plain(image)}, 1),
      make("one-empty-input-decides", {last(image), last({2, 0, 4, 5}), last(image)}, 1),
      make("rank-3-is-never-channels-last", four(last({2, 3, 5})), 0),
      make("one-pixel-channels-last", four(last({2, 3, 1, 1})), 2),
      make("one-pixel-contiguous", four(plain({2, 3, 1, 1})), 2),
      make("one-element-images", four(last({3, 1, 1, 1})), 1),
      make("one-channel", four(last({2, 1, 4, 5})), 1),
      make("slices-qualify", four(strided(image, {400, 2, 70, 9}, 3)), 3),
      make("broadcast-channels", four(strided(image, {20, 0, 5, 1})), 0),
      make("forced-contiguous", four(last(image)), 1, "contiguous"),
      make("forced-channels-last", four(plain(image)), 1, "channels_last"),
      make("uneven-vectors", {plain({1}), plain({0}), plain({67}), plain({4099})}, 0),
      make("empty-along-dim", four(plain({3, 0})), 1),
      make("empty-across-dim", four(last({0, 3, 4, 5})), 1),
      make("broadcast", {strided({9, 70}, {1, 0}), strided({9, 70}, {0, 1})}, 1),
      make("sliding-windows", four(strided({50, 40}, {1, 1})), 1),
      make("rank-16-reversed",
           {kj::permuted(DType::int16, {2, 1, 2, 2, 1, 2, 3, 2, 1, 2, 2, 1, 2, 2, 1, 2},
                         kj::Shape{15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0})},
           6),
      make("many-inputs", Specs(300, last({2, 1, 3, 3})), 1),
  };
}

// Several megabytes of odd sizes: enough for threads, tiles with edges, and streaming stores.
std::vector<kj::Case> large_outputs() {
  constexpr DType wide = DType::float64;
  return {
      make("long-runs", four(last({1, 9, 131, 127}, DType::complex128)), 0),
      make("short-runs", four(last({3, 3, 131, 127}, wide)), 1),
      make("tiles-to-contiguous", alternating({2, 37, 45, 43}, wide), 0),
      make("tiles-to-channels-last", alternating({2, 37, 45, 43}, wide), 2, "channels_last"),
      make("offsets-beyond-31-bits", {{DType::uint8, {3, 70}, {(1 << 30) + 1, 1}}}, 1),
  };
}

}  // namespace

std::vector<kj::Case> edge_cases() {
  std::vector<kj::Case> cases = rules();
  for (kj::Case& item : large_outputs()) cases.push_back(std::move(item));
  cases.back().suite = kj::Suite::full;
  for (const kj::DTypeInfo& type : kj::dtypes) {
    const Specs inputs = alternating({2, 35, 5, 9}, type.dtype);
    cases.push_back(with_specials(make(fmt::format("{}-to-contiguous", type.name), inputs, 1)));
    cases.push_back(
        make(fmt::format("{}-to-channels-last", type.name), inputs, 0, "channels_last"));
  }
  // Every count of channels up to 17, and with it every short run and narrow transpose.
  for (const DType dtype : copying::sized_dtypes) {
    Specs inputs;
    for (std::int64_t channels = 1; channels <= 17; ++channels) {
      inputs.push_back(last({2, channels, 5, 7}, dtype));
      inputs.push_back(plain({2, channels, 5, 7}, dtype));
    }
    for (const std::string format : {"contiguous", "channels_last"}) {
      const std::string suffix = fmt::format("{}-{}", kj::to_string(dtype), format);
      cases.push_back(make("1-to-17-channels-" + suffix, inputs, 1, format));
      cases.push_back(make("3-channels-" + suffix, alternating({2, 3, 9, 11}, dtype), 0, format));
    }
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  const copying::Partition whole = copying::random_partition(random);
  const bool has_channels = whole.shape.size() == 4 || whole.shape.size() == 5;
  const char* format = random.pick({"preserve", "preserve", "preserve", "contiguous",
                                    has_channels ? "channels_last" : "preserve"});
  kj::Case item = make("", {}, whole.dim, format);
  const double channels_last_chance = random.pick({0.0, 0.5, 1.0, 1.0});
  kj::Shape shape = whole.shape;
  for (const std::int64_t size : whole.sizes) {
    shape[kj::wrap_dim(whole.dim, shape.size())] = size;
    item.inputs.push_back(copying::random_input(random, whole.dtype, shape, channels_last_chance));
  }
  return item;
}

std::vector<kj::Case> benchmarks() {
  return {
      full(make("8x64x112x112-dim0", four(last({8, 64, 112, 112})), 0)),
      full(make("32x64x56x56-dim1", four(last({32, 64, 56, 56})), 1)),
      full(make("32x3x224x224-dim1", four(last({32, 3, 224, 224})), 1)),
      make("8x64x112x28-dim3", four(last({8, 64, 112, 28})), 3),
      full(make("8x64x112x112-dim0-alternating", alternating({8, 64, 112, 112}), 0)),
      make("16x3x224x224-dim0-alternating", alternating({16, 3, 224, 224}), 0),
      full(make("8x64x112x112-dim0-to-channels-last", four(plain({8, 64, 112, 112})), 0,
                "channels_last")),
      make("small-1x16x8x8-dim1", four(last({1, 16, 8, 8})), 1),
      full(make("extra-32x3x224x224-dim0-uint8-to-contiguous",
                four(last({32, 3, 224, 224}, DType::uint8)), 0, "contiguous")),
      full(make("extra-16x256x28x28-dim1-bfloat16-alternating",
                alternating({16, 256, 28, 28}, DType::bfloat16), 1)),
      full(make("large-64x64x64x64-dim1", four(last({64, 64, 64, 64})), 1)),
      gpu(make("gpu-64x64x96x96-dim1", four(last({64, 64, 96, 96})), 1)),
      gpu(make("gpu-224x3x224x224-dim1", four(last({224, 3, 224, 224})), 1)),
  };
}

}  // namespace channels_last_gather
