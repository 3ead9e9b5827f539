// Texture objects, and the arrays that they read. An array is ordinary device memory in rows, so
// each texel that is fetched is checked and counted as a load.
#include "emulator/prelude/emulated/textures.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"

namespace kj::emulator {
namespace {

struct Image {
  std::byte* data;
  cudaChannelFormatDesc format;
  std::size_t width, height, pitch;

  [[nodiscard]] int channels() const {
    return (format.x + format.y + format.z + format.w) / format.x;
  }
  [[nodiscard]] std::size_t texel_bytes() const { return channels() * format.x / 8; }
};

struct Texture {
  Image image;
  cudaTextureDesc sampler;
  bool is_linear_memory;
};

// Never destroyed, since a solution's static destructors may still call.
auto& arrays = *new std::map<const void*, Image>;
auto& textures = *new std::map<cudaTextureObject_t, Texture>;
cudaTextureObject_t textures_made = 0;

void require_emulated(bool condition, const char* what) {
  if (condition) return;
  report_not_emulated(what);
  throw Refusal{cudaErrorNotSupported, ""};
}

void check_format(const cudaChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  const bool is_float = kind == cudaChannelFormatKindFloat;
  require_emulated(
      is_float || kind == cudaChannelFormatKindSigned || kind == cudaChannelFormatKindUnsigned,
      "this kind of texture channel");
  require(((x == 8 && !is_float) || x == 16 || x == 32) && z == w && (z == 0 || z == y) &&
              (y == 0 || y == x),
          "a texel must have 1, 2 or 4 equal channels of 8, 16 or 32 bits",
          cudaErrorInvalidChannelDescriptor);
}

const Image& array_at(const void* handle) {
  require(arrays.contains(handle), "there is no such array", cudaErrorInvalidResourceHandle);
  return arrays.at(handle);
}

Image image_of(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) return array_at(resource.res.array.array);
  require_emulated(resource.resType != cudaResourceTypeMipmappedArray, "a mipmapped texture");
  if (resource.resType == cudaResourceTypePitch2D) {
    const auto& rows = resource.res.pitch2D;
    check_format(rows.desc);
    require(rows.pitchInBytes % 32 == 0, "a texture's pitch must be a multiple of 32 bytes");
    return {static_cast<std::byte*>(rows.devPtr), rows.desc, rows.width, rows.height,
            rows.pitchInBytes};
  }
  const auto& linear = resource.res.linear;
  check_format(linear.desc);
  Image image{static_cast<std::byte*>(linear.devPtr), linear.desc, 0, 1, 0};
  image.width = linear.sizeInBytes / image.texel_bytes();
  return image;
}

const Texture& texture_at(cudaTextureObject_t handle, bool is_linear_memory) {
  const auto found = textures.find(handle);
  if (found == textures.end()) trap("a fetch from a texture object that does not exist");
  if (found->second.is_linear_memory != is_linear_memory) {
    fail_not_emulated("tex1Dfetch of an image, or tex1D or tex2D of linear memory,");
  }
  return found->second;
}

float from_half(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, exponent - 25);
  return (bits >> 15) != 0 ? -size : size;
}

bool gives_floats(const Texture& texture) {
  return texture.image.format.f == cudaChannelFormatKindFloat ||
         (texture.sampler.readMode == cudaReadModeNormalizedFloat && texture.image.format.x < 32);
}

std::uint32_t decoded(const Texture& texture, const std::byte* channel) {
  const int bits = texture.image.format.x;
  const cudaChannelFormatKind kind = texture.image.format.f;
  std::uint32_t raw = 0;
  std::memcpy(&raw, channel, bits / 8);
  if (bits == 32) return raw;
  if (kind == cudaChannelFormatKindFloat) return std::bit_cast<std::uint32_t>(from_half(raw));
  const int sign = kind == cudaChannelFormatKindSigned ? 1 << (bits - 1) : 0;
  const int value = (static_cast<int>(raw) ^ sign) - sign;
  if (!gives_floats(texture)) return value;
  const auto largest = static_cast<float>((1 << bits) - 1 - sign);
  return std::bit_cast<std::uint32_t>(std::max(static_cast<float>(value) / largest, -1.0F));
}

// A negative index is outside the image.
Texel texel_at(const Texture& texture, long x, long y, const void* caller) {
  Texel texel{};
  if (x < 0 || y < 0) {
    if (gives_floats(texture)) std::memcpy(&texel, texture.sampler.borderColor, sizeof texel);
    return texel;
  }
  const Image& image = texture.image;
  const std::byte* address = image.data + y * image.pitch + x * image.texel_bytes();
  before_access(address, image.texel_bytes(), Access::read, caller);
  for (int i = 0; i < image.channels(); ++i) {
    texel.channels[i] = decoded(texture, address + i * image.format.x / 8);
  }
  return texel;
}

// The two texels on either side of a coordinate, and the weight of the second.
struct Neighbours {
  long index[2];
  float weight;
};

Neighbours neighbours(const cudaTextureDesc& sampler, int axis, long size, float coordinate) {
  const bool filters = sampler.filterMode == cudaFilterModeLinear;
  const bool is_normalized = sampler.normalizedCoords != 0;
  const double scaled = (is_normalized ? coordinate * static_cast<double>(size) : coordinate);
  const double at =
      std::isnan(scaled) ? 0 : std::clamp(scaled - (filters ? 0.5 : 0), -0x1p40, 0x1p40);
  const cudaTextureAddressMode mode = sampler.addressMode[axis];
  const auto addressed = [&](long i) {
    if (mode == cudaAddressModeBorder) return i < size ? i : -1;
    if (mode == cudaAddressModeClamp || !is_normalized) return std::clamp(i, 0L, size - 1);
    const long period = mode == cudaAddressModeWrap ? size : 2 * size;
    const long turned = (i % period + period) % period;
    return turned < size ? turned : period - 1 - turned;
  };
  const auto first = static_cast<long>(std::floor(at));
  // The hardware keeps 8 bits of the weight.
  const double weight = filters ? std::round((at - std::floor(at)) * 256) / 256 : 0;
  return {{addressed(first), addressed(first + 1)}, static_cast<float>(weight)};
}

}  // namespace

Texel fetch_texel(cudaTextureObject_t handle, int x) {
  const Texture& texture = texture_at(handle, true);
  if (x < 0 || static_cast<std::size_t>(x) >= texture.image.width) return {};
  return texel_at(texture, x, 0, __builtin_return_address(0));
}

Texel sample_texture(cudaTextureObject_t handle, float x, float y, int dimensions) {
  const void* caller = __builtin_return_address(0);
  const Texture& texture = texture_at(handle, false);
  const Neighbours across = neighbours(texture.sampler, 0, texture.image.width, x);
  const Neighbours down =
      dimensions == 2 ? neighbours(texture.sampler, 1, texture.image.height, y) : Neighbours{};
  if (texture.sampler.filterMode == cudaFilterModePoint) {
    return texel_at(texture, across.index[0], down.index[0], caller);
  }
  float sums[4] = {};
  for (int corner = 0; corner < 4; ++corner) {
    const float weight = (corner % 2 == 1 ? across.weight : 1 - across.weight) *
                         (corner / 2 == 1 ? down.weight : 1 - down.weight);
    if (weight == 0) continue;
    const Texel texel = texel_at(texture, across.index[corner % 2], down.index[corner / 2], caller);
    for (int i = 0; i < 4; ++i) sums[i] += weight * std::bit_cast<float>(texel.channels[i]);
  }
  return std::bit_cast<Texel>(sums);
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned) {
  return api_call(__func__, [&] {
    require(format != nullptr && width > 0, "an array needs a format and a width");
    check_format(*format);
    Image image{nullptr, *format, width, std::max<std::size_t>(height, 1), 0};
    void* data = nullptr;
    const cudaError_t error =
        cudaMallocPitch(&data, &image.pitch, width * image.texel_bytes(), image.height);
    require(error == cudaSuccess, "", error);
    image.data = static_cast<std::byte*>(data);
    arrays.insert_or_assign(data, image);
    give(array, static_cast<cudaArray_t>(data));
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api_call(__func__, [&] {
    if (array == nullptr) return;
    const cudaError_t error = cudaFree(array_at(array).data);
    arrays.erase(array);
    require(error == cudaSuccess, "", error);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api_call(__func__, [&] { give(format, array_at(array).format); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t column_bytes, size_t row,
                                const void* from, size_t pitch, size_t bytes, size_t rows,
                                cudaMemcpyKind kind) {
  return api_call(__func__, [&] {
    const Image& image = array_at(array);
    require(column_bytes + bytes <= image.width * image.texel_bytes() && row + rows <= image.height,
            "the copy goes past the edge of the array");
    const cudaError_t error = cudaMemcpy2D(image.data + row * image.pitch + column_bytes,
                                           image.pitch, from, pitch, bytes, rows, kind);
    require(error == cudaSuccess, "", error);
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampler,
                                    const cudaResourceViewDesc* view) {
  return api_call(__func__, [&] {
    require(resource != nullptr && sampler != nullptr, "a description is null");
    require_emulated(view == nullptr && sampler->sRGB == 0, "a texture with a view or in sRGB");
    const Texture texture{image_of(*resource), *sampler,
                          resource->resType == cudaResourceTypeLinear};
    require(texture.image.data != nullptr && texture.image.width > 0 && texture.image.height > 0,
            "the texture is empty");
    require(texture.is_linear_memory || sampler->filterMode == cudaFilterModePoint ||
                gives_floats(texture),
            "only a texture that gives floats can be filtered", cudaErrorInvalidFilterSetting);
    give(handle, ++textures_made);
    textures.emplace(*handle, texture);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return api_call(__func__, [&] {
    require(handle == 0 || textures.erase(handle) == 1, "there is no such texture object");
  });
}
}

}  // namespace kj::emulator
