// distributed_irfft2's signature, validation, slicing and cost model.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "distributed_irfft2.hpp"

namespace distributed_irfft2 {
namespace {

const kj::TensorSpec& checked_input(const kj::Case& item) {
  if (item.inputs.size() != 1) {
    throw kj::InvalidCase(
        fmt::format("distributed_irfft2 takes 1 input, not {}", item.inputs.size()));
  }
  const kj::TensorSpec& x = item.inputs[0].spec;
  if (!kj::is_complex(x.dtype)) {
    throw kj::InvalidCase(
        fmt::format("x has dtype {} (use complex64 or complex128)", kj::to_string(x.dtype)));
  }
  if (x.rank() < 2) {
    throw kj::InvalidCase(fmt::format("x is {}-d, but needs at least 2 dimensions", x.rank()));
  }
  return x;
}

const kj::Shape& checked_pair(const kj::Case& item, const std::string& name) {
  const kj::Shape& pair = item.attrs.list(name);
  if (pair.size() != 2) {
    throw kj::InvalidCase(fmt::format("{} is {}, but needs 2 entries", name, kj::to_string(pair)));
  }
  return pair;
}

void resolve(kj::Case& item) {
  const kj::TensorSpec& x = checked_input(item);
  const kj::Shape& dim = checked_pair(item, "dim");
  if (kj::checked_dim(dim[0], x.rank()) == kj::checked_dim(dim[1], x.rank())) {
    throw kj::InvalidCase(fmt::format("dim {} names one dimension twice (give two different dims)",
                                      kj::to_string(dim)));
  }
  const std::int64_t rows = x.size(dim[0]);
  kj::Shape s = item.attrs.has("s") ? checked_pair(item, "s") : kj::Shape{-1, -1};
  if (s[0] == -1) s[0] = rows;
  if (s[1] == -1) s[1] = 2 * (x.size(dim[1]) - 1);
  if (s[0] < 1 || s[1] < 1) {
    throw kj::InvalidCase(
        fmt::format("s comes to {}, but both sizes must be positive (give s)", kj::to_string(s)));
  }
  if (item.attrs.has("input_rows") && item.attrs.integer("input_rows") != rows) {
    throw kj::InvalidCase(fmt::format("input_rows is {}, but x has {} rows (leave it out)",
                                      item.attrs.integer("input_rows"), rows));
  }
  item.attrs["s"] = s;
  item.attrs["input_rows"] = rows;
}

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  const kj::TensorSpec& x = item.inputs[0].spec;
  const Transform transform = transform_of(item);
  kj::Shape shape = x.shape;
  shape[transform.row_dim] = transform.height;
  shape[transform.column_dim] = transform.width;
  const bool single = x.dtype == kj::DType::complex64;
  return {kj::contiguous(single ? kj::DType::float32 : kj::DType::float64, shape)};
}

void validate_values(const kj::Case& item, kj::Tensors inputs) {
  if (!item.inputs[0].is_given()) return;
  kj::dispatch(complex_types, inputs[0].dtype, [&]<class T>() {
    const auto x = inputs[0].view<const T>();
    for (std::int64_t i = 0; i < x.count(); ++i) {
      if (!std::isfinite(x.flat(i).real()) || !std::isfinite(x.flat(i).imag())) {
        throw kj::InvalidCase(fmt::format("element {} of x is not finite", i));
      }
    }
  });
}

kj::SlicedDims sliced_dims(const kj::Case& item) {
  const Transform transform = transform_of(item);
  return {.inputs = {transform.row_dim}, .outputs = {transform.column_dim}};
}

// One plane: its bound needs all of it, and nothing of the others.
kj::Box spot(const kj::Case& item, int /*output*/, const kj::Box& slice, kj::Random& random) {
  const Transform transform = transform_of(item);
  kj::Box plane = slice;
  for (std::size_t d = 0; d < slice.shape.size(); ++d) {
    if (d == transform.row_dim || d == transform.column_dim) continue;
    plane.origin[d] += random.below(slice.shape[d]);
    plane.shape[d] = 1;
  }
  return plane;
}

kj::Cost cost(const kj::Case& item) {
  const Transform transform = transform_of(item);
  kj::TensorSpec used = item.inputs[0].spec;
  used.shape[transform.row_dim] = transform.rows;
  used.shape[transform.column_dim] = transform.columns;
  const kj::TensorSpec result = outputs(item)[0];
  const double levels = std::log2(static_cast<double>(transform.height * transform.width));
  return {.bytes_read = static_cast<double>(used.distinct_bytes()),
          .bytes_written = static_cast<double>(result.span_bytes()),
          .operations = static_cast<double>(result.count()) * std::max(2 * levels - 4, 0.0),
          .bytes_redistributed =
              static_cast<double>(std::min(used.distinct_bytes(), result.span_bytes()))};
}

}  // namespace

Transform transform_of(const kj::Case& item) {
  const kj::TensorSpec& x = item.inputs[0].spec;
  const kj::Shape& dim = item.attrs.list("dim");
  const kj::Shape& s = item.attrs.list("s");
  const std::string& norm = item.attrs.text("norm");
  const double points = static_cast<double>(s[0]) * static_cast<double>(s[1]);
  return {.row_dim = kj::wrap_dim(dim[0], x.rank()),
          .column_dim = kj::wrap_dim(dim[1], x.rank()),
          .height = s[0],
          .width = s[1],
          .rows = std::min(x.size(dim[0]), s[0]),
          .columns = std::min(x.size(dim[1]), s[1] / 2 + 1),
          .scale = norm == "forward" ? 1 : 1 / (norm == "ortho" ? std::sqrt(points) : points)};
}

}  // namespace distributed_irfft2

void kj_describe_problem(kj::Problem& problem) {
  using namespace distributed_irfft2;
  problem = {
      .name = "distributed_irfft2",
      .summary = "The 2-D inverse real FFT, from slices of rows to slices of columns on MPI ranks",
      .attrs =
          {{"s", kj::AttrKind::list},
           {"dim", kj::AttrKind::list, kj::Shape{-2, -1}},
           {"norm", kj::AttrKind::text, std::string("ortho"), {"ortho", "backward", "forward"}},
           {"input_rows", kj::AttrKind::integer}},
      .fills = fills(),
      .planted_fills = {"planted"},
      .peers = {"fftw_mpi", "torch_cuda", "torch_cuda_compile", "torch_gloo"},
      .resolve = resolve,
      .outputs = outputs,
      .validate_values = validate_values,
      .edge_cases = edge_cases,
      .random_case = random_case,
      .benchmarks = benchmarks,
      .cost = cost,
      .varied_fill = "varied",
  };
  kj::distribute(
      problem,
      {.sliced_dims = sliced_dims, .generator = generator, .reference = reference, .spot = spot});
}
