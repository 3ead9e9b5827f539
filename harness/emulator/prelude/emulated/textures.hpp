// Fetches from texture objects of one or two dimensions.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <type_traits>

namespace kj::emulator {

/// Each channel as a float's bits, or as an integer widened to 32 bits.
struct Texel {
  std::uint32_t channels[4];
};

[[gnu::visibility("default")]] Texel fetch_texel(cudaTextureObject_t texture, int x);
[[gnu::visibility("default")]] Texel sample_texture(cudaTextureObject_t texture, float x, float y,
                                                    int dimensions);

template <class T>
T texel_as(const Texel& texel, int channel = 0) {
  if constexpr (std::is_same_v<T, float>) {
    return __builtin_bit_cast(float, texel.channels[channel]);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(texel.channels[channel]);
  } else {
    using Part = decltype(T::x);
    T value{texel_as<Part>(texel, 0)};
    if constexpr (requires { value.y; }) value.y = texel_as<Part>(texel, 1);
    if constexpr (requires { value.z; }) value.z = texel_as<Part>(texel, 2);
    if constexpr (requires { value.w; }) value.w = texel_as<Part>(texel, 3);
    return value;
  }
}

}  // namespace kj::emulator

template <class T>
T tex1Dfetch(cudaTextureObject_t texture, int x) {
  return kj::emulator::texel_as<T>(kj::emulator::fetch_texel(texture, x));
}
template <class T>
T tex1D(cudaTextureObject_t texture, float x) {
  return kj::emulator::texel_as<T>(kj::emulator::sample_texture(texture, x, 0, 1));
}
template <class T>
T tex2D(cudaTextureObject_t texture, float x, float y) {
  return kj::emulator::texel_as<T>(kj::emulator::sample_texture(texture, x, y, 2));
}
