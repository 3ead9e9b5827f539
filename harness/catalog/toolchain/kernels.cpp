// The lines that matter:
//
//   ptxas info    : Compiling entry function '_Z3sumPf' for 'sm_80'
//   ptxas info    : Function properties for _Z3sumPf
//       0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//   ptxas info    : Used 12 registers, used 1 barriers, 128 bytes smem, 360 bytes cmem[0]
#include "catalog/toolchain/kernels.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/system/text.hpp"

namespace kj::device {
namespace {

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return name ? name.get() : symbol;
}

int number_before(const std::string& line, const std::string& unit) {
  const std::size_t end = line.find(" " + unit);
  if (end == std::string::npos || end == 0) return 0;
  return std::atoi(line.c_str() + (line.rfind(' ', end - 1) + 1));
}

}  // namespace

std::vector<KernelInfo> parse_kernels(const std::string& log) {
  std::vector<KernelInfo> kernels;
  bool is_open = false;  // Functions that were not inlined follow their kernel.
  for (const std::string& line : split(log, '\n')) {
    const Words quoted = split(line, '\'');
    if (quoted.size() == 5 && quoted[0].ends_with("Compiling entry function ")) {
      kernels.push_back({demangled(quoted[1]), quoted[3]});
      is_open = true;
    } else if (is_open && line.find("bytes stack frame") != std::string::npos) {
      kernels.back().local_bytes = number_before(line, "bytes stack frame");
      kernels.back().spill_bytes = number_before(line, "bytes spill stores");
    } else if (is_open && line.find(": Used ") != std::string::npos) {
      kernels.back().registers = number_before(line, "registers");
      kernels.back().shared_bytes = number_before(line, "bytes smem");
      is_open = false;
    }
  }
  return kernels;
}

}  // namespace kj::device
