// Who did the work in a solution's checked calls. docs/tracing.md has the rules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/system/text.hpp"
#include "model/types/failure.hpp"

namespace kj {

struct TracedLibrary {
  const char* name;  ///< What --forbid takes.
  /// How the names of its shared objects go on after "lib". PyTorch is traced in Python instead.
  std::array<std::string_view, 6> stems{};
};

inline constexpr std::array<TracedLibrary, 10> traced_libraries{
    {{"torch"},
     {"cublas", {"cublas", "kjudge_cublas"}},
     {"cudnn", {"cudnn"}},
     {"cufft", {"cufft", "kjudge_cufft"}},
     {"curand", {"curand"}},
     {"cusolver", {"cusolver"}},
     {"cusparse", {"cusparse"}},
     {"nccl", {"nccl", "kjudge_nccl"}},
     {"blas", {"blas.", "cblas.", "openblas", "lapack", "mkl_", "blis"}},
     {"fftw", {"fftw3"}}}};

/// The launches of one kernel, or the calls of one operator or routine.
struct Traced {
  std::string library{};  ///< Empty for a kernel.
  std::string name{};
  std::int64_t count = 0;  ///< The most in any one call of the solution.
};

struct CallTrace {
  std::vector<Traced> kernels{};  ///< In order of first use, as is the next.
  std::vector<Traced> library_calls{};
  Words answer_from{};         ///< The operators whose results are its outputs, unchanged.
  bool sees_launches = false;  ///< If no kernel is listed, then none was launched.
};

/// Adds another call's.
void merge_trace(std::optional<CallTrace>& whole, const CallTrace& more);

/// "aten::sum, aten::mul and 3 more"
std::string first_names(const Words& names, std::size_t most = 3);
Words names_in(const std::vector<Traced>& traced);

Words library_names();
/// Those of them that the user means, each once. Throws UsageError.
Words parse_libraries(const Words& names);

/// A `violation`, if it called any of the `forbidden` libraries.
std::optional<Failure> forbidden_call(const CallTrace& trace, const Words& forbidden);

}  // namespace kj
