// Starts a worker, and has it load a solution.
#pragma once

#include <memory>

#include "engine/process/worker.hpp"
#include "kjudge/problem.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// Why start_worker refuses a solution that asks for CUDA tensors and was not set up for them.
inline constexpr std::string_view wrong_device_cause = "it asks for CUDA tensors unexpectedly";

/// A stopped worker that has loaded `solution`. Throws a Failure, marked `at_load`. `memory` is a
/// descriptor for it to inherit.
std::unique_ptr<Worker> start_worker(const Problem& problem, const Solution& solution,
                                     const Settings& settings, int memory = -1);

/// start_worker's two halves. Between them the worker runs, so nothing may be timed.
std::unique_ptr<Worker> begin_loading(const Problem& problem, const Solution& solution,
                                      const Settings& settings, int memory = -1);
std::unique_ptr<Worker> finish_loading(std::unique_ptr<Worker> worker, const Solution& solution,
                                       const Settings& settings);

/// An interpreter takes seconds to import its libraries, as a GPU does to make a context.
bool is_slow_to_start(const Solution& solution);

}  // namespace kj
