#include "emulator/compiler/translate.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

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

}  // namespace

Words compile_flags(const Request& request) {
  return Words{"-std=c++20", "-O1", "-finline-small-functions", "-g1", "-fPIC", "-fno-plt",
               "-fvisibility=hidden", "-fno-strict-aliasing", "-fno-math-errno",
               "-fstack-clash-protection", "-U_FORTIFY_SOURCE",
               // By this name the runtime knows lines that are not the solution's.
               "-ffile-prefix-map=" + request.headers + "=/cuda-toolkit"} +
         instrumentation(request.sanitizer) + request.compile_flags + Words{"-Wno-unknown-pragmas"};
}

Words preprocess_flags(const Request& request) {
  // Moving /usr/include forward would break the standard library's #include_next.
  const bool is_system = std::filesystem::path(request.headers) == "/usr/include";
  return Words{"-isystem", emulator_folder() / "prelude"} + compile_flags(request) +
         Words{is_system ? "-idirafter" : "-isystem", request.headers};
}

void translate(const Request& request, const std::string& source, const std::string& unit,
               const ScratchFolder& scratch) {
  run_compiler(request,
               preprocess_flags(request) + Words{"-include", request.prelude, "-E",
                                                 "-ftrack-macro-expansion=0", "-MD", "-MF",
                                                 unit + ".d", "-MT", request.output, "-x", "c++",
                                                 source, "-o", unit + ".ii"},
               scratch);
  const std::string rewritten = rewrite(read_file(unit + ".ii"));
  std::ofstream(unit + ".ii") << with_prefixes_mapped(rewritten, request.compile_flags);
}

}  // namespace kj::emulator
