// kjudge-emulate-cuda: builds .cu files into a shared object that runs on the emulator.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>

#include "emulator/compiler/instrumentation.hpp"
#include "emulator/compiler/limits.hpp"
#include "emulator/compiler/translate.hpp"

namespace {

namespace fs = std::filesystem;
using namespace kj::emulator;

constexpr int compile_error_status = 1;
constexpr int usage_status = 2;
constexpr int not_emulated_status = 77;
constexpr const char* usage =
    "usage: kjudge-emulate-cuda [--sanitize=address|thread] [--depfile=FILE] [--relocatable] "
    "[--compiler=G++] [--headers=CUDA_INCLUDE_DIR] [--prelude=HEADER] SOURCE.cu... -o OUTPUT.so "
    "[G++ OPTIONS...]\n"
    "       kjudge-emulate-cuda --precompile --prelude=HEADER -o HEADER.gch [OPTIONS...]";

std::string usual_headers() {
  const char* home = std::getenv("CUDA_HOME");
  return fs::path(home != nullptr ? home : "/usr/local/cuda") / "include";
}

bool is_source(const fs::path& word) {
  std::string kind = word.extension();
  std::ranges::transform(kind, kind.begin(), [](unsigned char c) { return std::tolower(c); });
  return kind == ".cu" || kind == ".cpp" || kind == ".cc" || kind == ".cxx";
}

Request parse(const Words& words) {
  Request request;
  request.headers = usual_headers();
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--sanitize=address" || word == "--sanitize=thread") {
      request.sanitizer = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--depfile=")) {
      request.depfile = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--compiler=")) {
      request.compiler = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--headers=")) {
      request.headers = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--prelude=")) {
      request.prelude = word.substr(word.find('=') + 1);
    } else if (word == "--precompile") {
      request.precompiles = true;
    } else if (word == "--relocatable") {
      request.is_relocatable = true;
    } else if (word.starts_with("--sanitize") || word == "--help") {
      throw std::invalid_argument(usage);
    } else if (word == "-o" && i + 1 < words.size()) {
      request.output = words[++i];
    } else if (is_source(word) && !word.starts_with('-')) {
      request.sources.push_back(word);
    } else if (word.starts_with("-l") || word.starts_with("-L") || word.starts_with("-Wl,") ||
               word.ends_with(".so") || word.ends_with(".a") || word.ends_with(".o") ||
               word.find(".so.") != std::string::npos) {
      request.link_flags.push_back(word);
    } else {
      request.compile_flags.push_back(word);
    }
  }
  if (request.sources.empty() != request.precompiles || request.output.empty())
    throw std::invalid_argument(usage);
  return request;
}

// g++ takes HEADER.gch for HEADER in any later build that has the same options and
// -fpch-preprocess.
void precompile(const Request& request) {
  run_compiler(
      request,
      preprocess_flags(request) + Words{"-x", "c++-header", request.prelude, "-o", request.output},
      ScratchFolder(request.output));
}

// The runtime, and the stand-ins for NVIDIA's libraries.
Words shared_libraries() {
  Words found;
  for (const fs::path& file : fs::directory_iterator(emulator_folder())) {
    if (file.extension() == ".so" && file.filename().string().starts_with("libkjudge_"))
      found.push_back(file);
  }
  std::ranges::sort(found);
  return found;
}

void build(const Request& request) {
  const fs::path home = emulator_folder();
  const ScratchFolder scratch(request.output);
  Words objects;
  std::string dependencies;
  for (const std::string& source : request.sources) {
    const std::string unit = scratch / std::to_string(objects.size());
    translate(request, source, unit, scratch);
    dependencies += read_file(unit + ".d");
    objects.push_back(unit + ".o");
    run_compiler(request, compile_flags(request) + Words{"-c", unit + ".ii", "-o", objects.back()},
                 scratch);
  }
  if (!request.depfile.empty()) std::ofstream(request.depfile) << dependencies;

  Words libraries =
      request.sanitizer.empty()
          ? Words{"-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset", home / "libkjudge_hooks.a"}
          : instrumentation(request.sanitizer);
  libraries.emplace_back("-Wl,--as-needed");
  const fs::path runtime =
      request.is_relocatable
          ? "$ORIGIN" / fs::relative(home, fs::absolute(request.output).parent_path())
          : home;
  run_compiler(request,
               Words{"-shared", "-o", request.output, "-Wl,--no-undefined,-z,nodelete",
                     "-Wl,--wrap=__assert_fail,--wrap=__ubsan_handle_type_mismatch_v1", "-Xlinker",
                     "-rpath=" + runtime.string()} +
                   objects + request.link_flags + libraries + shared_libraries(),
               scratch);
}

}  // namespace

int main(int count, char** words) {
  try {
    setenv("LC_ALL", "C", 1);  // The diagnostics are read.
    const Request request = parse(Words(words + 1, words + count));
    (request.precompiles ? precompile : build)(request);
    return 0;
  } catch (const NotEmulated& reason) {
    std::fprintf(stderr, "%s\n", reason.what());
    return not_emulated_status;
  } catch (const CompileError&) {
    return compile_error_status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return usage_status;
  }
}
