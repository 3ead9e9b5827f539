// @NAME@: its signature, reference and timed cases. The page beside it is the statement.
// kjudge derives edge cases and random cases from the timed ones.
#include <kjudge/standard.hpp>

namespace {

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  if (item.inputs.size() != 1) throw kj::InvalidCase("it takes one input");
  const kj::TensorSpec& x = item.inputs[0].spec;
  if (x.rank() != 2 || x.dtype != kj::DType::float32)
    throw kj::InvalidCase("x must be a float32 matrix");
  return {kj::contiguous(x.dtype, {x.size(0)})};
}

// One element of the output, in float64, with the error that an honest solution may have.
kj::Reference reference(const kj::Case& /*item*/, kj::Tensors inputs) {
  return [x = inputs[0].view<const float>()](int /*output*/, kj::Dims position) {
    kj::Sum sum;
    for (std::int64_t j = 0; j < x.size(1); ++j) {
      const double value = x(position[0], j);
      sum.add(value * value);
    }
    return sum.expected(kj::DType::float32);
  };
}

std::vector<kj::Case> benchmarks() {
  return {{.name = "1024x2048", .inputs = {{kj::contiguous(kj::DType::float32, {1024, 2048})}}}};
}

}  // namespace

void kj_describe_problem(kj::Problem& problem) {
  problem.summary = "The sum of the squares of each row";
  problem.fills = {"normal", "ties", "sparse", "large"};
  problem.outputs = outputs;
  problem.reference = reference;
  problem.benchmarks = benchmarks;
}
