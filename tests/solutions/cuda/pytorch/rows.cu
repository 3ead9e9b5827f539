// argmin of rows, as a PyTorch extension.
#include <torch/extension.h>

using Matrix = torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits>;

__global__ void rows(Matrix x, int64_t* out) {
  int best = 0;
  for (int i = 1; i < x.size(1) && !isnan(x[blockIdx.x][best]); ++i) {
    if (!(x[blockIdx.x][i] >= x[blockIdx.x][best])) best = i;
  }
  out[blockIdx.x] = best;
}

torch::Tensor argmin(const torch::Tensor& x, std::optional<int64_t> dim) {
  TORCH_CHECK_NOT_IMPLEMENTED(x.dim() == 2 && dim == 1, "only rows");
  auto out = torch::empty({x.size(0)}, x.options().dtype(torch::kLong));
  rows<<<x.size(0), 1>>>(x.packed_accessor32<float, 2, torch::RestrictPtrTraits>(),
                         out.data_ptr<int64_t>());
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("argmin", &argmin, "Of rows", py::arg("x"), py::arg("dim") = 1);
}
