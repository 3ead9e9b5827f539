// The lines that matter:
//
//   ptxas info    : Compiling entry function '_Z3sumPf' for 'sm_80'
//   ptxas info    : Function properties for _Z3sumPf
//       0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//   ptxas info    : Used 12 registers, used 1 barriers, 128 bytes smem, 360 bytes cmem[0]
#include "catalog/toolchain/kernels.hpp"

#include <re2/re2.h>

#include <boost/core/demangle.hpp>

#include "base/system/text.hpp"

namespace kj::device {
namespace {

int number_before(const std::string& line, const std::string& unit) {
  int number = 0;
  return RE2::PartialMatch(line, "(\\d+) " + unit, &number) ? number : 0;
}

}  // namespace

std::vector<KernelInfo> parse_kernels(const std::string& log) {
  std::vector<KernelInfo> kernels;
  bool is_open = false;  // Functions that were not inlined follow their kernel.
  for (const std::string& line : split(log, '\n')) {
    const Words quoted = split(line, '\'');
    if (quoted.size() == 5 && quoted[0].ends_with("Compiling entry function ")) {
      kernels.push_back(
          {quoted[1].starts_with("_Z") ? boost::core::demangle(quoted[1].c_str()) : quoted[1],
           quoted[3]});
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
