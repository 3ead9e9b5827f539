#include "emulator/compiler/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <fstream>
#include <sstream>
#include <utility>

namespace kj::emulator {
namespace {

namespace fs = std::filesystem;
constexpr auto npos = std::string_view::npos;

// By how the name in the #include starts.
constexpr auto libraries = std::to_array<std::pair<std::string_view, const char*>>({
    {"cub/", "CUB"},
    {"thrust/", "Thrust"},
    {"cuda/", "libcu++"},
    {"cutlass/", "CUTLASS"},
    {"cute/", "CuTe"},
    {"cublas", "cuBLAS"},
    {"cusolver", "cuSOLVER"},
    {"cusparse", "cuSPARSE"},
    {"curand", "cuRAND"},
    {"cudnn", "cuDNN"},
    {"cufftXt", "cuFFT's extended API"},
    {"nvrtc", "NVRTC"},
    {"nvshmem", "NVSHMEM"},
    {"cuda_fp4", "4-bit floating point"},
    {"cuda_fp6", "6-bit floating point"},
});

// By how the names that they declare start.
constexpr auto optional_headers = std::to_array<std::pair<std::string_view, const char*>>({
    {"cublas", "cublas_v2.h"},
    {"cudnn", "cudnn.h"},
    {"cufft", "cufft.h"},
    {"curand", "curand.h"},
    {"cusolver", "cusolverDn.h"},
    {"cusparse", "cusparse.h"},
});

// The text between `before` and the next `after`; empty if either is missing.
std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t begin = text.find(before);
  if (begin == npos) return {};
  text.remove_prefix(begin + before.size());
  return text.find(after) == npos ? std::string_view() : text.substr(0, text.find(after));
}

// "file:line" of a diagnostic.
std::string place_of(std::string_view line) {
  const std::size_t colon = line.find(':');
  const bool numbered = colon + 1 < line.size() && std::isdigit(line[colon + 1]) != 0;
  return std::string(line.substr(0, numbered ? line.find_first_of(":,", colon + 1) : colon));
}

bool declares(const fs::path& header, const std::string& call) {
  std::ifstream file(header);
  for (std::string line; std::getline(file, line);) {
    const std::size_t at = line.find(call);
    const std::size_t specifier = std::min(line.find("__device"), line.find("_DECL__"));
    if (at != npos && std::min(specifier, line.find("__host__")) < at) return true;
  }
  return false;
}

bool is_device_function(std::string_view name, const fs::path& toolkit_headers) {
  const std::string call = " " + std::string(name) + "(";
  for (const fs::path& folder : {toolkit_headers, toolkit_headers / "crt"}) {
    std::error_code ignored;
    for (const fs::path& header : fs::directory_iterator(folder, ignored)) {
      const std::string file = header.filename();
      const bool for_devices = file.starts_with("sm_") || file.ends_with("_functions.h") ||
                               file == "cuda_fp16.h" || file == "cuda_bf16.h" ||
                               file == "cuda_runtime.h" || file == "cuda_device_runtime_api.h";
      if (for_devices && declares(header, call)) return true;
    }
  }
  return false;
}

bool is_library_call(std::string_view name) {
  for (const std::string_view prefix : {"cuda", "cufft", "nccl", "cu", "cublas", "cusolver",
                                        "cusparse", "curand", "cudnn", "nvrtc", "nvml", "cupti"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size() &&
        std::isupper(name[prefix.size()]) != 0 && name.find('(') == npos) {
      return true;
    }
  }
  return name.starts_with("__nv") || name.starts_with("__cuda");
}

void check_missing_header(std::string_view header, const std::string& place) {
  // "cuda/x.cuh" may be the user's own.
  if (header.starts_with("cuda/") && header.find('.') != npos) return;
  for (const auto& [start, library] : libraries) {
    if (header.starts_with(start)) {
      throw NotEmulated(place, fmt::format("{}, whose <{}> is not installed,", library, header));
    }
  }
}

// Where a library's header is not installed, an empty one from prelude/absent stands in for it.
void check_absent_library(std::string_view name, const std::string& place,
                          const fs::path& toolkit_headers) {
  std::string lowered(name);
  std::ranges::transform(name, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const auto& [start, header] : optional_headers) {
    if (lowered.starts_with(start) && !fs::exists(toolkit_headers / header)) {
      throw NotEmulated(place, fmt::format("{}, whose <{}> is not installed,", name, header));
    }
  }
}

// nvcc accepts a member named as the template that it uses, and `S::` on a member inside S.
bool is_forgiven_error(std::string_view line) {
  return line.ends_with("[-fpermissive]") && line.find(": warning: ") != npos &&
         line.find("changes meaning") == npos && line.find("extra qualification") == npos;
}

std::string_view undeclared_name(std::string_view line) {
  const std::string_view name = between(line, "error: '", "' was not declared");
  return name.empty() ? between(line, ": there are no arguments to '", "'") : name;
}

}  // namespace

bool has_forgiven_error(const std::string& diagnostics) {
  return with_errors_restored(diagnostics) != diagnostics;
}

std::string with_errors_restored(const std::string& diagnostics) {
  std::string restored = diagnostics;
  std::istringstream lines(diagnostics);
  for (std::string line; std::getline(lines, line);) {
    if (!is_forgiven_error(line)) continue;
    const std::string error = line.substr(0, line.rfind(" ["));
    boost::replace_first(restored, line,
                         boost::replace_first_copy(error, ": warning: ", ": error: "));
  }
  return restored;
}

void check_diagnostics(const std::string& diagnostics, const fs::path& toolkit_headers) {
  const auto is_in_toolkit = [&](const std::string& place) {
    return place.starts_with(toolkit_headers.string() + "/") || place.starts_with("/cuda-toolkit/");
  };
  std::istringstream lines(diagnostics);
  // The last line of the user's that led g++ into a header, by an #include or a template. It lists
  // them from the innermost out, and leaves out those that it has listed before.
  std::string entry;
  for (std::string line; std::getline(lines, line);) {
    const bool includes =
        line.starts_with("In file included from ") || line.starts_with("                 from ");
    if (includes || line.ends_with("required from here")) {
      const std::string from = place_of(line.substr(includes ? line.find("from ") + 5 : 0));
      if (!is_in_toolkit(from)) entry = from;
    }
    const bool is_toolkits = is_in_toolkit(place_of(line)) && !entry.empty();
    const std::string place = is_toolkits ? entry : place_of(line);
    check_missing_header(between(line, "fatal error: ", ": No such file"), place);
    check_absent_library(between(line, "error: '", "'"), place, toolkit_headers);
    std::string_view name = undeclared_name(line);
    if (!name.empty() &&
        ((is_toolkits && name.starts_with("__")) || is_device_function(name, toolkit_headers))) {
      throw NotEmulated(place, std::string(name));
    }
    name = between(line, "undefined reference to `", "'");
    if (is_library_call(name)) {
      const std::size_t linker = line.find("ld: ");
      throw NotEmulated(place_of(line.substr(linker == npos ? 0 : linker + 4)), std::string(name));
    }
  }
}

}  // namespace kj::emulator
