// Texture objects, against the formulas in NVIDIA's programming guide.
#undef NDEBUG
#include <cassert>

#include "checks.cuh"

template <class T>
static cudaTextureObject_t linear_texture(void* data, std::size_t count, cudaTextureReadMode mode) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = data;
  resource.res.linear.desc = cudaCreateChannelDesc<T>();
  resource.res.linear.sizeInBytes = count * sizeof(T);
  cudaTextureDesc sampler{};
  sampler.readMode = mode;
  cudaTextureObject_t texture = 0;
  CHECK_OK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  return texture;
}

__global__ void fetch(cudaTextureObject_t plain, cudaTextureObject_t normalized) {
  assert(tex1Dfetch<char2>(plain, 1).y == -128 && tex1Dfetch<char2>(plain, 2).x == 0);
  assert(tex1Dfetch<float>(normalized, 0) == 0.2F && tex1Dfetch<float>(normalized, 1) == 1);
}

PROGRAM(textures_of_linear_memory) {
  DeviceArray<unsigned char> bytes({51, 255, 0, 128});
  fetch<<<1, 1>>>(linear_texture<char2>(bytes, 2, cudaReadModeElementType),
                  linear_texture<unsigned char>(bytes, 4, cudaReadModeNormalizedFloat));
}

CRASHING_PROGRAM(a_texture_that_is_larger_than_its_buffer, "out of bounds") {
  DeviceArray<unsigned char> bytes({51, 255, 0, 128});
  fetch<<<1, 1>>>(linear_texture<char2>(bytes, 3, cudaReadModeElementType), 0);
}

__global__ void sample(cudaTextureObject_t texture, float x, float y, float* out) {
  *out = tex2D<float>(texture, x, y);
}

PROGRAM(textures_of_an_array_filter_and_address) {
  const float image[2][2] = {{1, 2}, {5, 6}};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  CHECK_OK(cudaMallocArray(&resource.res.array.array, &format, 2, 2));
  CHECK_OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, image, 8, 8, 2, cudaMemcpyDefault));
  DeviceArray<float> out(1);
  const auto at = [&](float x, float y, cudaTextureFilterMode filter, cudaTextureAddressMode mode) {
    cudaTextureDesc sampler{};
    sampler.filterMode = filter;
    sampler.addressMode[0] = sampler.addressMode[1] = mode;
    sampler.normalizedCoords = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
    cudaTextureObject_t texture = 0;
    CHECK_OK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
    sample<<<1, 1>>>(texture, x, y, out);
    const float value = out.read()[0];
    CHECK_OK(cudaDestroyTextureObject(texture));
    return value;
  };
  CHECK(at(9, -3, cudaFilterModePoint, cudaAddressModeClamp) == 2);
  CHECK(at(1.25F, -0.25F, cudaFilterModePoint, cudaAddressModeWrap) == 5);
  CHECK(at(1.25F, -0.25F, cudaFilterModePoint, cudaAddressModeMirror) == 2);
  CHECK(at(0.7501F, 1, cudaFilterModeLinear, cudaAddressModeClamp) == 3.25F);
  CHECK(at(2, 1.5F, cudaFilterModeLinear, cudaAddressModeBorder) == 3);
  CHECK_OK(cudaFreeArray(resource.res.array.array));
}
