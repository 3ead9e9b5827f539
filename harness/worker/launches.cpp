#include "worker/launches.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>

namespace kj {
namespace {

constexpr const char* unnamed_kernel = "a kernel";

// The worker links no part of CUDA, and older ones lack these functions. All return 0 for success.
template <class... Arguments>
bool succeeds(const char* function, Arguments... arguments) {
  void* found = dlsym(RTLD_DEFAULT, function);
  return found != nullptr && reinterpret_cast<int (*)(Arguments...)>(found)(arguments...) == 0;
}

// "void rows<4>(float*, int)" becomes "rows<4>".
std::string without_signature(const char* symbol) {
  std::string name = boost::core::demangle(symbol);
  if (name.starts_with("void ")) name.erase(0, sizeof "void");
  if (!name.ends_with(')')) return name;
  std::size_t end = name.size();
  for (int depth = 0; end > 0;) {
    const char c = name[--end];
    depth += c == ')' ? 1 : c == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  return name.substr(0, end);
}

// A CUfunction or a CUkernel.
std::string name_in_driver(void* kernel) {
  const char* name = nullptr;
  const bool is_known =
      succeeds("cuKernelGetName", &name, kernel) || succeeds("cuFuncGetName", &name, kernel);
  return is_known ? without_signature(name) : unnamed_kernel;
}

// The host's function of the same name.
std::string name_in_runtime(void* kernel) {
  if (Dl_info symbol{}; dladdr(kernel, &symbol) != 0 && symbol.dli_saddr == kernel)
    return without_signature(symbol.dli_sname);
  // The last error is the solution's: it must be neither hidden nor given one.
  if (!succeeds("cudaPeekAtLastError")) return unnamed_kernel;
  if (const char* name = nullptr; succeeds("cudaFuncGetName", &name, kernel))
    return without_signature(name);
  succeeds("cudaGetLastError");
  return unnamed_kernel;
}

// A kj::emulator::Kernel, which starts with its name.
std::string name_in_emulator(void* kernel) { return *static_cast<const char**>(kernel); }

std::string name_of_graph(void* /*graph*/) { return "a CUDA graph"; }

// The first that fits is meant.
constexpr std::array<Launcher, 10> launchers{
    {{"_ZN2kj8emulator6launchE", false, name_in_emulator},
     {"__cudaLaunchKernel", false, name_in_driver},
     {"cudaLaunchKernelExC", true, name_in_runtime},
     {"cudaLaunchKernel", false, name_in_runtime},
     {"cudaLaunchCooperativeKernel", false, name_in_runtime},
     {"cuLaunchKernelEx", true, name_in_driver},
     {"cuLaunchKernel", false, name_in_driver},
     {"cuLaunchCooperativeKernel", false, name_in_driver},
     {"cudaGraphLaunch", false, name_of_graph},
     {"cuGraphLaunch", false, name_of_graph}}};

}  // namespace

const Launcher* launcher_called(std::string_view symbol) {
  const auto* found = std::ranges::find_if(
      launchers, [&](const Launcher& launcher) { return symbol.starts_with(launcher.symbol); });
  return found == launchers.end() ? nullptr : found;
}

}  // namespace kj
