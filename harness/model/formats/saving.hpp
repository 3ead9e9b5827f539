// Writes cases and tensors to files that kjudge, NumPy and PyTorch can read.
#pragma once

#include "base/system/files.hpp"
#include "model/types/task.hpp"

namespace kj {

/// One line of a case file.
std::string case_text(const Problem& problem, const Case& item);

/// STEM0.npy, STEM1.npy and so on; for bfloat16 and float8, which NumPy lacks, .safetensors.
void save_tensors(const fs::path& stem, Tensors tensors);

/// FOLDER/PROBLEM/SOLUTION/CASE, with the names made harmless.
fs::path saved_stem(const fs::path& folder, const Task& task, const std::string& solution);

}  // namespace kj
