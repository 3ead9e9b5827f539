// Decides where a solution runs, and sets its workers up for that.
#pragma once

#include <optional>

#include "catalog/toolchain/build.hpp"
#include "catalog/toolchain/device_choice.hpp"
#include "kjudge/problem.hpp"
#include "model/types/settings.hpp"

namespace kj::device {

/// For a built solution: finds whether it wants CUDA tensors, and if so sets its `device`,
/// `libraries`, `extensions` and `environment`, or else its `unusable`.
void assign(Solution& solution, const Problem& problem, const BuildOptions& options,
            const Settings& settings);

/// False if --device leaves it out.
bool is_chosen(const Solution& solution, const Choice& choice);

/// The most Task::work() that a case of the GPU suite is left with on the emulator.
inline constexpr double work_in_scaled_suite = 1 << 16;

}  // namespace kj::device
