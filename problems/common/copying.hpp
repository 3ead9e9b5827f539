// What the problems that only move elements share: layouts, inputs, random shapes and costs.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <kjudge/generate.hpp>
#include <kjudge/problem.hpp>
#include <numeric>
#include <utility>

namespace copying {

/// The most tensors that one may be joined from or cut into.
inline constexpr std::int64_t most_parts = 1024;

inline void check_dtype(kj::DType dtype) {
  if (std::ranges::count(kj::dtypes, dtype, &kj::DTypeInfo::dtype) == 0) {
    throw kj::InvalidCase(fmt::format("dtype {} is not taken (copy it as int{})",
                                      kj::to_string(dtype), 8 * kj::element_bytes(dtype)));
  }
}

/// One dtype of each element size.
inline constexpr std::array sized_dtypes{kj::DType::uint8, kj::DType::float16, kj::DType::float32,
                                         kj::DType::float64, kj::DType::complex128};

/// Dense, with dimension 1 innermost. The rank is at least 2.
inline kj::TensorSpec channels_last(kj::DType dtype, kj::Shape shape) {
  kj::Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return kj::permuted(dtype, std::move(shape), order);
}

/// The names that generator() knows, the timed distribution first.
inline std::vector<std::string> fills() { return {"bits", "specials"}; }

/// The exponent field of every real number in a 64-bit word. For integers, all but the sign.
constexpr std::uint64_t exponent_mask(kj::DType dtype) {
  switch (dtype) {
    case kj::DType::float16: return 0x7c00;
    case kj::DType::bfloat16: return 0x7f80;
    case kj::DType::float32:
    case kj::DType::complex64: return 0x7f8000007f800000;
    case kj::DType::float64:
    case kj::DType::complex128: return 0x7ff0000000000000;
    default: return ~std::uint64_t{0} >> (65 - kj::info(dtype).bits);
  }
}

/// Sets each element of `x` to the low bits of `word(index)`; a complex128 takes two words.
template <class Word>
void write_words(const kj::Tensor& x, const Word& word) {
  const auto write = [&]<class T>(T* data, const auto& value) {
    kj::generate_quickly(kj::View<T>{x, data}, value);
  };
  using Pair = std::array<std::uint64_t, 2>;
  switch (kj::element_bytes(x.dtype)) {
    case 1: {
      const std::uint64_t mask = x.dtype == kj::DType::boolean ? 1 : 0xff;
      return write(static_cast<std::uint8_t*>(x.data),
                   [=](std::int64_t i) { return word(i) & mask; });
    }
    case 2: return write(static_cast<std::uint16_t*>(x.data), word);
    case 4: return write(static_cast<std::uint32_t*>(x.data), word);
    case 8: return write(static_cast<std::uint64_t*>(x.data), word);
    default:
      return write(static_cast<Pair*>(x.data),
                   [=](std::int64_t i) { return Pair{word(i), word(~i)}; });
  }
}

/// NaN with a payload, an infinity, a denormal or a zero, of either sign.
inline std::uint64_t special_word(std::uint64_t drawn, std::uint64_t kind, std::uint64_t exponent) {
  const std::uint64_t sign = exponent << 1 & ~exponent;
  const std::uint64_t rest = (kind & 6) == 0 ? drawn & sign : drawn;
  return (kind & 1) == 0 ? rest | exponent : rest & ~exponent;
}

inline kj::Generator generator(const kj::Case& item, kj::Noise /*fixed*/) {
  return [&item](kj::Noise content, kj::Tensors inputs) {
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (item.inputs[n].is_given()) continue;
      const kj::Noise noise = content.stream(n);
      if (item.inputs[n].fill == "specials") {
        const kj::Noise kinds = noise.stream(1);
        const std::uint64_t exponent = exponent_mask(inputs[n].dtype);
        write_words(inputs[n], [=](std::int64_t i) {
          return special_word(noise.bits(i), kinds.bits(i), exponent);
        });
      } else {
        write_words(inputs[n], [=](std::int64_t i) { return noise.bits(i); });
      }
    }
  };
}

/// Each distinct input element is read once, and each output element written once.
inline kj::Cost cost(const kj::Case& item, const std::vector<kj::TensorSpec>& outputs) {
  kj::Cost total;
  for (const kj::Input& input : item.inputs) {
    total.bytes_read += static_cast<double>(input.spec.distinct_bytes());
  }
  for (const kj::TensorSpec& output : outputs) {
    total.bytes_written += static_cast<double>(output.span_bytes());
  }
  return total;
}

/// The attr `dim`, counted from the front. Throws InvalidCase if `x` has no such dimension.
inline std::size_t checked_dim(const kj::Case& item, const kj::TensorSpec& x) {
  if (x.rank() == 0) {
    throw kj::InvalidCase("a 0-d input has no dimension to join or cut along (use rank 1 or more)");
  }
  return kj::checked_dim(item.attrs.integer("dim"), x.rank());
}

/// A whole tensor, and the sizes of its parts along `dim`.
struct Partition {
  kj::DType dtype;
  kj::Shape shape;
  std::int64_t dim;  ///< May be negative.
  kj::Shape sizes;
};

inline Partition random_partition(kj::Random& random) {
  // One case in sixteen may be large enough to be split between threads.
  std::int64_t room = random.chance(0.0625) ? 100'000 : 3'000;
  kj::Shape shape(random.pick({1, 2, 2, 3, 4, 4, 4, 4, 5, 5, 7}));
  const std::int64_t rank = std::ssize(shape);
  kj::Shape sizes(random.pick({1, 2, 2, 3, 4, 4, 9}));
  room /= std::ssize(sizes);
  for (const std::int64_t d : random.permutation(rank)) {
    const auto limit = random.pick<std::int64_t>({1, 4, 4, 20, 70, room});
    shape[d] = random.between(1, std::min(limit, room));
    room /= shape[d];
  }
  if (random.chance(0.03)) shape[random.below(rank)] = 0;

  const std::int64_t dim = rank > 1 && random.chance(0.3) ? 1 : random.between(-rank, rank - 1);
  std::int64_t& along = shape[kj::wrap_dim(dim, rank)];
  const bool is_even = along == 0 || random.chance(0.5);
  for (std::int64_t& size : sizes) {
    size = is_even ? along : random.between(random.chance(0.1) ? 0 : 1, along);
  }
  along = std::reduce(sizes.begin(), sizes.end());
  return {random.pick(kj::dtypes).dtype, std::move(shape), dim, std::move(sizes)};
}

/// Channels-last with the given chance, often as a slice of a larger tensor, and sometimes with one
/// stride on the wrong side of the rule. Otherwise any layout, overlapping ones included.
inline kj::Input random_input(kj::Random& random, kj::DType dtype, const kj::Shape& shape,
                              double channels_last_chance) {
  kj::TensorSpec spec = kj::random_layout(random, dtype, shape);
  if (shape.size() > 2 && random.chance(channels_last_chance)) {
    kj::Shape larger = shape;
    if (random.chance(0.3)) ++larger[random.below(std::ssize(shape))];
    spec.strides = channels_last(dtype, larger).strides;
  }
  if (random.chance(0.15)) {
    std::int64_t& stride = spec.strides[random.below(std::ssize(shape))];
    const std::int64_t another = random.pick(spec.strides);
    stride = random.pick<std::int64_t>(
        {0, 1, std::min(stride, another), std::max<std::int64_t>(stride - 1, 0), stride + 1});
  }
  return {std::move(spec), random.pick(fills())};
}

}  // namespace copying
