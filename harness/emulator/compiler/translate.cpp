#include "emulator/compiler/translate.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "emulator/compiler/host_pass.hpp"
#include "emulator/compiler/instrumentation.hpp"
#include "emulator/compiler/rewrite.hpp"

namespace kj::emulator {
namespace {

// g++ leaves its -ffile-prefix-map out of the places that the alignment checks record, so it is
// applied to the lines that name the files.
std::string with_prefixes_mapped(std::string text, const Words& flags) {
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-ffile-prefix-map=")) continue;
    const std::size_t first = flag.find('=') + 1;
    const std::size_t last = flag.rfind('=');
    boost::replace_all(text, " \"" + flag.substr(first, last - first) + "/",
                       " \"" + flag.substr(last + 1) + "/");
  }
  return text;
}

// What emulated/shifts.hpp and emulated/conversions.hpp need. The second counts on each conversion
// staying between its own check and the next, as a signed instruction.
Words arithmetic_flags() {
#ifdef __x86_64__
  return {"-fsanitize=shift-exponent,float-cast-overflow",
          "-fsanitize-recover=shift-exponent,float-cast-overflow",
          "-fno-tree-loop-im",
          "-fno-tree-pre",
          "-fno-code-hoisting",
          "-fno-tree-sink",
          "-mno-avx512f"};
#else
  return {"-fsanitize=shift-exponent", "-fsanitize-recover=shift-exponent"};
#endif
}

// `extra` is included after the prelude.
std::string preprocess(const Request& request, const std::string& source, const std::string& extra,
                       const std::string& unit, const ScratchFolder& scratch) {
  run_compiler(request,
               preprocess_flags(request) + Words{"-include", request.prelude} +
                   (extra.empty() ? Words{} : Words{"-include", extra}) +
                   Words{"-E", "-ftrack-macro-expansion=0", "-MD", "-MF", unit + ".d", "-MT",
                         request.output, "-x", "c++", source, "-o", unit + ".ii"},
               scratch);
  return read_file(unit + ".ii");
}

std::string with_host_pass(const Request& request, const std::string& source, std::string device,
                           const std::string& unit, const ScratchFolder& scratch) {
  const std::string host =
      preprocess(request, source, "emulated/host_pass.hpp", unit + ".host", scratch);
  if (const Words headers = host_only_headers(device, host); !headers.empty()) {
    std::string text = "#pragma GCC system_header\n";
    for (const std::string& header : headers) text += "#include \"" + header + "\"\n";
    std::ofstream(unit + ".hpp") << text;
    device = preprocess(request, source, unit + ".hpp", unit + ".device", scratch);
  }
  std::ofstream(unit + ".d", std::ios::app) << read_file(unit + ".host.d");
  return merge_passes(device, host);
}

}  // namespace

Words compile_flags(const Request& request) {
  return Words{"-std=c++20", "-O1", "-finline-small-functions", "-g1", "-fPIC", "-fno-plt",
               "-fvisibility=hidden", "-fno-strict-aliasing", "-fno-math-errno",
               "-fstack-clash-protection", "-U_FORTIFY_SOURCE",
               // By this name the runtime knows lines that are not the solution's.
               "-ffile-prefix-map=" + request.headers + "=/cuda-toolkit"} +
         instrumentation(request.sanitizer) + request.compile_flags + arithmetic_flags() +
         // check_diagnostics takes back what nvcc would not permit.
         Words{"-fpermissive", "-Wno-narrowing", "-Wno-unknown-pragmas", "-Wno-volatile",
               "-Wno-maybe-uninitialized"};
}

Words preprocess_flags(const Request& request) {
  // Moving /usr/include forward would break the standard library's #include_next.
  const bool is_system = std::filesystem::path(request.headers) == "/usr/include";
  return Words{"-isystem", emulator_folder() / "prelude"} + compile_flags(request) +
         Words{is_system ? "-idirafter" : "-isystem",
               request.headers,
               "-isystem",
               request.headers + "/cccl",
               "-idirafter",
               emulator_folder() / "prelude/absent"};
}

void translate(const Request& request, const std::string& source, const std::string& unit,
               const ScratchFolder& scratch) {
  std::string text = preprocess(request, source, "", unit, scratch);
  if (depends_on_pass(text)) text = with_host_pass(request, source, std::move(text), unit, scratch);
  std::ofstream(unit + ".ii") << with_prefixes_mapped(rewrite(text), request.compile_flags);
}

}  // namespace kj::emulator
