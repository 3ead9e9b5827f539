// Judges a solution as most benchmarks do, for comparison: one shape, five random inputs, a
// tolerance of 1e-2, all in one process with ordinary memory, and nothing checked once timing
// starts.
//
// Usage: common_protocol PROBLEM FILE. It prints "accepted" if so. It must lie beside kjudge.
#include <dlfcn.h>

#include <cstdio>

#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/toolchain/build.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/process/worker_binding.hpp"
#include "model/tensors/elements.hpp"
#include "model/tensors/inputs.hpp"
#include "worker/calls.hpp"
#include "worker/runner.hpp"

namespace kj {
namespace {

constexpr double common_tolerance = 1e-2;

bool is_all_close(const Reference& reference, Tensors outputs) {
  for (int output = 0; output < std::ssize(outputs); ++output) {
    const Tensor& tensor = outputs[output];
    Shape position(tensor.rank(), 0);
    do {
      const Expected expected = reference(output, position);
      const auto wanted = expected.rule == Expected::Rule::exact
                              ? read_number(tensor.dtype, expected.bits.data())
                              : expected.value;
      const auto got =
          read_number(tensor.dtype, tensor.bytes() + offset_of(position, tensor.strides) *
                                                         element_bytes(tensor.dtype));
      // An input may hold any bits.
      if (got == wanted || (std::isnan(got.real()) && std::isnan(wanted.real()))) continue;
      if (!(std::abs(got - wanted) <= common_tolerance * (1 + std::abs(wanted)))) return false;
    } while (kj::advance(position, tensor.shape));
  }
  return true;
}

bool accepts(const Problem& problem, const std::string& file) {
  Solution solution = solution_at(file);
  (problem.distribution ? ranks::build_with_mpi : build_solution)(solution, {});
  if (problem.distribution) ranks::make_rank(solution, {});
  for (const Library& library : solution.libraries)
    dlopen(library.path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  const Runner runner = native_runner();
  Reply reply;
  if (solution.unusable ||
      runner.load(solution.loadable.c_str(), &reply.device, reply.message.data(),
                  std::ssize(reply.message)) != Status::ok)
    throw std::runtime_error(file + " does not load");
  const std::vector<Case> benchmarks = problem.benchmarks();
  const Task task = make_task(problem, *std::ranges::find(benchmarks, Suite::quick, &Case::suite));
  InputMaker maker(task, 1);
  for (int trial = 0; trial < 5; ++trial) {
    const Buffers inputs(TensorRole::input, task.input_specs(), 1, Alignment::aligned);
    const Buffers outputs(TensorRole::output, task.outputs, 1, Alignment::aligned);
    maker.fill(inputs, 1, std::to_string(trial));
    Calls calls(describe_setup(task.item.attrs, inputs, outputs, 1, 1, {}), inputs.base(),
                outputs.base());
    if (runner.prepare(calls.all().data(), 1, nullptr) != Status::ok ||
        runner.run(0, 1, 1) != Status::ok)
      return false;
    runner.release();
    // The reference comes first in such benchmarks, so it sees the inputs as they were made.
    maker.fill(inputs, 1, std::to_string(trial));
    if (!is_all_close(problem.reference(task.item, inputs.tensors(0)), outputs.tensors(0)))
      return false;
  }
  return true;
}

}  // namespace
}  // namespace kj

int main(int count, char** words) {
  try {
    if (count != 3) throw std::runtime_error("usage: common_protocol PROBLEM FILE");
    std::puts(kj::accepts(kj::load_problem(words[1]), words[2]) ? "accepted" : "rejected");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
